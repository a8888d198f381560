"""`min` and `max` with a key."""
from _probing import NAN, Noisy, each, note, pairs, probe, probed

ROWS = [[3, 1, 2, 1.0], (2, 7, 7.0), [], [5], {4, 9}, {1: 0, 0: 1}, range(3, 9), [NAN, 1.0, 0.5], [1.0, NAN, 0.5], [2**70, 1], [1, "a"], "bca", [True, 0]]
WARM = each([3, 1, 2], [2.5, 0.5], {1, 2}, "ab")
probe(lambda row: (min(row, key=lambda x: x), max(row, key=lambda x: x)), WARM, each(*ROWS))
probe(lambda row: min(row, key=lambda x: (x % 2, -x)), WARM[:2], each(*ROWS))
probe(lambda row, near: max(row, key=lambda x: 12 // abs(x - near) if x else 0), [([3, 1], 2)], pairs(ROWS, [2, 0.5]))
probe(lambda row: min([Noisy(1), Noisy(0), Noisy(2)][: len(row)], key=lambda x: x.name), WARM[:1], each(*ROWS))


class Counter:
    def __init__(self):
        self.count = 0

    def __getitem__(self, index):
        self.count += 1
        return index


@probed(WARM[:1], each(*ROWS))
def with_effects(row):
    calls, counter, taken = 0, Counter(), []

    def counting(x):
        nonlocal calls
        calls += 1
        return -x

    least = min(row, key=counting), min(row, key=lambda x: counter[x]), max(row, key=lambda x: taken.append(x) or -x)
    return least, max(row, key=lambda x: note(x) or x), calls, counter.count, taken


@probed(each([[3, 1], [0, 5]]), each([[1], [0, 2.5], []], [(1, 2), (1, 1)], [[1], None]))
def nested(rows):
    return max(rows, key=lambda row: min(row, key=lambda x: -x))
