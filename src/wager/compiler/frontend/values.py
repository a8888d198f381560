"""What the builder knows of a Python object. Two items are the same object if they are the same item."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from wager.compiler.frontend.kinds import INT_TYPE, NUMBER_TYPES, SINGLETONS
from wager.compiler.ir.graph import Value
from wager.compiler.ir.rules import is_inert_type
from wager.compiler.ir.types import MAYBE
from wager.cpython.layout import LARGEST_CACHED_INT, SMALLEST_CACHED_INT
from wager.snapshot.request import Callee, Constant

LIST_TYPE, TUPLE_TYPE, DICT_TYPE, SET_TYPE = "PyList_Type", "PyTuple_Type", "PyDict_Type", "PySet_Type"
BYTES_TYPE, BYTEARRAY_TYPE, RANGE_TYPE, SLICE_TYPE = "PyBytes_Type", "PyByteArray_Type", "PyRange_Type", "PySlice_Type"
FUNCTION_TYPE, METHOD_TYPE, MODULE_TYPE, TYPE_TYPE = "PyFunction_Type", "PyMethod_Type", "PyModule_Type", "PyType_Type"

FROZENSET_TYPE, GENERATOR_TYPE, COROUTINE_TYPE = "PyFrozenSet_Type", "PyGen_Type", "PyCoro_Type"

ARRAY_TYPE, VIEW_TYPE, NDARRAY_TYPE = "array", "PyMemoryView_Type", "ndarray"

_VIRTUAL_TYPES = {
    "tuple": TUPLE_TYPE,
    "range": RANGE_TYPE,
    "slice": SLICE_TYPE,
    "method": METHOD_TYPE,
    "enumerate": "PyEnum_Type",
    "zip": "PyZip_Type",
    "function": FUNCTION_TYPE,
    "dict": DICT_TYPE,
    "builtin": "PyCFunction_Type",
    "wide": INT_TYPE,
    "row": NDARRAY_TYPE,
    "window": LIST_TYPE,
    "joined": LIST_TYPE,
}


@dataclass(frozen=True, eq=False)
class Boxed:
    """A real object, or null."""

    value: Value
    type: str | None = None
    """Its built-in type. Other types can change, so they are never remembered."""
    constant: Constant | None = None
    callees: tuple[Callee, ...] = ()
    """What the class that it came from says it is."""


@dataclass(frozen=True, eq=False)
class Number:
    """An unboxed number, of one of the kinds in `kinds.py`."""

    kind: str
    raw: Value
    box: Value
    """The object that it came from or has been given. Null while it has none."""
    extra: Value | None = None
    shared: bool = False
    """It may be the same object as another shared number, so equal ones are given the same box."""

    @property
    def type(self) -> str | None:
        return NUMBER_TYPES.get(self.kind)

    @property
    def is_int(self) -> Value | None:
        return self.extra if self.kind == "either" else None

    @property
    def needs_box(self) -> bool:
        return self.box.type is MAYBE and self.kind not in SINGLETONS


class Field(NamedTuple):
    name: str
    is_slot: bool
    place: int


class Layout(NamedTuple):
    """A virtual instance's parts are its class, then the values of these fields."""

    version: str
    fields: tuple[Field, ...]


class Pause(NamedTuple):
    """A suspended generator's parts are its function, code and position, these slots of its frame, and no more."""

    code: int
    offset: int
    slots: tuple[int, ...]
    """Its locals, the last to be released first, and then its stack."""
    iterator: int | None
    """The part that is also the `.0` of a generator expression."""


@dataclass(frozen=True, eq=False)
class Virtual:
    """An object that has not been allocated. To change one is to put another in its place."""

    kind: str
    parts: tuple[Item, ...]
    layout: Layout | None = None
    code: int | None = None
    """For a generator that has not started, whose parts are its function and parameters."""
    pause: Pause | None = None
    buffer_form: int = 0
    """For a cursor over a buffer."""

    @property
    def is_window(self) -> bool:
        """A slice of a list, or a sum of slices, whose items are still only in that list."""
        return self.kind in ("window", "joined")

    @property
    def is_fragile(self) -> bool:
        """Foreign code could change what would be made: a class, a function, an array's shape, or a view's release."""
        return (
            self.kind in ("instance", "generator", "row")
            or self.is_window
            or (self.kind == "cursor" and self.parts[0].type == VIEW_TYPE)
        )

    @property
    def fields(self) -> tuple[Field, ...]:
        return self.layout.fields if self.layout else ()

    @property
    def last_items(self) -> list[tuple[int, Item]]:
        """What is put in once it has been made, by place: a frame's slots, or the tuple that `zip` reuses."""
        if self.pause:
            twin = [] if self.pause.iterator is None else [(0, self.parts[self.pause.iterator])]
            return [*zip(self.pause.slots, self.parts[3:], strict=True), *twin]
        cursors = (
            enumerate(self.parts, 1 if self.kind == "enumerate" else -1) if self.kind in ("enumerate", "zip") else ()
        )
        return [
            (place, each.parts[2])
            for place, each in cursors
            if isinstance(each, Virtual) and each.kind == "cursor" and each.parts[2:]
        ]

    @property
    def form(self) -> Form:
        """Equal for virtual objects that differ only in the values of their parts."""
        return self.kind, self.layout, self.code, self.pause, self.buffer_form, len(self.parts)

    @property
    def type(self) -> str | None:
        return _VIRTUAL_TYPES.get(self.kind)


Form = tuple[str, Layout | None, int | None, Pause | None, int, int]
Item = Boxed | Number | Virtual


def within(item: Item) -> Iterator[Item]:
    yield item
    if isinstance(item, Virtual):
        for part in item.parts:
            yield from within(part)


def object_root(item: Item) -> Value | None:
    """Equal for items that are sure to be one real object."""
    if isinstance(item, Boxed):
        return item.value.root
    return item.box.root if isinstance(item, Number) and item.box.type is not MAYBE else None


def is_cached_int(raw: Value) -> bool:
    """Its one box can always be found again."""
    return raw.constant is not None and SMALLEST_CACHED_INT <= raw.constant <= LARGEST_CACHED_INT


def is_inert(item: Item) -> bool:
    return isinstance(item, Number) or is_inert_type(item.type)
