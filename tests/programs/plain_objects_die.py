"""Objects without a destructor, which compiled code may never allocate or may free itself, still die observably."""
import gc
import sys
from _weakref import ref
from _probing import Noisy, note, repeat


class Plain:
    def __init__(self, first, second=None):
        self.first = first
        self.second = second

    def __add__(self, other):
        return Plain(other.first, self.first)


class Slotted:
    __slots__ = ("second", "first", "__weakref__")

    def __init__(self, first, second=None):
        self.first = first
        self.second = second


class Peeker:
    def __del__(self):
        frame = sys._getframe(1)
        note((frame.f_code.co_name, frame.f_lineno))


def late(turn, name):
    """A number while the code is compiled, and now and then an object afterwards."""
    return Noisy(name) if turn % 4 == 3 else 1.5


@repeat
def fields_die_in_order(turn):
    Plain(late(turn, "a"), late(turn, "b"))
    note(1)
    Slotted(late(turn, "c"), late(turn, "d"))
    note(2)
    Plain((late(turn, "e"), [late(turn, "f"), late(turn, "g")]), Plain(late(turn, "h")))
    note(3)


@repeat
def temporaries_of_operators(turn):
    total = Plain(late(turn, "a"), late(turn, "b")) + Plain(late(turn, "c"), late(turn, "d"))
    note(1)
    total = total.first
    note(2)


@repeat
def weak_callbacks(turn):
    watchers = []
    for i in range(6):
        item = (Plain if turn < 40 else Slotted)(i)
        if (turn + i) % 5 == 4:
            watchers.append(ref(item, lambda _: note("gone")))
        note(i)
    return [watcher() is None for watcher in watchers]


@repeat
def field_outlives_its_owner(turn):
    value = Plain(Plain([turn, late(turn, "a")])).first.first
    node = Plain(1, Plain(2, Plain(late(turn, "b"), Plain(4))))
    while node:
        note(repr(node.first))
        node = node.second
    return value


@repeat
def destructor_sees_the_line(turn):
    item = Plain(Peeker() if turn % 4 == 3 else None)
    count = turn + 1
    item = count * 2
    return item


class Late(Plain):
    pass


@repeat
def class_gains_a_destructor(turn):
    if turn == 30:
        Late.__del__ = lambda self: note(f"~{self.first}")
    for i in range(4):
        Late(i)
        note(i)


@repeat
def cycles_are_collected(turn):
    item = Plain(Noisy("in a cycle"))
    item.second = (item, turn)
    tracked = gc.is_tracked(item)
    del item
    gc.collect(0 if turn % 10 else 2)
    return tracked


def long_chain(turn):
    head = None
    for i in range(100_000):
        head = Plain(i, (head,))
    head = None


repeat(long_chain, 4)
