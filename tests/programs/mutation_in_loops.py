"""Containers that change under a loop, directly, through an alias, or from code that the loop calls."""
from _collections import deque
from _probing import each, note, probed, repeat

CHANGES = [
    lambda row: None,
    lambda row: row.append(99),
    lambda row: row.pop(),
    lambda row: row.insert(0, 7),
    lambda row: row.clear(),
    lambda row: row.extend(range(40)),
    lambda row: row.reverse(),
    lambda row: row.__setitem__(-1, 0.5),
]
WHICH = each(*range(len(CHANGES)))


class Meddler:
    def __init__(self, row):
        self.row = row

    def __del__(self):
        del self.row[3:]

    def __eq__(self, other):
        self.row.clear()
        return False

    def __radd__(self, other):
        self.row[:] = [5] * 100
        return other


@probed(each(0), WHICH)
def iterated(which):
    row, total = list(range(8)), 0
    for item in row:
        total += item
        if total == 10:
            CHANGES[which](row)
            total += 1
    return total, row


@probed(each(0), WHICH)
def indexed(which):
    row, total = list(range(8)), 0
    for i in range(len(row)):
        CHANGES[which if i == 5 else 0](row)
        total += row[i] + len(row)
    return total


@probed(each(0), WHICH)
def reversed_and_zipped(which):
    row = list(range(8))
    for i, (a, b) in enumerate(zip(reversed(row), row)):
        note((a, b))
        CHANGES[which if i == 4 else 0](row)


@probed(each(0), WHICH[:7])
def other_containers(which):
    for row in (bytearray(range(8)), deque(range(8))):
        for i, item in enumerate(row):
            note(item)
            CHANGES[which if i == 4 else 0](row)


@repeat
def queue_grows(turn):
    queue = [turn]
    for item in queue:
        if len(queue) < 20:
            queue.append(item + 1)
    return queue


@repeat
def exhausted_iterator_stays_so(turn):
    row = [1, 2, 3, 4]
    iterator = iter(row)
    for item in iterator:
        if item == turn % 7:
            break
    row.append(5)
    return list(iterator)


@repeat
def aliases(turn):
    source = [1.0, 2.0, 3.0, 4.0, 5.0]
    target = source if turn % 4 == 3 else source[:]
    for i in range(5):
        target[i] = source[0] + source[i - 1]
        target[0] += source[0]
    return source, target


@repeat
def destructor_shrinks_the_list(turn):
    row, total = list(range(8)), 0
    row[5] = Meddler(row) if turn % 5 == 4 else 5
    for i in range(8):
        row[i] = i
        total += row[i]
    return total


@repeat
def operator_replaces_the_items(turn):
    row, total = [1, 2, 3, 4, 5, 6], 0
    row[4] = Meddler(row) if turn % 3 == 2 else 0
    for i in range(6):
        total = total + row[i] + row[0]
    return total


@repeat
def comparison_empties_the_list(turn):
    row = [1, 2, 3, 4]
    row[1] = Meddler(row) if turn % 3 == 2 else 0
    return 4 in row, len(row)


@repeat
def variable_is_rebound(turn):
    row = [turn, 1.5, 2, 3, 4]
    for item in row:
        row = [item] * 2
        note(row)
