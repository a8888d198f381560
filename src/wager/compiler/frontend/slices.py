"""Slices of lists, tuples and text, without slice objects."""

from __future__ import annotations

from wager.compiler.frontend.boxing import as_type, constant, expected_type, to_object, unbox
from wager.compiler.frontend.builder import Builder, handles, tries
from wager.compiler.frontend.effects import complete, generic
from wager.compiler.frontend.kinds import NONE_TYPE, STR_TYPE
from wager.compiler.frontend.routines import GET_ITEM, SET_ITEM, harmless
from wager.compiler.frontend.values import (
    BYTES_TYPE,
    LIST_TYPE,
    SLICE_TYPE,
    TUPLE_TYPE,
    Boxed,
    Item,
    Number,
    Virtual,
    object_root,
    within,
)
from wager.compiler.ir.graph import Value
from wager.compiler.ir.types import INT_MAX, INT_MIN, ITEMS, SHAPE
from wager.cpython.layout import L

_SLICE, _ASSIGN = harmless("make_slice_of", "oiii>M"), harmless("assign_slice", "oiio>i", SHAPE, ITEMS)

_REARRANGE = harmless("rearrange", "oii*>i", ITEMS)
_LOADS = """load_local load_const load_int load_attr load_global load_name load_deref
    build_slice get_item get_slice unary""".split()
_LONGEST_WINDOWED = 1 << 14
"""A slice that an exit may have to make must not be what exhausts memory."""


@handles("build_slice")
def build_slice(b: Builder, count: int) -> None:
    b.stack[-count:] = [Virtual("slice", (*b.stack[-count:], *[b.none] * (3 - count)))]


def _parts(b: Builder) -> tuple[list[Item], int] | None:
    """The slice's three parts, and how many stack entries they take."""
    top = b.peek()
    if b.instruction.op.endswith("slice"):
        return [b.peek(1), top, b.none], 2
    if isinstance(top, Virtual) and top.kind == "slice":
        return list(top.parts), 1
    if isinstance(top, Boxed) and top.type == SLICE_TYPE and top.constant:
        return [constant(b, part) for part in top.constant.value], 1
    return None


def _bounds(b: Builder, parts: list[Item]) -> list[Value] | None:
    if b.losses("range") or any(
        isinstance(part, Virtual) or (isinstance(part, Number) and part.kind != "int") for part in parts
    ):
        return None
    start, stop, step = (None if part.type == NONE_TYPE else unbox(b, part, "int", True, "range").raw for part in parts)
    step = step or b.const(1)
    b.guard(b.emit("and", b.compare("!=", step, 0), b.compare("!=", step, INT_MIN)), "range")
    backwards = b.compare("<", step, 0)
    start = start or b.select(backwards, b.const(INT_MAX), b.const(0))
    return [start, stop or b.select(backwards, b.const(INT_MIN), b.const(INT_MAX)), step]


def _can_wait(b: Builder, sequence: Value) -> bool:
    """Whether the list outlives its slice, and only loads and sums come between this and an assignment to a slice."""
    at, last = b.frame.bytecode.at, b.instruction
    while (
        (each := at[last.next]).op in _LOADS
        or (each.op == "move" and not each.arg[0])
        or (each.op == "binary" and not each.arg[1])
    ):
        last = each
    is_assigned = each.op == "set_slice" or (each.op == "set_item" and last.op in ("build_slice", "load_const"))
    held = b.state.safe | {object_root(home.item) for home in b.state.homes.values()}
    return is_assigned and sequence.root in held and not b.losses("size")


def _windows(item: Item) -> list[Virtual]:
    return [part for part in within(item) if isinstance(part, Virtual) and part.kind == "window"]


def join_windows(b: Builder) -> bool:
    sides = b.peek(1), b.peek(0)
    if not all(isinstance(side, Virtual) and side.is_window for side in sides):
        return False
    complete(b, 2, Virtual("joined", sides))
    return True


def _rearrange(b: Builder, target: Value, bounds: list[Value], depth: int) -> None:
    """A list that is given its own items in another order needs no copy, and no counts change."""
    source = b.peek(depth + 1)
    if isinstance(source, Virtual) and source.is_window:
        words = [
            part.raw if isinstance(part, Number) else to_object(b, part)
            for each in _windows(source)
            for part in each.parts
        ]
        is_done = b.compare("!=", b.call(_REARRANGE, target, bounds[0], bounds[1], *words), 0)
        b.cases([(is_done, lambda: complete(b, depth + 2))], 90)


@tries("get_item get_slice")
def take(b: Builder, arg: None) -> bool:
    parts, depth = _parts(b) or ([], 0)
    kind = expected_type(b, depth)
    bounds = _bounds(b, parts) if parts and kind in (LIST_TYPE, TUPLE_TYPE, STR_TYPE, BYTES_TYPE) else None
    if not bounds or not kind:
        return False
    sequence = as_type(b, b.peek(depth), kind)
    if kind == LIST_TYPE and _can_wait(b, sequence):
        b.guard(b.compare("<=", b.load(sequence, L.size, SHAPE, "length"), _LONGEST_WINDOWED), "size")
        complete(b, depth + 1, Virtual("window", (Boxed(sequence, kind), *map(b.integer, bounds))))
        return True
    made = b.call(_SLICE, sequence, *bounds)
    complete(b, depth + 1, b.typed(b.emit("guard_bound", made, bet="memory"), kind))
    return True


@tries("set_item set_slice")
def assign(b: Builder, arg: None) -> bool:
    parts, depth = _parts(b) or ([], 0)
    if (
        not parts
        or parts[2].type != NONE_TYPE
        or not expected_type(b, depth) == expected_type(b, depth + 1) == LIST_TYPE
    ):
        return False
    bounds = None if b.losses("release") else _bounds(b, parts)
    if not bounds:
        return False
    target = as_type(b, b.peek(depth), LIST_TYPE)
    _rearrange(b, target, bounds, depth)
    source = as_type(b, b.peek(depth + 1), LIST_TYPE)
    b.attempt(lambda: b.call(_ASSIGN, target, bounds[0], bounds[1], source), "release")
    b.state.safe.clear()
    complete(b, depth + 2)
    return True


@handles("get_slice")
def get_slice(b: Builder, arg: None) -> None:
    b.leave_if_rarely_foreign()
    build_slice(b, 2)
    generic(b, GET_ITEM, [b.peek(1), to_object(b, b.peek(0))], 2)


@handles("set_slice")
def set_slice(b: Builder, arg: None) -> None:
    b.leave_if_rarely_foreign()
    build_slice(b, 2)
    generic(b, SET_ITEM, [b.peek(1), b.peek(0), b.peek(2)], 3)
