"""Print one of our chat templates, with the words that the checkpoint's own puts around the tools.

SmolLM3 calls tools only when it sees the very words that it was trained on.
"""

import json
import re
import sys
from pathlib import Path

STRING = r'("(?:[^"\\]|\\.)*")'
# Each slot of our templates, and what stands before its words in the checkpoint's.
SLOTS = {"@BEFORE_TOOLS@": r"xml_tool_string=", "@AFTER_TOOLS@": r"xml_tool_string \+ "}


def main(ours: Path, checkpoint: Path) -> None:
    text = ours.read_text(encoding="utf-8")
    for slot, lead in SLOTS.items():
        if slot in text:
            template = checkpoint / "chat_template.jinja"
            found = re.search(lead + STRING, template.read_text(encoding="utf-8"))
            if not found:
                sys.exit(f"{template} has changed its shape: correct SLOTS in {__file__}")
            text = text.replace(slot, json.loads(found[1]))
    print(text, end="")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
