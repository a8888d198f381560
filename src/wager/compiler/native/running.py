"""Entering compiled code, and what it does between calls."""

from wager.compiler.native.frames import (
    POLLED,
    RAISED,
    RESUME,
    add_traceback,
    code_of,
    make_iterators_real,
    offset_of,
    pop_frame,
    stack_base,
    stack_top,
    trim_stack,
    unlink,
)
from wager.compiler.native.language import below, c, c_int, call, inlined, scratch, stub
from wager.compiler.native.objects import SHARED, release, survive_exhaustion
from wager.compiler.native.watchers import RAISE, UNWIND, report_exception
from wager.cpython.layout import EXPORTS_HELPERS, INTERPRETER_POPS, MONITORING, PAIRED_ITERATORS, THREAD_BREAKER, L
from wager.cpython.memory import WORD
from wager.snapshot.shared import FRAME_ROOM, MOST_YOUNG_SLACK, PROFILE, QUESTION, RECORD, SITE, UNIT, G

CHUNK_LENGTH = 16384
CLOCK_MONOTONIC = 1
STACK_SHARE = 4
"""Compiled calls may use one part in this many of a thread's C stack."""


@inlined
def profile_of(code: int) -> int:
    extra = L.code_extra[code]
    index = G.extra_index[SHARED]
    return L.extra_items[extra + 8 * index] if extra and index < L.extra_count[extra] else 0


@stub
def measure_stack(thread: int) -> None:
    bounds = c.pthread_getspecific(G.stack_key[SHARED])
    if not bounds:
        attributes = scratch(128)
        bounds = c.calloc(2, 8)
        if not c_int(c.pthread_getattr_np(c.pthread_self(), attributes)):
            c.pthread_attr_getstack(attributes, bounds, bounds + 8)
            c.pthread_attr_destroy(attributes)
        c.pthread_setspecific(G.stack_key[SHARED], bounds)
    span = WORD[bounds + 8] // STACK_SHARE
    G.stack_span[SHARED] = span if span < 1 << 26 else 1 << 26
    G.stack_floor[SHARED] = WORD[bounds] + WORD[bounds + 8] - G.stack_span[SHARED]
    G.stack_owner[SHARED] = L.thread_id[thread]


@inlined
def has_stack(thread: int) -> int:
    """Deep recursion goes back to the interpreter, whose calls take no C stack."""
    if G.stack_owner[SHARED] != L.thread_id[thread]:
        measure_stack(thread)
    inside: int = below(scratch(8) - G.stack_floor[SHARED], G.stack_span[SHARED])
    return inside


@stub
def find_hook_place() -> None:
    """Where the interpreter keeps its frame hook differs between patch releases."""
    usual = c._PyInterpreterState_GetEvalFrameFunc(c.interpreter)
    c._PyInterpreterState_SetEvalFrameFunc(c.interpreter, SHARED)
    place = c.interpreter
    while WORD[place] != SHARED:
        place += 8
    c._PyInterpreterState_SetEvalFrameFunc(c.interpreter, usual)
    G.real_hook_place[SHARED] = place


@stub
def on_trace_memory(module: int, arguments: int, count: int) -> int:
    """Stands in for `tracemalloc.start`, which wants to know the line of each allocation."""
    G.hook_place[SHARED] = SHARED + G.wake.offset
    result: int = call(G.real_trace_memory[SHARED], module, arguments, count)
    return result


@inlined
def is_unwatched(thread: int) -> int:
    """No tracer, profiler, monitoring tool or frame hook other than wager's own is at work."""
    hook = WORD[G.hook_place[SHARED]]
    if hook and (MONITORING or hook != c.frame_hook):
        return 0
    if MONITORING:
        version = L.breaker[thread] >> 8 if THREAD_BREAKER else L.interpreter_monitoring[c.interpreter]
        return version == G.approved_version[SHARED]
    return not L.thread_profiler[thread] and L.thread_tracer[thread] in (0, c.trace_function)


@inlined
def has_pending(thread: int) -> int:
    pending = L.breaker[thread] & 255 if THREAD_BREAKER else L.breaker[c.interpreter]
    return pending or L.young_count[c.young] >= G.young_limit[SHARED]


@stub
def handle_pending(thread: int) -> int:
    """Do what the interpreter does at a back edge. True if that raised."""
    if L.young_count[c.young] >= G.young_limit[SHARED]:
        release(c.PyCell_New(0))  # Any allocation lets the collector notice.
    failed = 0
    if EXPORTS_HELPERS:
        failed = c_int(c._Py_HandlePending(thread))
    else:
        failed = c_int(c.Py_MakePendingCalls())
        if MONITORING and not failed:
            failed = c_int(c.PyErr_CheckSignals())  # This also runs a collection that is due.
        if not failed and L.interpreter_gil_wanted[c.interpreter]:
            c.PyEval_RestoreThread(c.PyEval_SaveThread())
        error = L.thread_async_error[thread]
        if not failed and error:
            L.thread_async_error[thread] = 0
            L.interpreter_async_error[c.interpreter] = 0
            c.PyEval_RestoreThread(c.PyEval_SaveThread())  # Taking the GIL works the breaker out again.
            c.PyErr_SetNone(error)
            release(error)
            failed = 1
    G.young_limit[SHARED] = L.young_count[c.young] + MOST_YOUNG_SLACK * L.young_threshold[c.young] + 100
    return failed


@stub
def settle(thread: int, unit: int) -> int:
    """After foreign code: true if compiled code may carry on."""
    if not is_unwatched(thread):
        return 0
    if not MONITORING and L.thread_tracer[thread]:
        c.set_tracing(thread, 0)
    G.running[SHARED] = unit
    return 1


@stub
def after_call(thread: int, result: int) -> int:
    """Signals are handled after a call, as in the interpreter. Steals the result and gives it back, or fails."""
    if result and has_pending(thread) and handle_pending(thread):
        release(result)
        return 0
    return result


@inlined
def is_finalizing() -> int:
    finalizing: int = c_int(c.Py_IsFinalizing() if EXPORTS_HELPERS else c._Py_IsFinalizing())
    return finalizing


@stub
def consult(code: int, offset: int) -> None:
    """With --eager, wait while the planner looks at this place."""
    if is_finalizing():  # The planner may not take the GIL any more.
        return
    question = scratch(64)
    answered = question + QUESTION.answered.offset
    c.sem_init(answered, 0, 0)
    QUESTION.code[question] = code
    QUESTION.offset[question] = offset
    QUESTION.next[question] = G.questions[SHARED]
    G.questions[SHARED] = question
    c.sem_post(G.wake[SHARED])
    thread = c.PyEval_SaveThread()
    deadline = scratch(16)
    while True:
        c.clock_gettime(CLOCK_MONOTONIC, deadline)
        WORD[deadline] += 1
        if not c_int(c.sem_clockwait(answered, CLOCK_MONOTONIC, deadline)):
            break
        # Unless it has been stopped for a fork, it has died for want of memory.
        if G.eager[SHARED] and c_int(c.tgkill(c.getpid(), G.planner_task[SHARED], 0)) and G.eager[SHARED]:
            G.eager[SHARED] = 0
            break
    c.PyEval_RestoreThread(thread)


@inlined
def unit_at(site: int, thread: int, code: int, offset: int) -> int:
    """The compiled code that may be entered here and now. An offset of -1 is the function's start."""
    if not site or not is_unwatched(thread) or not has_stack(thread):
        return 0
    unit = SITE.unit[site]
    if offset < 0 and not unit:
        SITE.count[site] += 1
    if G.eager[SHARED] and 0 < SITE.threshold[site] <= (UNIT.failures[unit] if unit else SITE.count[site]):
        consult(code, offset)
        return SITE.unit[site] if is_unwatched(thread) and has_stack(thread) else 0
    return unit


@inlined
def run_unit(unit: int, frame: int, thread: int) -> int:
    """Run compiled code in the current frame, and give its status."""
    top = L.thread_stack_top[thread]
    if L.thread_stack_limit[thread] - top <= FRAME_ROOM:
        return run_in_new_chunk(unit, frame, thread)
    if PAIRED_ITERATORS and stack_top(frame) > stack_base(frame):
        make_iterators_real(frame)
    status = enter_unit(unit, frame, thread)
    return run_after_polls(unit, frame, thread) if status == POLLED else status


@inlined
def enter_unit(unit: int, frame: int, thread: int) -> int:
    UNIT.entries[unit] += 1
    G.running[SHARED] = unit
    status: int = call(UNIT.function[unit], frame, thread)
    G.running[SHARED] = 0
    return status


@stub
def run_after_polls(unit: int, frame: int, thread: int) -> int:
    while True:
        site = PROFILE.sites[UNIT.profile[unit] + 8 * offset_of(frame)]
        if not site or not SITE.unit[site] or not SITE.is_loop[site]:
            return RESUME
        if has_pending(thread) or not settle(thread, unit) or not has_stack(thread):
            return RESUME
        unit = SITE.unit[site]
        status = enter_unit(unit, frame, thread)
        if status != POLLED:
            return status


@stub
def make_room(thread: int, record: int) -> None:
    """Make sure of FRAME_ROOM on the thread's stack of frames. The record keeps what is needed to undo that."""
    if L.thread_stack_limit[thread] - L.thread_stack_top[thread] > FRAME_ROOM:
        return
    chunk = c.malloc(CHUNK_LENGTH)
    while not chunk:
        survive_exhaustion()
        chunk = c.malloc(CHUNK_LENGTH)
    RECORD.chunk[record] = chunk
    RECORD.outer_chunk[record] = L.thread_chunk[thread]
    RECORD.outer_top[record] = L.thread_stack_top[thread]
    RECORD.outer_limit[record] = L.thread_stack_limit[thread]
    L.chunk_previous[chunk] = L.thread_chunk[thread]
    L.chunk_size[chunk] = CHUNK_LENGTH
    L.thread_chunk[thread] = chunk
    L.thread_stack_top[thread] = chunk + L.chunk_data.offset + 8  # CPython frees a chunk whose first word is popped.
    L.thread_stack_limit[thread] = chunk + CHUNK_LENGTH


@stub
def give_back_room(thread: int, record: int) -> None:
    L.thread_chunk[thread] = RECORD.outer_chunk[record]
    L.thread_stack_top[thread] = RECORD.outer_top[record]
    L.thread_stack_limit[thread] = RECORD.outer_limit[record]
    c.free(RECORD.chunk[record])


@stub
def run_in_new_chunk(unit: int, frame: int, thread: int) -> int:
    record = scratch(RECORD.length)
    make_room(thread, record)
    status = run_unit(unit, frame, thread)
    give_back_room(thread, record)
    return status


@inlined
def conclude(thread: int, frame: int, status: int) -> int:
    """Unlink a frame that compiled code has left, and interpret the rest of it. Gives its result."""
    if status <= POLLED:
        return conclude_unfinished(thread, frame, status)
    unlink(thread, frame)
    return status


@stub
def conclude_unfinished(thread: int, frame: int, status: int) -> int:
    if status == RAISED:
        add_traceback(thread)
        report_exception(thread, frame, RAISE, offset_of(frame))
        trim_stack(frame, 0)
        report_exception(thread, frame, UNWIND, offset_of(frame))
    unlink(thread, frame)
    result: int = 0 if status == RAISED else c.interpret(thread, frame)
    return result


@inlined
def finish_frame(thread: int, frame: int, status: int, extra_depth: int) -> int:
    """As `conclude`, for a frame that compiled code pushed."""
    result = conclude(thread, frame, status)
    if not INTERPRETER_POPS or status not in (RESUME, POLLED):
        pop_frame(thread, frame)
    L.thread_depth_left[thread] += extra_depth
    return result


@stub
def call_frame(thread: int, frame: int, extra_depth: int) -> int:
    """Run a frame that compiled code has pushed, linked and filled."""
    code = code_of(frame)
    profile = profile_of(code)
    unit = unit_at(PROFILE.entry[profile], thread, code, -1) if profile and not has_pending(thread) else 0
    return finish_frame(thread, frame, run_unit(unit, frame, thread) if unit else RESUME, extra_depth)
