"""Entering a known Python function: inline, as a subroutine, or in a real frame."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from wager.compiler.frontend import subroutines
from wager.compiler.frontend.arguments import bind, lacks_arguments, parameter_places
from wager.compiler.frontend.boxing import as_type, to_object
from wager.compiler.frontend.builder import Builder, PathEnded
from wager.compiler.frontend.effects import exit_if_raised, make_frames_true, resume_after_foreign, unwind
from wager.compiler.frontend.estimate import DIRECT_CALL
from wager.compiler.frontend.merge import merge
from wager.compiler.frontend.routines import foreign
from wager.compiler.frontend.sequels import DISCARD, FUSE, MEMOISE, MOST_HELD, RESUME, Sequel
from wager.compiler.frontend.state import Bytecode, Frame, Home
from wager.compiler.frontend.values import FUNCTION_TYPE, Boxed, Item, Number, Virtual
from wager.compiler.frontend.variables import let_go
from wager.compiler.ir.graph import Value
from wager.compiler.ir.types import TYPES
from wager.cpython.bytecode import argument_count, runs_when_called
from wager.cpython.flow import first_statement
from wager.cpython.layout import L
from wager.snapshot.request import Callee
from wager.snapshot.shared import FRAME_ROOM

MOST_INLINED_INSTRUCTIONS, LARGEST_INLINED, ALWAYS_INLINED, DEEPEST_INLINED = 450, 160, 24, 6
LONGEST_INLINED_RUN = 300
"""A call that logs more sites than this gains little from being inlined."""

LONGEST_TAKEN_IN, LONGEST_RARELY_TAKEN_IN = 600, 2000
"""A call that passes more sites than this, counting its callees, is left to a unit of its own."""

_CALL_FRAME, _CONCLUDE = foreign("call_frame", "iii>M"), foreign("conclude_call", "sisss>M")
_PLAIN = Sequel()


def can_enter(
    b: Builder, callee: Callee | None, count: int, keywords: Sequence[str] = (), suspends: bool = False
) -> bool:
    if not callee or callee.code is None or b.losses("callee") > 3 or b.losses("depth") > 2:
        return False
    bytecode = b.bytecodes[callee.code]
    fits = b.frame.room + bytecode.frame_length <= FRAME_ROOM and runs_when_called(bytecode.code.flags) != suspends
    return fits and parameter_places(bytecode, count, keywords) is not None


def prepare(
    b: Builder, target: Item, callee: Callee, args: list[Item], keywords: Sequence[str] = ()
) -> tuple[Item, tuple[Value, Value], list[Item]]:
    """Guard a call. Gives the function, its globals and builtins, and its parameters."""
    assert callee.code is not None
    bytecode, target = b.bytecodes[callee.code], b.state.latest(target)
    if isinstance(target, Virtual) and target.kind == "function" and not lacks_arguments(bytecode, len(args), keywords):
        code, maker = target.parts[0], _maker(b, target)
        if maker and isinstance(code, Boxed) and code.value.imm == bytecode.code.symbol:
            return target, (maker.globals, maker.builtins), bind(b, None, bytecode, args, keywords)
    function = as_type(b, target, FUNCTION_TYPE, "callee")
    is_known = b.compare("==", b.load(function, L.function_code, TYPES), b.symbol(bytecode.code.symbol))
    function = b.checked(function, is_known, "callee")
    parameters = bind(b, function, bytecode, args, keywords)
    checked = Boxed(function, FUNCTION_TYPE)
    return checked, tables_of(b, checked, bytecode, callee.same_globals), parameters


def tables_of(b: Builder, target: Item, bytecode: Bytecode, same_globals: bool) -> tuple[Value, Value]:
    if maker := _maker(b, target):
        return maker.globals, maker.builtins
    function = to_object(b, target)
    tables = b.load(function, L.function_globals), b.load(function, L.function_builtins)
    return shared_tables(b, tables, bytecode, same_globals)


def shared_tables(
    b: Builder, tables: tuple[Value, Value], bytecode: Bytecode, same_globals: bool
) -> tuple[Value, Value]:
    """A callee's globals and builtins, or the caller's if the bet is that they are the same."""
    if same_globals and bytecode.uses_globals and not b.losses("globals"):
        same = b.emit("and", b.compare("==", tables[0], b.frame.globals), b.compare("==", tables[1], b.frame.builtins))
        b.guard(same, "globals")
        tables = b.frame.globals, b.frame.builtins
    return tables


def _maker(b: Builder, function: Item) -> Frame | None:
    """A frame with the globals of a function that has not been allocated."""
    table = function.parts[1] if isinstance(function, Virtual) and function.kind == "function" else None
    return next((frame for frame in b.frames if isinstance(table, Number) and frame.globals is table.raw), None)


def require_depth(b: Builder, sequel: Sequel) -> None:
    b.guard(b.compare(">", b.depth_left(), b.unlinked_depth() + sequel.extra_depth + 1), "depth")


def call_function(
    b: Builder,
    target: Item,
    callee: Callee | None,
    args: list[Item],
    consumed: int,
    keywords: Sequence[str] = (),
    sequel: Sequel = _PLAIN,
    held: Sequence[Item] = (),
    once_sure: Callable[[], None] | None = None,
) -> None:
    """Make the current instruction a call that `can_enter` has allowed. `once_sure` follows its last guard."""
    assert callee and callee.code is not None
    bytecode, sequel = b.bytecodes[callee.code], sequel._replace(held=len(held))
    for item in list(b.stack):
        if isinstance(item, Virtual) and item.is_window:
            to_object(b, item)
    function, tables, parameters = prepare(b, target, callee, args, keywords)
    require_depth(b, sequel)
    subroutine = None
    stands_alone = _stands_alone(b, callee.code)
    may_inline = not stands_alone and sequel.kind != MEMOISE
    if not stands_alone and not (may_inline and _is_worth_inlining(b, bytecode)):
        subroutine = subroutines.choose(b, bytecode, sequel, parameters)
    if subroutine:
        subroutines.require_stack(b)
    if once_sure:
        once_sure()
    base = len(b.stack) - consumed
    operands = b.stack[base:]
    b.stack[base:] = map(b.state.latest, held)
    passed = {b.state.latest(item) for item in (*args, *held, target)}
    for item in operands:
        if b.state.latest(item) not in passed:
            let_go(b, item)
    if subroutine:
        subroutines.invoke(b, subroutine, function, parameters, sequel)
        return
    inlines = may_inline and can_inline(b, bytecode)
    frame = open_frame(b, bytecode, function, tables, parameters, sequel)
    try:
        inline(b, frame) if inlines else _call_directly(b, frame)
    finally:
        del b.frames[frame.depth :]


def _stands_alone(b: Builder, code: int) -> bool:
    """A direct call is foreign, and slows the code around it. That is no loss if the callee has most of the work."""
    calls = b.compilation.call_graph
    work = calls.work_per_call(code)
    if work <= LONGEST_TAKEN_IN or b.is_frameless or calls.calls(code, 0):
        return False
    own = sum(site.count for site in b.frames[0].bytecode.code.sites.values())
    return work > LONGEST_RARELY_TAKEN_IN or work * b.frame.frequency > own


def frame_over(b: Builder, bytecode: Bytecode, address: Value, tables: tuple[Value, Value], sequel: Sequel) -> Frame:
    caller = b.frame
    frame = Frame(bytecode, len(b.frames), address, *tables, bytecode.instructions[0], 0, len(b.stack))
    frame.room, frame.sequel = caller.room, sequel
    frame.weight = caller.frequency / max(bytecode.entrances if sequel.kind in (RESUME, FUSE) else bytecode.calls, 1)
    frame.path = (*caller.path, (caller.bytecode.index, caller.instruction.start))
    return frame


def open_frame(
    b: Builder,
    bytecode: Bytecode,
    function: Item,
    tables: tuple[Value, Value],
    parameters: list[Item],
    sequel: Sequel,
    is_paused: bool = False,
) -> Frame:
    """After a generator's arguments, or all its locals if it is paused, comes its stack."""
    b.stack.append(b.state.latest(function))
    frame = frame_over(b, bytecode, b.emit("add", b.frame_stack, b.const(b.frame.room)), tables, sequel)
    frame.room += bytecode.frame_length
    count = len(bytecode.code.slots) if is_paused else argument_count(bytecode.code.arguments, bytecode.code.flags)
    for index in range(len(bytecode.code.slots)):
        item = b.state.latest(parameters[index]) if index < count else b.null
        b.state.homes[frame.depth, index] = Home(item, b.const(item is not b.null))
    b.stack.extend(map(b.state.latest, parameters[count:]))
    b.frames.append(frame)
    return frame


def can_inline(b: Builder, bytecode: Bytecode) -> bool:
    size = bytecode.seen_size
    if not bytecode.entrances or b.snapshot.generic or len(b.frames) > DEEPEST_INLINED or size > LARGEST_INLINED:
        return False
    spent = sum(b.bytecodes[index].seen_size for index in b.graph.codes)
    is_tiny = size <= ALWAYS_INLINED and not bytecode.makes_calls
    if spent + size > MOST_INLINED_INSTRUCTIONS * (1 + is_tiny + _is_hottest(b)) // (
        1 + b.is_frameless
    ) or bytecode.runs("unsupported"):
        return False
    copies = sum(frame.bytecode is bytecode for frame in b.frames)
    return (is_tiny or not b.compilation.is_large()) and copies <= (size < 40) and (is_tiny or not _is_megamorphic(b))


def _is_hottest(b: Builder) -> bool:
    """Whether this is in the busiest part of a function with loops."""
    root = b.frames[0]
    here = root.bytecode.code.sites.get(root.instruction.start)
    busiest = max(site.count for site in root.bytecode.code.sites.values())
    return bool(here and here.count * 2 > busiest > 16 * root.bytecode.calls and len(root.bytecode.flow.loops) > 1)


def _is_megamorphic(b: Builder) -> bool:
    site = b.frame.bytecode.code.sites.get(b.instruction.start)
    return bool(
        site and any(len(operand.callees or ()) > (2 if b.is_frameless else 4) for operand in site.operands[-2:])
    )


def _is_worth_inlining(b: Builder, bytecode: Bytecode) -> bool:
    if not can_inline(b, bytecode):
        return False
    if bytecode.seen_size <= ALWAYS_INLINED:
        return True
    sites = b.frame.bytecode.code.sites
    here = sites.get(b.instruction.start)
    is_rare = not here or here.count * 12 < max(site.count for site in sites.values())
    is_long = sum(site.count for site in bytecode.code.sites.values()) > LONGEST_INLINED_RUN * bytecode.calls
    copies = b.graph.codes.count(bytecode.index)
    return not is_rare and not is_long and copies * bytecode.seen_size < LARGEST_INLINED


def inline(b: Builder, frame: Frame) -> None:
    b.graph.codes.append(frame.bytecode.index)
    b.walk({frame.offset: b.state})
    b.frames.pop()
    for b.state in frame.raised:
        unwind(b)
    if not frame.returns:
        raise PathEnded
    b.frame.offset = b.instruction.start if frame.sequel.repeats else b.instruction.next
    b.state = merge(b, frame.returns)


def _call_directly(b: Builder, frame: Frame) -> None:
    start, sequel = first_statement(frame.bytecode.instructions), frame.sequel
    for instruction in frame.bytecode.instructions:
        if instruction.start < start:
            frame.instruction = instruction
            b.translate(instruction)
    make_frames_true(b)
    b.estimate.instructions += frame.weight * frame.bytecode.calls * min(frame.bytecode.seen_size, DIRECT_CALL)
    result = b.call(_CALL_FRAME, b.thread, frame.address, b.const(sequel.extra_depth))
    b.frames.pop()
    b.state.linked -= 1
    b.stack.pop()
    if not sequel.is_trivial:
        held = [to_object(b, b.stack.pop()) for _ in range(sequel.held)][::-1]
        result = b.call(
            _CONCLUDE, result, b.const(sequel.word(b.instruction.op)), *held, *[b.graph.null] * (MOST_HELD - len(held))
        )
    outcome = Boxed(exit_if_raised(b, b.graph.true, result))
    offset = b.instruction.start if sequel.repeats else None
    resume_after_foreign(b, *([] if sequel.kind == DISCARD else [outcome]), offset=offset)
