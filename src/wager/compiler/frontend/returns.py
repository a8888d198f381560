"""Returning from the unit's own frame, from a subroutine, and from an inlined call."""

from __future__ import annotations

from wager.compiler.frontend import subroutines
from wager.compiler.frontend.boxing import any_kind, number_at, to_object, unbox
from wager.compiler.frontend.builder import Builder, NeedsFrame, PathEnded, handles
from wager.compiler.frontend.effects import (
    DROP_FRAME,
    check_unwatched,
    drop_dying,
    drop_now,
    make_frames_true,
    prune_dying,
    show_position,
)
from wager.compiler.frontend.kinds import NONE_TYPE
from wager.compiler.frontend.sequels import (
    COMPARE,
    COMPARE_TO_BOOL,
    CONSTRUCT,
    FALSITY,
    LENGTH,
    OPERATE,
    OPERATE_IN_PLACE,
    TRUTH,
)
from wager.compiler.frontend.values import Boxed, Number
from wager.compiler.frontend.variables import flush, let_go, publish_all, settle_sequel
from wager.compiler.ir.types import SOLID, THREAD
from wager.cpython.bytecode import frame_release_order, runs_when_called
from wager.cpython.layout import L
from wager.snapshot.shared import G


def _require_usual_result(b: Builder) -> None:
    """Any other result is left to the exit, whose steps do all that CPython would."""
    kind, result = b.frame.sequel.kind, b.peek()
    if kind == CONSTRUCT and result.type != NONE_TYPE:
        b.guard(b.compare("==", to_object(b, result), b.none.value), "type")
    elif kind in (TRUTH, FALSITY, COMPARE_TO_BOOL, LENGTH):
        wanted = "int" if kind == LENGTH else "bool"
        number = unbox(b, result, wanted, wide=True) if isinstance(result, Boxed | Number) else None
        if not number or number.kind != wanted:
            b.leave("type")
        if kind == LENGTH:
            b.guard(b.compare(">=", number.raw, 0), "range")
    elif kind in (OPERATE, OPERATE_IN_PLACE, COMPARE) and isinstance(result, Boxed) and not result.type:
        if any_kind(b, 0):
            number_at(b, 0)
        else:
            b.guard(b.compare("!=", result.value, b.symbol("_Py_NotImplementedStruct", SOLID)), "type")


@handles("return")
def return_(b: Builder, arg: None) -> None:
    frame = b.frame
    if frame.depth == 0 and b.is_loop:
        b.leave("loop end", here=True)
    _require_usual_result(b)
    if frame.depth:
        return_to_caller(b)
        raise PathEnded
    if b.is_frameless:
        subroutines.shape_result(b)
    else:
        b.guard(b.compare("==", b.load(frame.address, L.frame_object, THREAD), 0), "frame object")
    _drop_unstored_locals(b)
    publish_all(b)
    if b.is_frameless:
        subroutines.hand_back(b)
    else:
        show_position(b, frame)
        if not runs_when_called(frame.bytecode.code.flags):
            b.store(b.symbol("shared"), G.second, b.const(0), "second")
        b.emit("return", to_object(b, b.peek()))
    raise PathEnded


def _drop_unstored_locals(b: Builder) -> None:
    """If one turns out to have a destructor, the exit puts it in the frame, and the interpreter returns."""
    state = b.state
    for index in frame_release_order(list(range(len(b.frame.bytecode.code.slots)))):
        home = state.homes.get((0, index))
        if not home or home.dirty is b.graph.false or isinstance(home.item, Number):
            continue
        if b.losses("release"):
            if b.is_frameless:
                raise NeedsFrame
            flush(b, (0, index))
            continue
        state.resume = None
        before = b.resume()
        del state.homes[0, index]
        let_go(b, home.item)
        prune_dying(b)
        if len(b.dying) == 1:
            state.safe.clear()
            b.emit("drop", b.dying.pop(), imm="plain", bet="release")
            assert state.resume is before
        state.resume = None
        drop_dying(b)


def return_to_caller(b: Builder) -> None:
    frame, state = b.frame, b.state
    is_linked = frame.depth < state.linked
    if is_linked:
        # The caller's own variables are still to be stored, and the frame may live on in a traceback.
        make_frames_true(b)
    result = b.stack.pop()
    homes = [state.homes.pop((frame.depth, index), None) for index in range(len(frame.bytecode.code.slots))]
    function = b.stack.pop()
    b.frames.pop()
    try:
        if is_linked:
            state.linked -= 1
            b.call(DROP_FRAME, b.thread, frame.address, b.const(frame.sequel.extra_depth))
        else:
            b.stack.append(result)
            for item in [*(home.item for home in frame_release_order(homes) if home), function]:
                let_go(b, item)
            b.stack.pop()
        settle_sequel(b, frame.sequel, result)
        if is_linked:
            drop_now(b)
            check_unwatched(b)
        drop_dying(b)
        frame.returns.append(b.state)
    finally:
        b.frames.append(frame)
