"""Binding arguments to a known function's parameters."""

from __future__ import annotations

from collections.abc import Sequence

from wager.compiler.frontend.builder import Builder
from wager.compiler.frontend.routines import COUNTED, GLOBAL_CELL, NEW_TUPLE
from wager.compiler.frontend.state import Bytecode
from wager.compiler.frontend.values import TUPLE_TYPE, Boxed, Item, Virtual
from wager.compiler.ir.graph import Value
from wager.compiler.ir.types import FIXED, MAYBE, NAMED, OBJECT, SOLID, TYPES
from wager.cpython.bytecode import STAR_ARGS, STAR_KEYWORDS
from wager.cpython.layout import L


def parameter_places(bytecode: Bytecode, count: int, keywords: Sequence[str]) -> list[int | None] | None:
    """For each argument, the parameter that it fills, or None if it goes to `*args`."""
    positional, positional_only, keyword_only = bytecode.code.arguments
    names = bytecode.code.slots[: positional + keyword_only]
    given = min(count - len(keywords), positional)
    extra = count - len(keywords) - given
    if extra > (COUNTED["tuple"] if bytecode.code.flags & STAR_ARGS else 0):
        return None
    if any(name not in names[max(positional_only, given) :] for name in keywords):
        return None
    return [*range(given), *[None] * extra, *map(names.index, keywords)]


def lacks_arguments(bytecode: Bytecode, count: int, keywords: Sequence[str]) -> bool:
    places = parameter_places(bytecode, count, keywords) or ()
    return sum(place is not None for place in places) < bytecode.code.arguments[0] + bytecode.code.arguments[2]


def bind(
    b: Builder, function: Value | None, bytecode: Bytecode, args: list[Item], keywords: Sequence[str]
) -> list[Item]:
    """The parameters' values, in the order of their slots."""
    code = bytecode.code
    places = parameter_places(bytecode, len(args), keywords)
    assert places is not None
    given = dict(zip(places, args, strict=True))
    parameters = []
    for index in range(code.arguments[0] + code.arguments[2]):
        parameters.append(given[index] if index in given or not function else _default(b, function, bytecode, index))
    if code.flags & STAR_ARGS:
        extra = tuple(b.state.latest(arg) for place, arg in zip(places, args, strict=True) if place is None)
        parameters.append(
            Virtual("tuple", extra) if extra else Boxed(b.emit("call", imm=NEW_TUPLE, result=SOLID), TUPLE_TYPE)
        )
    if code.flags & STAR_KEYWORDS:
        parameters.append(Virtual("dict", ()))
    return parameters


def _default(b: Builder, function: Value, bytecode: Bytecode, index: int) -> Item:
    code = bytecode.code
    from_end = code.arguments[0] - index
    if from_end > 0:
        defaults = b.emit("guard_bound", b.load_ref(function, L.function_defaults.offset, TYPES, MAYBE), bet="callee")
        length = b.load(defaults, L.size, op="length")
        place = b.emit("guard_index", b.emit("sub", length, b.const(from_end)), length, bet="callee")
        return b.borrow(b.emit("element", defaults, place, imm=8), L.tuple_items.offset, FIXED)
    table, name = b.load(function, L.function_kwdefaults, TYPES), code.slot_names[index]
    table = b.checked(table, b.compare("!=", table, 0), "callee")
    cell = b.call(GLOBAL_CELL, table, b.const(0), b.symbol(name.symbol, OBJECT))
    return Boxed(b.emit("guard_bound", b.borrow(cell, 0, f"{NAMED}:{name.value}", MAYBE).value, bet="callee"))
