"""Locals and globals. Numbers stay out of memory until something could look there."""

from __future__ import annotations

from wager.compiler.frontend.boxing import boxable, give_box, to_object
from wager.compiler.frontend.builder import Builder, NeedsFrame
from wager.compiler.frontend.kinds import INT_TYPE
from wager.compiler.frontend.routines import GLOBAL_CELL, PREPARE_DICT, PUSH_FRAME, harmless
from wager.compiler.frontend.sequels import CONSTRUCT, CONSUME, DISCARD, FALSITY, FUSE, LENGTH, MEMOISE, Sequel
from wager.compiler.frontend.state import GLOBAL, Home, Key
from wager.compiler.frontend.values import DICT_TYPE, TYPE_TYPE, Boxed, Item, Number, Virtual, is_inert, object_root
from wager.compiler.ir.graph import Value
from wager.compiler.ir.types import ANY_NAME, KEYS, MAYBE, NAMED, OBJECT, SLOTS, SOLID, Place
from wager.cpython.bytecode import release_order
from wager.cpython.layout import LAZY_IMPORTS, LOOP_POPS, UNICODE_KEYS, L

_MEMOISE = harmless("memoise", "ooo>v", KEYS, ANY_NAME)
_SET_LOCAL = harmless("set_local", "iioi>v", SLOTS, SLOTS + "+")


def location(b: Builder, key: Key) -> tuple[Value, Place]:
    depth, name = key
    if isinstance(name, int):
        region = f"{b.frames[depth].region}.{name}"
        return b.frames[depth].address, Place(L.frame_slots.offset + 8 * name, 8, region)
    return writable_cell(b, b.frames[0].globals, name), Place(0, 8, f"{NAMED}:{name}")


def simple_entries(b: Builder, table: Value) -> tuple[Value, Value]:
    """A dict's entries, and their count if each is just a string and its value. Otherwise the count is zero."""
    keys = b.load(table, L.dict_keys, KEYS)
    size = b.emit("shl", b.const(1), b.load(keys, L.keys_log_index_bytes, KEYS))
    entries = b.emit("add", b.emit("add", keys, size), b.const(L.keys_indices.offset))
    is_exact = b.compare("==", b.load(table, L.type), b.symbol(DICT_TYPE))
    is_simple = b.emit("and", is_exact, b.compare("==", b.load(keys, L.keys_kind, KEYS), UNICODE_KEYS))
    return entries, b.select(is_simple, b.load(keys, L.keys_count, KEYS), b.const(0))


def name_cell(b: Builder, table: Value, name: str) -> Value:
    """Where a dict keeps a name's value. What is there is null if that is not simple to say."""
    return b.emit("name_cell", table, *simple_entries(b, table), b.name_object(name), imm=Place(0, 8, KEYS))


def writable_cell(b: Builder, table: Value, name: str) -> Value:
    is_ready = b.compare("!=", b.call(PREPARE_DICT, table, b.const(1)), 0)
    return b.select(is_ready, name_cell(b, table, name), b.symbol("nowhere"))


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


def resolved(b: Builder, item: Item, reason: str) -> Item:
    """A module's variable, guarded not to stand for an import that is still to be done."""
    if LAZY_IMPORTS and isinstance(item, Boxed) and not item.type:
        b.guard(b.compare("!=", b.load(item.value, L.type), b.symbol("PyLazyImport_Type")), reason)
    return item


def global_cell(b: Builder, depth: int, name: str) -> Value:
    frame = b.frames[depth]
    if b.losses("shadow") or b.losses("global"):
        return b.call(GLOBAL_CELL, frame.globals, frame.builtins, b.name_object(name))
    if name not in b.snapshot.builtin_names:
        return name_cell(b, frame.globals, name)
    version = b.load(b.load(frame.globals, L.dict_keys, KEYS), L.keys_version, KEYS)
    b.guard(b.emit("name_absent", frame.globals, version, b.name_object(name), imm=Place(0, 8, KEYS)), "shadow")
    return name_cell(b, frame.builtins, name)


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
    if key[0] != GLOBAL and _memory_is_empty(b, home):
        return True
    if not isinstance(item, Number) or b.losses("replace") or (home and _is_solid(home.item)):
        return False
    require_inert(b, key, item.type, "replace")
    return True


def _is_solid(item: Item) -> bool:
    return isinstance(item, Virtual) or (
        isinstance(item, Boxed) and (item.value.type is SOLID or bool(item.type)) and not is_inert(item)
    )


def _memory_is_empty(b: Builder, home: Home | None) -> bool:
    return bool(home and (home.item is b.null or (home.dirty is b.graph.true and not isinstance(home.item, Number))))


def empty_slot(b: Builder, key: Key) -> Value:
    base, place = location(b, key)
    return b.emit("swap", base, b.graph.null, imm=place)


def write(b: Builder, key: Key, item: Item, deferred: bool) -> None:
    """Has no guards. The old value is left to be dropped. A local's new value is stored only when it must be."""
    state = b.state
    item = state.latest(item)
    old = state.homes.pop(key, None)
    if key[0] == GLOBAL and not deferred:
        value = to_object(b, item)
        base, place = location(b, key)
        previous = b.emit("swap", base, value, imm=place)
        if not old or not is_inert(old.item):
            b.dying.append(previous)
        _now_in_memory(b, key, state.latest(item), place)
        return
    if not deferred and key[0] < state.linked and not _memory_is_empty(b, old):
        previous = empty_slot(b, key)
        if not old or not is_inert(old.item):
            b.dying.append(previous)
    state.homes[key] = Home(item, b.const(item is not b.null))
    if old and old.dirty is not b.graph.false:
        let_go(b, old.item)


def _now_in_memory(b: Builder, key: Key, item: Item, place: Place) -> None:
    if isinstance(item, Boxed) and item.value.root.op.name not in ("symbol", "const"):
        item = Boxed(b.emit("held", item.value, imm=place), item.type, callees=item.callees)
    b.state.homes[key] = Home(item, b.graph.false)


def put_number(b: Builder, base: Value, place: Place, number: Number, when: Value) -> None:
    """Store over an inert object, reusing its box if that has no other owner."""
    if number.kind not in ("int", "unsigned", "float", "either"):
        b.emit("put", base, b.graph.false, to_object(b, number), when, imm=place)
        return
    if number.is_int:
        as_int = b.emit(
            "put", base, b.emit("to_int", number.raw), number.box, b.emit("and", when, number.is_int), imm=place
        )
        as_float = b.emit("put", base, number.raw, number.box, b.emit("and", when, b.negate(number.is_int)), imm=place)
        box = b.emit("select", number.is_int, as_int, as_float, result=OBJECT) if when.constant else as_int
    else:
        box = b.emit(
            "put", base, boxable(b, number), number.box, when, imm=place, result=OBJECT if when.constant else MAYBE
        )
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
    if not isinstance(item, Number) and dirty is not b.graph.true:
        assert isinstance(key[1], int)
        b.call(_SET_LOCAL, base, b.const(key[1]), to_object(b, item), dirty)
        del state.homes[key]
    elif not isinstance(item, Number):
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


def publish_all(b: Builder) -> None:
    for name in [str(name) for depth, name in b.state.homes if depth == GLOBAL]:
        publish(b, name)


def keep_globals_apart(b: Builder, table: Value) -> None:
    if b.losses("globals"):
        publish_all(b)
    elif any(depth == GLOBAL for depth, _ in b.state.homes):
        b.guard(b.compare("!=", table, b.frames[0].globals), "globals")


def link_frames(b: Builder, count: int) -> None:
    state = b.state
    for frame in b.frames[state.linked : count]:
        if b.is_frameless:
            raise NeedsFrame
        function = to_object(b, state.stack[frame.base - 1])
        b.call(PUSH_FRAME, b.thread, function, b.code_object(frame), b.const(frame.sequel.extra_depth))
        state.linked += 1
        state.positions.pop(frame.depth, None)


def settle_sequel(b: Builder, sequel: Sequel, result: Item) -> None:
    """Finish the caller's instruction, given the usual result of its call."""
    held = [b.stack.pop() for _ in range(sequel.held)][::-1]
    result = b.state.latest(result)
    if sequel.kind == CONSTRUCT:
        result = held.pop()
    elif sequel.kind == MEMOISE:
        b.call(_MEMOISE, *(to_object(b, item) for item in (*held, result)))
        result = b.state.latest(result)
    elif sequel.kind == CONSUME and result is held[0]:
        held.pop()
    elif isinstance(result, Number) and (sequel.kind == FALSITY or (sequel.kind == LENGTH and sequel.detail)):
        result = b.boolean(b.negate(result.raw) if sequel.kind == FALSITY else b.compare("!=", result.raw, 0))
    if sequel.kind in (DISCARD, FUSE):
        let_go(b, result)
    else:
        b.stack.append(result)
    for index in release_order(b.instruction.op, len(held)):
        let_go(b, held[index])
    b.frame.offset = b.instruction.start if sequel.repeats else b.instruction.next
    if sequel.kind == FUSE and b.instruction.target:
        b.stack.extend([] if LOOP_POPS else [b.none])  # It stands for the spent generator.
        b.frame.offset = b.instruction.target
    b.state.resume = None


def let_go(b: Builder, item: Item) -> None:
    """One of CPython's references to the item is gone from the state."""
    item = b.state.latest(item)
    if is_inert(item) or item.type == TYPE_TYPE:
        return
    if isinstance(item, Virtual):
        if not b.state.holders(item):
            by_place = sorted(zip(item.fields, item.parts[1:], strict=False), key=lambda pair: pair[0].place)
            for part in [value for _, value in by_place] if item.layout else reversed(item.parts):
                let_go(b, part)
        return
    root = object_root(item)
    assert root
    if root.op.name not in ("symbol", "const", "param", "member"):
        b.dying.append(root)
