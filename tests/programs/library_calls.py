import sys
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import combinations, permutations, product

from _probing import NAN, Noisy, each, note, pairs, probe, probed, repeat


@cache
def paths(i, j):
    if i == 7:
        note(paths.cache_info())
    return 1 // (i - 40 or j) + 1 if not i or not j or i == 40 else paths(i - 1, j) + paths(i, j - 1)


@lru_cache(None)
def wrapped(key):
    note("made")
    return [key, Noisy(type(key).__name__)]


@cache
def endless(n):
    return n and 1 + endless(n - 1)


@lru_cache(None, typed=True)
def typed(key):
    return key


class Collider:
    def __hash__(self):
        return 5

    def __eq__(self, other):
        note("compared")
        return False

    def __repr__(self):
        return "collider"


@probed([(2, 3)], [(9, 4), (3, 3), (2.0, 3), (40, 0), (41, 1), (True, 2), (36, 36), ("a", 1), ([], 1)])
def memoised(i, j):
    paths.cache_clear()
    return paths(i, j), paths(i, j), paths.cache_info()


FUNCTIONS = [wrapped, typed, lru_cache(2)(abs), abs]


@probed(pairs([0], [5, "a", (1, 2), 2.5]), [*pairs(range(4), [5, 5.0, True, 1, "a", (1, 2), NAN, 2**70]), (0, Collider()), (0, 5)])
def keyed(which, key):
    function = FUNCTIONS[which]
    return function(key) is function(key), getattr(function, "cache_info", int)()


@repeat
def too_deep(turn):
    endless.cache_clear()
    try:
        return endless(turn * turn // 3)
    except RecursionError:
        return endless.cache_info()


@dataclass(frozen=True)
class Frozen:
    first: object
    second: int = 2


@dataclass(frozen=True, slots=True)
class Slim:
    first: object

    def __post_init__(self):
        object.__setattr__(self, "first", [self.first] if self.first else Noisy("first"))


@repeat
def frozen(turn):
    if turn == 50:
        Frozen.second = property(lambda self: "read", lambda self, value: note("written"))
    made = Frozen(Noisy(turn), turn * 1000)
    return Frozen(turn).first + 1, Slim(turn % 3), made, vars(made)


@probed([([1, 2, 3], 2)], pairs([[], [1.5, 2, 3], "abc", range(4)], [0, 2, 3, 5]))
def combined(items, count):
    kept = [each for each in combinations(items, count)]
    for first, *rest in permutations(items, count or 1):
        kept.append(first)
    for pair in product(items, [Noisy("pooled"), 1]):
        if pair[0] == 2:
            break
    return kept


EDGES = [0, 1, -1, 7, -9, 10, 2**30, -(2**30), 2**60, 2**63 - 1, -(2**63) + 1, -(2**63), 2**64, True, 1.5, "7", "x"]
probe(lambda n: (str(n), repr(n), f"{n}", f"{n!r}|{n:3}"), each(12, "a"), each(*EDGES))
probe(lambda row: sum(row), each([1, 2]), each([], (0, -5, 2**29), [1, 2**30], [1, 0.1, True], [1, "a"], EDGES[:13]))
probe(lambda text: [int(digit) for digit in text], each("12"), each("09", "1/", "1:", " 1", "\u0663"))


@probed([(0, 5, 2)], [(a, b, c) for a in (0, 5, -(2**60), 2**62) for b in (-3, 5, 2**60) for c in (1, -1, 3, -4, 2**61)])
def spans(start, stop, step):
    span, cursor = range(start, stop, step), iter(range(start, stop, step))
    for first in (held := enumerate(range(start, stop, step))):
        break
    return span, len(span), span[-1:], next(cursor, None), cursor.__reduce__(), next(held, None), sys.getsizeof(span)
