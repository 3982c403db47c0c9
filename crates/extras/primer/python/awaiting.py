import asyncio
from collections.abc import Awaitable, Callable


async def ask(question: str) -> str:
    print(f"asking: {question}")
    await asyncio.sleep(0.01)
    return f"an answer to {question}"


async def perform(effect: Callable[[], Awaitable[str]]) -> None:
    print(await effect())


async def main() -> None:
    future = ask("Why?")
    print("nothing has been asked yet")
    answer = await future
    print(answer.upper())

    question = "How?"

    async def effect() -> str:
        return await ask(question)

    await perform(effect)


asyncio.run(main())
