"""Temporary arguments die with the callee's frame, in the order of its parameters."""
from _probing import Noisy, note, repeat


def take(a, b, c=None):
    note("take")


def take_any(*args, **kwargs):
    note("take_any")


N = Noisy
repeat(lambda turn: (take(N("a"), N("b")), take(b=N("c"), c=N("d"), a=N("e")), note(1)), 30)
repeat(lambda turn: (take_any(N("a"), N("b"), k=N("c")), take(*[N("d"), N("e")], **{"c": N("f")}), note(1)), 30)


def rebind(a, b=None, *rest, c=None, **more):
    a = b = rest = c = more = None
    note(f"rebound {a} {b} {rest} {c} {more}")


def closure():
    kept = 1

    def inner(a, /, b=2, *, c=3):
        cell = lambda: (a, kept)
        del b
        note(f"inner {cell()} {c}")

    return inner


class Holder:
    def method(self, a, b=None, *rest):
        del a
        note("method")


CALLEES = [rebind, closure(), Holder().method, take, take_any, *(closure() for _ in range(3))]
for number in range(9):
    exec(f"def copy(a, b=None):\n    del a\n    note({number})\nCALLEES.append(copy)")


@repeat
def unknown_callees(turn):
    callee = CALLEES[turn % len(CALLEES)]
    callee(N("a"))
    callee(N("a"), b=N("b"))
    callee(*(N("a"), N("b")))
    callee(*[N("a")], **{"b": N("b")})
    callee(1, 2, 3, c=N("c"), e=4)
    callee(N("a"), N("b"), N("c"), c=N("d"), e=N("e"))


def in_odd_places(turn):
    """Calls at many depths of the stack. The class statement keeps this interpreted."""

    class Local:
        rebind(N("class"))

    try:
        for _ in range(2):
            [1, (2, rebind(N("a"), [rebind(N("b")), 3]) or rebind(N("c")))]
        raise KeyError
    except KeyError:
        with open(__file__):
            yield 1, rebind(N("d"), (yield rebind(N("e"))))
    finally:
        Holder().method(N("f"), *[], **{})
        Holder().method(N("g"), N("h"))


repeat(lambda turn: list(in_odd_places(turn)), 20)
repeat(lambda turn: (lambda *args: rebind(*args))(N("a"), N("b")), 20)
repeat(lambda turn: rebind(*(N("a"), N("b"))), 20)
