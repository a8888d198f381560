"""The rule for frames: they are true whenever foreign code can run, and a destructor is foreign code."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from wager.compiler.frontend.boxing import to_object
from wager.compiler.frontend.builder import Builder, Declined, PathEnded
from wager.compiler.frontend.resume import capture
from wager.compiler.frontend.routines import AFTER_CALL, QUIET, SETTLE, foreign
from wager.compiler.frontend.sequels import CONSUME, FUSE, RESUME
from wager.compiler.frontend.state import Frame
from wager.compiler.frontend.values import Boxed, Item, Virtual, object_root, within
from wager.compiler.frontend.variables import flush, let_go, link_frames
from wager.compiler.ir.graph import Value
from wager.compiler.ir.ops import OPS
from wager.compiler.ir.types import INT, MAYBE, OBJECT, VOID, Routine
from wager.cpython.bytecode import release_order
from wager.cpython.layout import L
from wager.snapshot.shared import G

_NOTE_FRAME, _CATCH = foreign("add_traceback", "i>v"), foreign("take_exception", ">O")
DROP_FRAME = foreign("drop_frame", "iii>v")
_LEVELS = ("shared", "plain", "foreign")


def complete(b: Builder, consumed: int, *results: Item) -> None:
    """Replace the instruction's operands by its results."""
    operands = b.stack[len(b.stack) - consumed :]
    b.stack[len(b.stack) - consumed :] = map(b.state.latest, results)
    for index in release_order(b.instruction.op, consumed):
        let_go(b, operands[index])


def show_position(b: Builder, frame: Frame) -> None:
    position = frame.instruction.position
    if b.state.positions.get(frame.depth) != position:
        b.state.positions[frame.depth] = position
        b.store(frame.address, L.frame_position, b.position_in(frame.bytecode, position), "position")


def make_frames_true(b: Builder) -> None:
    b.estimate.interruptions += b.frame.frequency
    link_frames(b, len(b.frames))
    for item in [part for entry in b.stack for part in within(entry)]:
        if isinstance(item, Virtual) and item.is_fragile:
            to_object(b, item)
    for key in list(b.state.homes):
        flush(b, key)
    for frame in b.frames:
        show_position(b, frame)
    b.store(b.symbol("shared"), G.running, b.const(0), "running")
    # Foreign code may change any variable, even a local.
    b.state.homes.clear()
    b.state.safe.clear()
    b.state.versions.clear()
    b.state.calm = False


def check_unwatched(b: Builder) -> None:
    b.guard(b.compare("!=", b.call(SETTLE, b.thread), 0), "tracer")


def prune_dying(b: Builder) -> None:
    """Only the last of the state's references to an object, and one that nothing else is known to hold, is dropped."""
    if b.dying:
        held = {object_root(item) for item in b.state.items()} | b.state.safe
        b.dying = [
            value for index, value in enumerate(b.dying) if value not in held and value not in b.dying[index + 1 :]
        ]


def drop_now(b: Builder) -> None:
    """Drop what is dying, while the frames are true."""
    prune_dying(b)
    for value in b.dying:
        b.emit("drop", value, imm="foreign")
    b.dying = []


def drop_dying(b: Builder) -> None:
    """Drop what a finished instruction has let go of."""
    level, b.drop_level = b.drop_level, "plain"
    everything = list(b.dying)
    prune_dying(b)
    if not b.dying:
        return
    # What a handler lets go of is most likely an exception, with frames in its traceback.
    is_handling = b.instruction.start in b.frame.bytecode.handling
    level = _LEVELS[min(_LEVELS.index(level) + b.losses("release") + 2 * is_handling, 2)]
    if level != "shared":
        # What was safe may be freed along with what is not.
        b.state.safe.clear()
        b.dying = everything
        prune_dying(b)
    if level == "foreign":
        make_frames_true(b)
        drop_now(b)
        check_unwatched(b)
    while b.dying:
        b.state.resume = None
        b.emit("drop", b.dying[0], imm=level, bet="release")
        b.state.resume = None
        del b.dying[0]


def catcher(b: Builder) -> str:
    """Who would handle an exception raised here: compiled code, a handler that has never run, or neither."""
    for frame in reversed(b.frames):
        if handler := frame.bytecode.handler(frame.instruction.position):
            target, depth_and_flag = handler
            if (not frame.depth and depth_and_flag >> 1 < b.state.kept) or b.snapshot.generic:
                break
            site = frame.bytecode.code.sites.get(target)
            return "compiled" if site and site.count else "unseen"
        if frame.sequel.kind in (CONSUME, RESUME, FUSE):
            break
    return "interpreter"


def _shows_position(b: Builder) -> bool:
    return b.state.positions.get(b.frame.depth) == b.instruction.position


def unwind(b: Builder, raised_at: Item | None = None) -> None:
    """An exception has reached the innermost frame. Go to its handler, or leave the state for its caller.

    One that is being raised again comes with its offset, and has this frame in its traceback already.
    """
    frame = b.frame
    handler = frame.bytecode.handler(frame.instruction.position)
    b.dying = []
    b.state.gaps.pop(frame.depth, None)
    if not raised_at:
        b.call(_NOTE_FRAME, b.thread)
    while len(b.stack) > frame.base + (handler[1] >> 1 if handler else 0):
        let_go(b, b.stack.pop())
    drop_now(b)
    if not handler:
        b.call(DROP_FRAME, b.thread, frame.address, b.const(frame.sequel.extra_depth))
        b.state.linked -= 1
        b.stack.pop()
        frame.raised.append(b.state)
        return
    offset = frame.offset
    if handler[1] & 1:
        b.stack.append(Virtual("offset", (raised_at or b.integer(frame.instruction.position),)))
    try:
        resume_after_foreign(b, Boxed(b.call(_CATCH)), offset=handler[0])
        b.go_to(handler[0])
    except PathEnded:
        pass
    frame.offset = offset


def exit_if_raised(b: Builder, succeeded: Value, result: Value | None = None) -> Value:
    """Gives `result`, now known not to be null."""
    root, caught_by = b.frames[0], catcher(b)
    if b.is_loop and root.bytecode.handler(b.snapshot.entry) and not root.bytecode.handler(root.instruction.position):
        raise Declined("part of the loop is outside the `try` that holds its start")
    if caught_by == "compiled" and not b.state.homes and b.state.linked == len(b.frames) and _shows_position(b):
        fine, failed = b.branch(b.compare("!=", result, b.graph.null) if result else succeeded, 90)
        if failed:
            b.state = failed
            _guard_raising(b, "guard", b.compare("!=", b.call(SETTLE, b.thread), 0), "tracer")
            unwind(b)
        if not fine:
            raise PathEnded
        b.state = fine
        return b.emit("bound", b.emit("assume", result)) if result else succeeded
    reason = "exception" if caught_by == "unseen" else "raise"
    return _guard_raising(b, "guard_bound", result, reason) if result else _guard_raising(b, "guard", succeeded, reason)


def _guard_raising(b: Builder, op: str, operand: Value, reason: str) -> Value:
    """A guard whose exit raises the exception that is set."""
    value = b.graph.new_value(OPS[op], VOID if op == "guard" else OBJECT, [operand])
    b.attach_exit(value, reason, capture(b, raising=True))
    assert value.bet
    value.bet, value.block = value.bet._replace(may_hoist=False, may_force=False), b.state.block
    value.block.body.append(value)
    return value


def call_foreign(
    b: Builder, routine: Routine, args: Sequence[Item | Value], consumed: int, polls: bool = False
) -> Value:
    """Call, drop the top `consumed` entries, and raise if the call failed: with null, or a negative int."""
    b.leave_if_rarely_foreign()
    values = [arg if isinstance(arg, Value) else to_object(b, arg) for arg in args]
    make_frames_true(b)
    drop_now(b)
    result = b.call(routine, *values)
    complete(b, consumed)
    if routine.parameters.endswith("+"):
        b.dying = []
    drop_now(b)
    if polls:
        result = b.call(AFTER_CALL, b.thread, result)
    if routine.signature.endswith("M"):
        return exit_if_raised(b, b.graph.true, result)
    if routine.result is INT:
        exit_if_raised(b, b.compare(">=", result, 0))
    return result


def resume_after_foreign(b: Builder, *results: Item, offset: int | None = None) -> None:
    b.stack.extend(results)
    b.frame.offset = b.instruction.next if offset is None else offset
    drop_now(b)
    check_unwatched(b)


def generic(
    b: Builder,
    routine: Routine,
    args: Sequence[Item | Value],
    consumed: int,
    result: Callable[[Value], Item] = Boxed,
    polls: bool = False,
) -> None:
    """A whole instruction as one call of CPython's own operation."""
    value = call_foreign(b, routine, args, consumed, polls)
    resume_after_foreign(b, *([result(value)] if routine.result is MAYBE or result is not Boxed else []))


def quietly(b: Builder, function: str | Value, *args: Value, kind: str | None = None, reason: str = "range") -> Boxed:
    """Call a C function that, for these arguments, runs no foreign code. If it fails, the interpreter tries."""
    address = b.symbol(function) if isinstance(function, str) else function
    result = b.call(QUIET, address, *args, *[b.graph.null] * (3 - len(args)))
    return b.typed(b.emit("guard_bound", result, bet=reason), kind)
