"""Reads a trace from stdin, and says what each message cost."""

import json
import sys
from datetime import datetime
from typing import Any

Record = dict[str, Any]


def describe(turn: list[Record]) -> str:
    replies = [record for record in turn if record["type"] == "reply"]
    parents = [it["usage"]["input"] for it in replies if "child" not in it]
    tokens = sum(it["usage"]["input"] + it["usage"]["output"] for it in replies)
    start, end = (datetime.fromisoformat(it["time"].rstrip("Z")) for it in (turn[0], turn[-1]))
    seconds = (end - start).total_seconds()
    largest = max(parents, default=0)
    return f"parent's largest request {largest} · all tokens {tokens} · {seconds:.1f} s"


turns: list[list[Record]] = []
for line in sys.stdin:
    record = json.loads(line)
    if record["type"] == "input":
        turns.append([])
    if turns:
        turns[-1].append(record)
for number, turn in enumerate(turns, 1):
    print(f"message {number}: {describe(turn)}")
