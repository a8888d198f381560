"""Between items and real objects: log guards and unboxing one way, allocation the other."""

from __future__ import annotations

from dataclasses import replace

from wager.compiler.frontend.boxers import BOXERS, boxer, truth_objects
from wager.compiler.frontend.builder import Builder
from wager.compiler.frontend.conversions import convert, load_element
from wager.compiler.frontend.kinds import (
    BOOL_TYPE,
    CLASSIC,
    COMPLEX_TYPE,
    DTYPES,
    FLOAT_TYPE,
    INT_TYPE,
    LOOSER,
    NONE_TYPE,
    NUMBER_TYPES,
    SINGLETONS,
    UINT64,
    kind_of_types,
)
from wager.compiler.frontend.routines import ADOPT, COUNTED, HOLD_ITEM, MAKERS, NEW_INSTANCE, harmless
from wager.compiler.frontend.values import MODULE_TYPE, TUPLE_TYPE, TYPE_TYPE, Boxed, Item, Number, Virtual, is_inert
from wager.compiler.ir.graph import Value
from wager.compiler.ir.rules import is_inert_type, wrap
from wager.compiler.ir.types import FIXED, FLOAT, INT, INT_MAX, KEPT, OBJECT, SOLID, TYPES, Place
from wager.cpython.buffers import N
from wager.cpython.layout import DIGIT_BITS, INLINE_VALUES, TAGGED_VALUES, L
from wager.snapshot.request import Constant
from wager.snapshot.shared import AS_SCALAR, SAW_MEDIUM, SAW_UNSIGNED

_NEW = "new"
"""An object that nothing else has seen yet."""
_NEW_IF_CLASS, _FILL = harmless("new_instance_if_class", "o>O"), harmless("fill_instance", "oiio>v", _NEW)


def constant(b: Builder, source: Constant) -> Item:
    if source.type == NONE_TYPE:
        return b.none
    if source.type == BOOL_TYPE:
        return b.boolean(source.value)
    box = b.symbol(source.symbol, OBJECT if is_inert_type(source.type) else SOLID)
    if source.type == FLOAT_TYPE or (
        source.type == INT_TYPE and source.value is not None and abs(source.value) <= INT_MAX
    ):
        return Number("float" if source.type == FLOAT_TYPE else "int", b.const(source.value), box)
    if source.type == INT_TYPE and 0 < (source.value or 0) < 2**64:
        return Number("unsigned", b.const(wrap(source.value)), box)
    if source.type == COMPLEX_TYPE:
        return Number("complex", b.const(source.value.real), box, b.const(source.value.imag))
    return Boxed(box, source.type, source)


def expected_type(b: Builder, depth: int) -> str | None:
    """The built-in type of a stack entry, known or logged. Nothing is checked until `as_type` is asked for it."""
    item = b.peek(depth)
    if item.type or not isinstance(item, Boxed):
        return item.type
    types = b.seen_types(depth)
    return types[0].symbol if len(types) == 1 and not types[0].version else None


def as_type(b: Builder, item: Item, symbol: str, reason: str = "type") -> Value:
    """The real object, guarded to be of a built-in type."""
    item = b.state.latest(item)
    if item.type == symbol:
        return to_object(b, item)
    value = b.emit("guard_bound", to_object(b, item), bet=reason)
    value = b.emit("guard_type", value, imm=symbol, result=OBJECT if is_inert_type(symbol) else SOLID, bet=reason)
    if isinstance(item, Boxed) and symbol != MODULE_TYPE:
        b.state.substitute(item, replace(item, value=value, type=symbol))
    return value


def any_kind(b: Builder, depth: int) -> str | None:
    """The kind of number that a stack entry is, or can be bet to be."""
    item, operand, losses = b.peek(depth), b.feedback(depth), b.losses("size")
    if isinstance(item, Number):
        is_small = item.kind == "unsigned" and operand.types and not operand.flags & SAW_UNSIGNED and not losses
        return None if item.kind == "char" else "int" if is_small and item.raw.constant is None else item.kind
    if not isinstance(item, Boxed) or item.constant or losses > 2:
        return None
    return kind_of_types([item.type] if item.type else [facts.symbol for facts in b.seen_types(depth)], operand.flags)


def expected_kind(b: Builder, depth: int) -> str | None:
    kind = any_kind(b, depth)
    return kind if kind in CLASSIC else None


def number_at(b: Builder, depth: int) -> Number:
    kind, item = any_kind(b, depth), b.peek(depth)
    assert kind
    if isinstance(item, Number) and item.kind != kind:
        if item.shared:
            to_object(b, item)
        b.state.substitute(b.peek(depth), convert(b, unbox(b, b.peek(depth), kind, wide=True), kind, "size"))
    return unbox(b, b.peek(depth), kind, bool(b.feedback(depth).flags & SAW_MEDIUM or b.losses("size")))


def unbox(b: Builder, item: Item, kind: str, wide: bool, reason: str | None = None) -> Number:
    item = b.state.latest(item)
    if isinstance(item, Number):
        return item
    if kind in LOOSER.values():
        number = _unbox_loose(
            b, b.emit("guard_bound", to_object(b, item), bet=reason or "type"), kind, reason or "type"
        )
    else:
        box, extra = as_type(b, item, NUMBER_TYPES[kind], reason or "type"), None
        if kind == "int":
            raw = b.emit("unbox_int", box, imm=63 if wide else DIGIT_BITS, bet=reason or "size")
        elif kind == "unsigned":
            raw = b.emit("unbox_unsigned", box, bet=reason or "size")
        elif kind in SINGLETONS:
            raw = b.compare("==", box, truth_objects(b, kind)[0])
        elif kind in DTYPES:
            raw = load_element(b, box, DTYPES[kind], N.value.offset, FIXED, reason or "range")
        else:
            raw = b.emit("unbox_float", box)  # A complex number starts as a float does.
            if kind == "complex":
                extra = b.emit("load", box, imm=Place(L.complex_imaginary.offset, 8, FIXED), result=FLOAT)
        number = Number(kind, raw, box, extra)
    b.state.substitute(b.state.latest(item), number)
    return number


def _unbox_loose(b: Builder, box: Value, kind: str, reason: str) -> Number:
    """Both readings are made. The one that does not apply is made of a stand-in."""
    is_int = b.compare("==", b.load(box, L.type), b.symbol(INT_TYPE))
    if kind == "either":
        return Number(kind, b.emit("unbox_either", box, bet=reason), box, is_int)
    dtype, zero = DTYPES[kind], b.symbol("small_int0", OBJECT)
    is_scalar = b.compare("==", b.load(box, L.type), b.symbol(dtype.kind))
    own_kind = "either" if dtype.family == "float" else "unsigned" if dtype == UINT64 else "int"
    own = convert(b, unbox(b, Boxed(b.select(is_scalar, zero, box)), own_kind, True, reason), kind, reason)
    raw = load_element(b, b.select(is_scalar, box, zero), dtype, N.value.offset, FIXED, reason)
    assert own.extra
    return Number(kind, b.select(is_scalar, raw, own.raw), box, b.select(is_scalar, b.const(AS_SCALAR), own.extra))


def boxable(b: Builder, number: Number) -> Value:
    """What the ops `box` and `put` take."""
    return b.emit("unsigned", number.raw) if number.kind == "unsigned" else number.raw


def singleton(b: Builder, number: Number) -> Value:
    if number.box is not b.graph.null:
        return number.box
    if number.kind != "char":
        return b.select(number.raw, *truth_objects(b, number.kind))
    return b.load_ref(b.emit("element", b.symbol("characters"), number.raw, imm=8), 0, KEPT)


def to_object(b: Builder, item: Item) -> Value:
    """The real object, made now if need be. There is one box for one value."""
    item = b.state.latest(item)
    if isinstance(item, Boxed):
        return item.value
    if isinstance(item, Virtual) and item.layout:
        return _allocate(b, item)
    if isinstance(item, Virtual):
        maker = MAKERS[item.kind]
        args = [
            part.raw if letter == "i" and isinstance(part, Number) else to_object(b, part)
            for letter, part in zip(maker.parameters[item.kind in COUNTED :], item.parts, strict=False)
        ]
        count = [b.const(len(args))] * (item.kind in COUNTED)
        made = b.emit("call", *count, *args, imm=maker, result=OBJECT if is_inert(item) else SOLID)
        for place, last in item.last_items:
            b.call(HOLD_ITEM, made, b.const(place), to_object(b, last))
        b.state.substitute(b.state.latest(item), Boxed(made, item.type))
        return made
    if not item.needs_box:
        return singleton(b, item)
    stub, operands = boxer(b, item)
    box = b.call(BOXERS[stub], *operands, item.box) if stub in BOXERS else b.emit("box", boxable(b, item), item.box)
    give_box(b, item, box)
    return box


def _allocate(b: Builder, instance: Virtual) -> Value:
    kind, *values = [to_object(b, part) for part in instance.parts]
    if kind.root.op.name == "phi":  # One of the paths that met may have had no instance, and brought None.
        made = b.call(_NEW_IF_CLASS, kind)
        for field, value in zip(instance.fields, values, strict=True):
            b.call(_FILL, made, b.const(int(field.is_slot)), b.const(field.place), value)
    else:
        made = b.emit("call", kind, imm=NEW_INSTANCE, result=SOLID)
        _fill(b, made, instance, values)
    assert instance.layout
    b.state.substitute(b.state.latest(instance), Boxed(made))
    b.state.versions[made] = made, frozenset([instance.layout.version])
    return made


def _fill(b: Builder, made: Value, instance: Virtual, values: list[Value]) -> None:
    base, start = made, L.size.offset
    order = [field.place for field in instance.fields if not field.is_slot]
    if order and INLINE_VALUES:
        capacity = b.emit("load", made, imm=Place(start + L.values_capacity.offset, 1, _NEW), result=INT)
        after = b.emit("element", made, capacity, imm=8)
        marks = [(made, start + L.values_size.offset, len(order))]
        marks += [(after, start + L.values_items.offset + index, place) for index, place in enumerate(order)]
    elif order:
        base, start = b.emit("add", b.load(made, L.instance_values, "values"), b.const(int(TAGGED_VALUES))), 0
        marks = [(base, -2 - index, number) for index, number in enumerate([len(order), *order])]
    for address, offset, number in marks if order else ():
        b.emit("store", address, b.const(number), imm=Place(offset, 1, _NEW))
    for field, value in zip(instance.fields, values, strict=True):
        offset = field.place if field.is_slot else start + L.values_items.offset + 8 * field.place
        b.emit("init", made if field.is_slot else base, value, imm=Place(offset, 8, _NEW))


def as_class(b: Builder, item: Item, reason: str) -> Value:
    """The real object, guarded to be a class that is called in the usual way."""
    value = b.emit("guard_bound", to_object(b, item), bet=reason)
    calls = [b.load(kind, L.type_call, TYPES) for kind in (b.load(value, L.type, TYPES), b.symbol(TYPE_TYPE))]
    return b.checked(value, b.compare("==", *calls), reason)


def give_box(b: Builder, number: Number, box: Value) -> None:
    b.state.substitute(number, replace(number, box=box, shared=False))
    if number.shared:
        for other in dict.fromkeys(b.state.items()):
            if isinstance(other, Number) and other.shared and other.kind == number.kind:
                b.state.substitute(other, replace(other, box=b.call(ADOPT, other.raw, other.box, number.raw, box)))


def share(b: Builder, number: Number) -> None:
    """This number is about to be known by two names that the builder cannot tell to be one."""
    if not number.needs_box or number.shared:
        return
    if number.extra or (number.raw.type is FLOAT and b.losses("nan")):
        to_object(b, number)
        return
    if number.raw.type is FLOAT:
        # Equal numbers may safely be one object, except for NaNs.
        b.guard(b.emit("fcmp", number.raw, number.raw, imm="=="), "nan")
    b.state.substitute(number, replace(number, shared=True))


def tuple_item(b: Builder, source: Value, index: int) -> Boxed:
    return b.borrow(source, L.tuple_items.offset + 8 * index, FIXED)


def known_parts(b: Builder, item: Item) -> list[Item] | None:
    if isinstance(item, Virtual) and item.kind == "tuple":
        return list(item.parts)
    if isinstance(item, Boxed) and item.constant and item.type == TUPLE_TYPE and item.constant.value is not None:
        return [constant(b, part) for part in item.constant.value]
    return None
