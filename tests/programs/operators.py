"""Operator methods: NotImplemented, reflection, subclass priority, and results of the wrong type."""
from _probing import each, note, pairs, probe, probed, repeat


class V:
    def __init__(self, x):
        self.x = x

    def __repr__(self):
        return f"{type(self).__name__}({self.x})"

    def __add__(self, other):
        note("add")
        return V(self.x + other.x) if isinstance(other, V) else NotImplemented

    def __radd__(self, other):
        note("radd")
        return V(self.x + other) if type(other) is int else NotImplemented

    def __mul__(self, other):
        return V(self.x * other) if self.x else NotImplemented

    __rmul__ = __mul__

    def __neg__(self):
        return V(-self.x)

    def __lt__(self, other):
        note("lt")
        return self.x < other.x if isinstance(other, V) else NotImplemented

    def __eq__(self, other):
        note("eq")
        return self.x == other.x if isinstance(other, V) and self.x else NotImplemented


class Inheriting(V):
    pass


class Overriding(V):
    def __radd__(self, other):
        note("sub radd")
        return "reflected" if self.x else NotImplemented

    def __gt__(self, other):
        note("sub gt")
        return [] if self.x else NotImplemented

    def __iadd__(self, other):
        note("iadd")
        return self if self.x else NotImplemented


class Number(int):
    def __radd__(self, other):
        return "Number"

    def __gt__(self, other):
        return "greater"


OPERANDS = pairs([V(1), V(0), Inheriting(2), Overriding(3), Overriding(0), 4, 0.5, Number(5), [1]])
WARM = [(V(1), V(2)), (4, V(1))]
probe(lambda a, b: a + b, WARM + [(V(1), Overriding(3)), (4, 4)], OPERANDS)
probe(lambda a, b: -(a * b), [(V(1), 2), (2, V(1))], pairs([V(1), V(0), 2, 0.5]))
probe(lambda a, b: (a < b, "yes" if b > a else "no"), WARM[:1], OPERANDS)
probe(lambda a, b: (a == b, a != b, a in [b], a == a), WARM, OPERANDS)


@probed(WARM[:1] + [(Overriding(3), V(1))], OPERANDS)
def in_place(a, b):
    before = a
    a += b
    return a, a is before


class Sized:
    def __init__(self, answer):
        self.answer = answer

    def __repr__(self):
        return f"{type(self).__name__}({self.answer!r})"

    def __len__(self):
        return self.answer

    __hash__ = __index__ = __float__ = __abs__ = __str__ = __len__

    def __contains__(self, item):
        return self.answer


class Truthy(Sized):
    def __bool__(self):
        return self.answer


ANSWERS = each(*[kind(answer) for kind in (Sized, Truthy) for answer in (0, 1, -1, True, False, 2**63, 1.5, None, "s")])
probe(lambda a: len(a), each(Sized(1)), ANSWERS)
probe(lambda a: (not a, 1 if a else 0, bool(a)), each(Sized(1), Truthy(True)), ANSWERS)
probe(lambda a: (0 in a, 0 not in a, abs(a), hash(a)), each(Sized(1)), ANSWERS)
probe(lambda a: ("ab"[a], float(a)), each(Sized(1)), each(Sized(0), Sized(2**63), Sized(1.5)))
probe(lambda a: f"{a}", each(Sized("s")), ANSWERS)


class Grid:
    def __init__(self):
        self.cells = [0.0] * 6

    def __getitem__(self, key):
        row, column = key if type(key) is tuple else (0, key)
        return self.cells[row * 3 + column]

    def __setitem__(self, key, value):
        note(key)
        self.cells[key[0] * 3 + key[1]] = value
        return "ignored"


@repeat
def subscripts(turn):
    grid = Grid()
    for i in range(5 + turn % 3):
        grid[i // 3, i % 3] += i + grid[0, -1]
    return [cell for cell in grid], 1.0 in grid


class Countdown:
    def __init__(self, n):
        self.n = n

    def __iter__(self):
        return self

    def __next__(self):
        self.n -= 1
        if self.n < 0:
            raise StopIteration if self.n == -1 else KeyError
        return self.n


@repeat
def iteration_protocol(turn):
    for item in Countdown(5 - turn % 7):
        note(item)


@repeat
def operator_is_replaced(turn):
    if turn == 20:
        Inheriting.__radd__ = lambda self, other: "now first"
    if turn == 40:
        del Inheriting.__radd__
        V.__add__ = lambda self, other: "replaced"
    return V(turn) + Inheriting(1)
