"""Variables whose type changes while a compiled loop runs."""
from _probing import NAN, Noisy, each, note, probed, repeat

SURPRISES = each(1, 0.5, True, 2**62, 2**70, -0.0, NAN, 1j, None, "s")


@probed(each(1, 0.5), SURPRISES)
def accumulator(surprise):
    total = 0
    for i in range(12):
        total += surprise if i == 8 else i
    return total


@probed(each(1, 0.5), SURPRISES)
def rotation(surprise):
    a, b, c = 1, 2.0, surprise
    for i in range(10):
        a, b, c = b, c, a
    return a, b, c


@probed(each(1, 0.5), SURPRISES)
def best_so_far(surprise):
    best = None
    for value in (3, 2.5, 2, 2.0, surprise, 1, 1.0):
        if best is None or value < best:
            best = value
    return best


@repeat
def int_start_survives_an_empty_loop(turn):
    total = 0
    for i in range(5 - turn % 6):
        total += i * 0.5
    return total


@repeat
def grows_past_a_word_and_back(turn):
    value = 1
    for i in range(turn):
        value = value * 5 + 1
    peak = value
    while value > 9:
        value //= 7
    return peak, value


@repeat
def merge_of_three(turn):
    value = turn if turn % 3 == 0 else turn / 2 if turn % 3 == 1 else turn > 30
    return value, value + 1, value * 2, type(value)


@repeat
def number_replaces_an_object(turn):
    value = 0
    for i in range(8):
        value = Noisy(i) if (i + turn) % 7 == 6 else i * 1.5
        note(i)
    return value


@repeat
def sometimes_unbound(turn):
    for i in range(6):
        if turn % 5 != 4:
            value = i
        if i == turn % 11:
            del value
    return value


@repeat
def items_change_type(turn):
    row = [0] * 4
    for i in range(12):
        row[i % 4] += (1, 1, 0.5, 2**62, True)[(i * turn) // 7 % 5]
    return row


total = 0
for i in range(200):
    total = total + (i if i % 50 else 0.25) if i != 120 else 2**63 - 500
print(total, i)
