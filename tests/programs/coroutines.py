"""Coroutines and asynchronous generators, driven by hand."""
from _probing import Noisy, each, note, probed, repeat


class Pause:
    def __init__(self, value):
        self.value = value

    def __await__(self):
        return (yield self.value)


class Manager:
    async def __aenter__(self):
        return await Pause("enter")

    async def __aexit__(self, kind, error, traceback):
        await Pause(("exit", kind))
        return kind is ZeroDivisionError


async def fibonacci(n):
    return n if n < 2 else await fibonacci(n - 1) + await fibonacci(n - 2)


async def add_up(n):
    total, held = 0, Noisy("local")
    try:
        for i in range(n):
            total += await Pause(total)
    except ValueError:
        return "caught", total
    finally:
        note("finally")
    return total


async def outer(n):
    return [await add_up(n), await fibonacci(3)]


async def ticks(n):
    for i in range(n):
        yield i * await Pause("tick")


async def consume(turn):
    async for value in ticks(5):
        async with Manager() as entered:
            note(entered // (value - turn % 7))
    return [value async for value in ticks(4)]


async def await_it(thing):
    return await thing


def drive(coroutine, reply=1):
    try:
        note(coroutine.send(None))
        while True:
            note(coroutine.send(reply))
    except StopIteration as stop:
        return stop.value


@probed(each(6), each(0, 10, 4.5, None))
def never_suspends(n):
    return drive(fibonacci(n))


@probed(each(1), each(0.5, 2**62, None))
def replies_change_type(reply):
    return drive(outer(5), reply)


@repeat
def interrupted(turn):
    coroutine = outer(9)
    coroutine.send(None)
    for i in range(5):
        coroutine.send(i)
    note((coroutine.cr_frame.f_lineno, coroutine.cr_await.cr_frame.f_locals["total"], coroutine.cr_running))
    if turn % 4 == 0:
        coroutine.close()
    elif turn % 4 < 3:
        coroutine.throw((ValueError, KeyError)[turn % 2]())
    del coroutine
    note("dropped")


repeat(lambda turn: drive(consume(turn)), 30)


@repeat
def wrong_things_are_awaited(turn):
    inner = add_up(2)
    if turn % 6 == 3:
        drive(inner)
    elif turn % 6 == 4:
        inner.send(None)
    elif turn % 6 == 5:
        inner.close()
        inner = (5, iter([1]))[turn // 6 % 2]
    return drive(await_it(inner))
