"""Producers and consumers that pass jobs through asyncio's queues."""

import asyncio
import sys

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0


def checksum(payload):
    total = 0
    for char in payload:
        total = (total * 31 + ord(char)) % 65521
    return total


async def fetch(number):
    await asyncio.sleep(0)
    return {"id": number, "body": f"item-{number}-" * 4}


async def produce(queue, first, count):
    for number in range(first, first + count):
        await queue.put(await fetch(number))


async def consume(queue, totals, lock):
    while (job := await queue.get()) is not None:
        value = checksum(job["body"])
        async with lock:
            totals[job["id"] % 7] += value


async def pages(count):
    for page in range(count):
        yield [await fetch(page * 5 + offset) for offset in range(5)]


async def main():
    for turn in range(max(1, round(300 * SCALE))):
        queue, totals, lock = asyncio.Queue(50), [0] * 7, asyncio.Lock()
        consumers = [asyncio.create_task(consume(queue, totals, lock)) for _ in range(4)]
        await asyncio.gather(*(produce(queue, turn + 1000 * index, 250) for index in range(20)))
        for _ in consumers:
            await queue.put(None)
        await asyncio.gather(*consumers)
        size = 0
        async for page in pages(100):
            size += sum(len(job["body"]) for job in page)
        print(totals, size)


asyncio.run(main())
