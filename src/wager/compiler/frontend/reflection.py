"""The builtins that ask about classes and attributes."""

from __future__ import annotations

from wager.compiler.frontend.attributes import store_virtually
from wager.compiler.frontend.boxing import as_type, expected_type, known_parts, to_object
from wager.compiler.frontend.builder import Builder
from wager.compiler.frontend.builtins import Call, NoFastPath, fast_path
from wager.compiler.frontend.kinds import STR_TYPE
from wager.compiler.frontend.operators import guarded
from wager.compiler.frontend.receivers import by_type, receivers
from wager.compiler.frontend.routines import harmless, pure
from wager.compiler.frontend.values import MODULE_TYPE, TYPE_TYPE, Boxed, Item, Virtual
from wager.compiler.frontend.variables import publish_all, read
from wager.compiler.ir.types import CELLS, MAYBE, SOLID, TYPES
from wager.cpython.layout import L

INSTANCE_OF = pure("instance_of", "oo>i", TYPES)
_DERIVES, _IS_SUBTYPE = pure("derives_from", "oo>i", TYPES), pure("PyType_IsSubtype", "oo>j", TYPES)
_LOOK_UP, _ATTRIBUTE_OR = harmless("look_up", "oo>i"), harmless("attribute_or", "ooo>M")


@fast_path("isinstance")
def _isinstance(b: Builder, site: Call) -> Item:
    seen, classes = receivers(b, 1) if site.count == 2 else [], b.feedback(0).callees or []
    answers = {facts.symbol: (facts.subclass_of or {}).get(classes[0].symbol) for facts in seen if len(classes) == 1}
    if not answers or None in answers.values() or b.losses("value"):
        raise NoFastPath
    if classes[0].kind == "type":
        b.guard(b.compare("==", to_object(b, b.peek()), b.symbol(classes[0].symbol, SOLID)), "value")
    else:
        kind = as_type(b, b.peek(), "PyType_Type", "value")
        b.guard(b.compare("==", b.load(kind, L.type_version, TYPES), b.symbol(classes[0].symbol)), "value")
    instance = b.graph.null if b.peek(1).type else guarded(b, 1, seen)
    return b.boolean(by_type(b, instance, seen, lambda facts: b.const(bool(answers[facts.symbol]))))


@fast_path("isinstance")
def _isinstance_of_any(b: Builder, site: Call) -> Item:
    if site.count != 2:
        raise NoFastPath
    instance = to_object(b, b.peek(1))
    answer = b.graph.false
    for kind in known_parts(b, b.peek()) or [b.peek()]:
        outcome = b.call(INSTANCE_OF, instance, to_object(b, kind))
        b.guard(b.compare(">=", outcome, 0), "range")
        answer = b.emit("or", answer, b.compare("!=", outcome, 0))
    return b.boolean(answer)


@fast_path("type")
def _type(b: Builder, site: Call) -> Item:
    if site.count != 1:
        raise NoFastPath
    item = site.item(0)
    if isinstance(item, Virtual) and item.layout:
        return item.parts[0]
    kind = b.symbol(item.type, SOLID) if item.type else b.load_ref(to_object(b, item), L.type.offset, TYPES, SOLID)
    b.state.safe.add(kind)
    return Boxed(kind)


@fast_path("super")
def _super(b: Builder, site: Call) -> Item:
    code, following = b.frame.bytecode.code, b.frame.bytecode.code.sites.get(b.instruction.next)
    types = following.operands[2].types if following and len(following.operands) == 3 else []
    if site.count not in (0, 2) or not types or not all(facts.attributes for facts in types):
        raise NoFastPath
    if site.count:
        start, instance = site.item(0), site.item(1)
    elif (
        "__class__" in code.slots
        and code.arguments[0]
        and not any(i.op == "make_cell" and not i.arg for i in b.frame.bytecode.instructions)
    ):
        cell = to_object(b, read(b, (b.frame.depth, code.slots.index("__class__"))))
        start = Boxed(b.emit("guard_bound", b.borrow(cell, L.cell_value.offset, CELLS, MAYBE).value, bet="range"))
        instance = read(b, (b.frame.depth, 0))
    else:
        raise NoFastPath
    is_virtual = isinstance(instance, Virtual) and instance.layout
    kind = (
        to_object(b, instance.parts[0])
        if isinstance(instance, Virtual) and is_virtual
        else b.load(to_object(b, instance), L.type, TYPES)
    )
    b.guard(b.compare("!=", b.call(_DERIVES, kind, to_object(b, start)), 0), "range")
    return Virtual("super", (b.state.latest(start), b.state.latest(instance)))


@fast_path("issubclass")
def _issubclass(b: Builder, site: Call) -> Item:
    if site.count != 2 or not expected_type(b, 0) == expected_type(b, 1) == TYPE_TYPE:
        raise NoFastPath
    return b.boolean(
        b.compare("!=", b.call(_IS_SUBTYPE, *(as_type(b, site.item(index), TYPE_TYPE) for index in (0, 1))), 0)
    )


@fast_path("callable")
def _callable(b: Builder, site: Call) -> Item:
    if site.count != 1:
        raise NoFastPath
    return b.boolean(b.compare("!=", b.load(b.load(to_object(b, b.peek()), L.type, TYPES), L.type_call, TYPES), 0))


@fast_path("getattr hasattr")
def _attribute(b: Builder, site: Call) -> Item:
    is_test = site.callee.name == "hasattr"
    if site.count not in (2, 3 - is_test) or expected_type(b, site.depth(1)) != STR_TYPE:
        raise NoFastPath
    if any(facts.symbol == MODULE_TYPE for facts in b.seen_types(site.depth(0))):
        raise NoFastPath
    publish_all(b)
    operands = to_object(b, site.item(0)), as_type(b, site.item(1), STR_TYPE)
    if is_test:
        found = b.call(_LOOK_UP, *operands)
        b.guard(b.compare("!=", found, 0), "range")
        return b.boolean(b.compare("!=", found, b.symbol("nowhere")))
    default = to_object(b, b.peek()) if site.count == 3 else b.graph.null
    return Boxed(b.emit("guard_bound", b.call(_ATTRIBUTE_OR, *operands, default), bet="range"))


@fast_path("object.__setattr__")
def _set_frozen(b: Builder, site: Call) -> Item:
    """As the constructor of a frozen data class does."""
    name, types = site.item(1) if site.count == 3 else b.none, receivers(b, 2) if site.count == 3 else []
    text = name.constant.value if isinstance(name, Boxed) and name.constant and name.type == STR_TYPE else ""
    found = (types[0].attributes or {}).get(text) if len(types) == 1 else None
    if not found or found.kind not in ("value", "slot") or not store_virtually(b, 2, 0, text, types[0]):
        raise NoFastPath
    b.stack[-1] = b.none
    return b.none
