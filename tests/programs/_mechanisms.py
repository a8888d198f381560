"""Small functions, each of which needs one of the compiler's mechanisms. Prints their snapshots."""
import marshal
import sys
from array import array

import wager

TOTAL = 0


class Point:
    def __init__(self, x):
        self.x = x

    def __add__(self, other):
        return Point(self.x + other.x)


class Other(Point):
    def __add__(self, other):
        return other


def twice(a, b):
    return (a * b) ^ (a * b) >> 1


def passes_on(a, b):
    return b if a + 1 else None


def identities(a, b):
    return a * 1 + 0


def into_global(a, b):
    global TOTAL
    for _ in range(a):
        TOTAL ^= b


def calls(a, b):
    return twice(a, b) + 1


def pair_for_exits(a, b):
    pair = a, b
    for i in range(a):
        b += pair[0]
    return b


def floats(a, b):
    total = 0.0
    for i in range(a):
        total += i * 0.5 + b * 0.25
    return total


def squares(a, b):
    for i in range(a):
        b = i * i
    return b


def masked(a, b):
    return a * b * a * b & 255


def aligned(a, b):
    return (a & ~7) ^ ((a + 8) & ~7) >> 1


def fibonacci(a, b):
    return a if a < 2 else fibonacci(a - 1, b) + fibonacci(a - 2, b)


def temporaries(a, b):
    return (Point(a) + Point(b)).x


def polymorphic(a, b):
    return (Point(a) if a & 1 else Other(a)).__add__(Point(b)).x


def fused(a, b):
    return sum(i * 2 for i in range(a))


def sums(items, others):
    total = 0
    for index, (x, y) in enumerate(zip(items, others)):
        total += x * y + index
    return total


def generic(items, others):
    return len(items | others)


def silent(items, others):
    items[0] = items[0]


def called_once():
    for i in range(9):
        pass


wager.enable()
called_once()
for turn in range(6):
    for function in (twice, passes_on, identities, into_global, calls, pair_for_exits, floats, squares, masked, aligned, fibonacci, temporaries, polymorphic, fused):
        function(2 + turn % 2, 3)
    sums([1, 2], [3, 4]), generic({1: 2}, {}), silent(array("d", [1]), None)
profiles = list(sys.modules["wager.runtime.boot"]._planners[0].profiles.values())
units = [(each.name, place, unit) for each in profiles if each.filename == __file__ for place, unit in each.units.items()]
orders = {name: (unit.order.facts, unit.order.hints) for name, place, unit in units if place < 0}
print(marshal.dumps((orders, [name for name, place, unit in units if place >= 0 and unit.entries])).hex())
