"""The simplifier's rules, each beside the cases that it must leave alone."""

import pytest
from graphs import after, unchanged

from wager.compiler.ir.types import INT_MAX, INT_MIN
from wager.compiler.passes.simplify import simplify


def using(text, result="v1"):
    return f"{text}; exit resume({result})"


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("v1: Int = floor_div -7, 2", "-4"),
        ("v1: Int = floor_mod 7, -3", "-2"),
        (f"v1: Int = add {INT_MAX}, 1", str(INT_MIN)),
        ("v1: Int = mul_checked 6, 7 resume()", "42"),
        ("v1: Int = add_checked 0, X resume()", "X"),
        ("v1: Int = mul 1, X", "X"),
        ("v1: Int = and X, -1", "X"),
        ("v1: Int = and X, 0", "0"),
        ("v1: Int = or X, X", "X"),
        ("v1: Bool = or C, True", "True"),
        ("v1: Bool = cmp[u<] -1, 5", "False"),
        ("v1: Bool = cmp[<=] X, X", "True"),
        ("v1: Bool = cmp[==] O, null", "False"),
        ("v1: Bool = fcmp[!=] nan, nan", "True"),
        ("v1: Int = select False, X, Y", "Y"),
        ("v1: Int = select C, X, X", "X"),
        ("v1: Float = fneg 0.0", "-0.0"),
        ("v1: Float = to_float 3", "3.0"),
        ("v1: Int = guard_value X, True resume()", "X"),
        ("v1: Int = guard_index 2, 3 resume()", "2"),
        ("v1: Object = guard_bound O resume()", "O"),
    ],
)
def test_op_vanishes(text, result):
    assert after(simplify, using(text)) == unchanged(f"exit resume({result})")


@pytest.mark.parametrize(
    ("before", "text", "result"),
    [
        ("v0: Int = widen C", "v1: Bool = cmp[!=] v0, 0", "C"),
        ("v0: Object = box F, null", "v1: Float = unbox_float v0", "F"),
        ("v0: Object = box X, null", "v1: Object = guard_type[PyLong_Type] v0 resume()", "v0"),
    ],
)
def test_op_undoes_an_earlier_one(before, text, result):
    assert after(simplify, using(f"{before}; {text}")) == unchanged(using(before, result))


@pytest.mark.parametrize(
    ("text", "simpler"),
    [
        ("v1: Int = add 3, X", "v1: Int = add X, 3"),
        ("v1: Int = floor_mod X, 8", "v1: Int = and X, 7"),
        ("v1: Int = floor_div X, 8", "v1: Int = sar X, 3"),
        ("v0: Int = add X, 8; v1: Int = and v0, 7", "v0: Int = add X, 8; v1: Int = and X, 7"),
        ("v1: Bool = xor C, True", "v1: Bool = cmp[>=] X, Y"),
        ("v1: Float = fdiv F, -4.0", "v1: Float = fmul F, -0.25"),
    ],
)
def test_op_becomes_simpler(text, simpler):
    assert after(simplify, using(text)) == unchanged(using(simpler))


@pytest.mark.parametrize(
    "text",
    [
        f"v1: Int = add_checked {INT_MAX}, 1 resume()",
        "v1: Int = floor_div 1, 0",
        "v1: Int = sub 0, X",
        "v1: Int = floor_mod X, -8",
        "v1: Int = floor_mod X, 6",
        "v1: Int = floor_div X, -8",
        "v0: Int = add X, 4; v1: Int = and v0, 7",
        "v0: Int = add X, 8; v1: Int = and v0, -8",
        "v1: Bool = fcmp[==] F, F",
        "v0: Bool = fcmp[<] F, 1.0; v1: Bool = xor v0, True",
        "v1: Float = fadd F, 0.0",
        "v1: Float = fmul F, 0.0",
        "v1: Float = fdiv F, 10.0",
        "v1: Float = fdiv F, 5e-324",
        "v1: Int = guard_index 3, 3 resume()",
        "v1: Int = guard_index -1, 3 resume()",
        "v1: Int = guard_value X, False resume()",
        "v0: Object = box X, null; v1: Object = guard_type[PyFloat_Type] v0 resume()",
        "v0: Maybe = load_ref[0/8/items] X; v1: Bool = cmp[==] v0, null",
    ],
)
def test_op_must_stay(text):
    assert after(simplify, using(text)) == unchanged(using(text))
