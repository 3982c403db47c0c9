from dataclasses import dataclass


@dataclass
class Turn:
    history: list[str]
    steps: int


def step(turn: Turn, reply: str) -> None:
    turn.history.append(reply)
    turn.steps += 1


history = ["Hello"]
turn = Turn(history, steps=0)
step(turn, "Let me look")
step(turn, "It is Bluebird")
print(f"{turn.steps} steps")
print(f"{len(history)} messages")
