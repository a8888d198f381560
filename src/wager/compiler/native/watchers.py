"""Tells a debugger or profiler, begun while a compiled frame was waiting, of an exception that reaches that frame."""

from wager.compiler.native.containers import make_tuple
from wager.compiler.native.language import c, c_int, call, scratch, stub
from wager.compiler.native.objects import release
from wager.cpython.layout import EXPORTS_HELPERS, MONITORING, L
from wager.cpython.memory import BYTE, WORD

RAISE, HANDLED, UNWIND = 11, 12, 13
"""As `sys.monitoring` numbers them."""
TRACE_EXCEPTION, TRACE_RETURN = 1, 3


@stub
def report_exception(thread: int, frame: int, event: int, offset: int) -> None:
    """The exception is set. If the watcher raises, that takes its place."""
    if L.thread_tracing[thread] or c.is_unwatched(thread):
        return
    if EXPORTS_HELPERS:
        state = scratch(16)
        WORD[state + 8] = -1
        number = scratch(8)
        BYTE[number] = event
        c.PyMonitoring_EnterScope(state, state + 8, number, 1)
        fire = c._PyMonitoring_FireRaiseEvent if event == RAISE else c._PyMonitoring_FireExceptionHandledEvent
        if BYTE[state]:
            call(c._PyMonitoring_FirePyUnwindEvent if event == UNWIND else fire, state, c.code_of(frame), 2 * offset)
    elif event == RAISE:
        call_watcher(thread, L.thread_tracer[thread], L.thread_tracer_state[thread], TRACE_EXCEPTION)
    elif event == UNWIND:
        call_watcher(thread, L.thread_tracer[thread], L.thread_tracer_state[thread], TRACE_RETURN)
        call_watcher(thread, L.thread_profiler[thread], L.thread_profiler_state[thread], TRACE_RETURN)


@stub
def call_watcher(thread: int, function: int, state: int, event: int) -> None:
    if EXPORTS_HELPERS:
        return
    if not function or (not MONITORING and function == c.trace_function):
        return
    parts = scratch(24)
    c.PyErr_Fetch(parts, parts + 8, parts + 16)
    c.PyErr_NormalizeException(parts, parts + 8, parts + 16)
    traceback = WORD[parts + 16] if WORD[parts + 16] else c._Py_NoneStruct
    details = make_tuple(3, WORD[parts], WORD[parts + 8], traceback, 0, 0) if event == TRACE_EXCEPTION else 0
    holder = c.PyThreadState_GetFrame(thread)
    c.PyThreadState_EnterTracing(thread)
    failed = holder and c_int(call(function, state, holder, event, details))
    c.PyThreadState_LeaveTracing(thread)
    release(holder)
    release(details)
    for index in range(3 * failed):
        release(WORD[parts + 8 * index])
    if not failed:
        c.PyErr_Restore(WORD[parts], WORD[parts + 8], WORD[parts + 16])
