"""Suspending and resuming real generators. One whose code the log knows is inlined at its `for` or `await`."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial, reduce
from typing import NoReturn

from wager.compiler.frontend import entering
from wager.compiler.frontend.boxing import as_type, to_object
from wager.compiler.frontend.builder import Builder, PathEnded, tries
from wager.compiler.frontend.effects import make_frames_true
from wager.compiler.frontend.estimate import DIRECT_CALL
from wager.compiler.frontend.routines import foreign, harmless
from wager.compiler.frontend.sequels import RESUME, Sequel
from wager.compiler.frontend.state import Bytecode, Frame, State
from wager.compiler.frontend.values import COROUTINE_TYPE, GENERATOR_TYPE, Boxed, Item, Virtual
from wager.compiler.frontend.variables import flush, link_frames
from wager.compiler.ir.graph import Value
from wager.compiler.ir.types import INT, MAYBE, SLOTS, THREAD, Place
from wager.cpython.bytecode import COROUTINE, RESUME_LENGTH
from wager.cpython.layout import (
    CREATED,
    DELEGATING,
    EXECUTING,
    PAIRED_ITERATORS,
    RESUMES_AT_POSITION,
    STACK_POINTER,
    SUSPENDED,
    THREAD_BREAKER,
    L,
)
from wager.snapshot.shared import MANY_CALLEES

_FINISH = foreign("finish_generator", "ii>v")
_MAKE_ITERATORS = harmless("make_iterators_real", "ii>v", SLOTS, SLOTS + "+")
_STATES = "generators"
_FRAME = L.generator_frame.offset


def _set_stack_depth(b: Builder, depth: int) -> None:
    slots = len(b.frame.bytecode.code.slots) + depth
    top = b.emit("add", b.frame.address, b.const(L.frame_slots.offset + 8 * slots)) if STACK_POINTER else b.const(slots)
    b.store(b.frame.address, L.frame_stack, top, "position")


def _stack_place(b: Builder, index: int) -> Place:
    slot = len(b.frame.bytecode.code.slots) + index
    return Place(L.frame_slots.offset + 8 * slot, 8, f"{b.frame.region}.{slot}")


def take_stack(b: Builder, depth: int) -> None:
    """A resumed generator's stack becomes compiled code's own."""
    if PAIRED_ITERATORS and depth > 1:
        words = [b.emit("load", b.frame.address, imm=_stack_place(b, index), result=INT) for index in range(1, depth)]
        b.call(_MAKE_ITERATORS, b.frame.address, reduce(partial(b.emit, "or"), words))
    for index in range(depth):
        b.stack.append(Boxed(b.emit("load_ref", b.frame.address, imm=_stack_place(b, index), result=MAYBE)))
        b.emit("swap", b.frame.address, b.graph.null, imm=_stack_place(b, index))
    if depth:
        _set_stack_depth(b, 0)


def save_frame(b: Builder) -> None:
    """At a `yield`, store the innermost frame's locals, and all of its stack but the top."""
    frame = b.frame
    if any(isinstance(item, Virtual) and item.kind == "offset" for item in b.stack[frame.base :]):
        b.leave("unsupported")
    for item in b.stack[frame.base : -1]:
        to_object(b, item)
    for key in [key for key in b.state.homes if key[0] == frame.depth or not frame.depth]:
        flush(b, key)
    waiting = [to_object(b, item) for item in b.stack[frame.base : -1]]
    for index, entry in enumerate(waiting):
        b.emit("init", frame.address, entry, imm=_stack_place(b, index))
    if waiting:
        _set_stack_depth(b, len(waiting))


def _resumable(b: Builder) -> tuple[Bytecode, bool] | None:
    operand = b.feedback(0)
    callees = [] if operand.flags & MANY_CALLEES else operand.callees or []
    if len(callees) != 1 or callees[0].kind != "generator" or callees[0].code is None or b.is_frameless:
        return None
    bytecode = b.bytecodes[callees[0].code]
    is_long = b.compilation.call_graph.work_per_call(bytecode.index) > entering.LONGEST_TAKEN_IN
    if is_long or b.losses("resume") > 2 or b.losses("depth") or not entering.can_inline(b, bytecode):
        return None
    return bytecode, callees[0].same_globals


def _entrances(bytecode: Bytecode) -> dict[int, tuple[int, int, int]]:
    """For each offset at which the log has seen it carry on: the generator's state, position and stack depth."""
    start, found = bytecode.start, {}
    if bytecode.calls:
        found[start] = CREATED, start - RESUME_LENGTH - 2 + RESUMES_AT_POSITION, bytecode.code.sites[start].depth
    for each in bytecode.seen:
        if each.op == "yield" and each.start not in bytecode.handling:
            depth = bytecode.code.sites[each.start].depth - 1
            found[each.next] = DELEGATING if each.arg else SUSPENDED, each.position + RESUMES_AT_POSITION, depth
    return found


def _set_current_frame(b: Builder, address: Value) -> None:
    if THREAD_BREAKER:
        b.store(b.thread, L.thread_frame, address, THREAD)
    else:
        b.store(b.load(b.thread, L.thread_cframe), L.cframe_frame, address, THREAD)


def _change_depth(b: Builder, change: int) -> None:
    b.store(b.thread, L.thread_depth_left, b.emit("add", b.depth_left(), b.const(change)), THREAD)


def _begin_running(b: Builder, generator: Value, address: Value) -> None:
    link_frames(b, len(b.frames))
    b.store(generator, L.generator_state, b.const(EXECUTING), _STATES + ":state")
    b.store(generator, L.generator_outer, b.load(b.thread, L.thread_handling, _STATES + ":thread"), _STATES + ":outer")
    handling = b.emit("element", generator, b.const(L.generator_handling.offset), imm=1)
    b.store(b.thread, L.thread_handling, handling, _STATES + ":thread")
    b.store(address, L.frame_previous, b.frame.address, _STATES + ":previous")
    _set_current_frame(b, address)
    _change_depth(b, -1)
    b.state.linked += 1


def resume(b: Builder, sent: Item | None, on_end: Callable[[Item], None]) -> None:
    """End a `for_iter` or `send` on every way out of it, unless its generator is not one to inline."""
    if any(callee.kind == "generator" for callee in b.feedback(0).callees or ()):  # A stub resumes it, if nothing else.
        b.estimate.instructions += DIRECT_CALL * b.frame.frequency
    bytecode, same_globals = _resumable(b) or (None, False)
    entrances = _entrances(bytecode) if bytecode else {}
    if not bytecode or not entrances:
        return
    kind = COROUTINE_TYPE if bytecode.code.flags & COROUTINE else GENERATOR_TYPE
    generator = as_type(b, b.peek(bool(sent)), kind, "resume")
    address = b.emit("element", generator, b.const(_FRAME), imm=1)
    state, position = (
        b.load(generator, L.generator_state, _STATES + ":state"),
        b.load(address, L.frame_position, "position"),
    )
    tests = {}
    for offset, (wanted, at, _) in entrances.items():
        unit = b.position_in(bytecode, at)
        tests[offset] = b.emit("and", b.compare("==", state, wanted), b.compare("==", position, unit))
        if wanted == CREATED and sent:
            tests[offset] = b.emit("and", tests[offset], b.compare("==", to_object(b, sent), b.none.value))
    address = b.checked(address, reduce(partial(b.emit, "or"), tests.values()), "resume")
    tables = b.load(address, L.frame_globals), b.load(address, L.frame_builtins)
    tables = entering.shared_tables(b, tables, bytecode, same_globals)
    sequel = Sequel(RESUME, detail=bool(sent))
    entering.require_depth(b, sequel)
    _begin_running(b, generator, address)
    value = b.stack.pop() if sent else b.none
    b.stack.append(b.peek())
    frame = entering.frame_over(b, bytecode, address, tables, sequel)
    b.frames.append(frame)
    b.state.positions.pop(frame.depth, None)
    starts, rest = dict[int, State](), b.state
    for offset, test in tests.items():
        b.state = rest
        if len(starts) < len(tests) - 1:
            chosen, others = b.branch(test)
            assert chosen and others
            b.state, rest = chosen, others
        take_stack(b, entrances[offset][2])
        b.stack.extend([value] * (offset != bytecode.start))
        starts[offset] = b.state
    walk(b, frame, starts, lambda: on_end(b.stack.pop()))


def walk(b: Builder, frame: Frame, starts: dict[int, State], on_end: Callable[[], None]) -> NoReturn:
    b.graph.codes.append(frame.bytecode.index)
    try:
        b.walk(starts)
    finally:
        del b.frames[frame.depth :]
    for b.state in frame.returns:
        assert b.instruction.target is not None
        with suppress(PathEnded):
            on_end()
            b.go_to(b.instruction.target)
        b.dying = []
    for b.state in frame.yields:
        b.go_to(b.instruction.next)
    raise PathEnded


def _leave_frame(b: Builder, result: Item) -> None:
    frame = b.frame
    b.stack[frame.base - 1 :] = [result]
    for index in range(len(frame.bytecode.code.slots)):
        b.state.homes.pop((frame.depth, index), None)
    b.state.linked -= 1
    b.state.positions.pop(frame.depth, None)
    b.state.resume = None


@tries("yield")
def yield_to_caller(b: Builder, delegates: bool) -> bool:
    frame = b.frame
    if frame.sequel.kind != RESUME:
        return False
    save_frame(b)
    generator = to_object(b, b.stack[frame.base - 1])
    at = b.instruction.position + RESUMES_AT_POSITION
    b.store(frame.address, L.frame_position, b.position_in(frame.bytecode, at), "position")
    b.store(generator, L.generator_state, b.const(DELEGATING if delegates else SUSPENDED), _STATES + ":state")
    b.store(b.thread, L.thread_handling, b.load(generator, L.generator_outer, _STATES + ":outer"), _STATES + ":thread")
    b.store(generator, L.generator_outer, b.const(0), _STATES + ":outer")
    b.store(frame.address, L.frame_previous, b.const(0), _STATES + ":previous")
    _set_current_frame(b, b.frames[-2].address)
    _change_depth(b, 1)
    _leave_frame(b, b.peek())
    frame.yields.append(b.state)
    raise PathEnded


@tries("return")
def end(b: Builder, arg: None) -> bool:
    frame = b.frame
    if frame.sequel.kind != RESUME:
        return False
    make_frames_true(b)
    b.call(_FINISH, b.thread, frame.address)
    _leave_frame(b, b.peek())
    frame.returns.append(b.state)
    raise PathEnded
