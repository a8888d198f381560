"""Making and resuming generators and coroutines, without the interpreter."""

from wager.compiler.native.containers import construct, make_tuple
from wager.compiler.native.frames import (
    POLLED,
    RESUME,
    clear_frame,
    code_of,
    fill_frame,
    link,
    offset_of,
    push,
    push_bits,
    raise_in,
    set_offset,
    set_stack_top,
    set_up_cells,
    stack_top,
    unlink,
)
from wager.compiler.native.language import c, c_int, inlined, scratch, stub
from wager.compiler.native.objects import SHARED, box_float, release, release_slot, retain, to_slot
from wager.compiler.native.running import conclude, has_pending, has_stack, is_unwatched, profile_of, run_unit, unit_at
from wager.cpython.bytecode import COROUTINE
from wager.cpython.layout import (
    CLEARED,
    CREATED,
    DELEGATING,
    EXECUTING,
    GENERATORS_CHECK_ERRORS,
    INTERPRETER_POPS,
    OWNED_BY_GENERATOR,
    RESUMES_AT_POSITION,
    SENDING_KEEPS_RECEIVER,
    SUSPENDED,
    L,
)
from wager.cpython.memory import BYTE, WORD
from wager.snapshot.shared import EXTREME, GATHER, PROFILE, SEARCH, SUM_FLOATS, G

TO_RESUME = 0 if RESUMES_AT_POSITION else 1
"""From the position of a suspended frame to its `RESUME`."""
TO_SEND = -3 if RESUMES_AT_POSITION else -2
FRAME = L.generator_frame.offset
HUGE, SIGN = 2023 << 52, -(1 << 63)
"""The bits of 2.0 ** 1000."""


@stub
def allocate_generator(function: int, code: int) -> int:
    kind = c.PyCoro_Type if L.code_flags[code] & COROUTINE else c.PyGen_Type
    made = construct(c._PyObject_GC_NewVar, kind, L.code_slot_count[code] + L.code_stack_size[code], 0)
    if not INTERPRETER_POPS:
        L.generator_code[made] = retain(code)
    L.generator_weak[made] = 0
    L.generator_name[made] = retain(L.function_name[function])
    L.generator_qualname[made] = retain(L.function_qualname[function])
    L.generator_handling[made] = 0
    L.generator_outer[made] = 0
    L.generator_origin[made] = 0
    c.memset(made + L.generator_hooked.offset, 0, 3)
    L.generator_state[made] = CREATED
    return made


@stub
def make_generator(count: int, function: int, first: int, second: int, third: int, fourth: int) -> int:
    code = L.function_code[function]
    made = allocate_generator(function, code)
    frame = made + FRAME
    fill_frame(frame, function, code)
    L.frame_owner[frame] = OWNED_BY_GENERATOR
    L.frame_previous[frame] = 0
    for index in range(count - 1):
        argument = first if index == 0 else second if index == 1 else third if index == 2 else fourth
        L.frame_slots[frame + 8 * index] = to_slot(retain(argument))
    if L.code_free_count[code] or L.code_cell_count[code]:
        set_up_cells(frame, code)
    set_offset(frame, L.code_start[code] - 1 - TO_RESUME)
    c.PyObject_GC_Track(made)
    return made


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
        state = L.generator_state[generator] if L.generator_state[generator] >= SUSPENDED else 0
        if INTERPRETER_POPS:
            G.second[SHARED] = state
            return result
    elif state and RESUMES_AT_POSITION:
        L.frame_position[frame] += 2
    if state:
        suspend(thread, generator, state)
        return result
    if INTERPRETER_POPS:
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
        clear_frame(frame)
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


@stub
def send_value(thread: int, receiver: int, value: int) -> int:
    """As `end_running`, for any iterator."""
    if (
        L.type[receiver] in (c.PyGen_Type, c.PyCoro_Type)
        and L.thread_depth_left[thread] > 1
        and not has_pending(thread)
    ):
        frame = receiver + FRAME
        state = L.generator_state[receiver]
        if state == CREATED and value == c._Py_NoneStruct:
            unit = unit_after(thread, frame, -1)
            if unit and L.generator_state[receiver] == CREATED:
                begin_running(thread, receiver)
                set_offset(frame, L.code_start[code_of(frame)])
                return end_running(thread, receiver, run_unit(unit, frame, thread))
        elif state >= SUSPENDED:
            resume = offset_of(frame) + TO_RESUME
            if BYTE[L.frame_position[frame] + 2 * TO_RESUME + 1] & 2:
                if is_unwatched(thread) and has_stack(thread):
                    return delegate(thread, receiver, value, resume)
            else:
                unit = unit_after(thread, frame, resume + 1)
                if unit and L.generator_state[receiver] == state and offset_of(frame) + TO_RESUME == resume:
                    push(frame, value)
                    begin_running(thread, receiver)
                    return end_running(thread, receiver, run_unit(unit, frame, thread))
    result = scratch(8)
    G.second[SHARED] = c_int(c.PyIter_Send(receiver, value, result)) == 1
    return WORD[result]


@stub
def delegate(thread: int, generator: int, value: int, resume: int) -> int:
    """A generator in `yield from` or `await` has nothing to do but pass values on, until its receiver ends."""
    frame = generator + FRAME
    position = L.frame_position[frame]
    begin_running(thread, generator)
    L.frame_position[frame] = position + 2 * (TO_RESUME + TO_SEND)
    receiver = WORD[stack_top(frame) - 8]
    result = send_value(thread, receiver & ~1, value)
    if result and G.second[SHARED]:
        L.frame_position[frame] = position
        unlink(thread, frame)
        suspend(thread, generator, DELEGATING)
        return result
    if not result:
        return end_running(thread, generator, raise_in(thread, frame))
    if not SENDING_KEEPS_RECEIVER:
        set_stack_top(frame, stack_top(frame) - 8)
        release_slot(receiver)
    push_bits(frame, to_slot(result))
    set_offset(frame, resume + 2)
    unit = unit_after(thread, frame, resume + 2)
    return end_running(thread, generator, run_unit(unit, frame, thread) if unit else RESUME)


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
