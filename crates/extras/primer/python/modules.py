class Conversation:
    def __init__(self) -> None:
        self.history: list[str] = []

    def message(self, text: str) -> None:
        self.history.append(text)

    def status(self) -> str:
        return f"messages: {len(self.history)}"


chat = Conversation()
chat.message("Hello")
print(chat.status())
