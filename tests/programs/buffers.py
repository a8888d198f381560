"""Arrays, views and bytes: limits, overlap, resizing, release, and loops that run in lanes."""
from array import array

from _probing import INF, NAN, probe, repeat


def exchange(code, wrap, index, value):
    items = wrap(array(code, [1, 2, 3]))
    old = items[index]
    items[index] = value
    return old, items[index], list(items)


for code in "bBHiIqQfd":
    cases = [(0, value) for value in (-1, 128, 256, -2**31, 2**32, 2**63, 2**64, 1e39, 0.1, True, NAN, -INF)] + [(-1, 1), (3, 1)]
    probe(exchange, [(code, memoryview if code in "Biqf" else array.__copy__, 1, 5)], [(code, memoryview if code in "Biqf" else array.__copy__, *case) for case in cases])


@repeat
def overlapping_views(turn):
    data = bytearray(range(60))
    source, target = memoryview(data)[20:], memoryview(data)[8 + turn % 25 :]
    for i in range(27):
        target[i] = (source[i] + source[i + 1]) & 255
    return data.hex(), i


@repeat
def unlike_sizes_overlap(turn):
    data = array("i", range(40))
    small = memoryview(data).cast("B")[turn * 2 :]
    for i in range(19):
        data[i] = small[i] + data[3]
    return data


@repeat
def a_lane_fails(turn):
    data, out = array("q", range(40)), bytearray(40)
    data[turn % 40] = 5 + 8 * turn
    try:
        for i in range(len(data)):
            doubled = data[i] * 2
            out[i] = doubled
    finally:
        print(i, doubled, out.hex())


@repeat
def runs_off_the_end(turn):
    data = array("d", range(30))
    try:
        for i in range(turn // 20 - 1 if turn % 2 else 0, 21 + turn // 30):
            data[i] = data[i + 9] * 0.5
    finally:
        print(i, data)


@repeat
def changes_while_iterated(turn):
    total, data, numbers = 0, bytearray(b"abcdef"), array("h", [-1, 2, -3])
    for byte in data:
        total += byte
        if byte == turn + 60:
            del data[3:]
    for index, number in enumerate(numbers):
        total += number
        if index == turn - 30:
            numbers.append(9)
    for byte, other in zip(b"xyz", memoryview(b"\1\2\3")):
        total += byte * other
    view = memoryview(data)
    for byte in view:
        total += byte
        if turn > 50:
            view.release()
    return total


@repeat
def unusual_views(turn):
    data = bytes(range(24)) if turn % 10 == 9 else bytearray(range(24))
    view = memoryview(data)[:: -2 if turn > 40 else 1]
    grid = memoryview(data).cast("B", (4, 6))
    view[1] = grid[3, turn % 7] + len(view)
    return bytes(data)
