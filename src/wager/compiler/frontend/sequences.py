"""Lists, tuples, strings and bytes: building, indexing, storing and unpacking."""

from __future__ import annotations

from wager.compiler.frontend import text
from wager.compiler.frontend.boxing import (
    any_kind,
    as_type,
    expected_kind,
    expected_type,
    known_parts,
    number_at,
    to_object,
    tuple_item,
)
from wager.compiler.frontend.builder import Builder, handles
from wager.compiler.frontend.effects import call_foreign, complete, generic, resume_after_foreign
from wager.compiler.frontend.heap import store_in
from wager.compiler.frontend.kinds import INDEX_SCALARS, STR_TYPE
from wager.compiler.frontend.numbers import as_int
from wager.compiler.frontend.receivers import as_container, container_kind
from wager.compiler.frontend.routines import COUNTED, GET_ITEM, NEW_TUPLE, SET_ITEM, foreign, harmless
from wager.compiler.frontend.values import (
    BYTEARRAY_TYPE,
    BYTES_TYPE,
    DICT_TYPE,
    FROZENSET_TYPE,
    LIST_TYPE,
    SET_TYPE,
    TUPLE_TYPE,
    Boxed,
    Item,
    Virtual,
)
from wager.compiler.ir.graph import Value
from wager.compiler.ir.types import BYTES, FIXED, INT, ITEMS, KEYS, SHAPE, SOLID, Place
from wager.cpython.layout import L

SIZED = {
    LIST_TYPE: (L.size, SHAPE),
    BYTEARRAY_TYPE: (L.size, SHAPE),
    TUPLE_TYPE: (L.size, FIXED),
    BYTES_TYPE: (L.size, FIXED),
    STR_TYPE: (L.str_length, FIXED),
    DICT_TYPE: (L.dict_size, KEYS),
    SET_TYPE: (L.set_size, KEYS),
    FROZENSET_TYPE: (L.set_size, FIXED),
    "deque": (L.size, SHAPE),
    "array": (L.size, SHAPE),
}
INDEXED = (LIST_TYPE, TUPLE_TYPE, STR_TYPE, BYTES_TYPE, BYTEARRAY_TYPE)

NEW_LIST = harmless("new_list", "*>O")
_APPEND = harmless("list_append", "os>i", SHAPE)
_STARRED = harmless("starred_part", "oi>M")
_DELETE_ITEM, _UNPACK = foreign("PyObject_DelItem", "oo>j"), foreign("unpack", "oii>M")


def length_of(b: Builder, container: Value, kind: str) -> Value:
    return b.load(container, *SIZED[kind], op="length")


def readable(b: Builder, depth: int, kind: str) -> Value:
    sequence = as_container(b, depth, kind)
    return text.as_ascii(b, sequence) if kind == STR_TYPE else sequence


def _element(b: Builder, sequence: Value, kind: str, index: Value) -> tuple[Value, Place]:
    if kind == LIST_TYPE:
        return b.emit("element", b.load(sequence, L.list_items, SHAPE), index, imm=8), Place(0, 8, ITEMS)
    if kind == TUPLE_TYPE:
        return b.emit("element", sequence, index, imm=8), Place(L.tuple_items.offset, 8, FIXED)
    if kind == BYTES_TYPE:
        return b.emit("element", sequence, index, imm=1), Place(L.bytes_items.offset, 1, FIXED)
    return b.emit("element", b.load(sequence, L.bytearray_items, SHAPE), index, imm=1), Place(0, 1, BYTES)


def item_at(b: Builder, sequence: Value, kind: str, index: Value) -> Item:
    """The index has been checked."""
    if kind == STR_TYPE:
        return text.character_at(b, sequence, index)
    address, place = _element(b, sequence, kind, index)
    if place.size == 1:
        return b.integer(b.emit("load", address, imm=place, result=INT))
    return b.borrow(address, place.offset, place.region)


def within_length(b: Builder, index: Value, length: Value) -> Value:
    if (index.constant or 0) < 0 or (index.constant is None and (b.losses("index") or not b.is_natural(0))):
        index = b.select(b.compare("<", index, 0), b.emit("add", index, length), index)
    return b.emit("guard_index", index, length, bet="index")


def checked_index(b: Builder, sequence: Value, kind: str) -> Value:
    return within_length(b, as_int(b, number_at(b, 0)), length_of(b, sequence, kind))


def can_index(b: Builder) -> bool:
    is_index = any_kind(b, 0) in ("int", "bool", "either", *INDEX_SCALARS)
    return is_index and b.losses("index") < 2 and not b.losses("range")


@handles("get_item")
def get_item(b: Builder, arg: None) -> None:
    kind = container_kind(b, 1, "__getitem__")
    if kind in INDEXED and can_index(b) and not b.losses("shape"):
        parts, index = known_parts(b, b.peek(1)), number_at(b, 0).raw.constant
        if parts and type(index) is int and -len(parts) <= index < len(parts):
            complete(b, 2, parts[index])
        else:
            sequence = readable(b, 1, kind)
            complete(b, 2, item_at(b, sequence, kind, checked_index(b, sequence, kind)))
    else:
        generic(b, GET_ITEM, [b.peek(1), b.peek(0)], 2)


@handles("set_item")
def set_item(b: Builder, arg: None) -> None:
    kind = container_kind(b, 1, "__setitem__")
    if can_index(b) and (kind == LIST_TYPE or (kind == BYTEARRAY_TYPE and expected_kind(b, 2) in ("int", "bool"))):
        assert kind
        sequence = as_container(b, 1, kind)
        address, place = _element(b, sequence, kind, checked_index(b, sequence, kind))
        if kind == LIST_TYPE:
            store_in(b, address, place, 2)
        else:
            byte = as_int(b, number_at(b, 2))
            b.guard(b.compare("u<", byte, 256), "range")
            b.emit("store", address, byte, imm=place)
        complete(b, 2)
        b.stack.pop()
    else:
        generic(b, SET_ITEM, [b.peek(1), b.peek(0), b.peek(2)], 3)


@handles("delete_item")
def delete_item(b: Builder, arg: None) -> None:
    generic(b, _DELETE_ITEM, [b.peek(1), b.peek(0)], 2)


def take_objects(b: Builder, count: int) -> list[Value]:
    """Pop entries whose references pass to a new container."""
    values = [to_object(b, b.peek(depth)) for depth in reversed(range(count))]
    del b.stack[len(b.stack) - count :]
    return values


@handles("build_tuple")
def build_tuple(b: Builder, count: int) -> None:
    if 0 < count <= COUNTED["tuple"]:
        b.stack[-count:] = [Virtual("tuple", tuple(b.stack[-count:]))]
    else:
        b.stack.append(Boxed(b.emit("call", *take_objects(b, count), imm=NEW_TUPLE, result=SOLID), TUPLE_TYPE))


@handles("build_list")
def build_list(b: Builder, count: int) -> None:
    b.stack.append(Boxed(b.emit("call", *take_objects(b, count), imm=NEW_LIST, result=SOLID), LIST_TYPE))


def append_top(b: Builder, target: Value) -> None:
    """Append the top of the stack, which the caller then pops without letting go of it."""
    appended = b.call(_APPEND, target, to_object(b, b.peek()))
    b.require_memory(appended)


@handles("list_append")
def list_append(b: Builder, depth: int) -> None:
    append_top(b, b.emit("bound", to_object(b, b.peek(depth))))
    b.stack.pop()


@handles("unpack_sequence")
def unpack_sequence(b: Builder, count: int) -> None:
    kind, parts = container_kind(b, 0, "__iter__"), known_parts(b, b.peek())
    if parts is None or len(parts) != count:
        if kind not in (LIST_TYPE, TUPLE_TYPE) or b.losses("shape"):
            _unpack_anything(b, count, -1)
            return
        sequence = as_container(b, 0, kind)
        sequence = b.checked(sequence, b.compare("==", length_of(b, sequence, kind), count), "shape")
        items = b.emit("assume_after", b.load(sequence, L.list_items, SHAPE), sequence) if kind == LIST_TYPE else None
        parts = [
            b.borrow(items, 8 * index, ITEMS) if items else tuple_item(b, sequence, index) for index in range(count)
        ]
    complete(b, 1, *reversed(parts))


@handles("unpack_ex")
def unpack_ex(b: Builder, arg: int) -> None:
    before, after, kind = arg & 255, arg >> 8, expected_type(b, 0)
    if kind not in (LIST_TYPE, TUPLE_TYPE) or after or b.losses("shape"):
        _unpack_anything(b, before, after)
        return
    sequence = as_type(b, b.peek(), kind)
    length = length_of(b, sequence, kind)
    places = [b.emit("guard_index", b.const(index), length, bet="shape") for index in range(before)]
    rest = b.emit("guard_bound", b.call(_STARRED, sequence, b.const(before)), bet="shape")
    complete(b, 1, b.typed(rest, LIST_TYPE), *reversed([item_at(b, sequence, kind, place) for place in places]))


def _unpack_anything(b: Builder, before: int, after: int) -> None:
    parts = call_foreign(b, _UNPACK, [b.peek(), b.const(before), b.const(after)], 1)
    b.stack.extend(reversed([tuple_item(b, parts, index) for index in range(before + after + 1)]))
    b.state.safe.clear()
    b.emit("drop", parts, imm="foreign")
    resume_after_foreign(b)
