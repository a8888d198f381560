"""An exit at each point of inlined calls and subroutines must rebuild every frame as CPython has it."""

import re

import pytest
from running import TESTS, compare

PROGRAM = '''
import sys

class Pair:
    def __init__(self, left, right):
        self.left = left + 1
        self.right = right * 2

    def __add__(self, other):
        return Pair(self.left + other.left, self.right - other.right)

class Spy:
    """Takes part in any sum, and describes the frames that it is called from."""

    def __add__(self, other):
        frame = sys._getframe(1)
        while frame.f_code.co_name != "<module>":
            numbers = {name: value for name, value in frame.f_locals.items() if type(value) in (int, float)}
            print(frame.f_code.co_name, frame.f_lineno, sorted(numbers.items()))
            frame = frame.f_back
        return 7

    __radd__ = __mul__ = __rmul__ = __sub__ = __rsub__ = __add__

SOURCE = """
def leaf(values, at):
    half = at * 0.5
    return values[at] + half

def descend(values, depth):
    if depth == 0:
        return leaf(values, 0)
    before = leaf(values, depth) * 2
    return before + descend(values, depth - 1) - values[depth + 4]

def top(values):
    total = Pair(values[9], values[10]) + Pair(values[11], values[12])
    return descend(values, 4) + total.left + total.right + sum(value * 2 for value in values[13:])
"""

for odd in (Spy(), 2.5, 2**70, None):
    for place in range(15):
        if place % 2 == (odd is None) or isinstance(odd, Spy):
            exec(compile(SOURCE, __file__, "exec"))
            values = list(range(15))
            for turn in range(6):
                top(values)
            values[place] = odd
            try:
                print(place, top(values))
            except TypeError as error:
                print(place, error)
'''


def test_an_exit_anywhere_inside_calls_rebuilds_every_frame(tmp_path):
    program = tmp_path / "exits.py"
    program.write_text(PROGRAM)
    outcome = compare(program)
    assert (outcome.code, outcome.stderr) == (0, "")
    assert outcome.entries(program)


def test_every_resume_point_inside_inlined_code_is_forced():
    outcome = compare(TESTS / "programs/inlined_calls.py", options=("--eager", "--force-exits"))
    units = [
        re.search(r": (top_\w+): .* forced (\d+) of (\d+) exits, inlines", line) for line in outcome.section("Compiled")
    ]
    counts = {unit[1]: (int(unit[2]), int(unit[3])) for unit in units if unit}
    assert len(counts) == 8
    assert all(forced == exits > 10 for forced, exits in counts.values()), counts


@pytest.mark.parametrize(
    "name",
    "constructors context_managers destructor_order frames methods operators recursion resumed_generators".split(),
)
def test_forced_exits_change_nothing(name):
    assert re.search(
        r"forced [1-9]", compare(TESTS / f"programs/{name}.py", options=("--eager", "--force-exits")).report
    )


def test_generators_and_context_managers_are_inlined():
    for program, caller, callee in [
        ("resumed_generators", "one_generator_in_two_loops", "count"),
        ("resumed_generators", "branch", "leaf"),
        ("context_managers", "wrapped", "Manager.__exit__"),
    ]:
        compiled = compare(TESTS / f"programs/{program}.py").section("Compiled")
        assert any(f" {caller}: " in line and callee in line.partition("inlines")[2] for line in compiled), compiled
