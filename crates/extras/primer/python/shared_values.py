class State:
    def __init__(self) -> None:
        self.trusted: list[str] = []
        self.calls = 0


def trust(state: State, tool: str) -> None:
    state.trusted.append(tool)
    state.calls += 1


first = State()
second = first
trust(first, "write_file")
trust(second, "edit_file")
print(f"{first.calls} calls: {', '.join(first.trusted)}")
