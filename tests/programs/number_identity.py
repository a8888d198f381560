"""A number that is passed along stays the same object, and one that is shared is never overwritten."""
from _probing import NAN, each, probed, repeat

VALUES = each(5, 1000, 2**40, 2**70, 1.5, NAN, True)
WARM = each(1000, 1.5)
kept = None


class Box:
    pass


def same(value):
    return value


@probed(WARM, VALUES)
def passed_along(value):
    other = value
    value + 1
    return other is value, same(value) is value, (value, 0)[0] is value, [value][0] is value, +value is value


@probed(WARM, VALUES)
def through_a_loop(value):
    other, total = value, 0
    for i in range(6):
        total += other
        other = other if i < 9 else other + 1
    return other is value, max(value, value - 1) is value, min(value, value) is value


@probed(WARM, VALUES)
def one_result_is_one_object(value):
    global kept
    result, box = value * 3, Box()
    box.value = kept = result
    row, table = [result, result], {0: result}
    return row[0] is row[1], box.value is kept, table[0] is result, id(result) == id(row[0])


@probed(WARM, VALUES)
def equal_results_are_two_objects(value):
    first, second = value * 3, value * 3
    return first is second, [first][0] is [second][0], value + 0 is value, value * 1 is value


@probed(WARM, VALUES)
def containers_try_identity_first(value):
    result = value + 1
    return result in [result], result in (result,), [result] == [result], (result,) == (result,), result in {result}, (value + 1) in [result]


@probed(WARM, VALUES)
def conversions_keep_the_object(value):
    return float(value) is value, abs(value) is value, value == value and int(value) is value


@probed(WARM, VALUES)
def shared_boxes_stay(value):
    row, box, history = [value + 1] * 2, Box(), []
    box.value = value + 2
    for i in range(6):
        before = row[0], box.value
        row[0] += 1
        box.value += 1
        history.append(before if i % 2 else row[0])
    return row, box.value, history


@repeat
def small_ints_are_shared(turn):
    row = [1000 + turn]
    row[0] -= 1000
    edge = turn + 220
    return row[0] is turn, edge is int(str(edge)), -turn is int(str(-turn))


@repeat
def old_item_outlives_the_store(turn):
    row = [turn + 0.5, turn + 1.5]
    for i in range(5):
        old = row[0]
        row[0] = row[1] * 2
        row[1] = old
        row[0], row[1] = row[1], row[0] + old
    return row, old is row[0]
