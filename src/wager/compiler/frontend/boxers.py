"""Which stub gives each kind of number its box. Both compiled code and exits go by this."""

from __future__ import annotations

from typing import TYPE_CHECKING

from wager.compiler.frontend.kinds import DTYPES, FLOAT32, NUMPY_BOOL, UINT64
from wager.compiler.frontend.routines import harmless
from wager.compiler.frontend.values import Number
from wager.compiler.ir.graph import Value
from wager.compiler.ir.types import FLOAT, OBJECT
from wager.snapshot.shared import AS_INT, AS_SCALAR, AS_UNSIGNED

if TYPE_CHECKING:
    from wager.compiler.frontend.builder import Builder

BOXERS = {
    name: harmless(name, signature)
    for name, signature in (("box_either", "iiio>O"), ("box_complex", "iio>O"), ("box_scalar", "iiiio>O"))
}
"""For the kinds that the op `box` does not serve."""


def truth_objects(b: Builder, kind: str) -> list[Value]:
    names = ("_Py_TrueStruct", "_Py_FalseStruct") if kind == "bool" else ("numpy.True_", "numpy.False_")
    return [b.symbol(name, OBJECT) for name in names]


def boxer(b: Builder, number: Number) -> tuple[str, list[Value]]:
    """The stub, and the operands that come before the box that the number may already have."""
    kind, raw = number.kind, number.raw
    if kind == NUMPY_BOOL.kind:
        return "retain_either", [raw, *truth_objects(b, kind)]
    if number.is_int:
        return "box_either", [raw, b.emit("to_int", raw), number.is_int]
    if kind not in DTYPES:
        return f"box_{kind}", [raw, *filter(None, [number.extra])]
    dtype, origin, plain = DTYPES[kind], number.extra or b.const(AS_SCALAR), raw
    if number.extra and raw.type is FLOAT:
        plain = b.select(b.compare("==", origin, AS_INT), b.emit("to_int", raw), b.emit("float_bits", raw))
    elif number.extra and dtype == UINT64:
        origin = b.emit("mul", origin, b.const(AS_UNSIGNED))
    return "box_scalar", [b.symbol(dtype.kind), b.emit("single_bits", raw) if dtype == FLOAT32 else raw, origin, plain]
