"""What wager's own thread does natively: without the GIL, or without being interrupted."""

from wager.compiler.native.frames import code_of, current_frame
from wager.compiler.native.language import c, c_int, call, inlined, scratch, set_bits, stub
from wager.compiler.native.objects import SHARED, retain
from wager.compiler.native.running import CLOCK_MONOTONIC, is_finalizing
from wager.cpython.layout import MONITORING, OWNED_BY_INTERPRETER, SHARED_COLLECTIONS, THREAD_BREAKER, L
from wager.cpython.memory import WORD
from wager.snapshot.shared import (
    COLLECTOR_HOLD,
    LONGEST_YOUTH,
    MOST_NOTES,
    MOST_SAMPLED,
    NOTE,
    SAMPLE_DEPTH,
    UNIT,
    YOUNG_SLACK,
    G,
)

PEEK_WITHOUT_WAITING = 0x42
IMPATIENT = -12
"""Ticks count down. Passing this ends the sleep even if compiled code must be stopped for it."""
BILLION = 10**9
DROP_REQUEST = 1


@stub
def doze(period: int, ticks: int) -> None:
    """Sleep, without the GIL, until there is news or a sample is due. Compiled code is never stopped for a sample."""
    G.holds_collector[SHARED] = 0
    if is_collector_held():
        L.young_count[c.young] = G.held_count[SHARED]
    thread = c.PyEval_SaveThread()
    sleep_until_wanted(period, ticks)
    while is_finalizing():
        c.pause()  # The program has cleared the exit handler that would have ended this thread.
    ask_for_gil()
    c.PyEval_RestoreThread(thread)
    hold_collector()
    if SHARED_COLLECTIONS:
        L.collection_due[c.interpreter] = 0


@inlined
def hold_collector() -> None:
    G.holds_collector[SHARED] = 1
    G.held_count[SHARED] = L.young_count[c.young]
    L.young_count[c.young] -= COLLECTOR_HOLD


@inlined
def is_collector_held() -> int:
    return L.young_count[c.young] < -COLLECTOR_HOLD // 2


@stub
def on_collect(module: int, arguments: int, count: int, names: int) -> int:
    """Stands in for `gc.collect`, which resets the count even if it has interrupted the planner."""
    result: int = call(G.real_collect[SHARED], module, arguments, count, names)
    if G.holds_collector[SHARED] and not is_collector_held():
        hold_collector()
    return result


@stub
def ask_for_gil() -> None:
    """What a thread that wants the GIL does anyway, but only after a switch interval."""
    if THREAD_BREAKER:
        set_bits(G.main_thread[SHARED] + L.breaker.offset, DROP_REQUEST)
    else:
        L.interpreter_gil_wanted[c.interpreter] = 1
        L.breaker[c.interpreter] = 1


@stub
def sleep_until_wanted(period: int, ticks: int) -> None:
    deadline = scratch(16)
    while not G.attention[SHARED] and not G.questions[SHARED]:
        c.clock_gettime(CLOCK_MONOTONIC, deadline)
        nanoseconds = WORD[deadline + 8] + period
        WORD[deadline] += nanoseconds // BILLION
        WORD[deadline + 8] = nanoseconds % BILLION
        c.sem_clockwait(G.wake[SHARED], CLOCK_MONOTONIC, deadline)
        ticks -= 1
        G.young_age[SHARED] += period * (L.young_count[c.young] > YOUNG_SLACK * L.young_threshold[c.young] > 0)
        if G.young_age[SHARED] >= LONGEST_YOUTH:
            G.young_age[SHARED] = 0
            G.young_limit[SHARED] = YOUNG_SLACK * L.young_threshold[c.young]
        if G.notes[SHARED]:
            note_position()
        unit = G.running[SHARED]
        if unit and not G.attention[SHARED]:
            UNIT.nanoseconds[unit] += period
            G.compiled_nanoseconds[SHARED] += period
            G.saved_nanoseconds[SHARED] += period * UNIT.saving[unit] // 100
        if ticks <= 0 and (not G.running[SHARED] or ticks == IMPATIENT):
            return
        if G.worker[SHARED] and c_int(c.recv(G.worker[SHARED], deadline, 1, PEEK_WITHOUT_WAITING)) >= 0:
            return


@stub
def peek(address: int) -> int:
    """Without the GIL, any address may have been unmapped. That gives zero."""
    vectors = scratch(40)
    WORD[vectors] = vectors + 32
    WORD[vectors + 8] = 8
    WORD[vectors + 16] = address
    WORD[vectors + 24] = 8
    WORD[vectors + 32] = 0
    c.process_vm_readv(c.getpid(), vectors, 1, vectors + 16, 1, 0)
    return WORD[vectors + 32]


@stub
def note_position() -> None:
    """Of the program's thread that last had the GIL."""
    gil = L.interpreter_gil[c.interpreter] if MONITORING else c._PyRuntime + L.runtime_gil.offset
    thread = peek(gil + L.gil_holder.offset)
    if thread != G.planner_thread[SHARED]:
        G.noted_thread[SHARED] = thread
    thread = G.noted_thread[SHARED]
    if THREAD_BREAKER:
        frame = peek(thread + L.thread_frame.offset)
    else:
        frame = peek(peek(thread + L.thread_cframe.offset) + L.cframe_frame.offset)
    if G.note_count[SHARED] < MOST_NOTES:
        note = G.notes[SHARED] + NOTE.length * G.note_count[SHARED]
        c.clock_gettime(CLOCK_MONOTONIC, note)
        NOTE.nanoseconds[note] = WORD[note] * BILLION + WORD[note + 8]
        NOTE.unit[note] = G.running[SHARED]
        NOTE.code[note] = peek(frame + L.frame_code.offset) & ~1
        NOTE.position[note] = peek(frame + L.frame_position.offset)
        G.note_count[SHARED] += 1


@stub
def runs_program(frame: int) -> int:
    """The interpreter has frames of its own, which have no function."""
    return L.frame_owner[frame] < OWNED_BY_INTERPRETER and L.frame_function[frame] & ~1 != c._Py_NoneStruct


@stub
def sample(codes: int) -> int:
    """For each thread, new references to the code of its top frames, padded with null. Gives their count."""
    count = 0
    thread = c.PyInterpreterState_ThreadHead(c.interpreter)
    while thread and count < MOST_SAMPLED:
        frame = current_frame(thread)
        for _ in range(SAMPLE_DEPTH):
            while frame and not runs_program(frame):
                frame = L.frame_previous[frame]
            WORD[codes + 8 * count] = retain(code_of(frame)) if frame else 0
            frame = L.frame_previous[frame] if frame else 0
            count += 1
        thread = L.thread_next[thread]
    return count


@stub
def attach(code: int, index: int, value: int) -> int:
    """True if it fails. Other tools' indexes are left out, or the code's death would call their destructors."""
    count = L.extra_count[L.code_extra[code]] if L.code_extra[code] else 0
    if c_int(c.PyUnstable_Code_SetExtra(code, index, value) if MONITORING else c._PyCode_SetExtra(code, index, value)):
        return 1
    L.extra_count[L.code_extra[code]] = count if count > index else index + 1
    return 0
