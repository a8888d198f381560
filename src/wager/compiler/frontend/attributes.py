"""Attributes, behind guards on the type's version."""

from __future__ import annotations

from wager.compiler.frontend import calls
from wager.compiler.frontend.boxing import as_type, to_object, tuple_item
from wager.compiler.frontend.builder import Builder, handles
from wager.compiler.frontend.effects import call_foreign, complete, generic, resume_after_foreign
from wager.compiler.frontend.heap import store_in
from wager.compiler.frontend.routines import GLOBAL_CELL, WRITABLE_CELL, foreign, harmless, pure
from wager.compiler.frontend.values import Boxed, Item, Virtual
from wager.compiler.frontend.variables import publish
from wager.compiler.ir.graph import Value
from wager.compiler.ir.types import KEYS, MAYBE, NAMED, OBJECT, SOLID, TYPES, Place
from wager.cpython.bytecode import plain_call_pair
from wager.cpython.layout import INLINE_VALUES, L
from wager.snapshot.request import Attribute, Constant, TypeFacts
from wager.snapshot.shared import SAW_DICT

_GET, _SET = foreign("PyObject_GetAttr", "oo>M"), foreign("PyObject_SetAttr", "ooo>j")
_GET_METHOD, SECOND = foreign("get_method", "oo>M"), harmless("take_second", ">M", "second")
_INSTANCE_CELL = pure("instance_cell", "oo>i", KEYS)
_ADD_VALUE = harmless("add_value", "ii>v", "order")


def guard_facts(b: Builder, item: Item, facts: TypeFacts) -> Value:
    if not facts.version:
        return as_type(b, item, facts.symbol)
    return b.emit("guard_version", to_object(b, item), imm=facts.version, result=SOLID, bet="type")


def _lookup(b: Builder, name: Constant) -> tuple[TypeFacts, Attribute] | None:
    seen = b.seen_types(0)
    if len(seen) != 1 or b.losses("attribute") > 2 or (b.peek().type or seen[0].symbol) != seen[0].symbol:
        return None
    attribute = (seen[0].attributes or {}).get(name.value)
    return (seen[0], attribute) if attribute else None


def _uses_values(b: Builder, facts: TypeFacts) -> bool:
    return facts.shared_keys is not None and not b.feedback(0).flags & SAW_DICT and not b.losses("attribute") > 1


def _values(b: Builder, instance: Value) -> tuple[Value, int]:
    """An address and an offset from it at which the instance's values start."""
    if INLINE_VALUES:
        valid = b.load(instance, L.inline_values_valid, KEYS)
        return b.checked(instance, b.compare("!=", valid, 0), "attribute"), L.size.offset + L.values_items.offset
    values = b.load(instance, L.instance_values, KEYS)
    return b.checked(values, b.compare("!=", values, 0), "attribute"), 0


def _cell_of(b: Builder, instance: Value, name: Constant) -> Value:
    cell = b.call(_INSTANCE_CELL, instance, b.symbol(name.symbol, OBJECT))
    return b.checked(cell, b.compare("!=", cell, 0), "attribute")


def _require_unshadowed(b: Builder, instance: Value, facts: TypeFacts, attribute: Attribute, name: Constant) -> None:
    if not attribute.can_be_shadowed:
        return
    if _uses_values(b, facts) and attribute.place is None:
        assert facts.shared_keys is not None
        _values(b, instance)
        keys = b.load(b.load(instance, L.type, TYPES), L.type_shared_keys, TYPES)
        b.guard(b.compare("==", b.load(keys, L.keys_count, KEYS), facts.shared_keys), "attribute")
    else:
        publish(b, name.value)
        own = b.load_ref(_cell_of(b, instance, name), 0, f"{NAMED}:{name.value}", MAYBE)
        b.guard(b.compare("==", own, b.graph.null), "attribute")


def _location(
    b: Builder, instance: Value, facts: TypeFacts, attribute: Attribute, name: Constant
) -> tuple[Value, Place]:
    region = f"{NAMED}:{name.value}"
    if attribute.kind == "slot":
        assert attribute.place is not None
        return instance, Place(attribute.place, 8, f"{NAMED}:{attribute.place}")
    publish(b, name.value)
    if attribute.kind == "module":
        table = b.load(instance, L.module_dict)
        return b.call(GLOBAL_CELL, table, b.const(0), b.symbol(name.symbol, OBJECT)), Place(0, 8, region)
    if attribute.place is not None and _uses_values(b, facts):
        values, start = _values(b, instance)
        return values, Place(start + 8 * attribute.place, 8, region)
    return _cell_of(b, instance, name), Place(0, 8, region)


def member(b: Builder, instance: Value, attribute: Attribute) -> Boxed:
    return Boxed(b.member(instance, attribute.symbol), callee=attribute.callee)


@handles("load_attr load_method")
def load_attr(b: Builder, index: int) -> None:
    name, for_call = b.name(index), b.instruction.op == "load_method"
    found = _lookup(b, name)
    if not found or (
        found[1].kind == "method" and not for_call and found[1].callee and found[1].callee.kind != "function"
    ):
        _load_anything(b, name, for_call)
        return
    facts, attribute = found
    if attribute.kind == "property" and (for_call or not calls.can_enter(b, attribute.callee, 1)):
        _load_anything(b, name, for_call)
        return
    instance = guard_facts(b, b.peek(), facts)
    _require_unshadowed(b, instance, facts, attribute, name)
    if attribute.kind == "property":
        calls.call_function(b, member(b, instance, attribute), [b.peek()], 1)
        return
    if attribute.kind == "method":
        pair = [member(b, instance, attribute), b.peek()]
        b.stack[-1:] = pair if for_call else [Virtual("method", tuple(pair))]
        return
    if attribute.kind == "constant":
        result = member(b, instance, attribute)
    elif attribute.kind == "item":
        assert attribute.place is not None
        size = b.load(instance, L.size, op="length")
        result = tuple_item(b, b.checked(instance, b.compare(">", size, attribute.place), "attribute"), attribute.place)
    else:
        base, place = _location(b, instance, facts, attribute, name)
        result = Boxed(b.emit("guard_bound", b.borrow(base, place.offset, place.region, MAYBE).value, bet="attribute"))
    complete(b, 1, *(plain_call_pair(result, b.null) if for_call else [result]))


def _load_anything(b: Builder, name: Constant, for_call: bool) -> None:
    args = [to_object(b, b.peek()), b.symbol(name.symbol, OBJECT)]
    if not for_call:
        generic(b, _GET, args, 1)
        return
    method_pair(b, call_foreign(b, _GET_METHOD, args, 0), 1)


def method_pair(b: Builder, found: Value, consumed: int) -> None:
    """Finish a lookup whose second result is `self`, or null if what it found needs none."""
    instance = b.call(SECOND)
    lower, upper = plain_call_pair(found, b.graph.null)
    if lower is found:
        upper = instance
    else:
        is_method = b.compare("!=", instance, b.graph.null)
        lower, upper = b.select(is_method, found, lower), b.emit("bound", b.select(is_method, instance, found))
    complete(b, consumed, Boxed(lower), Boxed(upper))
    resume_after_foreign(b)


@handles("store_attr")
def store_attr(b: Builder, index: int) -> None:
    name = b.name(index)
    facts, attribute = _lookup(b, name) or (None, None)
    if not facts or not attribute or not attribute.is_writable:
        generic(b, _SET, [b.peek(0), b.symbol(name.symbol, OBJECT), b.peek(1)], 2)
        return
    instance = guard_facts(b, b.peek(), facts)
    in_place = attribute.kind == "slot" or (attribute.place is not None and _uses_values(b, facts))
    if in_place:
        base, place = _location(b, instance, facts, attribute, name)
    else:
        publish(b, name.value)
        table = b.load(instance, L.instance_dict, KEYS)
        table = b.checked(table, b.compare("!=", table, 0), "attribute")
        base, place = b.call(WRITABLE_CELL, table, b.symbol(name.symbol, OBJECT)), Place(0, 8, f"{NAMED}:{name.value}")
    old = b.emit("load_ref", base, imm=place, result=MAYBE)
    # A constructor's stores are mostly to new attributes, and other code's to existing ones.
    if in_place and (b.frame.bytecode.code.name.endswith("__init__") != bool(b.losses("attribute"))):
        b.guard(b.compare("==", old, b.graph.null), "attribute")
        if attribute.kind != "slot":
            assert attribute.place is not None
            if INLINE_VALUES:
                b.guard(b.compare("==", b.load(instance, L.instance_dict, KEYS), 0), "attribute")
            b.call(_ADD_VALUE, base, b.const(attribute.place))
        b.emit("init", base, to_object(b, b.peek(1)), imm=place)
    else:
        b.emit("guard_bound", old, bet="attribute")
        store_in(b, base, place, 1, may_be_empty=True)
    complete(b, 1)
    b.stack.pop()


@handles("delete_attr")
def delete_attr(b: Builder, index: int) -> None:
    generic(b, _SET, [b.peek(), b.symbol(b.name(index).symbol, OBJECT), b.graph.null], 1)
