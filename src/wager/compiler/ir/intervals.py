"""Interval arithmetic for the integer ops."""

from __future__ import annotations

from collections.abc import Callable

from wager.compiler.ir.graph import Value
from wager.compiler.ir.ops import ALIAS
from wager.compiler.ir.rules import INTEGER, NEGATED
from wager.compiler.ir.types import INT_MAX, INT_MIN

Interval = tuple[int, int]
FULL = (INT_MIN, INT_MAX)
LENGTHS = (0, 2**60)
_WITHOUT_SIGN = {"udiv": "floor_div", "urem": "floor_mod", "shr": "sar"}


def fits(interval: Interval) -> bool:
    return interval[0] >= INT_MIN and interval[1] <= INT_MAX


def of_op(value: Value, known: Callable[[Value], Interval]) -> Interval:
    """Bounds on the exact result, which may lie outside 64 bits."""
    name, args = value.op.name.removesuffix("_checked"), value.args
    if name in INTEGER or name in _WITHOUT_SIGN:
        return of_arithmetic(name, known(args[0]), known(args[1]))
    if name == "select":
        (low, high), (other_low, other_high) = known(args[1]), known(args[2])
        return min(low, other_low), max(high, other_high)
    if name == "unbox_int":
        return -(2**value.imm) + (value.imm < 63), 2**value.imm - 1
    if name == "load" and value.imm.size < 8:
        return (0, 256**value.imm.size - 1) if value.imm.size < 4 else (-(2**31), 2**31 - 1)
    if name == "length":
        return LENGTHS
    return {"widen": (0, 1), "bit_length": (0, 64), "bit_count": (0, 64)}.get(name, FULL)


def of_result(value: Value, exact: Interval) -> Interval:
    """What is left of the exact bounds once the op has wrapped or exited."""
    clamped = max(exact[0], INT_MIN), min(exact[1], INT_MAX)
    return clamped if fits(exact) or (value.op.name.endswith("_checked") and clamped[0] <= clamped[1]) else FULL


def at_a_glance(value: Value, depth: int = 5) -> Interval:
    """From the last few ops that lead to a word, for use while the graph is still being built."""
    if value.constant is not None:
        return value.constant, value.constant
    if value.op.name == "guard_index":
        return 0, max(at_a_glance(value.args[1], depth)[1] - 1, 0)
    if value.op.ownership is ALIAS:
        return at_a_glance(value.args[0], depth)
    return of_result(value, of_op(value, lambda arg: at_a_glance(arg, depth - 1))) if depth else FULL


def of_arithmetic(name: str, left: Interval, right: Interval) -> Interval:
    if name in ("shl", "sar", "shr"):
        right = right if right[0] >= 0 and right[1] <= 63 else (0, 63)
    if name in _WITHOUT_SIGN:
        if left[0] >= 0 and right[0] >= 0:
            return of_arithmetic(_WITHOUT_SIGN[name], left, right)
        if right[0] > 0 and name != "udiv":
            return 0, (2**64 - 1 >> right[0] if name == "shr" else right[1] - 1)
        return FULL
    if name in ("add", "sub", "mul", "shl", "sar") or (name == "floor_div" and right[0] > 0):
        corners = [INTEGER[name](a, b) for a in left for b in right]
        return min(corners), max(corners)
    if name == "floor_div":
        largest = max(-left[0], left[1])
        return (0 if left[0] >= 0 and right[0] >= 0 else -largest), largest
    if name == "floor_mod":
        low, high = min(right[0] + 1, 0), max(right[1] - 1, 0)
        return low, min(high, left[1]) if left[0] >= 0 else high
    if name == "and" and (left[0] >= 0 or right[0] >= 0):
        return 0, min(high for low, high in (left, right) if low >= 0)
    bits = max((bound if bound >= 0 else ~bound).bit_length() for bound in left + right)
    return (0 if left[0] >= 0 and right[0] >= 0 else -(2**bits)), 2**bits - 1


def refine(relation: str, left: Interval, right: Interval) -> tuple[Interval, Interval]:
    """Both sides, given that the relation holds. If it cannot, they stay as they were."""
    if relation in (">", ">="):
        return refine(relation.replace(">", "<"), right, left)[::-1]
    if relation == "u<":
        if right[0] < 0:
            return left, right
        new = refine("<", (max(left[0], 0), left[1]), right)
    elif relation == "==":
        both = max(left[0], right[0]), min(left[1], right[1])
        new = both, both
    elif relation == "!=":
        alone = right[0] == right[1]
        new = (left[0] + (alone and left[0] == right[0]), left[1] - (alone and left[1] == right[0])), right
    else:
        gap = relation == "<"
        new = (left[0], min(left[1], right[1] - gap)), (max(right[0], left[0] + gap), right[1])
    return new if all(low <= high for low, high in new) else (left, right)


def decide(relation: str, left: Interval, right: Interval) -> bool | None:
    if relation == "u<":
        return decide("<", left, right) if left[0] >= 0 and right[0] >= 0 else None
    if _always(relation, left, right):
        return True
    return False if _always(NEGATED[relation], left, right) else None


def _always(relation: str, left: Interval, right: Interval) -> bool:
    if relation in (">", ">="):
        return _always(relation.replace(">", "<"), right, left)
    if relation == "==":
        return left[0] == left[1] == right[0] == right[1]
    if relation == "!=":
        return left[1] < right[0] or right[1] < left[0]
    return left[1] < right[0] + (relation == "<=")
