"""enumerate, zip and reversed, which compiled code keeps virtual."""
from _probing import Noisy, each, note, pairs, probed, repeat

SOURCES = [[], [1], [1, 2.5, "x", None, 5], (4, 5, 6, 7), "abcd", b"abcd", range(3, 9), {1: 2, 3: 4}, 7]
ROW = [1, 2, 3, 4, 5]


def loud(name, count):
    for i in range(count):
        note(f"{name}{i}")
        yield i


@probed([(ROW, 0)], pairs(SOURCES, [0, -2]) + pairs([ROW], [2**63 - 2, 2**64, True, 1.0]))
def counted(source, start):
    seen = []
    for index, item in enumerate(source, start):
        seen.append((index, item))
    return seen


@probed([(ROW, ROW)], pairs(SOURCES))
def zipped(left, right):
    seen = []
    for index, (a, b) in enumerate(zip(left, right)):
        seen.append((index, a, b))
    return seen


@probed([(ROW, ROW)], pairs(SOURCES[:5]))
def strict(left, right):
    for a, b in zip(left, right, strict=True):
        note(a)


@probed(each(ROW), each(*SOURCES))
def backwards(source):
    for item in reversed(source):
        note(item)


@repeat
def pairs_are_kept(turn):
    kept = []
    for pair in enumerate(ROW, start=turn):
        kept.append(pair)
    for pair in zip(ROW, range(turn), "abcdef"):
        kept.append(pair)
    return kept


@repeat
def longer_side_loses_an_item(turn):
    left, right = iter(range(9)), iter([0] * (turn % 11))
    for a, b in zip(left, right):
        pass
    return list(left), list(right)


@repeat
def one_iterator_twice(turn):
    source = iter(list(range(turn % 5 + 6)))
    for a, b in zip(source, source):
        note((a, b))
    return list(source)


@repeat
def resumed_after_break(turn):
    numbered = enumerate(zip(ROW, ROW[1:]))
    for index, (a, b) in numbered:
        if index == turn % 6:
            break
    return index, list(numbered)


@repeat
def sources_are_asked_in_order(turn):
    for a, b, c in zip(loud("a", 5), ROW, loud("c", turn % 7)):
        note("body")


@repeat
def wrong_number_of_targets(turn):
    for index, (a, b) in enumerate([(1, 2), (3, 4), (5, 6), (7, 8), ((1, 2), [1, 2], "ab", (1,), (1, 2, 3), 5)[turn % 6]]):
        note(a)


@repeat
def reused_tuple_holds_the_item(turn):
    row = [Noisy(i) for i in range(4)]
    for index, item in enumerate(row):
        row[index] = item = None
        note(index)
    row = [Noisy(i) for i in range(4)]
    for index, item in zip(range(9), row):
        row[index] = item = None
        note(index)
    note("end")
