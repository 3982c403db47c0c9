import asyncio


async def fetch(page: str, milliseconds: int) -> str:
    print(f"fetching {page}")
    await asyncio.sleep(milliseconds / 1000)
    return f"page {page}"


async def work() -> str:
    page = await fetch("c", 3_600_000)
    print("this line is never reached")
    return page


async def main() -> None:
    a, b = await asyncio.gather(fetch("a", 20), fetch("b", 10))
    print(f"got {a} and {b}")

    working = asyncio.create_task(work())
    timer = asyncio.create_task(asyncio.sleep(0.01))
    await asyncio.wait([working, timer], return_when=asyncio.FIRST_COMPLETED)
    print(f"got {working.result()}" if working.done() else "out of time")
    working.cancel()
    timer.cancel()


asyncio.run(main())
