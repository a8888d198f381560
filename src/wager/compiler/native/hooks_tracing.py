"""Ways in for CPython 3.11: a frame hook enters functions, and a C trace function logs and enters loops."""

from wager.compiler.native.frames import (
    POLLED,
    RAISED,
    RESUME,
    code_of,
    current_frame,
    link,
    offset_of,
    set_offset,
    set_up_cells,
    trim_stack,
)
from wager.compiler.native.handover import take_arguments
from wager.compiler.native.language import c, c_int, call, inlined, stub
from wager.compiler.native.logger import log_operands
from wager.compiler.native.objects import SHARED
from wager.compiler.native.running import (
    conclude,
    consult,
    has_pending,
    has_stack,
    is_unwatched,
    profile_of,
    run_unit,
    unit_at,
)
from wager.cpython.bytecode import SUSPENDS
from wager.cpython.layout import OWNED_BY_GENERATOR, SUSPENDED, L
from wager.cpython.memory import BYTE
from wager.snapshot.shared import PATIENCE, PROFILE, SITE, UNIT, G

LINE, RETURN, OPCODE = 2, 3, 7
TRACED_LINE = 2
"""In crossings. A loop's unit is charged for each line that was traced on the way to it."""
OURS = 2
"""The value of `f_trace_opcodes` when wager has set it. Only the current frame ever has it."""


@inlined
def flag(holder: int) -> None:
    if holder and not L.frame_object_opcodes[holder]:
        L.frame_object_opcodes[holder] = OURS


@stub
def unflag(frame: int) -> int:
    holder = L.frame_object[frame] if frame else 0
    if not holder or L.frame_object_opcodes[holder] != OURS:
        return 0
    L.frame_object_opcodes[holder] = 0
    return holder


@stub
def set_tracing(thread: int, wanted: int) -> None:
    if is_unwatched(thread):
        L.thread_tracer[thread] = c.trace_function if wanted else 0
        L.cframe_traced[L.thread_cframe[thread]] = 255 if wanted and not L.thread_tracing[thread] else 0


@stub
def is_logging(frame: int) -> int:
    profile = profile_of(code_of(frame)) if frame else 0
    return profile and PROFILE.budget[profile] > 0


@inlined
def wants_tracing(frame: int) -> int:
    profile = profile_of(code_of(frame))
    return profile and (PROFILE.budget[profile] > 0 or PROFILE.loop_units[profile])


@stub
def trace_threads() -> None:
    """Called from wager's own thread, to catch frames that are already running."""
    thread = c.PyInterpreterState_ThreadHead(c.interpreter)
    while thread:
        if current_frame(thread) and wants_tracing(current_frame(thread)):
            G.patience[SHARED] = PATIENCE
            set_tracing(thread, 1)
        thread = L.thread_next[thread]


@stub
def evaluate(thread: int, frame: int, throwing: int) -> int:
    """Interpret a frame, with the trace function on only if this frame has a use for it."""
    caller = current_frame(thread)
    was_tracing = L.thread_tracer[thread] == c.trace_function
    flagged = unflag(caller) if was_tracing else 0
    wanted = wants_tracing(frame)
    if wanted or was_tracing:
        G.patience[SHARED] = PATIENCE
        set_tracing(thread, wanted)
    is_deep = not has_stack(thread)
    if is_deep:
        G.hook_pauses[SHARED] += 1
        if L.interpreter_hook[c.interpreter] == c.frame_hook:
            L.interpreter_hook[c.interpreter] = 0
    result: int = c._PyEval_EvalFrameDefault(thread, frame, throwing)
    if is_deep:
        G.hook_pauses[SHARED] -= 1
        if not G.hook_pauses[SHARED] and G.hook_wanted[SHARED] and not L.interpreter_hook[c.interpreter]:
            L.interpreter_hook[c.interpreter] = c.frame_hook
    wanted = was_tracing or is_logging(caller)
    if wanted or L.thread_tracer[thread]:
        set_tracing(thread, wanted)
        if is_unwatched(thread):
            flag(flagged)
    return result


@stub
def interpret(thread: int, frame: int) -> int:
    L.frame_position[frame] -= 2
    return evaluate(thread, frame, 0)


@stub
def on_frame(thread: int, frame: int, throwing: int) -> int:
    throwing = c_int(throwing)
    if offset_of(frame) < 0:
        take_arguments(thread, frame)
    if L.thread_tracing[thread]:
        plain: int = c._PyEval_EvalFrameDefault(thread, frame, throwing)
        return plain
    G.crossings[SHARED] += 1
    code = code_of(frame)
    if G.eager[SHARED] and not throwing and not profile_of(code):
        consult(code, -1)
    profile = profile_of(code)
    if not profile or throwing or L.thread_depth_left[thread] <= 0 or has_pending(thread):
        return evaluate(thread, frame, throwing)
    offset = offset_of(frame)
    is_generator = L.frame_owner[frame] == OWNED_BY_GENERATOR
    is_resumed = is_generator and offset >= L.code_start[code]
    if (offset >= 0) != is_generator or (not is_generator and L.code_flags[code] & SUSPENDS):
        return evaluate(thread, frame, 0)
    site = PROFILE.sites[profile + 8 * (offset + 2)] if is_resumed else PROFILE.entry[profile]
    unit = unit_at(site, thread, code, offset + 2 if is_resumed else -1)
    if not unit or (is_resumed and BYTE[L.frame_position[frame] + 3] & 2):
        return evaluate(thread, frame, 0)
    if is_generator and not is_resumed:
        trim_stack(frame, 0)
    elif not is_generator and (L.code_free_count[code] or L.code_cell_count[code]):
        set_up_cells(frame, code)
    paused = pause_tracing(thread) if L.thread_tracer[thread] else 0
    set_offset(frame, offset + 1 if is_resumed else L.code_start[code])
    link(thread, frame)
    status = run_unit(unit, frame, thread)
    if is_generator and status > POLLED and G.second[SHARED]:
        L.generator_state[frame - L.generator_frame.offset] = SUSPENDED
    result = conclude(thread, frame, status)
    if paused:
        resume_tracing(thread, paused)
    return result


@stub
def pause_tracing(thread: int) -> int:
    """Gives the frame object that was getting opcode events, with its low bit set."""
    flagged = unflag(current_frame(thread))
    set_tracing(thread, 0)
    return flagged | 1


@stub
def resume_tracing(thread: int, paused: int) -> None:
    if is_unwatched(thread):
        set_tracing(thread, 1)
        flag(paused - 1)


@stub
def on_trace(unused: int, holder: int, event: int, argument: int) -> int:
    event = c_int(event)
    thread = c.PyThreadState_Get()
    frame = L.frame_object_frame[holder]
    code = code_of(frame)
    profile = profile_of(code)
    unflag(frame)
    unflag(L.frame_previous[frame])  # Without the frame hook, this is the first that is heard of a call.
    if L.thread_profiler[thread] or G.patience[SHARED] <= 0:
        if L.thread_tracer[thread] == c.trace_function:
            L.thread_tracer[thread] = 0
        return 0
    G.patience[SHARED] -= 1
    G.crossings[SHARED] += event != OPCODE
    if L.thread_tracer[thread] != c.trace_function:
        return 0
    if event == RETURN and L.interpreter_hook[c.interpreter] != c.frame_hook and is_logging(L.frame_previous[frame]):
        flag(L.frame_object[L.frame_previous[frame]])
    if not profile or event == RETURN:
        return 0
    offset = offset_of(frame)
    if event == LINE:
        site = PROFILE.sites[profile + 8 * offset]
        is_entrance = site and SITE.is_loop[site] and (PROFILE.loop_units[profile] or G.eager[SHARED])
        unit = unit_at(site, thread, code, offset) if is_entrance else 0
        if unit and enter_loop(unit, holder, thread) == RAISED:
            return -1
    if PROFILE.budget[profile] > 0 and is_unwatched(thread):
        G.patience[SHARED] = PATIENCE
        if event == OPCODE:
            log_operands(profile, frame, offset)
        flag(holder)
    return 0


@stub
def enter_loop(unit: int, holder: int, thread: int) -> int:
    """While compiled code runs, the thread must not look as if it were inside a trace function."""
    UNIT.crossings[unit] += TRACED_LINE * (PATIENCE - G.patience[SHARED])
    event = L.thread_event[thread]
    L.thread_event[thread] = 0
    L.thread_tracing[thread] -= 1
    L.frame_object_line[holder] = 0
    set_tracing(thread, 0)
    status = run_unit(unit, L.frame_object_frame[holder], thread)
    L.thread_tracing[thread] += 1
    L.thread_event[thread] = event
    G.patience[SHARED] = PATIENCE
    set_tracing(thread, 1)
    return RAISED if status == RAISED else RESUME


@stub
def on_settrace(module: int, function: int) -> int:
    """Stands in for `sys.settrace`, so that the new tracer gets no opcode events that it did not ask for."""
    frame = current_frame(c.PyThreadState_Get())
    while frame:
        unflag(frame)
        frame = L.frame_previous[frame]
    result: int = call(G.real_settrace[SHARED], module, function)
    return result
