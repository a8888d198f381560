"""Types of values, regions of memory, and the C routines that the IR can call."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum

INT_MIN, INT_MAX = -(2**63), 2**63 - 1


class Type(Enum):
    VOID = "Void"
    INT = "Int"
    """A 64-bit integer or an address."""
    UNSIGNED = "Unsigned"
    """A word that is to be boxed as an int from 0 up to 2**64."""
    WIDE = "Wide"
    """A 128-bit integer. No resume point holds one."""
    FLOAT = "Float"
    BOOL = "Bool"
    MAYBE = "Maybe"
    """A Python object, or null."""
    OBJECT = "Object"
    SOLID = "Solid"
    """An object that is not inert. Inert objects are None, strs and numbers of built-in and NumPy types."""


VOID, INT, UNSIGNED, WIDE, FLOAT, BOOL, MAYBE, OBJECT, SOLID = Type
REFERENCES = (MAYBE, OBJECT, SOLID)

# A region is a name. Writing `name` also writes every `name:part`.
EVERYTHING = "*"
FIXED = "fixed"
"""Never changes while its object lives."""
SHAPE, ITEMS, KEYS, NAMED, CELLS, TYPES, THREAD = "shape", "items", "keys", "named", "cells", "types", "thread"
ANY_NAME = NAMED + ":*"
"""The values of a dict that may be some namespace."""
BYTES = "bytes"
"""The elements of all buffers, since any two may share their memory."""
SLOTS = "slot"
KEPT = "kept"
"""The part of the frame's stack that a compiled loop leaves in place."""


def clobbers(writes: Collection[str], region: str) -> bool:
    if region in (FIXED, KEPT):
        return False
    if EVERYTHING in writes or region in writes or region.partition(":")[0] in writes:
        return True
    if region == ANY_NAME:
        return any(written.startswith(NAMED) for written in writes)
    return ANY_NAME in writes and region.startswith(NAMED)


@dataclass(eq=False)
class Summary:
    """What a caller knows of a subroutine."""

    name: str
    writes: tuple[str, ...] = ()
    frees: bool = False
    steals: tuple[int, ...] = ()

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Place:
    """Where a load or store goes, relative to its first operand."""

    offset: int
    size: int
    region: str

    @property
    def in_frame(self) -> bool:
        return self.region.startswith((SLOTS, KEPT))

    def __str__(self) -> str:
        return f"{self.offset}/{self.size}/{self.region}"


@dataclass(frozen=True)
class Routine:
    """A function of CPython, libm or the native stubs.

    The signature has a letter for each parameter, then `>` and one for the result:
    `i` word, `j` C int, `f` double, `o` borrowed object, `s` stolen object, `*` the rest as an array and its
    length, `+` the same, stolen;
    `O` a new reference, `M` that or null for an error, `m` that or null, `o` borrowed or null, `v` nothing.
    """

    name: str
    signature: str
    writes: tuple[str, ...] = (EVERYTHING,)
    reads: tuple[str, ...] = ()
    pure: bool = False
    """Equal arguments and memory give an equal result, and the call may be left out."""

    def __post_init__(self) -> None:
        ROUTINES[self.name] = self

    @property
    def parameters(self) -> str:
        return self.signature[:-2]

    @property
    def result(self) -> Type:
        return {"i": INT, "j": INT, "f": FLOAT, "O": OBJECT, "M": MAYBE, "m": MAYBE, "o": MAYBE, "v": VOID}[
            self.signature[-1]
        ]

    def __str__(self) -> str:
        return self.name


ROUTINES: dict[str, Routine] = {}
