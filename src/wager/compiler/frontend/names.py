"""Instructions on locals, globals and cells."""

from __future__ import annotations

from wager.compiler.frontend.boxing import any_kind, number_at, to_object, tuple_item
from wager.compiler.frontend.builder import Builder, handles
from wager.compiler.frontend.control import unsupported
from wager.compiler.frontend.effects import generic
from wager.compiler.frontend.heap import store_in
from wager.compiler.frontend.routines import DICT_SET_ITEM
from wager.compiler.frontend.state import GLOBAL, Home
from wager.compiler.frontend.values import Boxed, Item, Virtual, within
from wager.compiler.frontend.variables import (
    can_defer,
    global_cell,
    let_go,
    location,
    publish,
    read,
    resolved,
    writable_cell,
    write,
)
from wager.compiler.ir.types import CELLS, FIXED, MAYBE, NAMED, SOLID, Place
from wager.cpython.bytecode import plain_call_pair
from wager.cpython.layout import L
from wager.snapshot.shared import SAW_SOLE


@handles("move")
def move(b: Builder, arg: tuple[tuple[int, ...], tuple[int, ...]]) -> None:
    stores, loads = arg
    depth = b.frame.depth
    for place in range(len(stores)):
        if depth < b.state.linked and any_kind(b, place):
            number_at(b, place)
    deferred = [can_defer(b, (depth, index), b.peek(place)) for place, index in enumerate(stores)]
    if stores and not any(b.feedback(len(stores) + place).flags & SAW_SOLE for place in range(len(stores))):
        b.drop_level = "shared"
    for index, defer in zip(stores, deferred, strict=True):
        write(b, (depth, index), b.peek(), defer and len(set(stores)) == len(stores))
        b.stack.pop()
    for index in loads:
        item = read(b, (depth, index), checked=False)
        if isinstance(item, Boxed) and item.value.type is MAYBE:
            # The bytecode compiler has proved that it is bound.
            b.state.substitute(item, Boxed(b.emit("bound", item.value)))
        b.stack.append(b.state.latest(item))


@handles("load_local")
def load_local(b: Builder, index: int) -> None:
    b.stack.append(read(b, (b.frame.depth, index)))


@handles("take_local")
def take_local(b: Builder, index: int) -> None:
    key = b.frame.depth, index
    b.stack.append(read(b, key, checked=False))
    write(b, key, b.null, deferred=key[0] >= b.state.linked)


@handles("delete_local")
def delete_local(b: Builder, index: int) -> None:
    key = b.frame.depth, index
    read(b, key)
    write(b, key, b.null, deferred=key[0] >= b.state.linked)


def _global_name(b: Builder, index: int) -> str:
    """Also checks, for a module's own code, that its names are its globals."""
    name = b.name(index)
    if b.instruction.op.endswith("_name"):
        b.guard(b.compare("==", b.load(b.frame.address, L.frame_locals), b.frame.globals), "global")
    text: str = name.value
    return text


def _shares_globals(b: Builder) -> bool:
    return b.frame.globals is b.frames[0].globals


def _read_global(b: Builder, name: str) -> Item:
    if _shares_globals(b):
        return read(b, (GLOBAL, name))
    publish(b, name)
    found = b.borrow(global_cell(b, b.frame.depth, name), 0, f"{NAMED}:{name}", MAYBE)
    return Boxed(b.emit("guard_bound", found.value, bet="global"))


@handles("load_name")
def load_name(b: Builder, index: int) -> None:
    load_global(b, (index, False))


@handles("load_global")
def load_global(b: Builder, arg: tuple[int, bool]) -> None:
    index, for_call = arg
    if b.frame.bytecode.code.failures.get((b.instruction.start, "global"), 0) > 2:
        unsupported(b, "a lookup in an unusual namespace")
    value = resolved(b, _read_global(b, _global_name(b, index)), "value")
    b.stack.extend(plain_call_pair(value, b.null) if for_call else [value])


@handles("store_global store_name")
def store_global(b: Builder, index: int) -> None:
    name = _global_name(b, index)
    if b.losses("global") > 1:
        generic(b, DICT_SET_ITEM, [b.frame.globals, b.name_object(name), b.peek()], 1)
        return
    if any_kind(b, 0):
        number_at(b, 0)
    key = GLOBAL, name
    if not _shares_globals(b):
        publish(b, name)
        cell, place = writable_cell(b, b.frame.globals, name), Place(0, 8, f"{NAMED}:{name}")
        b.emit("guard_bound", b.emit("load_ref", cell, imm=place, result=MAYBE), bet="global")
        store_in(b, cell, place, 0)
    elif can_defer(b, key, b.peek()):
        write(b, key, b.peek(), deferred=True)
    else:
        cell, place = location(b, key)
        b.emit("guard_bound", b.emit("load_ref", cell, imm=place, result=MAYBE), bet="global")
        write(b, key, b.peek(), deferred=False)
    b.stack.pop()


@handles("make_cell")
def make_cell(b: Builder, index: int) -> None:
    key = b.frame.depth, index
    write(b, key, Virtual("cell", (read(b, key, checked=False),)), deferred=False)


@handles("copy_free_vars")
def copy_free_vars(b: Builder, count: int) -> None:
    frame = b.frame
    function = b.stack[frame.base - 1]
    closure = (
        function.parts[2]
        if isinstance(function, Virtual)
        else b.borrow(to_object(b, function), L.function_closure.offset, FIXED, SOLID)
    )
    first = len(frame.bytecode.code.slots) - count
    for index in range(count):
        cell = closure.parts[index] if isinstance(closure, Virtual) else tuple_item(b, to_object(b, closure), index)
        b.state.homes[frame.depth, first + index] = Home(cell, b.graph.true)


@handles("load_deref")
def load_deref(b: Builder, index: int) -> None:
    cell = read(b, (b.frame.depth, index))
    found = (
        cell.parts[0] if isinstance(cell, Virtual) else b.borrow(to_object(b, cell), L.cell_value.offset, CELLS, MAYBE)
    )
    if found is b.null:
        b.leave("unbound")
    is_unsure = isinstance(found, Boxed) and found.value.type is MAYBE
    b.stack.append(Boxed(b.emit("guard_bound", to_object(b, found), bet="unbound")) if is_unsure else found)


@handles("store_deref")
def store_deref(b: Builder, index: int) -> None:
    cell = read(b, (b.frame.depth, index))
    if isinstance(cell, Virtual) and cell not in within(b.peek()):
        b.state.substitute(cell, Virtual("cell", (b.stack.pop(),)))
        let_go(b, cell.parts[0])
        return
    address, place = to_object(b, cell), Place(L.cell_value.offset, 8, CELLS)
    if b.losses("unbound") or not (
        b.is_loop or index >= len(b.frame.bytecode.code.slots) - b.frame.bytecode.code.free_count
    ):
        b.dying.append(b.emit("swap", address, to_object(b, b.peek()), imm=place))
    else:
        store_in(b, address, place, 0, may_be_empty=True)
    b.stack.pop()
