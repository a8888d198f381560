"""Comprehensions, and the builtins that consume generator expressions."""
from _probing import INF, NAN, Noisy, each, note, probe, repeat

ROWS = each([], [1], [3, 1, 2, 0], [0.1] * 10, [1e16, 1.0, -1e16, 1], [1, 1.0, True], [2**62, 2**62, 2**62, 0.5], [NAN, 1.0, 2.0], [1.0, NAN, 0.0], [-0.0, 0.0], [-0.0], [INF, -INF], ["b", "a"], [1, None], (4, 5), range(5), 7)
WARM = each([1, 2, 3, 4], [0.5, 1.5, 2.5, 3.5])

for function in (
    lambda row: [item * 2 for item in row if item],
    lambda row: {index: item for index, item in enumerate(row)},
    lambda row: sum(item for item in row),
    lambda row: (sum(row), sum(row, 0.5)),
    lambda row: (min(item for item in row), max(row)),
):
    probe(function, WARM, ROWS)

for function in (
    lambda row: {item for item in row if item == item and item is not None},
    lambda row: [(a, b) for a in row for b in row if a < b],
    lambda row: [[a + b for a in row] for b in row],
    lambda row: (max((item for item in row), default="none"), min(row, key=lambda item: -item)),
    lambda row: (any(note(item) or item > 1 for item in row), all(note(item) or item for item in row)),
    lambda row: (tuple(item for item in row), sorted((item for item in row), key=lambda item: -item, reverse=True)),
    lambda row: ",".join(note(item) or (item if item == 1 else str(item)) for item in row),
    lambda row: (list(map(lambda item: item + 1, filter(None, row))), next((item for item in row if item > 2), None)),
):
    probe(function, WARM[:1], ROWS)


@repeat
def variable_does_not_leak(turn):
    item = "outer"
    try:
        row = [10 // (item - turn % 9) for item in range(5)]
    except ZeroDivisionError:
        row = None
    return item, row


@repeat
def walrus_and_closures(turn):
    total = 0
    running = [total := total + item * turn for item in range(5)]
    readers = [lambda: item for item in range(4)]
    return total, running, [reader() for reader in readers]


@repeat
def only_the_first_iterable_is_early(turn):
    row, scale = [1, 2, 3], 1
    lazy = (a * b * scale for a in row for b in row)
    row, scale = [turn], 0.5
    return list(lazy), list(lazy)


@repeat
def short_circuit_leaves_the_rest(turn):
    source = (item for item in range(9))
    return any(item == turn % 11 for item in source), 7 in source, list(source)


@repeat
def stop_iteration_inside(turn):
    source = iter(range(7 - turn % 4))
    return sum(next(source) for _ in range(5))


@repeat
def items_die_one_by_one(turn):
    return sum(1 for item in (Noisy(i) for i in range(4)) if not note("seen")), any(Noisy(i) for i in range(3)), note("end")
