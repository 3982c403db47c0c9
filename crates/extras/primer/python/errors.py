def number(text: str) -> int:
    if not text:
        raise ValueError("it is empty")
    try:
        return int(text)
    except ValueError:
        raise ValueError(f"`{text}` is not a number") from None


def limit(text: str) -> str:
    try:
        steps = number(text)
    except ValueError as error:
        raise ValueError("bad limit") from error
    return f"at most {steps} steps"


for text in ["30", "", "ten"]:
    try:
        print(limit(text))
    except ValueError as error:
        print(f"{error}: {error.__cause__}")
