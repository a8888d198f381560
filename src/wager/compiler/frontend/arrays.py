"""Elements of `array.array`."""

from __future__ import annotations

from array import array

from wager.compiler.frontend.boxing import expected_kind, number_at
from wager.compiler.frontend.builder import Builder, tries
from wager.compiler.frontend.effects import complete
from wager.compiler.frontend.numbers import as_float, as_int
from wager.compiler.frontend.receivers import receivers, require_types
from wager.compiler.frontend.sequences import can_index, checked_index
from wager.compiler.frontend.values import LIST_TYPE
from wager.compiler.ir.graph import Value
from wager.compiler.ir.types import FIXED, FLOAT, INT, SHAPE, Place
from wager.cpython.layout import L
from wager.cpython.memory import BYTE

_CODES = "bBhHiIlLqQd"


def _code(b: Builder) -> str | None:
    types, code = receivers(b, 1), b.feedback(1).value
    is_array = len(types) == 1 and types[0].name == "array" and can_index(b) and not b.losses("shape")
    return chr(code) if is_array and code and chr(code) in _CODES else None


def _element(b: Builder, code: str) -> tuple[Value, Place]:
    source, size = require_types(b, b.peek(1), receivers(b, 1)), array(code).itemsize
    is_usual = b.compare("==", b.load(b.load(source, L.array_description), BYTE, FIXED), ord(code))
    source = b.checked(source, is_usual, "shape")
    index = checked_index(b, source, LIST_TYPE)
    return b.emit("element", b.load(source, L.array_items, SHAPE), index, imm=size), Place(0, size, f"array:{code}")


@tries("get_item")
def get_item(b: Builder, arg: None) -> bool:
    code = _code(b)
    if not code:
        return False
    address, place = _element(b, code)
    raw = b.emit("load", address, imm=place, result=FLOAT if code == "d" else INT)
    spare = b.const(64 - 8 * place.size)
    if code in "bh":
        raw = b.emit("sar", b.emit("shl", raw, spare), spare)
    elif code == "I":
        raw = b.emit("and", raw, b.const(2**32 - 1))
    elif code in "LQ":
        b.guard(b.compare(">=", raw, 0), "range")
    complete(b, 2, b.real(raw) if code == "d" else b.integer(raw))
    return True


@tries("set_item")
def set_item(b: Builder, arg: None) -> bool:
    code = _code(b)
    if not code or expected_kind(b, 2) not in ("int", "bool", *["float", "either"] * (code == "d")):
        return False
    address, place = _element(b, code)
    raw = as_float(b, number_at(b, 2)) if code == "d" else as_int(b, number_at(b, 2))
    if code != "d" and place.size < 8:
        shift = code.islower() << 8 * place.size - 1
        b.guard(b.compare("u<", b.emit("add", raw, b.const(shift)), 256**place.size), "range")
    elif code in "LQ":
        b.guard(b.compare(">=", raw, 0), "range")
    b.emit("store", address, raw, imm=place)
    complete(b, 3)
    return True
