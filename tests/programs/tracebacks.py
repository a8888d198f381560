"""Exceptions that pass through inlined calls keep their frames, lines and locals."""
from _probing import Noisy, note, repeat


def leaf(a, b):
    scaled = a * 1.5
    return scaled // b


def middle(a, b):
    pair = (a, b)
    return 1 + leaf(
        a + 1,
        b,
    )


class Shape:
    def __init__(self, size):
        self.size = middle(size, size)

    @property
    def inverse(self):
        return leaf(1, self.size - 2)

    def __getitem__(self, index):
        return (1, 2, 3)[index]

    def __add__(self, other):
        return self[other]

    def __repr__(self):
        return f"Shape({vars(self)})"


def frames(error):
    entry, seen = error.__traceback__, []
    while entry:
        frame = entry.tb_frame
        seen.append((frame.f_code.co_name, entry.tb_lineno, frame.f_lineno, sorted(item for item in frame.f_locals.items() if item[0] != "error")))
        entry = entry.tb_next
    return seen


def checked(value):
    if value % 9 == 8:
        raise ValueError(value)
    return value


def translated(value):
    try:
        return checked(value)
    except ValueError as error:
        raise KeyError(value) from error


def holding(value):
    guard = Noisy("guard")
    return checked(value)


repeat(lambda turn: middle(turn, 4 - turn % 5))
repeat(lambda turn: Shape(4 - turn % 5).inverse)
repeat(lambda turn: Shape(3) + turn % 4)
repeat(lambda turn: [translated(turn + i) for i in range(3)])
repeat(lambda turn: sorted(range(turn, turn + 4), key=checked))
repeat(lambda turn: leaf(turn, 1) if turn % 5 < 4 else leaf(turn))
repeat(lambda turn: middle(turn, (1, 1, 1, None, "x")[turn % 5]))


@repeat
def locals_in_the_traceback(turn):
    total = 0.0
    try:
        for i in range(6):
            total += middle(i, turn % 12 - i - 4)
            total += Shape(turn % 7 + i - 1).size
    except ZeroDivisionError as error:
        return frames(error)
    return total


@repeat
def traceback_keeps_locals_alive(turn):
    try:
        holding(turn)
    except ValueError:
        note("handler")
    note("after")


@repeat
def effects_before_the_error_happen_once(turn):
    row = [0, 0]
    try:
        for i in range(6):
            row[0] += 1
            row[1] += checked(turn + i) + (note(i) or 0)
    finally:
        note(row)


@repeat
def assertion(turn):
    assert checked(turn) % 7 != 6, f"turn {turn}"
