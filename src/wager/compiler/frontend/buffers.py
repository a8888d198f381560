"""Elements of `array.array`, `memoryview` and NumPy's arrays. A row, as in `a[i][j]`, is made only if it must be."""

from __future__ import annotations

from functools import partial, reduce
from typing import NamedTuple

from wager.compiler.frontend import scalars
from wager.compiler.frontend.boxing import any_kind, known_parts, number_at
from wager.compiler.frontend.builder import Builder, tries
from wager.compiler.frontend.conversions import load_element
from wager.compiler.frontend.effects import complete
from wager.compiler.frontend.kinds import CLASSIC, DTYPES, FLOAT32, INDEX_SCALARS, NUMPY_BOOL, UINT64, DType
from wager.compiler.frontend.numbers import as_float, require_finite
from wager.compiler.frontend.receivers import receivers, require_types
from wager.compiler.frontend.routines import pure
from wager.compiler.frontend.sequences import within_length
from wager.compiler.frontend.values import ARRAY_TYPE, NDARRAY_TYPE, VIEW_TYPE, Boxed, Item, Number, Virtual
from wager.compiler.ir.graph import Value
from wager.compiler.ir.rules import SCALAR
from wager.compiler.ir.types import BYTES, FIXED, INT, SHAPE, Place
from wager.cpython.buffers import CODE_BITS, ELEMENTS, LONG_LONGS, READ_ONLY, STRIDED, N
from wager.cpython.bytecode import SUBSCRIPT_STARTS
from wager.cpython.layout import L
from wager.cpython.memory import BYTE
from wager.snapshot.request import TypeFacts
from wager.snapshot.shared import SAW_STRIDED

_LAYOUT = "layout"
"""Of a view or an array, which only foreign code can change."""
_FORM_OF = pure("form_of", "o>i", _LAYOUT)
_FIELDS = {VIEW_TYPE: (L.view_data, L.view_sizes, L.view_strides), NDARRAY_TYPE: (N.data, N.sizes, N.strides)}
_INDEXES = ("int", *INDEX_SCALARS)
ITERATED = {"array_iterator": ARRAY_TYPE, "view_iterator": VIEW_TYPE, "PySeqIter_Type": NDARRAY_TYPE}


class View(NamedTuple):
    """A buffer, or a row of one, whose form has been checked."""

    source: Item
    form: int
    dtype: DType
    start: Value
    sizes: list[Value]
    strides: list[Value]


def _dtype(kind: str, form: int) -> DType | None:
    name = (ELEMENTS if kind == NDARRAY_TYPE else ELEMENTS | LONG_LONGS).get(chr(form % 2**CODE_BITS))
    return DTYPES[SCALAR + name] if name and (kind == NDARRAY_TYPE or name != "bool") else None


def _rank(form: int) -> int:
    return form % STRIDED >> CODE_BITS


def form_to_bet(b: Builder, facts: TypeFacts, flags: int = SAW_STRIDED) -> int:
    """For a buffer or its iterator. Zero if there is no bet."""
    kind = facts.name or facts.symbol
    kind = ITERATED.get(kind, kind)
    if not facts.form or not _dtype(kind, facts.form) or b.losses("buffer") > 1:
        return 0
    return facts.form | STRIDED * bool(kind != ARRAY_TYPE and (flags & SAW_STRIDED or b.losses("buffer")))


def form_at(b: Builder, depth: int) -> int:
    types = receivers(b, depth)
    is_buffer = len(types) == 1 and (types[0].name or types[0].symbol) in ITERATED.values()
    return form_to_bet(b, types[0], b.feedback(depth).flags) if is_buffer else 0


def open_view(b: Builder, source: Item, form: int, writes: bool = False) -> View:
    """The source is known to be of its type. A form with `STRIDED` allows any strides."""
    if isinstance(source, Virtual):
        outer, index = source.parts
        assert isinstance(index, Number)
        return _row(b, open_view(b, outer, form + (1 << CODE_BITS), writes), index.raw)._replace(source=source)
    assert isinstance(source, Boxed) and source.type
    dtype = _dtype(source.type, form)
    assert dtype
    if source.type == ARRAY_TYPE:
        code = b.load(b.load(source.value, L.array_description), BYTE, FIXED)
        array = b.checked(source.value, b.compare("==", code, form % 2**CODE_BITS), "buffer")
        length = b.load(array, L.size, SHAPE, op="length")
        return View(source, form, dtype, b.load(array, L.array_items, SHAPE), [length], [b.const(dtype.size)])
    found, ignored = b.call(_FORM_OF, source.value), form & STRIDED | READ_ONLY
    checked = b.checked(source.value, b.compare("==", b.emit("or", found, b.const(ignored)), form | ignored), "buffer")
    if writes:
        b.guard(b.compare("<", found, READ_ONLY), "buffer")
    start, *tables = (
        b.emit("assume_after", b.load(checked, field, _LAYOUT), checked) for field in _FIELDS[source.type]
    )
    sizes, strides = (
        [b.emit(op, table, imm=Place(8 * axis, 8, _LAYOUT), result=INT) for axis in range(_rank(form))]
        for op, table in zip(("length", "load"), tables, strict=True)
    )
    return View(source, form, dtype, start, sizes, strides if form & STRIDED else [*strides[:-1], b.const(dtype.size)])


def view_at(b: Builder, depth: int, writes: bool = False) -> View | None:
    form, item = form_at(b, depth), b.peek(depth)
    if not form:
        return None
    if not isinstance(item, Virtual):
        (facts,) = receivers(b, depth)
        item = Boxed(require_types(b, item, [facts]), facts.name or facts.symbol)
    return open_view(b, item, form, writes)


def _row(b: Builder, view: View, index: Value) -> View:
    stride = view.strides[0]
    start = b.emit(
        "element", view.start, index if stride.constant else b.emit("mul", index, stride), imm=stride.constant or 1
    )
    return view._replace(form=view.form - (1 << CODE_BITS), start=start, sizes=view.sizes[1:], strides=view.strides[1:])


def gives_items(kind: str | None, form: int, count: int = 1) -> bool:
    return count == _rank(form) or (kind == NDARRAY_TYPE and count < _rank(form))


def item_in(b: Builder, view: View, indexes: list[Value]) -> Item:
    """The indexes have been checked."""
    item = view.source
    if len(indexes) < len(view.sizes) and isinstance(item, Boxed):
        # A row keeps only the owner of the memory alive, so nothing must be able to tell that this array lives on.
        b.guard(b.compare("==", b.load(item.value, N.weak_references, _LAYOUT), 0), "range")
    for index in indexes:
        view, item = _row(b, view, index), Virtual("row", (item, b.integer(index)))
    if view.sizes:
        return item
    dtype = view.dtype
    own_kind = "float" if dtype.family == "float" else "unsigned" if dtype == UINT64 else "int"
    raw = load_element(b, view.start, dtype, 0, BYTES)
    return Number(dtype.kind if view.source.type == NDARRAY_TYPE else own_kind, raw, b.graph.null)


def _subscript(b: Builder, writes: bool) -> tuple[View, list[Value]] | None:
    form, parts = form_at(b, 1), known_parts(b, b.peek())
    if not form or b.losses("index") > 1 or b.losses("range"):
        return None
    kind = receivers(b, 1)[0].name or receivers(b, 1)[0].symbol
    kinds = [part.kind if isinstance(part, Number) else None for part in parts] if parts else [any_kind(b, 0)]
    fits = len(kinds) == _rank(form) if writes else gives_items(kind, form, len(kinds))
    if not fits or not all(each in _INDEXES for each in kinds) or (parts and kind == ARRAY_TYPE):
        return None
    view = view_at(b, 1, writes)
    assert view
    numbers = [part for part in parts or [number_at(b, 0)] if isinstance(part, Number)]
    return view, [within_length(b, number.raw, size) for number, size in zip(numbers, view.sizes, strict=False)]


@tries("build_tuple")
def unbox_indexes(b: Builder, count: int) -> bool:
    bytecode, following = b.frame.bytecode, b.frame.bytecode.at[b.instruction.next]
    while following.op == "copy":
        following = bytecode.at[following.next]
    site = bytecode.code.sites.get(following.start)
    if following.op in SUBSCRIPT_STARTS and site and site.count and any(facts.form for facts in site.operands[1].types):
        for depth in range(count):
            if any_kind(b, depth) in _INDEXES:
                number_at(b, depth)
    return False


@tries("get_item")
def get_item(b: Builder, arg: None) -> bool:
    if found := _subscript(b, writes=False):
        complete(b, 2, item_in(b, *found))
    return bool(found)


@tries("set_item")
def set_item(b: Builder, arg: None) -> bool:
    form, kind = form_at(b, 1), any_kind(b, 2)
    if not form or not scalars.can_cast(b, kind):
        return False
    is_numpy, holds_floats = receivers(b, 1)[0].symbol == NDARRAY_TYPE, chr(form % 2**CODE_BITS) in "fd"
    if not (is_numpy or kind in ("unsigned", *(CLASSIC if holds_floats else ("int", "bool")))):
        return False
    if not (found := _subscript(b, writes=True)):
        return False
    view, number = found[0], number_at(b, 2)
    for index in found[1]:
        view = _row(b, view, index)
    if is_numpy or not holds_floats:
        raw = scalars.cast(b, number, view.dtype)
    else:
        raw = as_float(b, number)
        if view.dtype == FLOAT32:
            require_finite(b, b.emit("to_single", raw))
    b.emit(
        "store",
        view.start,
        b.emit("widen", raw) if view.dtype == NUMPY_BOOL else raw,
        imm=Place(0, view.dtype.size, BYTES),
    )
    complete(b, 3)
    return True


@tries("load_attr")
def load_shape(b: Builder, index: int) -> bool:
    name = b.name(index).value
    if name not in ("shape", "size", "ndim") or [facts.symbol for facts in receivers(b, 0)] != [NDARRAY_TYPE]:
        return False
    if not (view := view_at(b, 0)):
        return False
    total = b.const(len(view.sizes)) if name == "ndim" else reduce(partial(b.emit, "mul"), view.sizes)
    complete(b, 1, Virtual("tuple", tuple(map(b.integer, view.sizes))) if name == "shape" else b.integer(total))
    return True
