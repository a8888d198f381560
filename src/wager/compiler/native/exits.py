"""The exit handler, and the steps that its tables name."""

from wager.compiler.codegen.exits import COUNT_BITS, GUARD_SHIFT, IS_FAILURE, IS_POLL
from wager.compiler.native.frames import POLLED, RESUME, push_bits, raise_in, set_offset
from wager.compiler.native.language import c, call, scratch, stub
from wager.compiler.native.logger import spend
from wager.compiler.native.objects import SHARED, release, replace_inert, retain, to_slot
from wager.compiler.native.running import give_back_room, handle_pending, make_room
from wager.cpython.layout import L
from wager.cpython.memory import WORD
from wager.snapshot.shared import FAILURE_COST, RECORD, UNIT, G


@stub
def run_steps(record: int) -> int:
    """One list of the record's table. Gives the result of the last step."""
    step = RECORD.table[record]
    cells = record + RECORD.cells.offset
    words = scratch(48)
    result = 0
    while WORD[step]:
        shape = WORD[step + 16]
        count = shape & (1 << COUNT_BITS) - 1
        for index in range(count):
            word = WORD[step + 24 + 8 * index]
            WORD[words + 8 * index] = WORD[cells + 8 * word] if shape >> COUNT_BITS + index & 1 else word
        result = call(
            WORD[step],
            WORD[words],
            WORD[words + 8],
            WORD[words + 16],
            WORD[words + 24],
            WORD[words + 32],
            WORD[words + 40],
        )
        WORD[cells + 8 * WORD[step + 8]] = result
        step += 24 + 8 * count
    RECORD.table[record] = step + 8
    return result


@stub
def leave(unit: int, record: int, guard: int) -> int:
    """Count the exit, build the frames of every call that is waiting, outermost first, and finish the innermost."""
    G.running[SHARED] = 0
    UNIT.counters[unit + 8 * (guard >> GUARD_SHIFT)] += 1
    if guard & IS_FAILURE:
        UNIT.failures[unit] += 1
        G.failures[SHARED] += 1
        spend(UNIT.profile[unit], FAILURE_COST)
    outermost = record
    RECORD.child[record] = 0
    while RECORD.parent[outermost]:
        RECORD.child[RECORD.parent[outermost]] = outermost
        outermost = RECORD.parent[outermost]
    waiting = outermost
    while waiting:
        RECORD.table[waiting] += unit
        RECORD.chunk[waiting] = 0
        if RECORD.parent[waiting]:
            make_room(c.PyThreadState_Get(), waiting)
        run_steps(waiting)
        waiting = RECORD.child[waiting]
    while outermost:
        run_steps(outermost)
        outermost = RECORD.child[outermost]
    return finish_exit(record, guard & IS_POLL)


@stub
def finish_exit(record: int, given: int) -> int:
    RECORD.cells[record] = given
    status = run_steps(record)
    if RECORD.chunk[record]:
        give_back_room(c.PyThreadState_Get(), record)
    return status


@stub
def set_error_aside() -> int:
    """CPython's constructors take a pending exception for their own failure."""
    parts: int = c.malloc(24)
    if parts:
        c.PyErr_Fetch(parts, parts + 8, parts + 16)
    return parts


@stub
def restore_error(parts: int) -> None:
    if parts:
        c.PyErr_Restore(WORD[parts], WORD[parts + 8], WORD[parts + 16])
        c.free(parts)


@stub
def set_local(frame: int, index: int, value: int, wanted: int) -> None:
    """The slot is empty or holds something inert."""
    if wanted:
        replace_inert(frame + L.frame_slots.offset + 8 * index, retain(value), 1)


@stub
def set_global(table: int, name: int, value: int, wanted: int) -> None:
    """The name is there, and holds something inert."""
    if wanted:
        c.PyDict_SetItem(table, name, value)


@stub
def resume_at(thread: int, frame: int, offset: int, polled: int) -> int:
    if polled and handle_pending(thread):
        return raise_in(thread, frame)
    set_offset(frame, offset)
    return POLLED if polled else RESUME


@stub
def deliver(thread: int, frame: int, offset: int, result: int, is_wanted: int) -> int:
    """Hand the outcome of a call to its caller."""
    if not result:
        return raise_in(thread, frame)
    if is_wanted:
        push_bits(frame, to_slot(result))
    else:
        release(result)
    set_offset(frame, offset)
    return RESUME


@stub
def is_forced(arrivals: int) -> int:
    """With --force-exits, a guard fails at its 1st, 4th, 16th arrival and so on, so that later ones get their turn."""
    WORD[arrivals] += 1
    return not WORD[arrivals] & WORD[arrivals] - 1 and WORD[arrivals] % 3 == 1
