"""Interval arithmetic, against the numbers themselves."""

import random

import pytest
from meanings import ARITHMETIC, RELATIONS

from wager.compiler.ir.intervals import decide, of_arithmetic, refine
from wager.compiler.ir.types import INT_MAX, INT_MIN


def samples():
    """Two intervals and a member of each: every member of small intervals, and the edges of large ones."""
    chance = random.Random(0)

    def interval():
        centres = [0] * 6 + [60, 2**31, -(2**31), INT_MAX - 5, INT_MIN + 5]
        low, high = sorted(chance.choice(centres) + chance.randint(-5, 5) for _ in range(2))
        near = (edge + offset for edge in (low, 0, high) for offset in range(-5, 6))
        return (low, high), sorted({number for number in near if low <= number <= high})

    for _ in range(300):
        (left, lefts), (right, rights) = interval(), interval()
        yield left, right, [(a, b) for a in lefts for b in rights]


@pytest.mark.parametrize("name", ARITHMETIC)
def test_result_lies_in_the_interval(name):
    for left, right, members in samples():
        low, high = of_arithmetic(name, left, right)
        for a, b in members:
            if (b or not name.startswith("floor")) and (0 <= b <= 63 or name not in ("shl", "sar", "shr")):
                assert low <= ARITHMETIC[name](a, b) <= high, (left, right, a, b)


@pytest.mark.parametrize("relation", RELATIONS)
def test_refining_loses_no_pair_and_deciding_is_right(relation):
    for left, right, members in samples():
        (a_low, a_high), (b_low, b_high) = refine(relation, left, right)
        verdict = decide(relation, left, right)
        for a, b in members:
            holds = RELATIONS[relation](a, b)
            assert verdict in (None, holds), (left, right, a, b)
            assert not holds or (a_low <= a <= a_high and b_low <= b <= b_high), (left, right, a, b)


def test_bounds_are_tight_enough_to_be_useful():
    assert of_arithmetic("mul", (-2, 3), (4, 5)) == (-10, 15)
    assert of_arithmetic("floor_mod", (INT_MIN, INT_MAX), (10, 10)) == (0, 9)
    assert refine("<", (0, 100), (0, 10)) == ((0, 9), (1, 10))
    assert decide("<", (0, 9), (10, 20)) is True
