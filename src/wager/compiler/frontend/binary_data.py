"""Bytes and bytearrays."""

from __future__ import annotations

from wager.compiler.frontend.boxing import as_type, expected_type
from wager.compiler.frontend.builder import Builder, tries
from wager.compiler.frontend.builtins import Call, NoFastPath, fast_path
from wager.compiler.frontend.containers import EQUAL
from wager.compiler.frontend.effects import complete
from wager.compiler.frontend.routines import harmless
from wager.compiler.frontend.sequences import item_at, length_of
from wager.compiler.frontend.values import BYTEARRAY_TYPE, BYTES_TYPE, LIST_TYPE, TUPLE_TYPE, Item
from wager.compiler.ir.types import BYTES, SHAPE

_FROM_LIST, _APPEND = harmless("bytes_from_list", "o>M"), harmless("append_byte", "oi>i", SHAPE, BYTES)


@fast_path("bytes")
def _from_list(b: Builder, site: Call) -> Item:
    kind = expected_type(b, 0) if site.count == 1 else None
    if kind not in (LIST_TYPE, TUPLE_TYPE):
        raise NoFastPath
    return b.typed(b.emit("guard_bound", b.call(_FROM_LIST, as_type(b, b.peek(), kind)), bet="range"), BYTES_TYPE)


@fast_path("ord")
def _ord(b: Builder, site: Call) -> Item:
    if site.count != 1 or expected_type(b, 0) != BYTES_TYPE:
        raise NoFastPath
    data = as_type(b, b.peek(), BYTES_TYPE)
    data = b.checked(data, b.compare("==", length_of(b, data, BYTES_TYPE), 1), "range")
    return item_at(b, data, BYTES_TYPE, b.const(0))


@fast_path("bytearray.append")
def _append(b: Builder, site: Call) -> Item:
    target = site.receiver(BYTEARRAY_TYPE, 1)
    (byte,) = site.ints(1)
    b.guard(b.compare("u<", byte, 256), "range")
    b.attempt(lambda: b.call(_APPEND, target, byte), "range")
    return b.none


@tries("compare")
def compare(b: Builder, arg: tuple[str, bool]) -> bool:
    if arg[0] not in ("==", "!=") or not expected_type(b, 0) == expected_type(b, 1) == BYTES_TYPE:
        return False
    same = b.call(EQUAL, *(as_type(b, b.peek(depth), BYTES_TYPE) for depth in (1, 0)))
    complete(b, 2, b.boolean(b.compare(arg[0], same, 1)))
    return True
