"""Between the kinds of unboxed number."""

from __future__ import annotations

from functools import partial, reduce

from wager.compiler.frontend.builder import Builder
from wager.compiler.frontend.kinds import (
    DTYPES,
    FLOAT32,
    NUMPY_BOOL,
    RAW_TYPES,
    DType,
)
from wager.compiler.frontend.values import Number
from wager.compiler.ir.graph import Value
from wager.compiler.ir.intervals import at_a_glance
from wager.compiler.ir.types import FLOAT, INT, INT_MAX, INT_MIN, Place
from wager.snapshot.shared import AS_FLOAT, AS_INT, AS_SCALAR

EXACT_IN_DOUBLE = 2**53


def load_element(b: Builder, base: Value, dtype: DType, offset: int, region: str, reason: str = "range") -> Value:
    raw = b.emit("load", base, imm=Place(offset, dtype.size, region), result=FLOAT if dtype.family == "float" else INT)
    if dtype == FLOAT32:
        b.guard(b.emit("fcmp", raw, raw, imm="=="), reason)  # Widening may have changed a NaN's bits.
    return raw if raw.type is FLOAT else b.compare("!=", raw, 0) if dtype == NUMPY_BOOL else wrapped(b, raw, dtype)


def wrapped(b: Builder, raw: Value, dtype: DType) -> Value:
    (low, high), (least, most) = at_a_glance(raw), dtype.limits
    if dtype.size == 8 or (least <= low and high <= most):
        return raw
    spare = b.const(64 - 8 * dtype.size)
    return b.emit("sar", b.emit("shl", raw, spare), spare) if least else b.emit("and", raw, b.const(most))


def require_within(b: Builder, number: Number, limits: tuple[int, int], reason: str) -> Value:
    """The word of an `int` or an `unsigned`, guarded to lie within the limits of some integer type."""
    least, most = (0, 2**64 - 1) if number.kind == "unsigned" else (INT_MIN, INT_MAX)
    low, high = max(least, limits[0]), min(most, limits[1])
    known = at_a_glance(number.raw)
    if (low, high) != (least, most) and not low <= known[0] <= known[1] <= high:
        shifted = b.emit("sub", number.raw, b.const(low))
        b.guard(
            b.compare(">=", shifted, 0) if high - low == INT_MAX else b.compare("u<", shifted, high - low + 1), reason
        )
    return number.raw


def exact_float(b: Builder, raw: Value, reason: str = "range") -> Value:
    """An int as a double, guarded to lose nothing."""
    require_within(b, b.integer(raw), (-EXACT_IN_DOUBLE, EXACT_IN_DOUBLE - 1), reason)
    return b.emit("to_float", raw)


def convert(b: Builder, number: Number, kind: str, reason: str = "range") -> Number:
    """The same object, as a kind that `common_kind` allows, or an `unsigned` as an `int`."""
    if number.kind == kind:
        return number
    if kind in ("int", "unsigned"):
        return Number(kind, require_within(b, number, (0, INT_MAX), reason), number.box)
    if number.kind in DTYPES:
        return Number(kind, number.raw, number.box, b.const(AS_SCALAR))
    if RAW_TYPES[kind] is INT:
        return Number(kind, require_within(b, number, DTYPES[kind].limits, reason), number.box, b.const(AS_INT))
    raw = number.raw if number.raw.type is FLOAT else exact_float(b, number.raw, reason)
    is_int = number.is_int or b.const(number.kind == "int")
    if DTYPES.get(kind) == FLOAT32:
        b.guard(b.emit("fcmp", b.emit("to_single", raw), raw, imm="=="), reason)
    return Number(
        kind, raw, number.box, is_int if kind == "either" else b.select(is_int, b.const(AS_INT), b.const(AS_FLOAT))
    )


def truth_of(b: Builder, number: Number) -> Value:
    if number.raw.type is not FLOAT:
        return b.compare("!=", number.raw, 0) if number.raw.type is INT else number.raw
    parts = [number.raw, *filter(None, [number.extra] * (number.kind == "complex"))]
    return reduce(partial(b.emit, "or"), [b.emit("fcmp", part, b.const(0.0), imm="!=") for part in parts])
