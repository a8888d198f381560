import sys

from _probing import Noisy, each, pairs, probe, probed

ROW = [0, 1, 2, 3, 4, 500]
BOUNDS = [(ROW, i, j) for i in (-9, -2, -1, 0, 1, 3, 6, 9) for j in (-7, -1, 0, 2, 5, 6)] + [(list(range(600)), 2, 598)]


class Meddler:
    """Its `+` and its attribute change the list while a slice of it is waiting."""

    def __init__(self, row):
        self.row = row

    def __add__(self, other):
        self.row.reverse()
        return other

    @property
    def end(self):
        self.row[0] = 9
        return 3


@probed([(ROW, 1, 3)], BOUNDS)
def reverse_in_place(row, i, j):
    row[: j + 1] = row[j::-1]
    row[i:j] = row[j - 1 : i - 1 : -1]


@probed([(ROW, 1, 3)], BOUNDS)
def move_about(row, i, j):
    row[:] = row[j : j + 1] + row[:j] + row[j + 1 :]
    row[i:] = row[j:] + row[i:j]
    row[i:j] = row[i:2] + row[j - 1 : 1 : -1]
    row[:4] = row[:2] + row[:2]


@probed([(ROW, 1, 3)], BOUNDS[:12])
def meddled(row, i, j):
    meddler, other = Meddler(row), [7, 8]
    row[: meddler + 3] = row[2::-1]
    row[: meddler.end] = row[2::-1]
    row[: len(other)] = other[::-1]
    other[:] = row[i:j] + row[:1]
    row[: 1 // i] = [Noisy("kept"), Noisy("left")][:1]
    return other


@probed(each([1, 2], (1, 2, 3)), each([], (), [1], (1, 2), [1, 2, 3, 4], tuple(range(9)), "abc", None))
def starred(row):
    first, *rest = row
    grown = [0, *row]
    grown += row
    return first, rest, sys.getsizeof(rest), (*row, 1), grown, sys.getsizeof(grown)


@probed(each(9), each(*range(20)))
def shrunk(count):
    row, sizes = list(range(count)), []
    while row:
        row.pop()
        sizes.append(sys.getsizeof(row))
    return sizes


SETS = [frozenset(each) for each in ([], [0], [0, 1], [2, 66], [2, 3, 66], [2.0, 3], ["a", 2], [-1, -2], range(-2, 70), range(300))]
probe(lambda a, b: (a <= b, a <= b, a >= b), [(SETS[3], SETS[4])], pairs([*SETS, {2, 3}]))
probe(lambda a: (min(a), max(a)), each(SETS[4], [3, 1]), each(*SETS, [5, 300, -6, 5.0, True], [0, False], [-5, 256, 257]))
probe(lambda c: (c in "#é.", c not in ("ab", "c"), c == "ab"), each("#"), each("#", "x", "é", "", "#é", "ab", "c", "€", 1))


def zipped(a, b):
    total = 0
    for x, y in zip(a, b, strict=True):
        total += x * y
    return total, [x for x, _ in zip(a, b, strict=False)], [i for i, _ in enumerate(zip(a, range(2), strict=True))]


probe(zipped, [([1, 2], (3, 4))], pairs([[], [1], [1, 2], [1, 2, 3.5], list(range(9))], [(), (1,), (1, 2), (1, 2, 3), tuple(range(8))]))
