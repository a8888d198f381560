"""A callee that looks at its callers sees true frames."""
import sys
from _probing import note, repeat


def stack(depth):
    frame, seen = sys._getframe(1), []
    for _ in range(depth):
        seen.append((frame.f_code.co_name, frame.f_lineno, sorted(frame.f_locals.items())))
        frame = frame.f_back
    return seen


def inner(value, look):
    half = value / 2
    if look:
        note(stack(3))
    return half


def outer(value, look):
    pair = (value, value + 1)
    return inner(pair[1], look) + 1


def own_frame(value):
    doubled = value * 2
    return sys._getframe()


def poke(name, value):
    sys._getframe(1).f_locals[name] = value


class Spy:
    def __radd__(self, other):
        note(stack(2)[1])
        return other

    def __repr__(self):
        return "Spy()"


@repeat
def rarely_looked_at(turn):
    total = 0.0
    for i in range(6):
        dead = i * 3
        total += outer(i, (turn + i) % 11 == 10)
        dead = None
    return total


@repeat
def always_looked_at(turn):
    for i in range(4):
        big, flag = 2**62 * i, i > 1
        outer(i, True)


@repeat
def looked_at_by_an_operator(turn):
    total = 0
    for item in (1, 2, 3, 4, Spy() if turn % 4 == 3 else 5):
        square = total * total
        total = total + item


@repeat
def frame_outlives_its_call(turn):
    first, second = own_frame(turn), own_frame(0.5)
    return first is second, dict(first.f_locals), dict(second.f_locals), first.f_lineno, first.f_back is sys._getframe()


@repeat
def own_frame_is_held(turn):
    frame, total = sys._getframe(), 0
    for i in range(5):
        total += i
        note((frame.f_lineno, frame.f_locals["total"], frame is sys._getframe()))
    del frame


@repeat
def callee_writes_locals(turn):
    total = 0
    for i in range(6):
        total += 1
        if i == 4 and turn % 3 == 2:
            poke("total", 0.5)
    return total


@repeat
def locals_and_eval(turn):
    total = 0
    for i in range(5):
        total += eval("i * turn")
        if i == turn % 9:
            del total
            note(dir())
            total = 0
    return locals()


def tracer(frame, event, argument):
    if frame.f_code.co_filename == __file__:
        note((frame.f_code.co_name, event, frame.f_lineno))
        return tracer


def start_tracing(wanted):
    if wanted:
        sys._getframe(1).f_trace = tracer
        sys.settrace(tracer)


@repeat
def traced_from_the_middle(turn):
    for i in range(6):
        start_tracing(i == 4 and turn % 10 == 9)
        outer(i, False)
    sys.settrace(None)
