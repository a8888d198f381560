"""Locals and globals. Numbers stay out of memory until something could look there."""

from __future__ import annotations

from wager.compiler.frontend.boxing import give_box, singleton, to_object
from wager.compiler.frontend.builder import Builder
from wager.compiler.frontend.routines import GLOBAL_CELL, PUSH_FRAME, WRITABLE_CELL
from wager.compiler.frontend.state import GLOBAL, Home, Key
from wager.compiler.frontend.values import INT_TYPE, Boxed, Item, Number, Virtual, is_inert, object_root
from wager.compiler.ir.graph import Value
from wager.compiler.ir.types import MAYBE, NAMED, OBJECT, SLOTS, Place
from wager.cpython.layout import L


def location(b: Builder, key: Key) -> tuple[Value, Place]:
    depth, name = key
    if isinstance(name, int):
        region = f"{SLOTS}{'+' if depth else ''}:{depth}.{name}"
        return b.frames[depth].address, Place(L.frame_slots.offset + 8 * name, 8, region)
    return b.call(WRITABLE_CELL, b.frames[0].globals, b.name_object(name)), Place(0, 8, f"{NAMED}:{name}")


def read(b: Builder, key: Key, checked: bool = True) -> Item:
    """A variable's value. Unless `checked`, it may be null."""
    state, (depth, name) = b.state, key
    home = state.homes.get(key)
    if home and home.dirty.constant is None:
        if depth >= state.linked and checked:
            b.guard(home.dirty, "unbound")
            state.homes[key] = Home(home.item, b.graph.true)
        else:
            flush(b, key)
    if key not in state.homes:
        if isinstance(name, int):
            base, place = location(b, key)
        else:
            base, place = global_cell(b, 0, str(name)), Place(0, 8, f"{NAMED}:{name}")
        state.homes[key] = Home(Boxed(b.emit("load_ref", base, imm=place, result=MAYBE)), b.graph.false)
    item = state.homes[key].item
    if checked and isinstance(item, Boxed) and item.value.type is MAYBE:
        reason = "global" if depth == GLOBAL else "unbound"
        if item is b.null:
            b.leave(reason)
        state.substitute(item, Boxed(b.emit("guard_bound", item.value, bet=reason)))
    return state.latest(item)


def global_cell(b: Builder, depth: int, name: str) -> Value:
    frame = b.frames[depth]
    builtins = frame.builtins if name in b.snapshot.builtin_names or b.losses("global") else b.const(0)
    return b.call(GLOBAL_CELL, frame.globals, builtins, b.name_object(name))


def require_inert(b: Builder, key: Key, likely: str | None, reason: str) -> None:
    """Make sure that what memory holds for this variable can be left there, and later freed, unnoticed."""
    home = b.state.homes.get(key)
    if key[0] >= b.state.linked or (home and home.dirty is b.graph.true):
        return
    known_inert = home and (home.item is b.null or is_inert(home.item))
    if known_inert and key[0] != GLOBAL:
        return
    base, place = location(b, key)
    old = b.emit("load_ref", base, imm=place, result=MAYBE)
    if key[0] == GLOBAL:
        old = b.emit("guard_bound", old, bet="global")
    if not known_inert:
        b.emit("guard_inert", old, imm=likely or INT_TYPE, bet=reason)


def can_defer(b: Builder, key: Key, item: Item) -> bool:
    """Whether a store can be left out for now. If so, its guards have been emitted."""
    if key[0] >= b.state.linked:
        return True
    home = b.state.homes.get(key)
    if not isinstance(item, Number) or b.losses("replace") or (home and home.item.type and not is_inert(home.item)):
        return False
    require_inert(b, key, item.type, "replace")
    return True


def write(b: Builder, key: Key, item: Item, deferred: bool) -> None:
    """Has no guards. The old value is left to be dropped."""
    state = b.state
    item = state.latest(item)
    old = state.homes.pop(key, None)
    if deferred:
        state.homes[key] = Home(item, b.const(item is not b.null))
        if old and old.dirty is b.graph.true:
            let_go(b, old.item)
        return
    value = to_object(b, item)
    base, place = location(b, key)
    if old and old.item is b.null and key[0] != GLOBAL:
        b.emit("init", base, value, imm=place)
    else:
        previous = b.emit("swap", base, value, imm=place)
        if not old or not (is_inert(old.item) or old.dirty is not b.graph.false):
            b.dying.append(previous)
    _now_in_memory(b, key, state.latest(item), place)


def _now_in_memory(b: Builder, key: Key, item: Item, place: Place) -> None:
    if isinstance(item, Boxed) and item.value.root.op.name not in ("symbol", "const"):
        item = Boxed(b.emit("held", item.value, imm=place), item.type, callee=item.callee)
    b.state.homes[key] = Home(item, b.graph.false)


def put_number(b: Builder, base: Value, place: Place, number: Number, when: Value) -> None:
    """Store over an inert object, reusing its box if that has no other owner."""
    if number.kind in ("bool", "char"):
        b.emit("put", base, b.graph.false, singleton(b, number), when, imm=place)
        return
    if number.is_int:
        as_int = b.emit(
            "put", base, b.emit("to_int", number.raw), number.box, b.emit("and", when, number.is_int), imm=place
        )
        as_float = b.emit("put", base, number.raw, number.box, b.emit("and", when, b.negate(number.is_int)), imm=place)
        box = b.emit("select", number.is_int, as_int, as_float, result=OBJECT) if when.constant else as_int
    else:
        box = b.emit("put", base, number.raw, number.box, when, imm=place, result=OBJECT if when.constant else MAYBE)
    if number.needs_box and when.constant:
        give_box(b, number, box)


def flush(b: Builder, key: Key) -> None:
    state = b.state
    item, dirty = state.homes[key]
    if dirty is b.graph.false:
        return
    if key[0] >= state.linked:
        state.homes[key] = Home(Boxed(b.select(dirty, to_object(b, item), b.graph.null)), b.graph.true)
        return
    base, place = location(b, key)
    if not isinstance(item, Number):
        b.emit("init", base, to_object(b, item), imm=place)
        _now_in_memory(b, key, state.latest(item), place)
    elif dirty is b.graph.true:
        put_number(b, base, place, item, dirty)
        state.homes[key] = Home(state.latest(item), b.graph.false)
    else:
        if item.shared:
            to_object(b, item)
        number = state.homes.pop(key).item
        assert isinstance(number, Number)
        put_number(b, base, place, number, dirty)


def publish(b: Builder, name: str) -> None:
    """Some dict or object is about to be used under this name, and it could be the globals."""
    if (GLOBAL, name) in b.state.homes:
        flush(b, (GLOBAL, name))
        b.state.homes.pop((GLOBAL, name), None)


def link_frames(b: Builder, count: int) -> None:
    state = b.state
    for frame in b.frames[state.linked : count]:
        b.call(PUSH_FRAME, b.thread, to_object(b, state.stack[frame.base - 1]), b.code_object(frame))
        state.linked += 1
        state.positions.pop(frame.depth, None)
        for key in [
            key for key, home in state.homes.items() if key[0] == frame.depth and not isinstance(home.item, Number)
        ]:
            flush(b, key)


def let_go(b: Builder, item: Item) -> None:
    """One of CPython's references to the item is gone from the state."""
    item = b.state.latest(item)
    if is_inert(item):
        return
    if isinstance(item, Virtual):
        if not any(other is item for other in b.state.items()):
            for part in reversed(item.parts):
                let_go(b, part)
        return
    root = object_root(item)
    assert root
    if root.op.name not in ("symbol", "const"):
        b.dying.append(root)
