from collections.abc import Callable
from typing import Protocol


class Frontend(Protocol):
    def show(self, text: str) -> None: ...


class Terminal:
    def show(self, text: str) -> None:
        print(f"> {text}")


class Page:
    def show(self, text: str) -> None:
        print(f"<p>{text}</p>")


Tool = Callable[[int], int]

frontends: list[Frontend] = [Terminal(), Page()]
tools: list[Tool] = [lambda n: n + 1, lambda n: n * 2]
for frontend in frontends:
    for tool in tools:
        frontend.show(str(tool(21)))
