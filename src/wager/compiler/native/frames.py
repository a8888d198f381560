"""The interpreter's frames: pushing, filling, unwinding and popping them."""

from wager.compiler.native.language import c, inlined, scratch, stub
from wager.compiler.native.objects import box_int, release, release_slot, retain, to_slot
from wager.compiler.native.watchers import HANDLED, RAISE, report_exception
from wager.cpython.layout import (
    CELL_SLOT,
    EMPTY_SLOT,
    EXPORTS_HELPERS,
    INTERPRETER_POPS,
    PAIRED_ITERATORS,
    STACK_POINTER,
    TAGGED_SLOTS,
    THREAD_BREAKER,
    L,
)
from wager.cpython.memory import BYTE, WORD

RESUME, RAISED, POLLED = 0, 1, 2
"""How compiled code left a frame. Any other status is the object that it returned."""
OWNED_BY_FRAME_OBJECT, INT_TAG = 2, 3


@inlined
def current_frame(thread: int) -> int:
    return L.thread_frame[thread] if THREAD_BREAKER else L.cframe_frame[L.thread_cframe[thread]]


@inlined
def set_current_frame(thread: int, frame: int) -> None:
    if THREAD_BREAKER:
        L.thread_frame[thread] = frame
    else:
        L.cframe_frame[L.thread_cframe[thread]] = frame


@inlined
def code_of(frame: int) -> int:
    return L.frame_code[frame] & ~1


@inlined
def frame_length(code: int) -> int:
    return L.frame_slots.offset + 8 * (L.code_slot_count[code] + L.code_stack_size[code])


@inlined
def offset_of(frame: int) -> int:
    return L.frame_position[frame] - code_of(frame) - L.code_units.offset >> 1


@inlined
def set_offset(frame: int, offset: int) -> None:
    L.frame_position[frame] = code_of(frame) + L.code_units.offset + 2 * offset


@inlined
def stack_top(frame: int) -> int:
    return L.frame_stack[frame] if STACK_POINTER else frame + L.frame_slots.offset + 8 * L.frame_stack[frame]


@inlined
def stack_base(frame: int) -> int:
    return frame + L.frame_slots.offset + 8 * L.code_slot_count[code_of(frame)]


@inlined
def set_stack_top(frame: int, top: int) -> None:
    L.frame_stack[frame] = top if STACK_POINTER else top - frame - L.frame_slots.offset >> 3


@inlined
def push_bits(frame: int, bits: int) -> None:
    top = stack_top(frame)
    WORD[top] = bits
    set_stack_top(frame, top + 8)


@stub
def push(frame: int, value: int) -> None:
    push_bits(frame, to_slot(retain(value)))


@stub
def push_offset(frame: int, offset: int) -> None:
    """Some handlers are told where their exception was raised."""
    push_bits(frame, offset << 2 | INT_TAG if TAGGED_SLOTS else box_int(offset, 0))


@stub
def trim_stack(frame: int, depth: int) -> None:
    while stack_top(frame) > stack_base(frame) + 8 * depth:
        set_stack_top(frame, stack_top(frame) - 8)
        release_slot(WORD[stack_top(frame)])


@stub
def make_iterators_real(frame: int) -> None:
    """Compiled code knows only the pairs that are an iterator and null."""
    if not PAIRED_ITERATORS:
        return
    slot = stack_base(frame)
    while slot + 8 < stack_top(frame):
        bits = WORD[slot]
        if WORD[slot + 8] & INT_TAG == INT_TAG and bits > 1 and not bits & 2 and L.type_item_at[L.type[bits & ~1]]:
            WORD[slot] = c.make_cursor(bits & ~1, WORD[slot + 8] >> 2)
            WORD[slot + 8] = EMPTY_SLOT
            release_slot(bits)
        slot += 8


@inlined
def link(thread: int, frame: int) -> None:
    L.frame_previous[frame] = current_frame(thread)
    set_current_frame(thread, frame)
    L.thread_depth_left[thread] -= 1


@inlined
def unlink(thread: int, frame: int) -> None:
    set_current_frame(thread, L.frame_previous[frame])
    L.thread_depth_left[thread] += 1


@stub
def push_frame(thread: int, function: int, code: int, extra_depth: int) -> int:
    """A linked frame with no locals set. The unit's entry has made sure that there is room."""
    frame = L.thread_stack_top[thread]
    L.thread_stack_top[thread] = frame + frame_length(code)
    fill_frame(frame, function, code)
    link(thread, frame)
    L.thread_depth_left[thread] -= extra_depth
    return frame


@inlined
def fill_frame(frame: int, function: int, code: int) -> None:
    slots = frame + L.frame_slots.offset
    count = L.code_slot_count[code]
    L.frame_function[frame] = retain(function)
    L.frame_code[frame] = to_slot(retain(code))
    L.frame_globals[frame] = L.function_globals[function]
    L.frame_builtins[frame] = L.function_builtins[function]
    L.frame_locals[frame] = 0
    L.frame_object[frame] = 0
    L.frame_state[frame] = 0
    L.frame_owner[frame] = 0
    if TAGGED_SLOTS:
        L.frame_visited[frame] = 0
    L.frame_position[frame] = code + L.code_units.offset + 2 * L.code_start[code]
    set_stack_top(frame, slots + 8 * count)
    while count:
        count -= 1
        WORD[slots + 8 * count] = EMPTY_SLOT


@stub
def set_up_cells(frame: int, code: int) -> None:
    count = L.code_slot_count[code]
    first_free = count - L.code_free_count[code]
    for index in range(count):
        slot = frame + 8 * index
        if index >= first_free:
            closure = L.function_closure[L.frame_function[frame] & ~1]
            L.frame_slots[slot] = retain(L.tuple_items[closure + 8 * (index - first_free)])
        elif L.bytes_items[L.code_slot_kinds[code] + index] & CELL_SLOT:
            argument = L.frame_slots[slot]
            L.frame_slots[slot] = c.make_cell(argument & ~1)
            release_slot(argument)


@stub
def pop_frame(thread: int, frame: int) -> None:
    """Clear and pop a frame that is no longer linked."""
    if EXPORTS_HELPERS and L.frame_object[frame]:
        c._PyEval_FrameClearAndPop(thread, frame)
        return
    clear_frame(frame, 1)
    L.thread_stack_top[thread] = frame


@inlined
def clear_frame(frame: int, releases_code: int) -> None:
    holder = L.frame_object[frame]
    if not EXPORTS_HELPERS and holder:
        L.frame_object[frame] = 0
        if L.refcount[holder] > 1:
            # The frame object outlives the call, so it takes over the frame's contents.
            L.frame_object_back[holder] = c.PyFrame_GetBack(holder)
            L.frame_previous[frame] = 0
            L.frame_object_frame[holder] = holder + L.frame_object_data.offset
            c.memcpy(L.frame_object_frame[holder], frame, stack_top(frame) - frame)
            L.frame_owner[L.frame_object_frame[holder]] = OWNED_BY_FRAME_OBJECT
            if not L.gc_next[holder]:
                c.PyObject_GC_Track(holder)
            if not releases_code:
                retain(code_of(frame))
                forget_contents(frame)
            L.refcount[holder] -= 1
            return
        release(holder)
    clear_slots(frame)
    if L.frame_locals[frame]:
        release(L.frame_locals[frame])
    release_slot(L.frame_function[frame])
    if releases_code:
        release_slot(L.frame_code[frame])
    else:
        forget_contents(frame)


@inlined
def forget_contents(frame: int) -> None:
    """The generator that holds the frame still shows its code, and may be traversed."""
    L.frame_function[frame] = EMPTY_SLOT
    L.frame_locals[frame] = 0
    set_stack_top(frame, frame + L.frame_slots.offset)


@inlined
def clear_slots(frame: int) -> None:
    """In the order in which this version of CPython does it, since destructors can tell."""
    low = frame + L.frame_slots.offset
    high = stack_top(frame)
    while low < high:
        if STACK_POINTER:
            high -= 8
            release_slot(WORD[high])
        else:
            release_slot(WORD[low])
            low += 8


@stub
def read_number(cursor: int) -> int:
    """The next number of an exception table."""
    number = 0
    while True:
        byte = BYTE[WORD[cursor]]
        WORD[cursor] += 1
        number = number << 6 | byte & 63
        if not byte & 64:
            return number


@stub
def add_traceback(thread: int) -> None:
    holder = c.PyThreadState_GetFrame(thread)
    if holder:
        c.PyTraceBack_Here(holder)
        release(holder)


@stub
def take_exception() -> int:
    if INTERPRETER_POPS:
        raised: int = c.PyErr_GetRaisedException()
        return raised
    parts = scratch(24)
    c.PyErr_Fetch(parts, parts + 8, parts + 16)
    c.PyErr_NormalizeException(parts, parts + 8, parts + 16)
    c.PyException_SetTraceback(WORD[parts + 8], WORD[parts + 16] if WORD[parts + 16] else c._Py_NoneStruct)
    release(WORD[parts])
    release(WORD[parts + 16])
    return WORD[parts + 8]


@stub
def raise_in(thread: int, frame: int) -> int:
    """Move the current frame to the handler for its position. Without one, it is left to be unwound."""
    offset = offset_of(frame)
    table = L.code_handlers[code_of(frame)]
    cursor = scratch(8)
    WORD[cursor] = table + L.bytes_items.offset
    while WORD[cursor] < table + L.bytes_items.offset + L.size[table]:
        start = read_number(cursor)
        end = start + read_number(cursor)
        handler = read_number(cursor)
        depth_and_flag = read_number(cursor)
        if start <= offset < end:
            add_traceback(thread)
            report_exception(thread, frame, RAISE, offset)
            trim_stack(frame, depth_and_flag >> 1)
            report_exception(thread, frame, HANDLED, handler)
            if depth_and_flag & 1:
                push_offset(frame, offset)
            push_bits(frame, to_slot(take_exception()))
            set_offset(frame, handler)
            return RESUME
    return RAISED
