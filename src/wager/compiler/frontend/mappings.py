"""Dicts and sets. A probe runs no code of any key: where it would have to, the guard fails."""

from __future__ import annotations

from wager.compiler.frontend.boxing import expected_kind, number_at, to_object
from wager.compiler.frontend.builder import Builder, tries
from wager.compiler.frontend.builtins import Call, NoFastPath, fast_path
from wager.compiler.frontend.effects import complete, generic
from wager.compiler.frontend.heap import store_in
from wager.compiler.frontend.kinds import DTYPES, STR_TYPE
from wager.compiler.frontend.operators import call_special
from wager.compiler.frontend.receivers import as_container, container_kind, receivers
from wager.compiler.frontend.routines import GET_ITEM, PREPARE_DICT, harmless, pure
from wager.compiler.frontend.sequels import Sequel
from wager.compiler.frontend.values import (
    DICT_TYPE,
    FROZENSET_TYPE,
    SET_TYPE,
    TUPLE_TYPE,
    Boxed,
    Item,
    Number,
    Virtual,
    is_inert,
)
from wager.compiler.frontend.variables import keep_globals_apart, let_go, simple_entries
from wager.compiler.ir.graph import Value
from wager.compiler.ir.rules import PLAIN_TYPES
from wager.compiler.ir.types import ANY_NAME, KEYS, MAYBE, NAMED, Place
from wager.snapshot.shared import MANY_TYPES

_UNNAMED = NAMED + ":#"
"""Values whose keys are not strings."""
_PROBES = {
    (table, key): pure(f"find_{key}_in_{table}", signature, KEYS)
    for table in ("dict", "set")
    for key, signature in (("int", "oi>i"), ("object", "oo>i"), ("parts", "o*>i"))
}
_INSERT, _REMOVE = harmless("insert_item", "ooo>i", KEYS, ANY_NAME), harmless("remove_item", "oo>O", KEYS, ANY_NAME)
_ADD, _DISCARD = harmless("insert_member", "oi>i", KEYS), harmless("PySet_Discard", "oo>j", KEYS)
_DEFAULT = harmless("make_default", "oo>M", KEYS, ANY_NAME)


def has_plain_key(b: Builder, depth: int) -> bool:
    item, operand = b.peek(depth), b.feedback(depth)
    if b.losses("key"):
        return False
    return (
        item.type in (*PLAIN_TYPES, TUPLE_TYPE)
        or (isinstance(item, Number) and item.kind not in DTYPES)
        or bool(operand.flags & MANY_TYPES)
        or all(f.is_plain_key for f in operand.types)
    )


def tagged(b: Builder, item: Item) -> Value:
    """An object, or an int as twice its value and one."""
    item = b.state.latest(item)
    if not isinstance(item, Number) or item.kind != "int":
        return to_object(b, item)
    b.guard(b.compare("u<", b.emit("add", item.raw, b.const(2**60)), 2**61), "key")
    return b.emit("or", b.emit("shl", item.raw, b.const(1)), b.const(1))


def probe(b: Builder, table: Value, depth: int, sort: str = "dict") -> tuple[Value, Place]:
    """Where the value for the key at this depth is kept. What is there is null if the key is missing."""
    return probe_for(b, table, number_at(b, depth) if expected_kind(b, depth) == "int" else b.peek(depth), sort)


def probe_for(b: Builder, table: Value, key: Item, sort: str = "dict") -> tuple[Value, Place]:
    region = _UNNAMED
    if isinstance(key, Number) and key.kind == "int":
        cell = b.call(_PROBES[sort, "int"], table, key.raw)
    elif sort == "dict" and isinstance(key, Boxed) and key.constant and key.type == STR_TYPE:
        keep_globals_apart(b, table)
        return _constant_cell(b, table, key.value), Place(0, 8, ANY_NAME)
    elif isinstance(key, Virtual) and key.kind == "tuple":
        cell = b.call(_PROBES[sort, "parts"], table, *(tagged(b, part) for part in key.parts))
    else:
        cell = b.call(_PROBES[sort, "object"], table, to_object(b, key))
        region = _UNNAMED if key.type == TUPLE_TYPE else ANY_NAME
    if region == ANY_NAME and sort == "dict":
        keep_globals_apart(b, table)
    return b.checked(cell, b.compare("!=", cell, 0), "key"), Place(0, 8, region if sort == "dict" else KEYS)


def _constant_cell(b: Builder, table: Value, key: Value) -> Value:
    """Dicts that serve as records mostly have a key at the same index."""
    cell = b.emit("key_cell", table, *simple_entries(b, table), key, imm=Place(0, 8, KEYS))
    return b.checked(cell, b.compare("!=", cell, 0), "key")


def found_in(b: Builder, cell: Value, place: Place) -> tuple[Value, Value]:
    value = b.borrow(cell, 0, place.region, MAYBE).value
    return value, b.compare("!=", value, b.graph.null)


def _writable(b: Builder, table: Value, value: Item) -> None:
    keep_globals_apart(b, table)
    b.guard(b.compare("!=", b.call(PREPARE_DICT, table, b.const(int(not is_inert(value)))), 0), "key")


def _insert(b: Builder, table: Value, key: Item, value: Item) -> None:
    added = b.call(_INSERT, table, to_object(b, key), to_object(b, value))
    b.require_memory(added)


@tries("get_item")
def get_item(b: Builder, arg: None) -> bool:
    if container_kind(b, 1, "__getitem__") != DICT_TYPE or not has_plain_key(b, 0):
        return False
    types = receivers(b, 1)
    table = as_container(b, 1, DICT_TYPE)
    value, is_there = found_in(b, *probe(b, table, 0))
    has_default = bool(types) and types[0].name == "defaultdict" and not b.losses("shape")
    if not (has_default or b.losses("missing") or (types and "__missing__" in (types[0].attributes or ()))):
        complete(b, 2, Boxed(b.emit("guard_bound", value, bet="missing")))
        return True
    b.cases([(is_there, lambda: complete(b, 2, Boxed(b.emit("bound", b.emit("assume", value)))))], 95)
    if has_default:
        _writable(b, table, b.null)
        resume = b.resume()
        made = b.call(_DEFAULT, table, to_object(b, b.peek()))
        b.state.resume = resume
        made = b.emit("guard_bound", made, bet="shape")
        b.state.resume = None
        b.state.safe.add(made.root)
        b.stack[-1] = b.none
        complete(b, 2, Boxed(made))
    elif not call_special(b, "__missing__", (1, 0), Sequel()):
        generic(b, GET_ITEM, [b.peek(1), b.peek(0)], 2)
    return True


def _store(b: Builder, table: Value, key_depth: int, value_depth: int, count: int) -> None:
    """The top `count` entries, of which the value is one, are used up."""
    _writable(b, table, b.peek(value_depth))
    cell, place = probe(b, table, key_depth)

    def insert() -> None:
        _insert(b, table, b.peek(key_depth), b.peek(value_depth))
        b.stack[-1 - key_depth] = b.stack[-1 - value_depth] = b.none
        complete(b, count)

    b.cases([(b.negate(found_in(b, cell, place)[1]), insert)])
    store_in(b, b.emit("assume", cell), place, value_depth, may_be_empty=True)
    b.stack[-1 - value_depth] = b.none
    complete(b, count)


@tries("set_item")
def set_item(b: Builder, arg: None) -> bool:
    if container_kind(b, 1, "__setitem__") != DICT_TYPE or not has_plain_key(b, 0):
        return False
    _store(b, as_container(b, 1, DICT_TYPE), 0, 2, 3)
    return True


@tries("map_add")
def map_add(b: Builder, depth: int) -> bool:
    if has_plain_key(b, 1):
        _store(b, b.emit("bound", to_object(b, b.peek(depth + 1))), 1, 0, 2)
        return True
    return False


def _remove(b: Builder, table: Value, depth: int) -> Boxed:
    _writable(b, table, b.none)
    cell, place = probe(b, table, depth)
    cell = b.checked(cell, found_in(b, cell, place)[1], "key")
    key = b.load_ref(cell, -8, place.region)
    value = b.call(_REMOVE, table, key)
    b.state.safe.clear()
    let_go(b, Boxed(key))
    return Boxed(value)


@tries("delete_item")
def delete_item(b: Builder, arg: None) -> bool:
    if container_kind(b, 1, "__delitem__") != DICT_TYPE or not has_plain_key(b, 0):
        return False
    let_go(b, _remove(b, as_container(b, 1, DICT_TYPE), 0))
    complete(b, 2)
    return True


@tries("contains")
def contains(b: Builder, inverted: bool) -> bool:
    kind = container_kind(b, 0, "__contains__")
    if kind not in (DICT_TYPE, SET_TYPE, FROZENSET_TYPE) or not has_plain_key(b, 1):
        return False
    _, is_there = found_in(b, *probe(b, as_container(b, 0, kind), 1, "dict" if kind == DICT_TYPE else "set"))
    complete(b, 2, b.boolean(b.negate(is_there) if inverted else is_there))
    return True


def _keyed(site: Call, kind: str, *counts: int) -> Value:
    table = site.receiver(kind, *counts)
    if not has_plain_key(site.b, site.depth(0)):
        raise NoFastPath
    return table


@fast_path("dict.get")
def _get(b: Builder, site: Call) -> Item:
    value, is_there = found_in(b, *probe(b, _keyed(site, DICT_TYPE, 1, 2), site.depth(0)))
    b.cases([(b.negate(is_there), lambda: site.finish(b.peek() if site.count == 2 else b.none))])
    return Boxed(b.emit("bound", b.emit("assume", value)))


@fast_path("dict.setdefault")
def _setdefault(b: Builder, site: Call) -> Item:
    table = _keyed(site, DICT_TYPE, 2)
    _writable(b, table, b.peek())
    value, is_there = found_in(b, *probe(b, table, 1))
    b.cases([(is_there, lambda: site.finish(Boxed(b.emit("bound", b.emit("assume", value)))))])
    _insert(b, table, b.peek(1), b.peek(0))
    b.state.safe.add(to_object(b, b.peek()).root)
    return b.peek()


@fast_path("dict.pop")
def _pop(b: Builder, site: Call) -> Item:
    table = _keyed(site, DICT_TYPE, 1, 2)
    if site.count == 2:
        b.cases([(b.negate(found_in(b, *probe(b, table, 1))[1]), lambda: site.finish(b.peek()))])
    return _remove(b, table, site.depth(0))


def add_member(b: Builder, table: Value) -> None:
    """Add the top of the stack to a set. An int that has no box, and no other name, gets one only if it is new."""
    key = b.peek()
    is_loose = isinstance(key, Number) and key.box is b.graph.null and not key.shared
    is_loose = is_loose and b.state.holders(key) == 1
    word = tagged(b, key) if is_loose else to_object(b, key)
    b.attempt(lambda: b.call(_ADD, table, word), "key")


@fast_path("set.add")
def _add(b: Builder, site: Call) -> Item:
    add_member(b, _keyed(site, SET_TYPE, 1))
    return b.none


@tries("set_add")
def set_add(b: Builder, depth: int) -> bool:
    if not has_plain_key(b, 0):
        return False
    add_member(b, b.emit("bound", to_object(b, b.peek(depth))))
    complete(b, 1)
    return True


@fast_path("set.remove set.discard")
def _discard(b: Builder, site: Call) -> Item:
    table = _keyed(site, SET_TYPE, 1)
    member, is_there = found_in(b, *probe(b, table, 0, "set"))
    if site.callee.name == "set.discard":
        b.cases([(b.negate(is_there), lambda: site.finish(b.none))])
    member = b.emit("guard_bound", member, bet="key")
    b.call(_DISCARD, table, member)
    b.state.safe.clear()
    let_go(b, Boxed(member))
    return b.none
