"""The kinds of unboxed number.

`int`, `unsigned` (an int from 0 up to 2**64), `float`, `complex`, `bool` and ASCII `char` are Python's, and `either` is
a float or an int that a double holds exactly. Each of NumPy's scalar types is a kind too. With `?` after it, the number
may instead be one of Python's with the same value, as is a sum that began as 0.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from wager.compiler.ir.rules import PLAIN_TYPES, SCALAR
from wager.compiler.ir.types import BOOL, FLOAT, INT, Type
from wager.cpython.buffers import ELEMENTS
from wager.snapshot.request import Operand
from wager.snapshot.shared import MANY_TYPES, SAW_BIG, SAW_NEGATIVE, SAW_UNSIGNED

INT_TYPE, FLOAT_TYPE, COMPLEX_TYPE, BOOL_TYPE, STR_TYPE, NONE_TYPE = PLAIN_TYPES


class DType(NamedTuple):
    family: str
    """`bool`, `int`, `uint` or `float`."""
    size: int

    @property
    def kind(self) -> str:
        return SCALAR + self.family + str(8 * self.size) * (self.family != "bool")

    @property
    def raw_type(self) -> Type:
        return {"bool": BOOL, "float": FLOAT}.get(self.family, INT)

    @property
    def limits(self) -> tuple[int, int]:
        low = -(256**self.size // 2) * (self.family == "int")
        return low, low + 256**self.size - 1


DTYPES = {
    SCALAR + name: DType(name.rstrip("123468"), int(name.lstrip("abfilnotu") or 8) // 8) for name in ELEMENTS.values()
}
NUMPY_BOOL, INT64, UINT64, FLOAT32, FLOAT64 = (
    DTYPES[SCALAR + name] for name in "bool int64 uint64 float32 float64".split()
)
_LOOSE = {kind + "?": dtype for kind, dtype in DTYPES.items() if dtype != NUMPY_BOOL}
DTYPES |= _LOOSE

INDEX_SCALARS = tuple(kind for kind, dtype in DTYPES.items() if dtype.raw_type is INT and dtype != UINT64)
CLASSIC = ("int", "bool", "float", "either")
"""The kinds that every fast path knows."""
SINGLETONS = ("bool", "char", NUMPY_BOOL.kind)
"""There is one object for each value, so identity needs no care."""
RAW_TYPES = {"int": INT, "unsigned": INT, "char": INT, "float": FLOAT, "complex": FLOAT, "either": FLOAT, "bool": BOOL}
RAW_TYPES |= {kind: dtype.raw_type for kind, dtype in DTYPES.items()}
EXTRA_TYPES = {"either": BOOL, "complex": FLOAT} | dict.fromkeys(_LOOSE, INT)
"""A second value: whether it is an int, its imaginary part, or what it really is."""
_KINDS = {INT_TYPE: "int", FLOAT_TYPE: "float", COMPLEX_TYPE: "complex", BOOL_TYPE: "bool"}
_KINDS |= {kind: kind for kind in DTYPES if kind not in _LOOSE}
NUMBER_TYPES = {kind: symbol for symbol, kind in _KINDS.items()} | {"unsigned": INT_TYPE, "char": STR_TYPE}
LOOSER = {"float": "either"} | {kind[:-1]: kind for kind in _LOOSE}
UNIONS = ("unsigned", *LOOSER.values())
"""Other kinds can be converted to these, though not all of their values can."""


def common_kind(kinds: Collection[str | None]) -> str | None:
    kinds = set(kinds)
    if len(kinds) < 2:
        return next(iter(kinds), None)
    if kinds <= {"int", "float", "either"}:
        return "either"
    if kinds == {"int", "unsigned"}:
        return "unsigned"
    dtype = next((DTYPES[kind] for kind in kinds if kind in DTYPES), NUMPY_BOOL)
    others = ("float", "either") if dtype.family == "float" else ("unsigned",) * (dtype == UINT64)
    return dtype.kind + "?" if dtype != NUMPY_BOOL and kinds <= {dtype.kind, dtype.kind + "?", "int", *others} else None


def kind_of_types(types: Collection[str | None], flags: int = 0) -> str | None:
    """With the flags that the log has for their ints."""
    if flags & SAW_BIG or (flags & SAW_UNSIGNED and flags & SAW_NEGATIVE):
        return None
    kinds = ["unsigned" if each == INT_TYPE and flags & SAW_UNSIGNED else _KINDS.get(each or "") for each in types]
    return common_kind(kinds)


def kind_of_operands(operands: Collection[Operand]) -> str | None:
    flags = 0
    for operand in operands:
        flags |= operand.flags
    return (
        None
        if flags & MANY_TYPES
        else kind_of_types({facts.symbol for each in operands for facts in each.types}, flags)
    )
