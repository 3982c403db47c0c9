from collections.abc import Callable


def download(notify: Callable[[str], None]) -> None:
    notify("started")
    notify("finished")


def prepare(path: str) -> Callable[[], str]:
    return lambda: f"wrote {path}"


def main() -> None:
    name = "notes.txt"
    download(lambda notice: print(f"{name}: {notice}"))

    calls = 0

    def count() -> None:
        nonlocal calls
        calls += 1

    count()
    count()
    print(f"{calls} calls")

    effect = prepare(name)
    print("nothing is written yet")
    print(effect())


main()
