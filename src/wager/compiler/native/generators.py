"""Making and resuming generators and coroutines, without the interpreter."""

from wager.compiler.native.containers import allocate_container, make_tuple
from wager.compiler.native.exits import deliver
from wager.compiler.native.frames import (
    POLLED,
    RESUME,
    clear_frame,
    code_of,
    current_frame,
    fill_frame,
    frame_length,
    link,
    make_iterators_real,
    offset_of,
    push,
    push_bits,
    raise_in,
    set_current_frame,
    set_offset,
    set_stack_top,
    set_up_cells,
    stack_top,
    unlink,
)
from wager.compiler.native.language import c, c_int, call, inlined, scratch, stub
from wager.compiler.native.objects import SHARED, box_float, release, release_slot, retain, to_slot
from wager.compiler.native.running import conclude, has_pending, has_stack, is_unwatched, profile_of, run_unit, unit_at
from wager.cpython.bytecode import COROUTINE, RESUME_LENGTH, SEND_LENGTH, STAR_ARGS, STAR_KEYWORDS
from wager.cpython.layout import (
    CLEARED,
    CREATED,
    DELEGATING,
    EMPTY_SLOT,
    EXECUTING,
    EXPORTS_HELPERS,
    GENERATORS_CHECK_ERRORS,
    INTERPRETER_POPS,
    LOOP_POPS,
    MONITORING,
    OWNED_BY_GENERATOR,
    PAIRED_ITERATORS,
    RESUMES_AT_POSITION,
    SENDING_KEEPS_RECEIVER,
    SUSPENDED,
    L,
)
from wager.cpython.memory import BYTE, INT, WORD
from wager.snapshot.shared import EXTREME, GATHER, PROFILE, SEARCH, SUM_FLOATS, G

TO_RESUME = 0 if RESUMES_AT_POSITION else 1
"""From the position of a suspended frame to its `RESUME`."""
TO_SEND = -1 - SEND_LENGTH
"""From that `RESUME` back to the `SEND`, if it is delegating."""
FRAME = L.generator_frame.offset
DECLINED = -1
HUGE, SIGN = 2023 << 52, -(1 << 63)
"""The bits of 2.0 ** 1000."""


@inlined
def allocate_generator(function: int, code: int) -> int:
    kind = c.PyCoro_Type if L.code_flags[code] & COROUTINE else c.PyGen_Type
    made = allocate_container(kind, FRAME + frame_length(code), L.code_slot_count[code] + L.code_stack_size[code])
    if not INTERPRETER_POPS:
        L.generator_code[made] = retain(code)
    L.generator_weak[made] = 0
    L.generator_name[made] = retain(L.function_name[function])
    L.generator_qualname[made] = retain(L.function_qualname[function])
    L.generator_handling[made] = 0
    L.generator_outer[made] = 0
    L.generator_origin[made] = 0
    INT[made + L.generator_hooked.offset] = 0
    L.generator_state[made] = CREATED
    return made


@inlined
def allocate_with_frame(function: int, code: int) -> int:
    made = allocate_generator(function, code)
    fill_frame(made + FRAME, function, code)
    L.frame_owner[made + FRAME] = OWNED_BY_GENERATOR
    L.frame_previous[made + FRAME] = 0
    return made


@inlined
def argument_count_of(code: int) -> int:
    flags = L.code_flags[code]
    return (
        L.code_argument_count[code]
        + L.code_keyword_count[code]
        + (flags & STAR_ARGS != 0)
        + (flags & STAR_KEYWORDS != 0)
    )


@inlined
def is_resumable(generator: int, first_state: int) -> int:
    return first_state <= L.generator_state[generator] <= DELEGATING


@stub
def make_generator(count: int, function: int, first: int, second: int, third: int, fourth: int) -> int:
    code = L.function_code[function]
    made = allocate_with_frame(function, code)
    frame = made + FRAME
    for index in range(count - 1):
        argument = first if index == 0 else second if index == 1 else third if index == 2 else fourth
        if PAIRED_ITERATORS and index >= argument_count_of(code):
            push(frame, argument)
        else:
            L.frame_slots[frame + 8 * index] = to_slot(retain(argument))
    if L.code_free_count[code] or L.code_cell_count[code]:
        set_up_cells(frame, code)
    set_offset(frame, L.code_start[code] - 1 - TO_RESUME)
    c.PyObject_GC_Track(made)
    return made


@stub
def make_suspended(function: int, code: int, offset: int) -> int:
    """Its slots are filled afterwards."""
    made = allocate_with_frame(function, code)
    L.generator_state[made] = SUSPENDED
    set_offset(made + FRAME, offset)
    c.PyObject_GC_Track(made)
    return made


@stub
def hold_item(holder: int, place: int, item: int) -> None:
    """Fill a slot of a generator's frame, or of the tuple that `zip` or `enumerate` reuses."""
    if L.type[holder] != c.PyGen_Type:
        release(L.tuple_items[L.reused_tuple[holder] + 8 * place])
        L.tuple_items[L.reused_tuple[holder] + 8 * place] = retain(item)
    elif place < L.code_slot_count[code_of(holder + FRAME)]:
        L.frame_slots[holder + FRAME + 8 * place] = to_slot(retain(item))
    else:
        push(holder + FRAME, item)


@inlined
def begin_running(thread: int, generator: int) -> None:
    L.generator_state[generator] = EXECUTING
    L.generator_outer[generator] = L.thread_handling[thread]
    L.thread_handling[thread] = generator + L.generator_handling.offset
    link(thread, generator + FRAME)


@inlined
def suspend(thread: int, generator: int, state: int) -> None:
    L.generator_state[generator] = state
    L.thread_handling[thread] = L.generator_outer[generator]
    L.generator_outer[generator] = 0
    L.frame_previous[generator + FRAME] = 0
    G.second[SHARED] = state


@stub
def end_running(thread: int, generator: int, status: int) -> int:
    """Gives what the generator yields or returns. The second result is zero unless it has yielded."""
    frame = generator + FRAME
    state = G.second[SHARED] if status > POLLED else 0
    result = conclude(thread, frame, status)
    if status in (RESUME, POLLED):
        state = L.generator_state[generator] if is_resumable(generator, SUSPENDED) else 0
        if INTERPRETER_POPS:
            G.second[SHARED] = state
            return result
    elif state and RESUMES_AT_POSITION:
        L.frame_position[frame] += 2
    if state:
        suspend(thread, generator, state)
        return result
    if EXPORTS_HELPERS and (L.frame_object[frame] or L.generator_handling[generator]):
        c._PyEval_FrameClearAndPop(thread, frame)
    else:
        suspend(thread, generator, CLEARED)
        if not GENERATORS_CHECK_ERRORS and not result and c_int(c.PyErr_ExceptionMatches(WORD[c.PyExc_StopIteration])):
            message = (
                "coroutine raised StopIteration"
                if L.type[generator] == c.PyCoro_Type
                else "generator raised StopIteration"
            )
            c._PyErr_FormatFromCause(WORD[c.PyExc_RuntimeError], message)
        handled = L.generator_handling[generator]
        L.generator_handling[generator] = 0
        release(handled)
        clear_frame(frame, not INTERPRETER_POPS)
    G.second[SHARED] = 0
    return result


@inlined
def unit_after(thread: int, frame: int, offset: int) -> int:
    """An offset of -1 is the generator's start."""
    profile = profile_of(code_of(frame))
    if not profile:
        return 0
    return unit_at(
        PROFILE.entry[profile] if offset < 0 else PROFILE.sites[profile + 8 * offset], thread, code_of(frame), offset
    )


@inlined
def is_delegating(receiver: int) -> int:
    return (
        L.type[receiver] in (c.PyGen_Type, c.PyCoro_Type)
        and is_resumable(receiver, SUSPENDED)
        and BYTE[L.frame_position[receiver + FRAME] + 2 * TO_RESUME + 1] & 2
    )


@inlined
def resume_natively(thread: int, generator: int, value: int) -> int:
    """As `end_running`, or DECLINED if only the interpreter can run it."""
    if L.thread_depth_left[thread] <= 1 or has_pending(thread):
        return DECLINED
    frame = generator + FRAME
    state = L.generator_state[generator]
    position = L.frame_position[frame]
    if not is_resumable(generator, CREATED) or (state == CREATED and value != c._Py_NoneStruct):
        return DECLINED
    if is_delegating(generator):
        return delegate(thread, generator, value) if is_unwatched(thread) and has_stack(thread) else DECLINED
    unit = unit_after(thread, frame, -1 if state == CREATED else offset_of(frame) + TO_RESUME + RESUME_LENGTH)
    if not unit or L.generator_state[generator] != state or L.frame_position[frame] != position:
        return DECLINED
    if state == CREATED:
        set_offset(frame, L.code_start[code_of(frame)])
    else:
        push_bits(frame, to_slot(retain(value)))
    begin_running(thread, generator)
    status = run_unit(unit, frame, thread)
    if status <= POLLED or not G.second[SHARED]:
        return end_running(thread, generator, status)
    unlink(thread, frame)
    L.frame_position[frame] += 2 * RESUMES_AT_POSITION
    suspend(thread, generator, G.second[SHARED])
    return status


@stub
def send_value(thread: int, receiver: int, value: int) -> int:
    """As `end_running`, for any iterator."""
    if L.type[receiver] in (c.PyGen_Type, c.PyCoro_Type):
        outcome = resume_natively(thread, receiver, value)
        if outcome != DECLINED:
            return outcome
    result = scratch(8)
    G.second[SHARED] = c_int(c.PyIter_Send(receiver, value, result)) == 1
    return WORD[result]


@stub
def generator_next(generator: int) -> int:
    """Stands in for the generators' `tp_iternext`, so that C code enters their units without the interpreter."""
    thread = c.PyThreadState_Get()
    result = DECLINED
    is_ours = L.thread_interpreter[thread] == c.interpreter and not L.thread_tracing[thread]
    if is_ours and is_resumable(generator, CREATED) and profile_of(code_of(generator + FRAME)):
        paused = 0
        if not MONITORING and L.thread_tracer[thread]:
            paused = c.pause_tracing(thread)
        result = resume_natively(thread, generator, c._Py_NoneStruct)
        if not MONITORING and paused:
            c.resume_tracing(thread, paused)
    if result == DECLINED:
        item: int = call(G.real_generator_next[SHARED], generator)
        return item
    if not result or G.second[SHARED]:
        return result
    if result != c._Py_NoneStruct:
        c._PyGen_SetStopIterationValue(result)
    release(result)
    return 0


@stub
def delegate(thread: int, outermost: int, value: int) -> int:
    """Generators in `yield from` or `await` have nothing to do but pass values on, until their receivers end."""
    caller = current_frame(thread)
    handling = L.thread_handling[thread]
    depth = L.thread_depth_left[thread]
    receiver = outermost
    while True:
        L.generator_state[receiver] = EXECUTING
        L.generator_outer[receiver] = handling
        L.frame_previous[receiver + FRAME] = caller
        handling = receiver + L.generator_handling.offset
        caller = receiver + FRAME
        depth -= 1
        L.frame_position[caller] += 2 * (TO_RESUME + TO_SEND)
        if PAIRED_ITERATORS and WORD[stack_top(caller) - 8] != EMPTY_SLOT:
            make_iterators_real(caller)
        receiver = WORD[stack_top(caller) - 8 - 8 * PAIRED_ITERATORS] & ~1
        if depth <= 1 or not is_delegating(receiver):
            break
    L.thread_handling[thread] = handling
    L.thread_depth_left[thread] = depth
    set_current_frame(thread, caller)
    result = send_value(thread, receiver, value)
    while not result or not G.second[SHARED]:
        frame = caller
        caller = L.frame_previous[frame]
        result = end_delegation(thread, frame, result)
        if frame == outermost + FRAME:
            return result
    depth = L.thread_depth_left[thread]
    while True:
        generator = caller - FRAME
        L.frame_position[caller] -= 2 * (TO_RESUME + TO_SEND)
        caller = L.frame_previous[caller]
        handling = L.generator_outer[generator]
        L.generator_state[generator] = DELEGATING
        L.generator_outer[generator] = 0
        L.frame_previous[generator + FRAME] = 0
        depth += 1
        if generator == outermost:
            break
    L.thread_handling[thread] = handling
    L.thread_depth_left[thread] = depth
    set_current_frame(thread, caller)
    G.second[SHARED] = DELEGATING
    return result


@stub
def end_delegation(thread: int, frame: int, result: int) -> int:
    """The current frame's receiver has returned or raised."""
    if not result:
        return end_running(thread, frame - FRAME, raise_in(thread, frame))
    offset = offset_of(frame) - TO_SEND + RESUME_LENGTH + 1
    leave_sending(frame, offset, result)
    unit = unit_after(thread, frame, offset)
    return end_running(thread, frame - FRAME, run_unit(unit, frame, thread) if unit else RESUME)


@inlined
def leave_sending(frame: int, offset: int, result: int) -> None:
    """Without a result, it is a `for` loop that has ended."""
    if not SENDING_KEEPS_RECEIVER or (LOOP_POPS and not result):
        set_stack_top(frame, stack_top(frame) - 8)
        release_slot(WORD[stack_top(frame)])
    if result:
        push_bits(frame, to_slot(result))
    set_offset(frame, offset)


@stub
def finish_resumed(thread: int, frame: int, status: int, unused: int) -> int:
    return end_running(thread, frame - FRAME, status)


@stub
def finish_generator(thread: int, frame: int) -> None:
    """An inlined generator has returned. Its caller has the result already."""
    G.second[SHARED] = 0
    end_running(thread, frame - FRAME, c._Py_NoneStruct)


@stub
def deliver_item(thread: int, frame: int, result: int, following: int, end: int, wants_result: int) -> int:
    """Hand what a generator has yielded or returned to the `for` or `await` that resumed it."""
    if not result or G.second[SHARED]:
        return deliver(thread, frame, following, result, 1)
    if not wants_result:
        release(result)
    leave_sending(frame, end, result if wants_result else 0)
    return RESUME


@stub
def deliver_generator(thread: int, frame: int, generator: int, following: int, end: int, unused: int) -> int:
    """As `deliver_item`, for a loop whose generator has only now been made."""
    if not generator:
        return raise_in(thread, frame)
    push_bits(frame, generator)
    if PAIRED_ITERATORS:
        push_bits(frame, EMPTY_SLOT)
    item = G.second[SHARED]
    return deliver_item(thread, frame, item if item else retain(c._Py_NoneStruct), following, end, 0)


@stub
def is_awaitable(target: int) -> int:
    return L.type[target] == c.PyCoro_Type and L.generator_state[target] == CREATED


@stub
def finish_as_generator(thread: int, frame: int, status: int, unused: int) -> int:
    """A fused generator has exited, so its frame moves into a real one. That is run up to its next item.

    Gives the generator, with the item, if there is one, as the second result.
    """
    made = allocate_generator(L.frame_function[frame] & ~1, code_of(frame))
    length = stack_top(frame) - frame
    unlink(thread, frame)
    c.memcpy(made + FRAME, frame, length)
    L.thread_stack_top[thread] = frame
    frame = made + FRAME
    set_stack_top(frame, frame + length)
    L.frame_owner[frame] = OWNED_BY_GENERATOR
    if L.frame_object[frame]:
        L.frame_object_frame[L.frame_object[frame]] = frame
    begin_running(thread, made)
    c.PyObject_GC_Track(made)
    item = end_running(thread, made, status)
    if not item or not G.second[SHARED]:
        release(item)
        G.second[SHARED] = 0
        if not item:
            release(made)
            return 0
    else:
        G.second[SHARED] = item
    return made


@stub
def consume_rest(generator: int, consumer: int, total: int) -> int:
    """An iterable that brings the builtin to where the fused loop had got, and then carries on. For a set, the set."""
    item = G.second[SHARED]
    first = make_tuple(item != 0, item, 0, 0, 0, 0)
    release(item)
    if consumer == GATHER:
        failed = c_int(c._PySet_Update(total, first))
        release(first)
        return 0 if failed or c_int(c._PySet_Update(total, generator)) else retain(total)
    parts = total + L.tuple_items.offset
    if consumer == SEARCH or (consumer in (SUM_FLOATS, EXTREME) and WORD[parts] == c._Py_FalseStruct):
        done = make_tuple(0, 0, 0, 0, 0, 0)
    elif consumer == SUM_FLOATS and L.float_value[WORD[parts + 16]]:
        # These leave a compensated sum with just this total and this error.
        huge = box_float(HUGE, 0)
        opposite = box_float(HUGE | SIGN, 0)
        done = make_tuple(4, WORD[parts + 16], huge, opposite, WORD[parts + 8], 0)
        release(huge)
        release(opposite)
    elif consumer in (SUM_FLOATS, EXTREME):
        done = make_tuple(1, WORD[parts + 8], 0, 0, 0, 0)
    else:
        done = retain(total)
    sources = make_tuple(3, done, first, generator, 0, 0)
    chained: int = c.PyObject_Call(c.chain, sources, 0)
    release(sources)
    release(done)
    release(first)
    return chained
