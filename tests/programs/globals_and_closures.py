"""Globals, builtins and cells that change under compiled code."""
import builtins
import math
from _probing import Noisy, note, repeat

scale = counter = 1


def bump():
    global counter
    counter += 1
    return counter


@repeat
def callee_writes_a_global(turn):
    total = 0
    for i in range(5):
        total += counter + bump() + counter
    return total


@repeat
def global_changes_type_and_goes(turn):
    total = 0
    for i in range(6):
        if i == 4 and turn % 5 == 4:
            globals()["scale"] = (2, 0.5, 2**63, True)[turn // 5 % 4]
        if i == 4 and turn == 62:
            del globals()["scale"]
        total += scale
    return total


@repeat
def globals_are_resized(turn):
    global counter
    for i in range(6):
        counter += 1
        globals()[f"extra_{turn}_{i}"] = i
    return counter


@repeat
def builtin_is_shadowed(turn):
    total = 0
    for i in range(6):
        if (turn, i) == (20, 4):
            globals()["abs"] = lambda value: 100
        if (turn, i) == (30, 4):
            del globals()["abs"]
        if (turn, i) == (40, 4):
            builtins.abs = lambda value: 1000
        total += abs(-i)
    return total


@repeat
def module_attribute_changes(turn):
    if turn == 20:
        math.sqrt, math.pi = math.floor, 3
    if turn == 60:
        del math.pi
    return math.sqrt(turn + 0.5) * math.pi


@repeat
def old_global_dies(turn):
    global held
    held = Noisy(turn) if turn % 4 == 3 else turn * 0.5
    note("stored")


def make_counter(step):
    count = 0

    def advance():
        nonlocal count
        count += step
        return count

    return advance


COUNTERS = [make_counter(step) for step in (1, 2, 0.5, 2**61)]


@repeat
def one_code_many_cells(turn):
    advance = COUNTERS[turn // 5 % 4]
    return advance() + advance() + COUNTERS[0]()


@repeat
def cell_is_shared_with_the_loop(turn):
    def double():
        nonlocal value
        value *= 2

    value, readers = turn, []
    for i in range(5):
        value += i
        double()
        readers.append(lambda j=i: (i, j, value))
    return [reader() for reader in readers]


@repeat
def argument_is_a_cell(turn):
    read = lambda: turn
    before = read()
    if turn % 7 == 5:
        read.__closure__[0].cell_contents = "changed"
    elif turn % 7 == 6:
        del turn
    return before, read(), turn


@repeat
def class_body_reads_a_cell(turn):
    class Local:
        total = turn
        for i in range(5):
            total += i + turn

    return Local.total


CODE = compile("for i in range(9):\n    total = total + step", "<text>", "exec")
for step in (1, 1, 0.5, 2**62):
    outer, inner = {"step": step, "total": 0}, {}
    exec(CODE, outer, inner)
    exec(CODE, outer)
    print(inner, outer["total"])
