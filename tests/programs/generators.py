"""Generators keep their state in the real object, whoever resumes them and however they end."""
import sys
from _probing import Noisy, each, note, probed, repeat


def count(n, step=1):
    value = 0
    try:
        for i in range(n):
            yield value
            value += step
    finally:
        note("finally")
    return value


def accumulate():
    total = 0
    while True:
        try:
            total += 1 + (yield total)
        except ValueError:
            total = -1
        except KeyError:
            return total


def delegate(inner):
    result = yield from inner
    yield "result", result


def walk(depth):
    if depth:
        yield from walk(depth - 1)
        yield depth
        yield from walk(depth - 1)


def state(generator):
    frame = generator.gi_frame
    return generator.gi_running, generator.gi_suspended, frame and (frame.f_lineno, sorted(frame.f_locals.items()))


@probed(each(1), each(0.5, 2**62, True, None))
def consumed_by_everything(step):
    for value in count(5, step):
        note(value)
    a, b, *rest = count(4, step)
    return sum(count(5, step)), max(count(5, step)), list(count(5, step)), sorted(count(5, step)), any(count(5, step)), rest


@repeat
def abandoned(turn):
    for value in count(8):
        if value == turn % 10:
            break
        1 // (value + turn % 13 - 15)
    note("after the loop")


@repeat
def inspected_between_steps(turn):
    generator = count(6, 0.5)
    note(state(generator))
    for value in generator:
        if value * 2 == turn % 9:
            note((state(generator), next(generator, "end")))
    return state(generator), next(generator, "end")


ACTIONS = [lambda g: g.send(1), lambda g: g.send(0.5), lambda g: g.send(2**63), next, lambda g: g.throw(ValueError()), lambda g: g.throw(KeyError()), lambda g: g.throw(OSError("thrown")), lambda g: g.close()]


@probed([(0, False), (0, True)], [(which, nested) for which in range(len(ACTIONS)) for nested in (False, True)])
def driven_by_hand(which, nested):
    generator = delegate(accumulate()) if nested else accumulate()
    next(generator)
    for i in range(7):
        note(ACTIONS[which if i == 4 else 0](generator))


@probed(each(0), each(*range(len(ACTIONS))))
def not_yet_started(which):
    return ACTIONS[which](count(3))


repeat(lambda turn: (list(walk(turn % 5)), list(delegate((count(3), [1, 2], "ab", iter(()))[turn // 5 % 4]))), 40)


@repeat
def resumed_from_inside(turn):
    def selfish():
        for i in range(6):
            yield next(generator) if i == turn % 9 + 3 else generator.gi_running

    generator = selfish()
    return list(generator)


def handling():
    for i in range(4):
        try:
            raise KeyError(i)
        except KeyError:
            yield repr(sys.exception())
        yield repr(sys.exception())


@repeat
def each_has_its_own_exception(turn):
    try:
        raise ValueError(turn)
    except ValueError:
        for seen in handling():
            note((seen, repr(sys.exception())))


def stubborn(turn):
    held = Noisy("local")
    try:
        for i in range(5):
            yield [Noisy("on the stack"), (yield i)]
    except GeneratorExit:
        if turn % 5 == 4:
            yield "ignored"


@repeat
def closing(turn):
    generator = stubborn(turn)
    for i in range(turn % 7):
        next(generator)
    generator.close()
    note("closed")


def callers():
    for i in range(5):
        yield sys._getframe(1).f_code.co_name, sys._getframe(1).f_lineno


repeat(lambda turn: ([name for name in callers()], list(delegate(callers()))), 20)


def least_of_nested(k):
    yield min(5 % k for j in (k for j in [1, 2] if k))


for turn in range(6):
    print([each for each in least_of_nested(3)])
