from bisect import bisect_left, bisect_right
from collections import namedtuple

from _probing import INF, NAN, Noisy, each, note, pairs, probe, probed


class Plain:
    shared, borrowed = 1, list.append

    def __init__(self):
        self.own = 2

    def method(self):
        return 3

    @property
    def computed(self):
        note("computed")
        raise AttributeError("own")

    @classmethod
    def maker(cls):
        return 4

    def __repr__(self):
        return type(self).__name__


class Slotted:
    __slots__ = ("own", "unset")
    __init__, __repr__ = Plain.__init__, Plain.__repr__


class Lazy(Plain):
    def __getattr__(self, name):
        note(name)
        return 5


class Meta(type):
    def __subclasscheck__(cls, other):
        note("asked")
        return True


Odd, Pair = Meta("Odd", (Plain,), {}), namedtuple("Pair", "own other")
THINGS = [Plain(), Slotted(), Lazy(), Plain, Odd, dict, Pair(1, 2), "text", 7, None]
NAMES = ["own", "shared", "method", "computed", "maker", "unset", "borrowed", "mro", "__name__", "__repr__", "count", 1]


def shown(value):
    return type(value).__name__ if callable(value) or type(value) is property else value


WARM = [(THINGS[0], "own"), (dict, "__repr__")]
probe(lambda thing, name: hasattr(thing, name), WARM, pairs(THINGS, NAMES))
probe(lambda thing, name: shown(getattr(thing, name, "none")), WARM, pairs(THINGS, NAMES))
probe(lambda thing, name: shown(getattr(thing, "o" + name)), [(THINGS[0], "wn")], pairs(THINGS, ["wn", "ther"]))
probe(lambda kind: (shown(kind.__repr__), shown(kind.__init__), kind.shared), each(Plain), each(*THINGS, type, Lazy))
probe(lambda a, b: (issubclass(a, b), callable(a)), [(bool, int)], pairs([bool, Lazy, Odd, 1], [int, Plain, Odd, (int,)]))


class Adder:
    def __call__(self, first, second=1):
        first = None
        note("called")
        return 10 // second

    __repr__ = Plain.__repr__


class Sinker(Adder):
    def __call__(self, first, second=1):
        return self(first, second)


def depth_reached(function, second):
    try:
        return function(Noisy("first"), second=second), function(Noisy("a"), Noisy("b"))
    except RecursionError as error:
        return type(error)


probe(depth_reached, [(Adder(), 2)], pairs([Adder(), Sinker(), Plain(), max], [2, 0, None]))

ROWS = [[], [1, 2, 2, 300], (-INF, -1.5, -0.0, 0.0, 2.0, INF), [1, NAN, 3], ["a", "b"], [(1, 2), (2, 0)], [Noisy]]


@probed([([1, 2, 3], 2), ([1.0, 2.0], 1.5)], pairs(ROWS, [2, 0.0, -1.5, NAN, True, "a", (2,), 2**70]))
def bisected(row, item):
    return bisect_left(row, item), bisect_right(row, item), bisect_left(row, item, 1), bisect_right(row, item, 1, 3)
