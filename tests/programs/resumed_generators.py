"""Generators and coroutines whose bodies are inlined where they are resumed."""
import sys
import traceback
from itertools import islice

from _probing import Noisy, note, repeat


def count(limit):
    n = 0
    while n < limit:
        yield n * 1000
        n += 1


def pairs(source, odd):
    for index, value in enumerate(source):
        yield index, value + odd


def two_ways(source):
    for value in source:
        if value % 3000:
            yield value
        else:
            yield -value
            yield 0.5


def relay(source):
    result = yield from source
    note(result)
    yield 7
    return Noisy("relayed")


def guarded(source, name):
    held = Noisy(name)
    try:
        for value in source:
            yield value
    finally:
        note(f"closing {name}")


def failing(turn):
    for i in range(6):
        yield 10 // (i - turn % 9)
    if turn % 4 == 3:
        raise StopIteration


def spying(turn):
    for i in range(4):
        half = i / 2
        if turn % 7 == 6:
            frame = sys._getframe()
            note((frame.f_lineno, frame.f_locals["half"], frame.f_back.f_code.co_name, frame.f_back.f_locals["total"]))
        yield half


def handling(turn):
    try:
        raise KeyError(turn)
    except KeyError:
        for i in range(3):
            yield repr(sys.exception())


class Tree:
    def __init__(self, depth):
        self.value = depth
        self.left = Tree(depth - 1) if depth else None
        self.right = Tree(depth - 2) if depth > 1 else None

    def __iter__(self):
        if self.left:
            yield from self.left
        yield 12 // self.value if self.value != 0 else None
        if self.right:
            yield from self.right


class Pause:
    def __await__(self):
        return (yield "paused")


async def leaf(n, turn):
    if turn % 11 == 10 and n == 2:
        return await Pause()
    return n * 2**58 * (turn % 5) // (turn % 13 != 12)


async def branch(turn):
    total = 0
    for n in range(9):
        total += await leaf(n, turn)
    return total


@repeat
def pipeline(turn):
    total = 0
    for index, value in pairs(two_ways(count(8)), 2**62 * (turn % 10 == 9)):
        total += index * value
    return total


@repeat
def left_early_and_taken_up_again(turn):
    source, seen = two_ways(count(9)), []
    for value in source:
        if len(seen) == turn % 5:
            break
        seen.append(value)
    note((source.gi_frame.f_lineno, source.gi_frame.f_locals["value"], source.gi_suspended))
    for value in source:
        seen.append(value)
    for value in source:
        seen.append("never")
    return seen, source.gi_frame


@repeat
def one_generator_in_two_loops(turn):
    source, seen = count(12), []
    for first in source:
        for second in source:
            seen.append((first, second))
            if second % 3000 == turn % 3 * 1000:
                break
    return seen


@repeat
def closed_when_dropped(turn):
    for value in guarded(guarded(count(5), "inner"), "outer"):
        note(value)
        if value == turn % 7 * 1000:
            break
    note("after")


@repeat
def delegating(turn):
    return [value for value in relay(relay(count(turn % 4)))]


@repeat
def raising(turn):
    total = 0
    for value in failing(turn):
        total += value
    return total


@repeat
def raising_into_a_handler(turn):
    total = 0
    try:
        for value in failing(turn):
            total += value
    except (ZeroDivisionError, RuntimeError) as error:
        note([entry.name for entry in traceback.extract_tb(error.__traceback__)])
    return total


@repeat
def frames_are_true(turn):
    total = 0
    for value in spying(turn):
        total += value
    return total


@repeat
def each_has_its_own_exception(turn):
    for text in handling(turn):
        note((text, sys.exception()))


@repeat
def already_running(turn):
    def itself():
        for i in range(4):
            if i == turn % 9:
                for _ in source:
                    pass
            yield i

    source = itself()
    for value in source:
        note((value, source.gi_running))


@repeat
def kinds_change(turn):
    return [value for value in (count(3), failing(8), iter([1, 2]), spying(0))[turn // 20 and turn % 4]]


@repeat
def values_keep_their_identity(turn):
    def twice():
        for i in range(3):
            value = i * 1000.5 + turn
            yield value
            yield value

    seen = []
    for value in twice():
        seen.append(value)
    return seen, [one is other for one, other in zip(seen, seen[1:])]


@repeat
def trees(turn):
    tree = Tree(4)
    if turn % 10 == 9:
        tree.left.right.value = "text"
    return [value for value in tree]


@repeat
def consumed_by_c(turn):
    source = relay(count(3))
    firsts = list(islice(source, turn % 4))
    try:
        while True:
            firsts.append(next(source))
    except StopIteration as stop:
        return firsts, stop.value


@repeat
def awaiting(turn):
    running = branch(turn)
    try:
        note(running.send(None))
        note(running.cr_await.__name__)
        running.send(turn)
    except StopIteration as stop:
        return stop.value


def neighbours(point, turn):
    held = Noisy("held") if turn % 8 == 7 else None
    x, y = point
    for dx, dy in ((1, 0), (0, 1), (-1, 0)):
        if x + dx != turn % 5:
            yield x + dx, y // (dy + turn % 12 - 11)


@repeat
def fused_into_a_loop(turn):
    total = 0
    for start in range(3):
        for x, y in neighbours((start * 2**61, 100), turn):
            total += x + y
            if turn % 6 == 5 and y:
                break
            if turn % 9 == 8:
                note(sorted([x, y]))
    return total


@repeat
def fused_expressions(turn):
    row = [1, 2, 3, 0.5 if turn % 7 == 6 else 4]
    for value in (item * turn for item in (inner + 1 for inner in row) if item != turn % 4):
        note(value)
    return tuple(row[i] for i in range(turn % 6)), any(item > turn % 5 for item in row), all(item for item in row)
