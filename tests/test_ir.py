"""The IR's text format and its verifier."""

import pytest
from graphs import graph_of

from wager.compiler.ir.text import parse, show
from wager.compiler.ir.verify import MalformedGraph, verify

EVERY_FEATURE = """\
b0:
  v0: Maybe = load_ref[72/8/slot:0] %frame
  v1: Object = guard_bound v0 resume()
  v2: Int = load[-8/4/fixed] $symbol
  jump -> b1
b1: from b0 b2
  v3: Int = phi -1, v6
  v4: Float = phi -0.0, v8
  v5: Bool = cmp[u<] v3, v2
  branch[90] v5 -> b2 b3
b2:
  v6: Int = add_checked v3, 1 resume(v3, v4) release(v1)
  v7: Float = fadd inf, nan recovered
  v8: Float = select True, v4, 1e+100
  guard v5 resume(v7, null, @constant)
  jump -> b1
b3:
  return v1
"""


def test_text_round_trip():
    graph = parse(EVERY_FEATURE)
    verify(graph)
    assert show(graph) == EVERY_FEATURE


def test_names_do_not_matter():
    assert show(parse(EVERY_FEATURE.replace("v3", "v30").replace("b2", "b7"))) == EVERY_FEATURE


def test_unknown_op_is_rejected():
    with pytest.raises(ValueError, match="not an instruction"):
        parse("b0:\n  v0: Int = guess 1")


DIAMOND = "branch C -> b1 b2; b1:; v1: Int = add X, 1; jump -> b3; b2:; jump -> b3; b3: from b1 b2; "


@pytest.mark.parametrize(
    ("complaint", "text"),
    [
        ("must end in its only terminator", "v1: Int = add X, Y"),
        ("must end in its only terminator", "return O; return O"),
        ("wrong number of successors", "branch C -> b1; b1:; return O"),
        ("critical edge", "branch C -> b1 b2; b1:; jump -> b2; b2:; return O"),
        ("two ways in", "branch C -> b1 b2; b1:; jump -> b3; b2:; jump -> b4; b3:; jump -> b4; b4:; jump -> b3"),
        ("needs a resume point", "guard C; return O"),
        ("wrong type", "v1: Float = add X, Y; return O"),
        ("wrong number of operands", "v1: Int = add X; return O"),
        ("cannot take a Float", "v1: Int = add X, F; return O"),
        ("cannot take a Maybe", "return null"),
        ("not dominated", "v1: Int = add v2, 1; v2: Int = add X, 1; return O"),
        ("not dominated", DIAMOND + "guard C resume(v1); return O"),
        ("one operand for each edge", DIAMOND + "v2: Int = phi v1; return O"),
        ("cannot take a Float", DIAMOND + "v2: Int = phi v1, F; return O"),
        ("not reached", DIAMOND + "v2: Int = phi X, v1; return O"),
        ("left to exits", "v1: Int = add X, 1 recovered; v2: Int = add v1, 1; return O"),
    ],
)
def test_verifier_rejects(complaint, text):
    with pytest.raises(MalformedGraph, match=complaint):
        graph_of(text)


def test_verifier_accepts_a_phi_in_the_right_order():
    graph_of(DIAMOND + "v2: Int = phi v1, X; return O")
