"""Indexing, slicing and the methods of the built-in sequences."""
from array import array
from _probing import NAN, each, pairs, probe, probed


class Index:
    def __index__(self):
        return 1

    def __repr__(self):
        return "Index()"


class Doubled(list):
    def __getitem__(self, index):
        return 2 * list.__getitem__(self, index)


ROW = [1, 2, 3, 4]
KINDS = [ROW, (1, 2, 3, 4), "abcd", b"ab\xff\x80", bytearray(b"ab\xff\x80"), array("i", [1, -2, 3, 4]), array("d", ROW)]
OTHERS = [[], "", "a\xe9\xffd", "a\u20accd", "a\U0001f600cd", Doubled(ROW), range(4), {0: 1, -1: 2}, array("B", [255]), array("Q", [2**64 - 1]), array("f", [0.1])]
INDICES = [0, 3, 4, -1, -4, -5, 2**30, 2**32, -(2**63), 2**64, True, 1.0, None, Index(), slice(1, 3)]

probe(lambda row, i: row[i], pairs(KINDS, [1]) + [(ROW, -1)], pairs(KINDS, INDICES) + pairs(OTHERS, [0, 1, -1]))
probe(lambda row: (len(row), not row, row[0], row[-1], row[3]), each(ROW, "abcd"), each(*KINDS, *OTHERS, [1], None))

BOUNDS = pairs([0, 2, 9, -1, -9, None, 2**64, True]) + [(1.0, 2), (Index(), 3)]
probe(lambda row, a, b: (row[a:b], row[a:], row[:b]), [(row, 1, 3) for row in KINDS[:3]], [(row, *bounds) for row in KINDS[:4] for bounds in BOUNDS])
probe(lambda row, a, b: (row[a::-1], row[::b], row[a:0:b]), [(ROW, 2, -1)], [(row, *bounds) for row in (ROW, "abcd") for bounds in BOUNDS])
probe(lambda row: (row[:] is row, row * 1 is row, row + row[:0] is row, row[::-1]), each(*KINDS[:3]), each(*KINDS))


@probed([(ROW, 1, 5), (bytearray(4), 1, 5)], [(row, i, 7) for row in KINDS[:5] for i in INDICES] + [(row, 0, value) for row in (ROW, bytearray(2)) for value in (-1, 255, 256, 0.5, True, None)])
def store(row, i, value):
    row[i] = value
    row[i] += 1


@probed([("i", 1), ("d", 1.5)], pairs("bBhiIqQfd", [-1, 127, 128, 256, 2**31, 2**63, 0.1, 1e300, True]))
def store_in_array(kind, value):
    row = array(kind, [0, 0])
    row[1] = value
    return row[1], row


@probed([(ROW, 1, 3, [8, 9])], [(ROW, *bounds, new) for bounds in BOUNDS for new in ([], [7, 8, 9])] + [(ROW, 1, 3, new) for new in ((5, 6), "xy", range(9), 5)] + [(bytearray(4), 1, 3, [1, 256])])
def assign_slice(row, a, b, new):
    row[a:b] = new


@probed([(ROW, 2)], pairs([ROW, [], bytearray(b"abc")], [0, 1, 3, 4, -1, -9]))
def assign_from_itself(row, k):
    row[: k + 1] = row[k::-1]
    row[k:k] = row
    row[::2] = row[::-2]
    del row[k : k + 2]
    del row[k]


@probed([(ROW, 1)], pairs([ROW, [], [1], bytearray(b"ab")], [0, -1, 4, -9, 99, 2**64, True, None]))
def grow_and_shrink(row, i):
    row.insert(i, 9)
    row.append(8)
    return row.pop(i), row.pop(), row.pop(0), row.pop()


@probed([(ROW, 2)], pairs([ROW, (1, 2.0, NAN), [], [True, "a", (1,)], b"\1\2"], [1, 2, 2.0, NAN, float("nan"), "a", (1,), 300]))
def search(row, item):
    return item in row, item not in row, row.count(item), row.index(item)


@probed([(ROW, 2)], pairs(KINDS[:5], [0, -1, 1, 3, True, 2**62, 1.0]))
def repetition(row, count):
    alias = row
    product = row * count, count * row
    row *= count
    row += row
    return product, row, alias is row


@probed(each(ROW, (1, 2, 3)), each(*KINDS, *OTHERS, [1, 2], (1, 2, 3), "abc", None))
def unpack(row):
    first, *middle, last = row
    a, b, c, d = row
    return first, middle, last, d, c, b, a


ORDERED = [(), (1,), (1, 2), (1, 2.0), (1, 3), (1, NAN), (1, "a"), (2**64, 0), [1, 2], [1]]
probe(lambda a, b: (a == b, a != b), [((1, 2), (1, 3)), ([1], [1])], pairs(ORDERED))
probe(lambda a, b: ((a[0], a[-1]) < (b[0], b[-1]), a < b, a >= b), [((1, 2), (1, 3))], pairs(ORDERED))
