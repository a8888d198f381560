"""Calls. A known Python function is inlined, or given a frame and called directly."""

from __future__ import annotations

from wager.compiler.frontend import builtins
from wager.compiler.frontend.boxing import as_type, to_object
from wager.compiler.frontend.builder import Builder, PathEnded, handles
from wager.compiler.frontend.effects import (
    check_unwatched,
    drop_dying,
    exit_if_raised,
    generic,
    make_frames_true,
    resume_after_foreign,
    show_position,
)
from wager.compiler.frontend.merge import merge
from wager.compiler.frontend.routines import GLOBAL_CELL, foreign, harmless
from wager.compiler.frontend.state import GLOBAL, Bytecode, Frame, Home
from wager.compiler.frontend.values import FUNCTION_TYPE, METHOD_TYPE, NONE_TYPE, TYPE_TYPE, Boxed, Item, Virtual
from wager.compiler.frontend.variables import flush, let_go
from wager.compiler.ir.graph import Value
from wager.compiler.ir.types import FIXED, MAYBE, NAMED, OBJECT, SOLID, THREAD, TYPES
from wager.cpython.bytecode import call_depth, callable_and_self, frame_release_order, has_plain_signature
from wager.cpython.flow import first_statement
from wager.cpython.layout import L
from wager.snapshot.request import Callee, Constant
from wager.snapshot.shared import FRAME_ROOM, MANY_CALLEES

MOST_INLINED_INSTRUCTIONS, LARGEST_INLINED, DEEPEST_INLINED = 900, 160, 5
LONGEST_INLINED_RUN = 300
"""A call that runs more instructions than this gains little from being inlined."""

_CALL, _CALL_FRAME = foreign("call_any", "io+>M"), foreign("call_frame", "ii>M")
_DROP_FRAME, _NEW_INSTANCE = foreign("drop_frame", "ii>v"), harmless("new_instance", "o>O")
_CONSTRUCTED = foreign("constructed", "ss>M")


@handles("call call_keywords")
def call(b: Builder, arg: object) -> None:
    depth = call_depth(b.instruction)
    names = _keyword_names(b)
    keywords = [name.value for name in names.value] if names else []
    function, instance = callable_and_self(b.stack[-depth - 2 : len(b.stack) - depth], b.null)
    place = depth + (b.peek(depth + 1) is function)
    callee = _expected_callee(b, function, place)
    if callee and not (isinstance(instance, Boxed) and instance is not b.null and instance.value.type is MAYBE):
        first = len(b.stack) - depth
        args = [
            *([] if instance is b.null else [instance]),
            *b.stack[first : first + depth - (b.instruction.op != "call")],
        ]
        if _call_known(b, callee, function, args, keywords, depth + 2):
            return
    names_object = b.symbol(names.symbol, SOLID) if names else b.graph.null
    items = b.stack[-depth - 2 : len(b.stack) - (b.instruction.op != "call")]
    generic(b, _CALL, [b.thread, names_object, *items], depth + 2, polls=True)


def _keyword_names(b: Builder) -> Constant | None:
    if b.instruction.op == "call":
        index = b.instruction.arg[1]
        return None if index is None else b.frame.bytecode.code.constants[index]
    names = b.peek()
    assert isinstance(names, Boxed)
    return names.constant


def _expected_callee(b: Builder, function: Item, place: int) -> Callee | None:
    if b.losses("callee") > 2:
        return None
    if isinstance(function, Boxed) and function.callee and not b.losses("callee"):
        return function.callee
    operand = b.feedback(place)
    if operand.flags & MANY_CALLEES or len(operand.types) != 1 or len(operand.callees or ()) != 1:
        return None
    return operand.callees[0] if operand.callees else None


def _call_known(
    b: Builder, callee: Callee, function: Item, args: list[Item], keywords: list[str], consumed: int
) -> bool:
    if callee.kind in ("builtin", "descriptor", "type"):
        return not keywords and builtins.call(b, callee, function, args, consumed)
    if callee.kind == "class":
        return _construct(b, callee, function, args, keywords, consumed)
    if not can_enter(b, callee, len(args) + (callee.kind == "method"), keywords):
        return False
    if callee.kind == "method":
        if isinstance(function, Virtual) and function.kind == "method":
            function, instance = function.parts
        else:
            method = as_type(b, function, METHOD_TYPE, "callee")
            function, instance = (b.borrow(method, field.offset, FIXED) for field in (L.method_function, L.method_self))
        args = [instance, *args]
    call_function(b, Boxed(to_object(b, function), function.type, callee=callee), args, consumed, keywords)
    return True


def _construct(
    b: Builder, callee: Callee, function: Item, args: list[Item], keywords: list[str], consumed: int
) -> bool:
    initialiser = callee.initialiser
    if not initialiser or not can_enter(b, initialiser.callee, len(args) + 1, keywords):
        return False
    kind = as_type(b, function, TYPE_TYPE, "callee")
    kind = b.checked(kind, b.compare("==", b.load(kind, L.type_version, TYPES), b.symbol(callee.symbol)), "callee")
    method = Boxed(b.member(kind, initialiser.symbol), callee=initialiser.callee)
    instance = Boxed(b.emit("call", kind, imm=_NEW_INSTANCE, result=SOLID))
    call_function(b, method, [instance, *args], consumed, keywords, instance)
    return True


def _parameter_places(bytecode: Bytecode, count: int, keywords: list[str]) -> list[int] | None:
    """For each argument, the parameter that it fills."""
    positional, positional_only, keyword_only = bytecode.code.arguments
    names = bytecode.code.slots[: positional + keyword_only]
    given = count - len(keywords)
    if given > positional or any(name not in names[max(positional_only, given) :] for name in keywords):
        return None
    return [*range(given), *map(names.index, keywords)]


def can_enter(b: Builder, callee: Callee | None, count: int, keywords: list[str] | None = None) -> bool:
    if not callee or callee.code is None or b.losses("callee") > 2 or b.losses("depth") > 2:
        return False
    bytecode = b.bytecodes[callee.code]
    fits = b.frame.room + bytecode.frame_length <= FRAME_ROOM
    return (
        fits
        and has_plain_signature(bytecode.code.flags)
        and _parameter_places(bytecode, count, keywords or []) is not None
    )


def _default(b: Builder, function: Value, bytecode: Bytecode, index: int) -> Item:
    code = bytecode.code
    from_end = code.arguments[0] - index
    if from_end > 0:
        defaults = b.emit("guard_bound", b.load_ref(function, L.function_defaults.offset, TYPES, MAYBE), bet="callee")
        length = b.load(defaults, L.size, op="length")
        place = b.emit("guard_index", b.emit("sub", length, b.const(from_end)), length, bet="callee")
        return b.borrow(b.emit("element", defaults, place, imm=8), L.tuple_items.offset, FIXED)
    table = b.load(function, L.function_kwdefaults, TYPES)
    name = code.slot_names[index]
    cell = b.call(
        GLOBAL_CELL, b.checked(table, b.compare("!=", table, 0), "callee"), b.const(0), b.symbol(name.symbol, OBJECT)
    )
    return Boxed(b.emit("guard_bound", b.borrow(cell, 0, f"{NAMED}:{name.value}", MAYBE).value, bet="callee"))


def call_function(
    b: Builder,
    target: Boxed,
    args: list[Item],
    consumed: int,
    keywords: list[str] | None = None,
    instance: Item | None = None,
) -> None:
    """Make the current instruction a call that `can_enter` has allowed. With `instance`, that is its result."""
    callee, caller = target.callee, b.frame
    assert callee and callee.code is not None
    bytecode = b.bytecodes[callee.code]
    code = bytecode.code
    function = as_type(b, target, FUNCTION_TYPE, "callee")
    function = b.checked(
        function, b.compare("==", b.load(function, L.function_code, TYPES), b.symbol(code.symbol)), "callee"
    )
    places = _parameter_places(bytecode, len(args), keywords or [])
    assert places is not None
    parameters = dict(zip(places, args, strict=True))
    for index in range(code.arguments[0] + code.arguments[2]):
        if index not in parameters:
            parameters[index] = _default(b, function, bytecode, index)
    tables = [b.load(function, field) for field in (L.function_globals, L.function_builtins)]
    inlines = _should_inline(b, bytecode)
    if inlines and callee.same_globals and not b.losses("globals"):
        b.guard(
            b.emit("and", b.compare("==", tables[0], caller.globals), b.compare("==", tables[1], caller.builtins)),
            "globals",
        )
        tables = [caller.globals, caller.builtins]
    b.guard(b.compare(">", b.load(b.thread, L.thread_depth_left, THREAD), len(b.frames) - b.state.linked + 1), "depth")

    base = len(b.stack) - consumed
    operands = b.stack[base:]
    b.stack[base:] = [*([instance] if instance else []), Boxed(function, FUNCTION_TYPE)]
    address = b.emit("add", b.frame_stack, b.const(caller.room))
    frame = Frame(bytecode, len(b.frames), address, tables[0], tables[1], bytecode.instructions[0], 0, len(b.stack))
    frame.room, frame.constructs = caller.room + bytecode.frame_length, instance is not None
    frame.path = (*caller.path, (caller.bytecode.index, caller.instruction.start))
    for index in range(len(code.slots)):
        item = b.state.latest(parameters.get(index, b.null))
        b.state.homes[frame.depth, index] = Home(item, b.const(item is not b.null))
    b.frames.append(frame)
    try:
        _inline(b, frame) if inlines else _call_directly(b, frame)
    finally:
        del b.frames[frame.depth :]
    # A bound method or a class is not needed once the call has begun, and is given up here.
    for item in operands:
        if not any(item is other or b.state.latest(item) is b.state.latest(other) for other in args):
            let_go(b, item)


def _should_inline(b: Builder, bytecode: Bytecode) -> bool:
    sites, size = bytecode.code.sites, len(bytecode.instructions)
    entry = sites.get(first_statement(bytecode.instructions))
    if not entry or not entry.count or b.snapshot.generic or len(b.frames) > DEEPEST_INLINED:
        return False
    spent = sum(len(b.bytecodes[index].instructions) for index in b.inlined)
    if size > LARGEST_INLINED or spent + size > MOST_INLINED_INSTRUCTIONS:
        return False
    if sum(frame.bytecode is bytecode for frame in b.frames) > (size < 40):
        return False
    if any(
        i.op in ("unsupported", "raise") and i.start in sites and sites[i.start].count for i in bytecode.instructions
    ):
        return False
    return sum(site.count for site in sites.values()) < LONGEST_INLINED_RUN * entry.count


def _inline(b: Builder, frame: Frame) -> None:
    b.inlined.append(frame.bytecode.index)
    b.run_inlined()
    b.frames.pop()
    if not frame.returns:
        raise PathEnded
    caller = b.frame
    caller.offset = caller.instruction.next
    b.state = merge(b, frame.returns)


def _call_directly(b: Builder, frame: Frame) -> None:
    start = first_statement(frame.bytecode.instructions)
    for instruction in frame.bytecode.instructions:
        if instruction.start < start:
            frame.instruction = instruction
            b.translate(instruction)
    b.dying = []
    make_frames_true(b)
    result = b.call(_CALL_FRAME, b.thread, frame.address)
    b.frames.pop()
    b.state.linked -= 1
    b.stack.pop()
    if frame.constructs:
        result = b.call(_CONSTRUCTED, result, to_object(b, b.stack.pop()))
    resume_after_foreign(b, Boxed(exit_if_raised(b, b.graph.true, result)))


@handles("return")
def return_(b: Builder, arg: None) -> None:
    frame, state = b.frame, b.state
    if frame.depth == 0 and b.snapshot.is_loop:
        b.leave("loop end", here=True)
    if frame.constructs and b.peek().type != NONE_TYPE:
        b.guard(b.compare("==", to_object(b, b.peek()), b.none.value), "type")
    if frame.depth < state.linked:
        b.guard(b.compare("==", b.load(frame.address, L.frame_object, THREAD), 0), "frame object")
    if frame.depth == 0:
        for key in [key for key in state.homes if key[0] == GLOBAL]:
            flush(b, key)
        show_position(b, frame)
        b.emit("return", to_object(b, b.peek()))
        raise PathEnded
    result = b.stack.pop()
    homes = [state.homes.pop((frame.depth, index), None) for index in range(len(frame.bytecode.code.slots))]
    function = b.stack.pop()
    if not frame.constructs:
        b.stack.append(result)
    b.frames.pop()
    caller = b.frame
    caller.offset = caller.instruction.next
    try:
        if frame.depth < state.linked:
            state.linked -= 1
            make_frames_true(b)
            b.call(_DROP_FRAME, b.thread, frame.address)
            check_unwatched(b)
        else:
            for item in [*(home.item for home in frame_release_order(homes) if home), function]:
                let_go(b, item)
            drop_dying(b)
        frame.returns.append(b.state)
    finally:
        b.frames.append(frame)
    raise PathEnded
