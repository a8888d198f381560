"""Ways in for CPython 3.12 and later: `sys.monitoring` callbacks, each given a code object and offsets."""

from wager.compiler.native.frames import POLLED, RAISED, current_frame, push_bits
from wager.compiler.native.language import c, call, inlined, stub
from wager.compiler.native.logger import log_operands
from wager.compiler.native.objects import SHARED, int_value, retain, to_slot
from wager.compiler.native.running import consult, profile_of, run_unit, unit_at
from wager.cpython.bytecode import RESUME_LENGTH
from wager.cpython.layout import C_DEPTH_PER_RUN, RESUMES_AT_POSITION, L
from wager.cpython.memory import WORD
from wager.snapshot.shared import PROFILE, SITE, UNIT, G


@inlined
def lend_c_depth(thread: int, amount: int) -> None:
    """Without wager, this call would have taken none."""
    if C_DEPTH_PER_RUN:
        L.thread_c_depth_left[thread] += amount


@stub
def interpret(thread: int, frame: int) -> int:
    if not RESUMES_AT_POSITION:
        L.frame_position[frame] -= 2
    lend_c_depth(thread, C_DEPTH_PER_RUN)
    result: int = c._PyEval_EvalFrameDefault(thread, frame, 0)
    lend_c_depth(thread, -C_DEPTH_PER_RUN)
    return result


@stub
def enter(site: int, code: int, offset: int) -> int:
    """Run the unit that starts here, if there is one, and leave the frame where the interpreter should carry on."""
    thread = c.PyThreadState_Get()
    unit = unit_at(site, thread, code, offset)
    G.crossings[SHARED] += 1
    if unit:
        UNIT.crossings[unit] += 1
        frame = current_frame(thread)
        # While compiled code runs, the thread must not look as if it were inside a callback.
        event = L.thread_event[thread]
        L.thread_event[thread] = -1
        L.thread_tracing[thread] -= 1
        lend_c_depth(thread, 1)
        status = run_unit(unit, frame, thread)
        lend_c_depth(thread, -1)
        L.thread_tracing[thread] += 1
        L.thread_event[thread] = event
        if status == RAISED:
            return 0
        if status > POLLED:
            push_bits(frame, to_slot(status))
    none: int = c._Py_NoneStruct
    return none


@stub
def on_start(unused: int, arguments: int, count: int) -> int:
    code = WORD[arguments]
    if G.eager[SHARED] and not profile_of(code):
        consult(code, -1)
    profile = profile_of(code)
    return enter(PROFILE.entry[profile] if profile else 0, code, -1)


@stub
def on_resume(unused: int, arguments: int, count: int) -> int:
    code = WORD[arguments]
    profile = profile_of(code)
    offset = (int_value(WORD[arguments + 8]) >> 1) + RESUME_LENGTH
    site = PROFILE.sites[profile + 8 * offset] if profile else 0
    if not site or not (SITE.unit[site] or G.eager[SHARED]) or SITE.is_loop[site]:
        return retain(G.disable[SHARED])
    return enter(site, code, offset)


@stub
def on_jump(unused: int, arguments: int, count: int) -> int:
    code = WORD[arguments]
    profile = profile_of(code)
    offset = int_value(WORD[arguments + 16]) >> 1
    site = PROFILE.sites[profile + 8 * offset] if profile else 0
    if (
        offset > int_value(WORD[arguments + 8]) >> 1
        or not site
        or not SITE.is_loop[site]
        or not (SITE.unit[site] or G.eager[SHARED])
    ):
        return retain(G.disable[SHARED])
    return enter(site, code, offset)


@stub
def on_instruction(unused: int, arguments: int, count: int) -> int:
    profile = profile_of(WORD[arguments])
    if not profile or PROFILE.budget[profile] <= 0:
        return retain(G.disable[SHARED])
    log_operands(profile, current_frame(c.PyThreadState_Get()), int_value(WORD[arguments + 8]) >> 1)
    return retain(c._Py_NoneStruct)


@stub
def on_set_local_events(module: int, arguments: int, count: int) -> int:
    """Stands in for `sys.monitoring.set_local_events`, which gives no other sign that a tool has begun."""
    G.approved_version[SHARED] = -1
    result: int = call(G.real_set_local_events[SHARED], module, arguments, count)
    return result
