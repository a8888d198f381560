"""Each `top_` function takes in callees of one kind, and runs every path of theirs on every call."""
import functools
import zlib
from collections import namedtuple
from dataclasses import dataclass

log = []
Span = namedtuple("Span", "low high")


class Base:
    scale = 3

    def __init__(self, size):
        self.size = size

    def grown(self, by=1, *, times=2):
        log.append(by)
        return (self.size + by) * times

    @classmethod
    def scaled(cls, size):
        return cls(size * cls.scale)

    @staticmethod
    def half(value):
        return value / 2

    @property
    def double(self):
        return self.size * 2

    @double.setter
    def double(self, value):
        self.size = value // 2


class Derived(Base):
    def __init__(self, size):
        super().__init__(size + 1)
        self.mark = size * 0.5

    def grown(self, by=1, *, times=2):
        return super().grown(by, times=times) - 1


@dataclass
class Vector:
    x: float
    y: float

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y)

    def __neg__(self):
        return Vector(-self.x, -self.y)

    def __lt__(self, other):
        return self.x < other.x

    def __bool__(self):
        return self.x != 0.25


class Row:
    __slots__ = ("cells",)

    def __init__(self):
        self.cells = [0, 1, 2]

    def __getitem__(self, index):
        return self.cells[index % 3]

    def __setitem__(self, index, value):
        self.cells[index % 3] = value % 1000

    def __len__(self):
        return len(self.cells)

    def __contains__(self, value):
        return self.cells[0] == value


def passing(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        log.append(len(args))
        return function(*args, **kwargs)
    return wrapper


@passing
def product(left, right):
    return left * right + 1


def inner(n):
    log.append(n)
    return n + 1, n * 0.5


def middle(n):
    whole, half = inner(n * 2)
    log.append(half)
    return whole + half


def depth(n, weight):
    if n == 0:
        return weight
    log.append(n)
    return depth(n - 1, weight + 0.5) + n


ROW, KEPT = Row(), [Base(4), Derived(5)]


def top_functions(n):
    return middle(n) + middle(n + 1)


def top_constructors(n):
    made = Derived(n)
    return made.grown(n, times=3) + Base.scaled(n).size + Base.half(made.mark) + Span(n, n + 2).high


def top_properties(n):
    kept = KEPT[0]
    kept.double = kept.double % 100 + n
    return kept.double + kept.grown()


def top_operators(n):
    total = Vector(n * 1.0, 2.0) + -Vector(0.5, n * 2.0)
    return total.x + total.y + (total < Vector(1.0, 1.0)) + (not total)


def top_subscripts(n):
    ROW[n] = ROW[n + 1] + len(ROW) + (n in ROW)
    return ROW[n]


def top_closures(n):
    total = n

    def add(amount):
        nonlocal total
        total += amount
        log.append(total)
        return total

    return add(2) + (lambda x: x * total)(3) + product(n, 2)


def top_recursion(n):
    return depth(n % 5, n * 1.0)


def top_generators(n):
    return sum(middle(k) for k in range(n, n + 3)) + len([inner(k) for k in range(2)])


for top in [value for name, value in list(globals().items()) if name.startswith("top_")]:
    results = list(map(top, range(1500)))
    print(top.__name__, results[:5], len(log), zlib.crc32(repr((results, log)).encode()))
