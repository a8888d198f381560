"""for over range, and while loops whose bounds range analysis reasons about."""
from _probing import each, note, probed, repeat

TOP, BOTTOM = 2**63 - 1, -(2**63)
RANGES = [(0, 0, 1), (5, 0, 1), (0, 5, -1), (5, -5, -3), (0, 9, 0), (0, 9, 2**62), (0, 9, 2**64), (TOP - 3, TOP, 1), (TOP - 3, TOP, 2), (TOP - 3, TOP + 3, 1), (BOTTOM + 3, BOTTOM, -2), (BOTTOM + 2, BOTTOM - 2, -1), (BOTTOM, TOP, 2**62), (TOP, BOTTOM, BOTTOM), (2**30 - 2, 2**30 + 2, 1), (2**31 - 2, 2**31 + 2, 1), (False, True, True), (0, 5.0, 1), (0, None, 1)]
WARM = [(0, 6, 1), (2**40 + 12, 2**40, -2)]


@probed(WARM, RANGES)
def three_arguments(start, stop, step):
    seen, i = [], "unset"
    for i in range(start, stop, step):
        seen.append(i + 1)
    return seen, i


@probed(WARM[:1], RANGES)
def backwards(start, stop, step):
    span, seen = range(start, stop, step), []
    for i in reversed(span):
        seen.append(i)
    return seen, span, len(span), start in span, span[-1]


@probed(WARM[:1], RANGES)
def iterator_is_used_afterwards(start, stop, step):
    iterator, count = iter(range(start, stop, step)), 0
    for i in iterator:
        count += 1
        if count == 4:
            break
    return count, list(iterator), next(iterator, "end")


@repeat
def iterator_is_advanced_inside(turn):
    iterator = iter(range(turn % 9 + 3))
    for i in iterator:
        note((i, iterator.__length_hint__(), next(iterator, None) if (i + turn) % 3 == 0 else 0))


@repeat
def break_and_else(turn):
    for i in range(2, 7):
        for j in range(i):
            if i * j == turn:
                break
            if j == 2:
                continue
            i += 0
        else:
            continue
        return i, j
    else:
        return "none", i, j


@repeat
def counter_and_bound_are_assigned(turn):
    stop, total = 6, 0
    for i in range(stop):
        i, stop = i * turn, stop - 1
        total += i
    return total, i, stop


@probed(each(0), each(-1, 1, 2, -7, -8, 2**62))
def index_just_past_the_checked_range(offset):
    row, total = [1, 2, 3, 4, 5, 6], 0
    for i in range(len(row)):
        total += row[i + offset]
    return total


@probed(each(0, 2**40), each(TOP - 6, TOP - 5, TOP - 4, TOP, BOTTOM, 0.5))
def while_reaches_the_top(start):
    i, stop = start, start + 5
    while i <= stop:
        i += 1
    return i


@probed(each(6), each(0, -3, 1, True, 2.0))
def bound_is_odd(stop):
    seen = []
    for i in range(stop - 1, -2, -1):
        seen.append((i // 2, i % 3, i >> 1, "abcdef"[i]))
    return seen
