"""Attributes, behind guards on the versions of types."""

from __future__ import annotations

from functools import partial

from wager.compiler.frontend.boxing import any_kind, as_class, expected_type, number_at, to_object, tuple_item
from wager.compiler.frontend.builder import Builder, handles, tries
from wager.compiler.frontend.effects import call_foreign, complete, generic, resume_after_foreign
from wager.compiler.frontend.entering import call_function, can_enter
from wager.compiler.frontend.heap import store_in
from wager.compiler.frontend.receivers import by_type, dispatch, receivers, require_types
from wager.compiler.frontend.routines import PREPARE_DICT, foreign, harmless, pure
from wager.compiler.frontend.sequels import DISCARD, Sequel
from wager.compiler.frontend.values import (
    FUNCTION_TYPE,
    TYPE_TYPE,
    Boxed,
    Field,
    Item,
    Number,
    Virtual,
    is_inert,
    within,
)
from wager.compiler.frontend.variables import let_go, name_cell, publish, resolved
from wager.compiler.ir.graph import Value
from wager.compiler.ir.types import ANY_NAME, KEYS, MAYBE, NAMED, OBJECT, SOLID, TYPES, Place
from wager.cpython.bytecode import plain_call_pair
from wager.cpython.layout import INLINE_VALUES, TAGGED_VALUES, L
from wager.snapshot.request import Attribute, Constant, TypeFacts
from wager.snapshot.shared import MANY_CALLEES, MANY_TYPES, SAW_ABSENT, SAW_DICT, SAW_PRESENT, SAW_VALUES

_GET, _SET = foreign("PyObject_GetAttr", "oo>M"), foreign("PyObject_SetAttr", "ooo>j")
_GET_METHOD, _SECOND = foreign("get_method", "oo>M"), harmless("take_second", ">M", "second")
_INSTANCE_CELL = pure("instance_cell", "oo>i", KEYS)
_ADD_ATTRIBUTE = harmless("add_attribute", "ooo>i", KEYS, ANY_NAME, "values")
_ADD_VALUE = harmless("add_value", "ii>v", "order")
_IN_INSTANCE = ("value", "slot", "item", "module")
MOST_VIRTUAL_FIELDS = 12


def _found(facts: TypeFacts, name: Constant) -> Attribute:
    return (facts.attributes or {})[name.value]


def _bet(b: Builder, name: Constant) -> list[TypeFacts]:
    types = receivers(b, 0)
    return types if b.losses("attribute") <= 2 and all(name.value in (f.attributes or ()) for f in types) else []


def _uses_values(b: Builder, facts: TypeFacts) -> bool:
    return facts.shared_keys is not None and not b.feedback(0).flags & SAW_DICT and not b.losses("attribute") > 1


def _sort(b: Builder, name: Constant, facts: TypeFacts) -> object:
    """Types that are alike share their code, and differ only in a place or a function."""
    attribute = _found(facts, name)
    if attribute.kind not in ("value", "slot", "method") or not facts.version:
        return facts.symbol
    called = attribute.callee and attribute.callee.kind
    return (
        attribute.kind,
        called,
        attribute.place is None,
        attribute.can_be_shadowed,
        _uses_values(b, facts),
        facts.length,
    )


def _values(b: Builder, instance: Value, facts: TypeFacts) -> Value:
    if INLINE_VALUES:
        values = b.emit("element", instance, b.const(facts.length), imm=1)
        return b.checked(values, b.compare("!=", b.load(values, L.values_valid, "values"), 0), "attribute")
    values = b.load(instance, L.instance_values, "values")
    if TAGGED_VALUES:
        return b.emit("add", b.checked(values, _is_tagged(b, values), "attribute"), b.const(1))
    return b.checked(values, b.compare("!=", values, 0), "attribute")


def _is_tagged(b: Builder, word: Value) -> Value:
    return b.compare("!=", b.emit("and", word, b.const(1)), 0)


def _dict_or_null(b: Builder, instance: Value) -> Value:
    word = b.load(instance, L.instance_dict, "values")
    return b.select(_is_tagged(b, word), b.const(0), word) if TAGGED_VALUES else word


def _cell_of(b: Builder, instance: Value, name: Constant) -> Value:
    cell = b.call(_INSTANCE_CELL, instance, b.symbol(name.symbol, OBJECT))
    return b.checked(cell, b.compare("!=", cell, 0), "attribute")


def _own_dict(b: Builder, instance: Value) -> Value:
    table = _dict_or_null(b, instance)
    return b.checked(table, b.compare("!=", table, 0), "attribute")


def _require_unshadowed(b: Builder, instance: Value, types: list[TypeFacts], name: Constant) -> None:
    attribute = _found(types[0], name)
    if not attribute.can_be_shadowed:
        return
    if _uses_values(b, types[0]) and attribute.place is None:
        _values(b, instance, types[0])
        # The type may have been loaded before it was checked, and only some types have keys.
        kind = (
            b.member(instance, types[0].symbol)
            if len(types) == 1
            else b.emit("assume_after", b.load(instance, L.type, TYPES), instance)
        )
        keys = b.load(kind, L.type_shared_keys, TYPES)
        count = by_type(b, instance, types, lambda facts: b.const(facts.shared_keys or 0))
        b.guard(b.compare("==", b.load(keys, L.keys_count, "values"), count), "attribute")
    else:
        publish(b, name.value)
        own = b.load_ref(_cell_of(b, instance, name), 0, f"{NAMED}:{name.value}", MAYBE)
        b.guard(b.compare("==", own, b.graph.null), "attribute")


def _location(b: Builder, instance: Value, types: list[TypeFacts], name: Constant) -> tuple[Value, Place]:
    attribute, region = _found(types[0], name), f"{NAMED}:{name.value}"
    if attribute.kind == "module":
        publish(b, name.value)
        return name_cell(b, b.load(instance, L.module_dict), name.value), Place(0, 8, region)
    if attribute.kind == "slot":
        base, start, size, region = instance, 0, 1, f"{NAMED}:{name.value}/slot"
    elif attribute.place is not None and _uses_values(b, types[0]):
        base, start, size = _values(b, instance, types[0]), L.values_items.offset, 8
    else:
        publish(b, name.value)
        if not b.feedback(0).flags & SAW_VALUES and not b.losses("attribute"):
            return name_cell(b, _own_dict(b, instance), name.value), Place(0, 8, region)
        return _cell_of(b, instance, name), Place(0, 8, region)
    place = by_type(b, instance, types, lambda facts: b.const(_found(facts, name).place or 0))
    if place.constant is None:
        return b.emit("element", base, place, imm=size), Place(start, 8, region)
    return base, Place(start + size * place.constant, 8, region)


def class_member(b: Builder, owner: Value, attributes: list[Attribute], symbol: Value | None = None) -> Boxed:
    callees = list(
        {id(a.callee) if a.callee.code is None else a.callee.code: a.callee for a in attributes if a.callee}.values()
    )
    value = b.member(owner, symbol or attributes[0].symbol)
    if attributes[0].may_become_descriptor:
        b.guard(b.compare("==", b.load(b.load(value, L.type, TYPES), L.type_get, TYPES), 0), "attribute")
    is_function = bool(callees) and all(callee.kind == "function" for callee in callees)
    return Boxed(value, FUNCTION_TYPE if is_function else None, callees=tuple(callees))


def _finish(b: Builder, consumed: int, for_call: bool, found: Item, bound_to: Item | None = None) -> None:
    if bound_to and for_call:
        complete(b, consumed, found, bound_to)
    elif bound_to:
        complete(
            b,
            consumed,
            Virtual("method" if found.type == FUNCTION_TYPE else "builtin", (found, b.state.latest(bound_to))),
        )
    else:
        complete(b, consumed, *(plain_call_pair(found, b.null) if for_call else [found]))


@handles("load_attr load_method")
def load_attr(b: Builder, index: int) -> None:
    name, types = b.name(index), _bet(b, b.name(index))
    if types:
        dispatch(b, 0, types, partial(_sort, b, name), partial(_load, b, name))
    elif not _load_through_cache(b, name):
        _load_anything(b, name)


def _load(b: Builder, name: Constant, types: list[TypeFacts]) -> None:
    item, attribute, for_call = b.peek(), _found(types[0], name), b.instruction.op == "load_method"
    kind = attribute.kind
    if kind in ("property", "descriptor") and (
        for_call or not can_enter(b, attribute.callee, 1 if kind == "property" else 3)
    ):
        _load_anything(b, name)
        return
    if isinstance(item, Virtual) and item.layout:
        names = [field.name for field in item.fields]
        if name.value in names and kind not in ("property", "descriptor"):
            _finish(b, 1, for_call, item.parts[1 + names.index(name.value)])
            return
    if isinstance(item, Number) and item.type:
        owner = class_of = b.symbol(item.type, SOLID)
    elif isinstance(item, Virtual) and item.layout and kind not in _IN_INSTANCE:
        owner = class_of = to_object(b, item.parts[0])
    else:
        owner = require_types(b, item, types)
        _require_unshadowed(b, owner, types, name)
        class_of = b.load_ref(owner, L.type.offset, TYPES, SOLID)
    b.state.safe.add(class_of.root)
    if kind == "item":
        assert attribute.place is not None
        long_enough = b.compare(">", b.load(owner, L.size, op="length"), attribute.place)
        _finish(b, 1, for_call, tuple_item(b, b.checked(owner, long_enough, "attribute"), attribute.place))
    elif kind in _IN_INSTANCE:
        base, place = _location(b, owner, types, name)
        found = b.borrow(base, place.offset, place.region, MAYBE)
        found = Boxed(b.emit("guard_bound", found.value, bet="attribute"))
        _finish(b, 1, for_call, resolved(b, found, "attribute") if kind == "module" else found)
    elif kind == "class":
        _finish(b, 1, for_call, Boxed(class_of))
    else:
        symbol = by_type(b, owner, types, lambda facts: b.symbol(_found(facts, name).symbol))
        member = class_member(b, owner, [_found(facts, name) for facts in types], symbol)
        if kind == "property":
            call_function(b, member, attribute.callee, [b.peek()], 1, held=[b.peek()])
        elif kind == "descriptor":
            assert attribute.holder
            holder = b.emit(
                "guard_version",
                b.member(owner, attribute.holder[0]),
                imm=attribute.holder[1],
                result=SOLID,
                bet="attribute",
            )
            getter = Boxed(b.member(holder, attribute.symbol), FUNCTION_TYPE)
            call_function(b, getter, attribute.callee, [Boxed(holder), b.peek(), Boxed(class_of)], 1, held=[b.peek()])
        else:
            _finish(b, 1, for_call, member, {"method": b.peek(), "classmethod": Boxed(class_of)}.get(kind))


def _versioned_class(b: Builder, item: Item, version: str) -> Value:
    """The item is known to be a class."""
    kind = to_object(b, item)
    return b.checked(kind, b.compare("==", b.load(kind, L.type_version, TYPES), b.symbol(version)), "value")


@tries("load_attr load_method")
def load_from_class(b: Builder, index: int) -> bool:
    operand, types = b.feedback(0), receivers(b, 0)
    classes = (
        [] if operand.flags & MANY_CALLEES or b.losses("value") > 1 or b.losses("attribute") else operand.callees or []
    )
    if len(types) != 1 or len(b.seen_types(0)) != 1 or not classes or not all(callee.member for callee in classes):
        return False
    if classes[0].kind == "type" and (member := classes[0].member) and len(classes) == 1:
        kind = b.symbol(classes[0].symbol, SOLID)
        b.guard(b.compare("==", to_object(b, b.peek()), kind), "value")
        _finish(b, 1, b.instruction.op == "load_method", class_member(b, kind, [member]))
        return True
    if any(callee.kind == "type" for callee in classes):
        return False
    metaclass = require_types(b, b.peek(), types)

    def load(version: str, member: Attribute | None) -> None:
        assert member
        kind = _versioned_class(b, Boxed(metaclass), version)
        bound_to = b.peek() if member.kind == "classmethod" else None
        _finish(b, 1, b.instruction.op == "load_method", class_member(b, kind, [member]), bound_to)

    version = b.load(metaclass, L.type_version, TYPES)
    b.cases([(b.compare("==", version, b.symbol(c.symbol)), partial(load, c.symbol, c.member)) for c in classes[:-1]])
    load(classes[-1].symbol, classes[-1].member)
    return True


def _load_inherited(
    b: Builder, name: Constant, start: Item, instance: Item, depths: tuple[int, int], consumed: int, for_call: bool
) -> bool:
    classes, seen = b.feedback(depths[0]).callees or [], b.seen_types(depths[1])
    if isinstance(instance, Virtual) and instance.layout:
        seen = [facts for facts in seen if facts.version == instance.layout.version]
    found = [(facts.attributes or {}).get(name.value) for facts in seen]
    if (
        len(classes) != 1
        or b.losses("value")
        or not seen
        or not all(a and a.symbol == (found[0] or a).symbol for a in found)
    ):
        return False
    _versioned_class(b, Boxed(as_class(b, start, "value")), classes[0].symbol)
    is_virtual = isinstance(instance, Virtual) and instance.layout
    owner = (
        to_object(b, instance.parts[0])
        if isinstance(instance, Virtual) and is_virtual
        else require_types(b, instance, seen)
    )
    _finish(
        b, consumed, for_call, class_member(b, owner, [attribute for attribute in found[:1] if attribute]), instance
    )
    return True


@tries("load_attr load_method")
def load_from_super(b: Builder, index: int) -> bool:
    proxy = b.peek()
    if not isinstance(proxy, Virtual) or proxy.kind != "super":
        return False
    return _load_inherited(
        b, b.name(index), proxy.parts[0], proxy.parts[1], (1, 2), 1, b.instruction.op == "load_method"
    )


@tries("load_super")
def load_super(b: Builder, arg: tuple[int, bool, bool]) -> bool:
    if b.losses("value"):
        return False
    b.guard(b.compare("==", to_object(b, b.peek(2)), b.symbol("PySuper_Type", SOLID)), "value")
    return _load_inherited(b, b.name(arg[0]), b.peek(1), b.peek(0), (1, 0), 3, arg[1])


_FIND_VALUE, _FIND_METHOD = harmless("find_value", "oo>M"), harmless("find_method", "oo>M")


def _load_through_cache(b: Builder, name: Constant) -> bool:
    """Too many types to list: CPython's own cache of class attributes serves them all."""
    operand, for_call = b.feedback(0), b.instruction.op == "load_method"
    kinds = {(facts.attributes or {}).get(name.value, Attribute("")).kind for facts in operand.types}
    is_many = operand.flags & MANY_TYPES or b.losses("type") > 3
    is_plain = is_many and kinds <= ({"method"} if for_call else {"value", "slot", "constant"})
    is_of_class = (
        not for_call and expected_type(b, 0) == TYPE_TYPE and not hasattr(vars(type).get(name.value), "__set__")
    )
    if not (is_plain or is_of_class) or b.losses("shape"):
        return False
    publish(b, name.value)
    found = b.call(_FIND_METHOD if for_call else _FIND_VALUE, to_object(b, b.peek()), b.symbol(name.symbol, OBJECT))
    found = b.emit("guard_bound", found, bet="shape")
    b.state.safe.add(found.root)
    _finish(b, 1, for_call, Boxed(found), b.peek() if for_call else None)
    return True


def _load_anything(b: Builder, name: Constant) -> None:
    args = [to_object(b, b.peek()), b.symbol(name.symbol, OBJECT)]
    if b.instruction.op != "load_method":
        generic(b, _GET, args, 1)
        return
    found, instance = call_foreign(b, _GET_METHOD, args, 0), b.call(_SECOND)
    lower, upper = plain_call_pair(found, b.graph.null)
    if lower is found:
        upper = instance
    else:
        is_method = b.compare("!=", instance, b.graph.null)
        lower, upper = b.select(is_method, found, lower), b.emit("bound", b.select(is_method, instance, found))
    complete(b, 1, Boxed(lower), Boxed(upper))
    resume_after_foreign(b)


@handles("store_attr")
def store_attr(b: Builder, index: int) -> None:
    name, types = b.name(index), _bet(b, b.name(index))
    setter = _found(types[0], name).setter if len(types) == 1 else None
    if setter and can_enter(b, setter.callee, 2):
        member = class_member(b, require_types(b, b.peek(), types), [setter])
        call_function(b, member, setter.callee, [b.peek(0), b.peek(1)], 2, (), Sequel(DISCARD), [b.peek(1), b.peek(0)])
    elif types and all(_found(facts, name).is_writable for facts in types):
        dispatch(b, 0, types, partial(_sort, b, name), partial(_store, b, name))
    else:
        generic(b, _SET, [b.peek(0), b.symbol(name.symbol, OBJECT), b.peek(1)], 2)


def store_virtually(b: Builder, depth: int, value_depth: int, name: str, facts: TypeFacts) -> bool:
    """Set a field of an instance that has not been allocated. The value is then popped without being let go of."""
    instance, attribute = b.peek(depth), (facts.attributes or {})[name]
    if not isinstance(instance, Virtual) or not instance.layout or len(instance.fields) >= MOST_VIRTUAL_FIELDS:
        return False
    has_room = attribute.kind == "slot" or not INLINE_VALUES or facts.length == L.size.offset
    if not has_room or attribute.place is None or instance in within(b.peek(value_depth)):
        return False
    if any_kind(b, value_depth) and b.frame.depth == 0:
        number_at(b, value_depth)
    instance, field = b.peek(depth), Field(name, attribute.kind == "slot", attribute.place)
    assert isinstance(instance, Virtual) and instance.layout
    fields, parts = list(instance.fields), list(instance.parts)
    if field not in fields:
        fields.append(field)
        parts.append(b.none)
    old, parts[1 + fields.index(field)] = parts[1 + fields.index(field)], b.peek(value_depth)
    b.state.substitute(instance, Virtual("instance", tuple(parts), instance.layout._replace(fields=tuple(fields))))
    let_go(b, old)
    return True


def _store(b: Builder, name: Constant, types: list[TypeFacts]) -> None:
    item, attribute = b.peek(), _found(types[0], name)
    is_slot = attribute.kind == "slot"
    if store_virtually(b, 0, 1, name.value, types[0]):
        complete(b, 1)
        b.stack.pop()
        return
    instance = require_types(b, item, types)
    in_place = is_slot or (attribute.place is not None and _uses_values(b, types[0]))
    if in_place:
        base, place = _location(b, instance, types, name)
    else:
        publish(b, name.value)
        base, place = _location(b, instance, types, name)
        table = _dict_or_null(b, instance)
        b.guard(b.compare("!=", b.call(PREPARE_DICT, table, b.const(int(not is_inert(b.peek(1))))), 0), "attribute")
    is_new = b.compare("==", b.emit("load_ref", base, imm=place, result=MAYBE), b.graph.null)

    def add() -> None:
        if not in_place:
            key, value = b.symbol(name.symbol, OBJECT), to_object(b, b.peek(1))
            b.attempt(lambda: b.call(_ADD_ATTRIBUTE, instance, key, value), "attribute")
        elif not is_slot:
            if INLINE_VALUES:
                b.guard(b.compare("==", b.load(instance, L.instance_dict, "values"), 0), "attribute")
            index = by_type(b, instance, types, lambda facts: b.const(_found(facts, name).place or 0))
            b.call(_ADD_VALUE, _values(b, instance, types[0]), index)
        if in_place:
            b.emit("init", base, to_object(b, b.peek(1)), imm=place)
        complete(b, 1)
        b.stack.pop()

    seen = b.feedback(0).flags & (SAW_ABSENT | SAW_PRESENT)
    if b.losses("fresh") or seen == SAW_ABSENT | SAW_PRESENT:
        b.cases([(is_new, add)])
    elif seen == SAW_ABSENT:
        b.guard(is_new, "fresh")
        add()
        return
    else:
        b.guard(b.negate(is_new), "fresh")
    store_in(b, base, place, 1, may_be_empty=True)
    complete(b, 1)
    b.stack.pop()


@handles("delete_attr")
def delete_attr(b: Builder, index: int) -> None:
    generic(b, _SET, [b.peek(), b.symbol(b.name(index).symbol, OBJECT), b.graph.null], 1)
