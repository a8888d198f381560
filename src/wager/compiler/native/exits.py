"""The exit handler, and the steps that its tables name."""

from wager.compiler.codegen.exits import COUNT_BITS, GUARD_SHIFT, IS_FAILURE, IS_POLL
from wager.compiler.native.frames import POLLED, RESUME, push_bits, raise_in, set_offset
from wager.compiler.native.language import c, call, scratch, stub
from wager.compiler.native.logger import spend
from wager.compiler.native.objects import SHARED, release, replace_inert, retain, to_slot
from wager.compiler.native.running import handle_pending
from wager.cpython.layout import L
from wager.cpython.memory import WORD
from wager.snapshot.shared import FAILURE_COST, UNIT, G


@stub
def leave(unit: int, table: int, guard: int, cells: int) -> int:
    """Count the exit and run its steps. The last one gives the unit's status."""
    G.running[SHARED] = 0
    UNIT.counters[unit + 8 * (guard >> GUARD_SHIFT)] += 1
    if guard & IS_FAILURE:
        UNIT.failures[unit] += 1
        spend(UNIT.profile[unit], FAILURE_COST)
    WORD[cells] = guard & IS_POLL
    step = unit + table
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
    return result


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
def deliver(thread: int, frame: int, offset: int, result: int) -> int:
    """Hand the outcome of an inlined call to its caller."""
    if not result:
        return raise_in(thread, frame)
    push_bits(frame, to_slot(result))
    set_offset(frame, offset)
    return RESUME


@stub
def constructed(result: int, instance: int) -> int:
    """The outcome of a class's call, given that of its `__init__`. Steals both."""
    if result and result != c._Py_NoneStruct:
        kind = WORD[c.PyExc_TypeError]
        c.PyErr_Format(kind, "__init__() should return None, not '%.200s'", L.type_name[L.type[result]])
    elif result:
        release(result)
        return instance
    release(result)
    release(instance)
    return 0
