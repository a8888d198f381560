"""The simplifier, used both while the graph is built and as a pass.

Laws: a rule keeps the value and its type, adds no exit, and gives an existing value or a simpler op.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from wager.compiler.ir.graph import Graph, Value
from wager.compiler.ir.types import BOOL, FLOAT, INT, INT_MAX, INT_MIN, MAYBE, UNSIGNED, VOID


class Rewrite(NamedTuple):
    """Another op to use instead."""

    op: str
    args: list[Value]
    imm: Any = None


Outcome = Value | Rewrite | None
Rule = Callable[[Graph, Value], Outcome]
RULES: dict[str, list[Rule]] = {}

COMPARE: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
    "u<": lambda a, b: a % 2**64 < b % 2**64,
}
NEGATED = {"<": ">=", "<=": ">", "==": "!=", "!=": "==", ">": "<=", ">=": "<"}
INTEGER: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "shl": lambda a, b: a << (b & 63),
    "sar": lambda a, b: a >> (b & 63),
    "shr": lambda a, b: wrap(a % 2**64 >> (b & 63)),
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "floor_div": operator.floordiv,
    "floor_mod": operator.mod,
}
BOX_TYPES = {INT: "PyLong_Type", UNSIGNED: "PyLong_Type", FLOAT: "PyFloat_Type"}
PLAIN_TYPES = ("PyLong_Type", "PyFloat_Type", "PyComplex_Type", "PyBool_Type", "PyUnicode_Type", "_PyNone_Type")
"""Operations on these run no foreign code."""
SCALAR = "scalar."
"""Starts the symbol of each of NumPy's number types."""


def is_inert_type(symbol: str | None) -> bool:
    """Whether nothing can notice the death of such an object."""
    return symbol in PLAIN_TYPES or (symbol or "").startswith(SCALAR)


def simplify(graph: Graph, value: Value) -> Value:
    """An existing value to use instead, or `value` itself, perhaps rewritten. A guard that must pass gives `true`."""
    for attempt in RULES.get(value.op.name, ()):
        outcome = attempt(graph, value)
        if isinstance(outcome, Rewrite):
            value.become(*outcome)
            return simplify(graph, value)
        if outcome is not None:
            return outcome
    return value


def rule(names: str) -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        for name in names.split():
            RULES.setdefault(name, []).append(function)
        return function

    return register


def wrap(number: int) -> int:
    return (number - INT_MIN) % 2**64 + INT_MIN


def _is_power_of_two(number: int | None) -> bool:
    return number is not None and number > 0 and number.bit_count() == 1


@rule(" ".join(INTEGER) + " add_checked sub_checked mul_checked shl_checked")
def fold_integers(graph: Graph, value: Value) -> Outcome:
    left, right = value.args[0].constant, value.args[1].constant
    if left is None or right is None or (right == 0 and value.op.name.startswith("floor")):
        return None
    exact = INTEGER[value.op.name.removesuffix("_checked")](left, right)
    if value.type is BOOL or INT_MIN <= exact <= INT_MAX:
        return graph.const(exact)
    return None if value.op.name.endswith("_checked") else graph.const(wrap(exact))


@rule("add mul and or xor add_checked mul_checked")
def constant_goes_right(graph: Graph, value: Value) -> Outcome:
    left, right = value.args
    return Rewrite(value.op.name, [right, left]) if left.constant is not None and right.constant is None else None


@rule("add sub shl sar shr or xor add_checked sub_checked shl_checked")
def zero_changes_nothing(graph: Graph, value: Value) -> Outcome:
    return value.args[0] if value.args[1].constant == 0 else None


@rule("mul mul_checked floor_div")
def one_changes_nothing(graph: Graph, value: Value) -> Outcome:
    return value.args[0] if value.args[1].constant == 1 else None


@rule("and or")
def all_or_no_bits(graph: Graph, value: Value) -> Outcome:
    left, right = value.args
    ones = True if value.type is BOOL else -1
    if left is right or (value.op.name == "and" and right.constant == ones):
        return left
    return right if right.constant == (0 if value.op.name == "and" else ones) else None


@rule("and")
def mask_skips_aligned_offset(graph: Graph, value: Value) -> Outcome:
    """An addend that is a multiple of 2**k cannot change the low k bits."""
    total, mask = value.args
    if total.op.name != "add" or mask.constant is None or mask.constant < 0 or total.args[1].constant is None:
        return None
    return (
        Rewrite("and", [total.args[0], mask]) if total.args[1].constant % 2 ** mask.constant.bit_length() == 0 else None
    )


@rule("floor_mod")
def mod_by_power_of_two(graph: Graph, value: Value) -> Outcome:
    """Python's % takes the sign of the divisor, so the mask is right for negative numbers too."""
    divisor = value.args[1].constant
    return Rewrite("and", [value.args[0], graph.const(divisor - 1)]) if _is_power_of_two(divisor) else None


@rule("floor_div")
def div_by_power_of_two(graph: Graph, value: Value) -> Outcome:
    """An arithmetic shift rounds down, as // does."""
    divisor = value.args[1].constant
    return Rewrite("sar", [value.args[0], graph.const(divisor.bit_length() - 1)]) if _is_power_of_two(divisor) else None


@rule("cmp fcmp")
def fold_comparison(graph: Graph, value: Value) -> Outcome:
    left, right = value.args
    if left.constant is not None and right.constant is not None:
        return graph.const(COMPARE[value.imm](left.constant, right.constant))
    if left.type is not FLOAT and left.root is right.root:
        return graph.const(COMPARE[value.imm](0, 0))
    if right is graph.null and left.type is not MAYBE and value.imm in ("==", "!="):
        return graph.const(value.imm == "!=")
    return None


@rule("cmp")
def truth_of_widened(graph: Graph, value: Value) -> Outcome:
    left, right = value.args
    return left.args[0] if value.imm == "!=" and right.constant == 0 and left.op.name == "widen" else None


@rule("xor")
def negate_comparison(graph: Graph, value: Value) -> Outcome:
    """Not for floats: with a NaN, `not a < b` is not `a >= b`."""
    inner, flip = value.args
    if flip is not graph.true:
        return None
    if inner.op.name == "xor" and inner.args[1] is graph.true:
        return inner.args[0]
    return (
        Rewrite("cmp", list(inner.args), NEGATED[inner.imm])
        if inner.op.name == "cmp" and inner.imm in NEGATED
        else None
    )


@rule("select")
def fold_select(graph: Graph, value: Value) -> Outcome:
    condition, chosen, other = value.args
    if chosen is other or condition is graph.true:
        return chosen
    return other if condition is graph.false else None


@rule("to_float widen fneg")
def fold_conversion(graph: Graph, value: Value) -> Outcome:
    number = value.args[0].constant
    if number is None or value.imm:
        return None
    return graph.const(-number if value.op.name == "fneg" else float(number) if value.type is FLOAT else int(number))


@rule("fdiv")
def divide_by_power_of_two(graph: Graph, value: Value) -> Outcome:
    """The reciprocal of a power of two is exact, so the product rounds as the quotient does."""
    divisor = value.args[1].constant
    if divisor is None or abs(math.frexp(divisor)[0]) != 0.5 or not 1e-300 < abs(divisor) < 1e300:
        return None
    return Rewrite("fmul", [value.args[0], graph.const(1 / divisor)])


@rule("guard guard_value")
def guard_that_must_pass(graph: Graph, value: Value) -> Outcome:
    return value.args[0] if value.args[-1] is graph.true else None


@rule("guard_index")
def constant_index(graph: Graph, value: Value) -> Outcome:
    index, length = value.args[0].constant, value.args[1].constant
    return value.args[0] if index is not None and length is not None and 0 <= index < length else None


def known_type(value: Value) -> str | None:
    """The symbol of the built-in type that an object is known to have."""
    while value.op.name != "guard_type":
        if value.op.name in ("box", "put"):
            always = value.op.name == "box" or value.args[3].constant
            return BOX_TYPES.get(value.args[value.op.name == "put"].type) if always else None
        if value.op.name not in ("guard_value", "guard_bound", "bound", "assume", "held"):
            return None
        value = value.args[0]
    name: str = value.imm
    return name


@rule("guard_type")
def type_already_known(graph: Graph, value: Value) -> Outcome:
    return value.args[0] if known_type(value.args[0]) == value.imm else None


@rule("cmp")
def unlike_known_types(graph: Graph, value: Value) -> Outcome:
    """None is no object that is known to be solid."""
    left, right = value.args
    is_none = right.op.name == "symbol" and right.imm == "_Py_NoneStruct"
    return graph.const(value.imm == "!=") if is_none and left.op.name == "guard_version" else None


@rule("guard_bound bound")
def already_bound(graph: Graph, value: Value) -> Outcome:
    return value.args[0] if value.args[0].type is not MAYBE else None


@rule("guard_inert")
def already_inert(graph: Graph, value: Value) -> Outcome:
    assert value.type is VOID
    return graph.true if value.args[0] is graph.null or is_inert_type(known_type(value.args[0])) else None


@rule("guard_plain")
def already_plain(graph: Graph, value: Value) -> Outcome:
    return graph.true if known_type(value.args[0]) in PLAIN_TYPES else None


@rule("unbox_int unbox_unsigned unbox_float")
def unbox_what_was_boxed(graph: Graph, value: Value) -> Outcome:
    source = value.args[0].root
    if source.op.name not in ("box", "put") or not known_type(source):
        return None
    number = source.args[source.op.name == "put"]
    if value.op.name == "unbox_unsigned":
        return number.args[0] if number.type is UNSIGNED else None
    return number if number.type is value.type else None


@rule("low")
def low_of_joined(graph: Graph, value: Value) -> Outcome:
    return value.args[0].args[0] if value.args[0].op.name == "join" else None
