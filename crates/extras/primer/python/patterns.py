# `match` needs Python 3.10 or later.
def handle(line: str) -> str:
    if not line.startswith("/"):
        return f"send: {line}"
    words = line[1:].split()
    match words:
        case []:
            return "give a command"
        case ["exit" | "quit"]:
            return "leave"
        case ["resume", id] if len(id) >= 4:
            return f"resume {id}"
        case [name, *_]:
            return f"bad use of /{name}"
    raise AssertionError("every list fits one of the cases")


for line in ["hello", "/", "/quit", "/resume 3fa9", "/resume 3"]:
    print(handle(line))
