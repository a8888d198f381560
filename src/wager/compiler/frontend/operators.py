"""Operators, subscripts and truth that classes define in Python."""

from __future__ import annotations

from wager.compiler.frontend.boxing import to_object
from wager.compiler.frontend.builder import Builder, tries
from wager.compiler.frontend.control import identical
from wager.compiler.frontend.effects import complete, drop_dying
from wager.compiler.frontend.entering import call_function, can_enter
from wager.compiler.frontend.kinds import NONE_TYPE
from wager.compiler.frontend.receivers import dispatch, receivers, require_types
from wager.compiler.frontend.sequels import (
    COMPARE,
    COMPARE_TO_BOOL,
    DISCARD,
    FALSITY,
    LENGTH,
    OPERATE,
    OPERATE_IN_PLACE,
    TRUTH,
    Sequel,
)
from wager.compiler.frontend.values import FUNCTION_TYPE, Boxed, Virtual
from wager.compiler.ir.graph import Value
from wager.cpython.bytecode import COMPARISON_METHODS, COMPARISONS, OPERATOR_METHODS, OPERATORS, UNARY_METHODS
from wager.snapshot.request import Attribute, TypeFacts

MOST_OPERATOR_TYPES = 3


def _method(b: Builder, facts: TypeFacts, name: str, count: int) -> Attribute | None:
    found = (facts.attributes or {}).get(name)
    return found if found and found.kind == "special" and can_enter(b, found.callee, count) else None


def guarded(b: Builder, depth: int, types: list[TypeFacts]) -> Value:
    """Something that keeps the class of a stack entry alive, once the entry is known to have one of the types."""
    item = b.peek(depth)
    return to_object(b, item.parts[0]) if isinstance(item, Virtual) and item.layout else require_types(b, item, types)


def call_special(b: Builder, name: str, depths: tuple[int, ...], sequel: Sequel, consumed: int | None = None) -> bool:
    """Call a method of the first of some stack entries, with all of them."""
    types = receivers(b, depths[0])
    if not 0 < len(types) <= (1 if sequel.repeats else MOST_OPERATOR_TYPES):
        return False
    if not all(_method(b, facts, name, len(depths)) for facts in types):
        return False

    def call(group: list[TypeFacts]) -> None:
        method = _method(b, group[0], name, len(depths))
        assert method
        target = Boxed(b.member(guarded(b, depths[0], group), method.symbol), FUNCTION_TYPE)
        args = [b.peek(depth) for depth in depths]
        call_function(b, target, method.callee, args, consumed or len(depths), (), sequel, b.stack[-len(depths) :])

    dispatch(b, depths[0], types, lambda facts: facts.symbol, call)
    return True


def _left_goes_first(b: Builder, name: str, count: int = 2) -> bool:
    """The right operand's method comes first if its class derives from the left one's."""
    left, right = receivers(b, 1), receivers(b, 0)
    if not left or not all(_method(b, facts, name, count) for facts in left):
        return False
    if b.peek().type or (not isinstance(b.peek(), Boxed) and not isinstance(b.peek(), Virtual)):
        return True
    if not right or any((facts.subclass_of or {}).get(other.symbol) for facts in right for other in left):
        return False
    guarded(b, 0, right)
    return True


@tries("binary")
def binary(b: Builder, arg: tuple[str, bool]) -> bool:
    operator, in_place = arg
    name, index = OPERATOR_METHODS[operator], OPERATORS.index(operator)
    left = receivers(b, 1)
    if in_place and any(f"__i{name}__" in (facts.attributes or ()) for facts in left):
        return call_special(b, f"__i{name}__", (1, 0), Sequel(OPERATE_IN_PLACE, detail=index + len(OPERATORS)))
    sequel = Sequel(OPERATE, detail=index + len(OPERATORS) * in_place)
    return _left_goes_first(b, f"__{name}__") and call_special(b, f"__{name}__", (1, 0), sequel)


@tries("compare")
def compare(b: Builder, arg: tuple[str, bool]) -> bool:
    relation, to_bool = arg
    sides = [receivers(b, depth) for depth in (1, 0)]
    if relation in ("==", "!=") and all(types and all(facts.equal_by_identity for facts in types) for types in sides):
        for depth, types in zip((1, 0), sides, strict=True):
            if b.peek(depth).type != NONE_TYPE:
                guarded(b, depth, types)
        same = identical(b, b.peek(1), b.peek(0))
        complete(b, 2, b.boolean(same if relation == "==" else b.negate(same)))
        return True
    name, sequel = (
        COMPARISON_METHODS[relation],
        Sequel(COMPARE_TO_BOOL if to_bool else COMPARE, detail=COMPARISONS.index(relation)),
    )
    return _left_goes_first(b, name) and call_special(b, name, (1, 0), sequel)


@tries("unary")
def unary(b: Builder, sign: str) -> bool:
    return call_special(b, UNARY_METHODS[sign], (0,), Sequel())


@tries("get_item")
def get_item(b: Builder, arg: None) -> bool:
    return call_special(b, "__getitem__", (1, 0), Sequel())


@tries("set_item")
def set_item(b: Builder, arg: None) -> bool:
    return call_special(b, "__setitem__", (1, 0, 2), Sequel(DISCARD))


@tries("contains")
def contains(b: Builder, inverted: bool) -> bool:
    return call_special(b, "__contains__", (0, 1), Sequel(FALSITY if inverted else TRUTH))


@tries("to_bool not branch")
def truth(b: Builder, condition: str | None) -> bool:
    types = receivers(b, 0)
    if (condition or "").endswith("none") or len(types) != 1:
        return False
    has_bool = "__bool__" in (types[0].attributes or ())
    sequel = Sequel(TRUTH if has_bool else LENGTH, detail=1, repeats=True)
    if not call_special(b, "__bool__" if has_bool else "__len__", (0,), sequel):
        return False
    drop_dying(b)
    with b.without_feedback():
        b.translate(b.instruction)
    return True
