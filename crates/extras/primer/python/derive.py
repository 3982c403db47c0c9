from __future__ import annotations

import json
from dataclasses import asdict, dataclass, replace


@dataclass
class ReadFile:
    path: str
    offset: int | None = None
    limit: int | None = None


for text in ['{"path": "notes.txt", "limit": 5}', '{"limit": 5}']:
    try:
        args = ReadFile(**json.loads(text))
        print(f"read {args.path} from line {args.offset or 1}")
    except TypeError:
        print("bad arguments")

args = replace(ReadFile(path=""), limit=9)
print(json.dumps(asdict(args), separators=(",", ":")))
