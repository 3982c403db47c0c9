from __future__ import annotations


def describe(folder: str | None, timeout: int | None) -> None:
    name = folder if folder is not None else "here"
    length = len(folder) if folder is not None else 0
    seconds = timeout if timeout is not None and timeout > 0 else 120
    pace = "slow" if timeout is not None and timeout > 60 else "usual"
    print(f"{name}, {length} letters, {seconds} s, {pace}")


describe("src", 90)
describe(None, 0)
describe(None, None)
