class Lock:
    def __init__(self, name: str) -> None:
        self.name = name

    def __enter__(self) -> None:
        print(f"locked {self.name}")

    def __exit__(self, *error: object) -> None:
        print(f"unlocked {self.name}")


def delete(session: str) -> None:
    with Lock(session):
        if session == "b":
            return
        print(f"deleted {session}")


delete("a")
delete("b")
