"""Call instructions: which callees to bet on, and how to call each."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from wager.compiler.frontend import builtins, generators
from wager.compiler.frontend.boxing import as_class, as_type, expected_type, known_parts, to_object, tuple_item
from wager.compiler.frontend.builder import Builder, handles, tries
from wager.compiler.frontend.effects import complete, generic
from wager.compiler.frontend.entering import call_function, can_enter
from wager.compiler.frontend.keyed import call_with_key
from wager.compiler.frontend.memos import call_memoised
from wager.compiler.frontend.operators import guarded
from wager.compiler.frontend.receivers import receivers
from wager.compiler.frontend.routines import NEW_INSTANCE, foreign, harmless
from wager.compiler.frontend.sequels import CALL_OBJECT, CONSTRUCT, MOST_HELD, Sequel
from wager.compiler.frontend.values import (
    FUNCTION_TYPE,
    METHOD_TYPE,
    TUPLE_TYPE,
    TYPE_TYPE,
    Boxed,
    Item,
    Layout,
    Virtual,
    is_inert,
)
from wager.compiler.ir.graph import Value
from wager.compiler.ir.types import FIXED, MAYBE, SOLID, TYPES
from wager.cpython.bytecode import call_depth, callable_and_self
from wager.cpython.layout import STAR_CALLS_HAND_OVER, L
from wager.snapshot.request import Callee, Constant
from wager.snapshot.shared import MANY_CALLEES

CALL, _NEW_TUPLE_OF = foreign("call_any", "io+>M"), harmless("new_tuple_of", "o*>O")
_BY_CONVENTION = {
    "none": foreign("call_c_with_one", "ioo>M"),
    "one": foreign("call_c_with_one", "ioo>M"),
    "fast": foreign("call_c_fast", "io*>M"),
}


@handles("call call_keywords")
def call(b: Builder, arg: object) -> None:
    depth = call_depth(b.instruction)
    function, instance = callable_and_self(b.stack[-depth - 2 : len(b.stack) - depth], b.null)
    place = depth + (b.peek(depth + 1) is function)
    callees = expected_callees(b, function, place)
    if isinstance(instance, Boxed) and instance is not b.null and instance.value.type is MAYBE:
        callees = []
    if len(callees) > 1:
        conditions = [_is_callee(b, b.peek(place), callee) for callee in callees[:-1]]
        b.cases([(test, partial(_call_one, b, callee)) for test, callee in zip(conditions, callees, strict=False)])
    _call_one(b, callees[-1] if callees else None)


def _call_one(b: Builder, callee: Callee | None) -> None:
    depth, has_names = call_depth(b.instruction), b.instruction.op != "call"
    names = _keyword_names(b)
    function, instance = callable_and_self(b.stack[-depth - 2 : len(b.stack) - depth], b.null)
    args = [*([] if instance is b.null else [instance]), *b.stack[len(b.stack) - depth : len(b.stack) - has_names]]
    keywords = [name.value for name in names.value] if names and names.value else []
    if callee and (keywords or not names) and call_known(b, callee, function, args, keywords, depth + 2):
        return
    is_plain_call = instance is b.null and (keywords or not names)
    if not (is_plain_call and _call_object(b, depth + (b.peek(depth + 1) is function), args, keywords)):
        call_generically(b)


def _call_object(b: Builder, place: int, args: list[Item], keywords: list[str]) -> bool:
    """An instance whose class has `__call__` in Python. The operands outlive the call."""
    types, held = receivers(b, place), [b.peek(place), *(arg for arg in args if not is_inert(arg))]
    method = (types[0].attributes or {}).get("__call__") if len(types) == 1 else None
    if (
        not method
        or method.kind != "special"
        or len(held) > MOST_HELD
        or not can_enter(b, method.callee, len(args) + 1, keywords)
    ):
        return False
    target = Boxed(b.member(guarded(b, place, types), method.symbol), FUNCTION_TYPE)
    consumed = call_depth(b.instruction) + 2
    call_function(b, target, method.callee, [held[0], *args], consumed, keywords, Sequel(CALL_OBJECT), held)
    return True


def call_generically(b: Builder) -> None:
    depth, names = call_depth(b.instruction), _keyword_names(b)
    items = b.stack[-depth - 2 : len(b.stack) - (b.instruction.op != "call")]
    generic(
        b, CALL, [b.thread, b.symbol(names.symbol, SOLID) if names else b.graph.null, *items], depth + 2, polls=True
    )


def _keyword_names(b: Builder) -> Constant | None:
    if b.instruction.op == "call":
        index = b.instruction.arg[1]
        return None if index is None else b.frame.bytecode.code.constants[index]
    names = b.peek()
    assert isinstance(names, Boxed)
    return names.constant


def expected_callees(b: Builder, function: Item, place: int) -> list[Callee]:
    if b.losses("callee") > 3:
        return []
    if isinstance(function, Boxed) and function.callees and not b.losses("callee"):
        callees = list(function.callees)
    else:
        operand = b.feedback(place)
        callees = [] if operand.flags & MANY_CALLEES else operand.callees or []
    if isinstance(function, Virtual) and function.kind == "function" and isinstance(code := function.parts[0], Boxed):
        return [c for c in callees if c.code is not None and b.bytecodes[c.code].code.symbol == code.value.imm][:1]
    if len(callees) > 1 and not all(c.kind == callees[0].kind != "builtin" and _can_tell(c) for c in callees):
        return []
    return callees


def _can_tell(callee: Callee) -> bool:
    return callee.kind == "class" or (callee.code is not None and callee.kind in ("function", "method"))


def _is_callee(b: Builder, item: Item, callee: Callee) -> Value:
    if callee.kind == "class":
        kind = as_class(b, item, "callee")
        return b.compare("==", b.load(kind, L.type_version, TYPES), b.symbol(callee.symbol))
    assert callee.code is not None
    function = as_type(b, _unbound(b, item)[0] if callee.kind == "method" else item, FUNCTION_TYPE, "callee")
    return b.compare("==", b.load(function, L.function_code, TYPES), b.symbol(b.bytecodes[callee.code].code.symbol))


def _unbound(b: Builder, method: Item) -> Sequence[Item]:
    if isinstance(method, Virtual) and method.kind == "method":
        return method.parts
    real = as_type(b, method, METHOD_TYPE, "callee")
    return [b.borrow(real, field.offset, FIXED) for field in (L.method_function, L.method_self)]


def call_known(
    b: Builder, callee: Callee, function: Item, args: list[Item], keywords: list[str], consumed: int
) -> bool:
    if callee.kind in ("builtin", "descriptor", "type"):
        if generators.consume(b, callee, function, args, keywords, consumed):
            return True
        if keywords == ["key"] and len(args) == 2 and callee.name in ("min", "max"):
            return call_with_key(b, callee, function, expected_callees(b, args[1], consumed - 4), consumed)
        if keywords:
            return (callee.name, keywords) == ("zip", ["strict"]) and builtins.call_zip(
                b, callee, function, len(args) - 1, consumed
            )
        return builtins.call(b, callee, function, args, consumed) or _call_c(b, callee, function, args, consumed)
    if callee.kind == "generator":
        return False
    if callee.kind == "memo":
        return not keywords and len(args) == consumed - 2 and call_memoised(b, callee, len(args), consumed)
    if callee.kind == "class":
        return _construct(b, callee, function, args, keywords, consumed)
    count = len(args) + (callee.kind == "method")
    suspends = can_enter(b, callee, count, keywords, suspends=True)
    if not suspends and not can_enter(b, callee, count, keywords):
        return False
    if callee.kind == "method":
        function, instance = _unbound(b, function)
        args = [instance, *args]
    if suspends:
        return generators.create(b, function, callee, args, keywords, consumed)
    call_function(b, function, callee, args, consumed, keywords)
    return True


def _call_c(b: Builder, callee: Callee, function: Item, args: list[Item], consumed: int) -> bool:
    """Straight through the C function's pointer."""
    is_method = callee.kind == "descriptor"
    if callee.convention not in _BY_CONVENTION or (
        is_method and not (isinstance(function, Boxed) and function.callees)
    ):
        return False
    if len(args) - is_method != {"none": 0, "one": 1}.get(callee.convention, len(args) - is_method):
        return False
    builtins.require_callee(b, callee, function)
    receiver = args[0] if is_method else Boxed(b.load_ref(to_object(b, function), L.builtin_self.offset, FIXED, MAYBE))
    passed = [b.null] if callee.convention == "none" else args[is_method:]
    generic(b, _BY_CONVENTION[callee.convention], [b.symbol(callee.symbol), receiver, *passed], consumed, polls=True)
    return True


def _construct(
    b: Builder, callee: Callee, function: Item, args: list[Item], keywords: list[str], consumed: int
) -> bool:
    initialiser = callee.initialiser
    is_record = callee.tuple_fields == len(args) and not keywords
    is_bare = (callee.is_bare or callee.is_container) and not args
    if not (is_record or is_bare or (initialiser and can_enter(b, initialiser.callee, len(args) + 1, keywords))):
        return False
    kind = b.checked(as_class(b, function, "callee"), _is_callee(b, function, callee), "callee")
    if is_record:
        made = b.emit("call", kind, *(to_object(b, arg) for arg in args), imm=_NEW_TUPLE_OF, result=SOLID)
        b.stack[len(b.stack) - len(args) :] = [b.none] * len(args)
        complete(b, consumed, Boxed(made))
        return True
    b.state.safe.add(kind.root)
    if callee.is_container:
        complete(b, consumed, Boxed(b.emit("call", kind, imm=NEW_INSTANCE, result=SOLID)))
        return True
    instance = Virtual("instance", (Boxed(kind, TYPE_TYPE),), Layout(callee.symbol, ()))
    if initialiser:
        method = Boxed(b.member(kind, initialiser.symbol), FUNCTION_TYPE)
        call_function(
            b, method, initialiser.callee, [instance, *args], consumed, keywords, Sequel(CONSTRUCT), [instance]
        )
    else:
        complete(b, consumed, instance)
    return True


@tries("call_star")
def pass_through(b: Builder, has_keywords: bool) -> bool:
    """`f(*args, **kwargs)`, where the tuple's length is known or can be guessed, and the dict is empty."""
    count, keywords, spread = 3 + has_keywords, b.peek() if has_keywords else b.null, b.peek(int(has_keywords))
    function, _ = callable_and_self(b.stack[-count : 2 - count], b.null)
    callees = expected_callees(b, function, count - 1 - (b.peek(count - 1) is not function))
    is_empty = keywords is b.null or (isinstance(keywords, Virtual) and keywords.kind == "dict")
    if not is_empty or len(callees) != 1 or callees[0].kind not in ("function", "method") or callees[0].code is None:
        return False
    # Where the tuple outlives the callee's frame, a variable must do its work of keeping the arguments.
    if not STAR_CALLS_HAND_OVER and all(home.item is not spread for home in b.state.homes.values()):
        return False
    args = known_parts(b, spread)
    if args is None and expected_type(b, int(has_keywords)) == TUPLE_TYPE and not b.losses("length"):
        real, length = (
            as_type(b, spread, TUPLE_TYPE),
            b.bytecodes[callees[0].code].code.arguments[0] - (callees[0].kind == "method"),
        )
        real = b.checked(real, b.compare("==", b.load(real, L.size, op="length"), length), "length")
        args = [tuple_item(b, real, index) for index in range(length)]
    return args is not None and call_known(b, callees[0], function, args, [], count)
