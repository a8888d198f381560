"""Making containers and iterators. None of these can start a collection, so none is foreign."""

from wager.compiler.native.language import below, c, call, inlined, scratch, stub
from wager.compiler.native.objects import (
    SHARED,
    SPARE_LIMIT,
    allocate,
    box_int,
    magnitude_of,
    release,
    retain,
    small_value,
    survive_exhaustion,
)
from wager.cpython.layout import COLLECTED_FLAG, HASHED_TUPLES, INDEXED_COUNTER, TUPLE_FLAG, L
from wager.cpython.memory import WORD
from wager.snapshot.shared import COLLECTOR_HOLD, LONGEST_SPARE, SPARE_DEPTH, SPARE_SIZES, G

MODEST = 1 << 60


@inlined
def construct(function: int, first: int, second: int, third: int) -> int:
    """Call a constructor of small objects, with the collector held off."""
    L.young_count[c.young] -= COLLECTOR_HOLD
    made: int = call(function, first, second, third)
    L.young_count[c.young] += COLLECTOR_HOLD
    if made:
        return made
    return construct_again(function, first, second, third)


@stub
def construct_again(function: int, first: int, second: int, third: int) -> int:
    survive_exhaustion()
    return construct(function, first, second, third)


@inlined
def allocate_container(kind: int, length: int, count: int) -> int:
    """An object of this many bytes and items, which the collector does not know yet. Its size may be left unset."""
    made = WORD[G.spare_objects[SHARED] + 2 * length] if length < LONGEST_SPARE else 0
    if not made:
        return construct(c._PyObject_GC_NewVar, kind, count, 0)
    WORD[G.spare_objects[SHARED] + 2 * length] = WORD[made]
    WORD[G.spare_objects[SHARED] + 2 * length + 8] -= 1
    WORD[made] = 1
    L.type[made] = kind
    return made


@inlined
def free_container(target: int, length: int) -> None:
    """It is of a built-in type, and holds nothing any more. Its memory may be kept for another of the same length."""
    spares = G.spare_objects[SHARED] + 2 * length
    if length >= LONGEST_SPARE or WORD[spares + 8] == SPARE_LIMIT:
        c.PyObject_GC_Del(target)
        return
    L.gc_previous[target] = 0
    WORD[target] = WORD[spares]
    WORD[spares] = target
    WORD[spares + 8] += 1


@inlined
def untrack(target: int) -> None:
    if L.gc_next[target]:
        c.PyObject_GC_UnTrack(target)


@inlined
def spares_of(size: int) -> int:
    """A count, then that many empty lists with room for just this size. The collector still knows them."""
    return G.spare_containers[SHARED] + 8 * (SPARE_DEPTH + 1) * size


@inlined
def keep_spare(target: int) -> int:
    spares = spares_of(L.list_capacity[target])
    if L.list_capacity[target] >= SPARE_SIZES or WORD[spares] == SPARE_DEPTH:
        return 0
    WORD[spares] += 1
    WORD[spares + 8 * WORD[spares]] = target
    return 1


@inlined
def allocate_list(count: int) -> int:
    """Null if there is no memory. The items are left unset."""
    spares = spares_of(count)
    if count < SPARE_SIZES and WORD[spares]:
        made: int = WORD[spares + 8 * WORD[spares]]
        WORD[spares] -= 1
        if L.refcount[made] == 1 and not L.size[made] and L.list_capacity[made] == count:
            L.size[made] = count
            return made
    L.young_count[c.young] -= COLLECTOR_HOLD
    fresh: int = c.PyList_New(count)
    L.young_count[c.young] += COLLECTOR_HOLD
    return fresh


@inlined
def new_tuple(items: int, count: int) -> int:
    """The collector need never know of a tuple of numbers and strings."""
    if not count:
        return retain(c.empty_tuple)
    made = allocate_container(c.PyTuple_Type, L.tuple_items.offset + 8 * count, count)
    L.size[made] = count
    if HASHED_TUPLES:
        L.tuple_hash[made] = -1
    flags = 0
    for index in range(count):
        L.tuple_items[made + 8 * index] = retain(WORD[items + 8 * index])
        flags |= L.type_flags[L.type[WORD[items + 8 * index]]]
    if flags & COLLECTED_FLAG:
        c.PyObject_GC_Track(made)
    return made


@stub
def make_tuple(count: int, first: int, second: int, third: int, fourth: int, fifth: int) -> int:
    items = scratch(40)
    WORD[items] = first
    WORD[items + 8] = second
    WORD[items + 16] = third
    WORD[items + 24] = fourth
    WORD[items + 32] = fifth
    return new_tuple(items, count)


@stub
def new_list(items: int, count: int) -> int:
    made = allocate_list(count)
    if not made:
        made = construct_again(c.PyList_New, count, 0, 0)
    for index in range(count):
        WORD[L.list_items[made] + 8 * index] = retain(WORD[items + 8 * index])
    return made


@stub
def make_cell(value: int) -> int:
    return construct(c.PyCell_New, value, 0, 0)


@stub
def make_slice(start: int, stop: int, step: int) -> int:
    return construct(c.PySlice_New, start, stop, step)


@stub
def make_method(function: int, instance: int) -> int:
    return construct(
        c.PyMethod_New if L.type[function] == c.PyFunction_Type else L.type_get[L.type[function]],
        function,
        instance,
        L.type[instance],
    )


@stub
def make_dict() -> int:
    return construct(c.PyDict_New, 0, 0, 0)


@stub
def instantiate(kind: int, count: int, first: int, second: int, third: int) -> int:
    arguments = make_tuple(count, first, second, third, 0, 0)
    made = construct(L.type_new[kind], kind, arguments, 0)
    release(arguments)
    return made


@inlined
def is_modest(value: int) -> int:
    modest: int = below(value + MODEST, 2 * MODEST)
    return modest


@inlined
def count_steps(start: int, stop: int, step: int) -> int:
    distance = stop - start if step > 0 else start - stop
    return 0 if distance <= 0 else distance if step in (1, -1) else (distance - 1) // magnitude_of(step) + 1


@stub
def make_range(start: int, stop: int, step: int) -> int:
    if not (is_modest(small_value(start)) and is_modest(small_value(stop)) and is_modest(small_value(step))):
        return instantiate(c.PyRange_Type, 3, start, stop, step)
    made = allocate(c.PyRange_Type, L.type_length[c.PyRange_Type])
    L.range_start[made] = retain(start)
    L.range_stop[made] = retain(stop)
    L.range_step[made] = retain(step)
    L.range_length[made] = box_int(count_steps(small_value(start), small_value(stop), small_value(step)), 0)
    return made


@stub
def iterate(source: int) -> int:
    return construct(L.type_iter[L.type[source]], source, 0, 0)


@stub
def make_span(maker: object, start: int, stop: int, step: int) -> int:
    """A range or a slice, from unboxed bounds."""
    start = box_int(start, 0)
    stop = box_int(stop, 0)
    step = box_int(step, 0)
    span: int = call(maker, start, stop, step)
    release(start)
    release(stop)
    release(step)
    return span


@stub
def make_counter(start: int, stop: int, step: int) -> int:
    if is_modest(start) and is_modest(stop) and is_modest(step):
        made = allocate(c.PyRangeIter_Type, L.type_length[c.PyRangeIter_Type])
        if INDEXED_COUNTER:
            L.counter_index[made] = 0
        L.counter_next[made] = start
        L.counter_step[made] = step
        L.counter_left[made] = count_steps(start, stop, step)
        return made
    span = make_span(make_range, start, stop, step)
    made = iterate(span)
    release(span)
    return made


@stub
def make_cursor(sequence: int, index: int) -> int:
    is_ndarray = L.type[sequence] == G.ndarray_type[SHARED]  # It may since have lost its dimensions.
    made = construct(c.PySeqIter_New, sequence, 0, 0) if is_ndarray else iterate(sequence)
    L.iterator_index[made] = index
    return made


@stub
def make_enumerate(source: int, index: int) -> int:
    made = instantiate(c.PyEnum_Type, 1, source, 0, 0)
    L.enumerate_index[made] = index
    return made


@stub
def make_zip(count: int, is_strict: int, first: int, second: int, third: int) -> int:
    made = instantiate(c.PyZip_Type, count - 1, first, second, third)
    L.zip_strict[made] = is_strict
    return made


@stub
def list_append(target: int, item: int) -> int:
    """Steals the item. Zero if there is no memory, and then nothing has happened and no error is set."""
    length = L.size[target]
    if length < L.list_capacity[target]:
        WORD[L.list_items[target] + 8 * length] = item
        L.size[target] = length + 1
        return 1
    failed = c.PyList_Append(target, item) & 1
    if failed:
        c.PyErr_Clear()
    release(item)
    return not failed


@stub
def list_pop(target: int, index: int) -> int:
    """The index has been checked."""
    length = L.size[target] - 1
    address = L.list_items[target] + 8 * index
    item = WORD[address]
    capacity = L.list_capacity[target]
    if length < capacity >> 1 and (not length or length + (length >> 3) + 6 & ~3 != capacity):
        retain(item)
        c.PyList_SetSlice(target, index, index + 1, 0)  # This shrinks the list as `pop` does.
        return item
    if index < length:
        c.memmove(address, address + 8, 8 * (length - index))
    L.size[target] = length
    return item


@inlined
def items_of(sequence: int) -> int:
    return sequence + L.tuple_items.offset if L.type_flags[L.type[sequence]] & TUPLE_FLAG else L.list_items[sequence]


@inlined
def succeeded(status: int) -> int:
    if status & 1:
        c.PyErr_Clear()
    return not status & 1


@stub
def quietly(function: object, first: int, second: int, third: int) -> int:
    """Call what cannot run foreign code. An error is forgotten, for the interpreter to meet again."""
    L.young_count[c.young] -= COLLECTOR_HOLD
    result: int = call(function, first, second, third, 0)
    L.young_count[c.young] += COLLECTOR_HOLD
    if not result:
        c.PyErr_Clear()
    return result


@stub
def call_quietly(function: int, args: int, count: int) -> int:
    return quietly(c.PyObject_Vectorcall, function, args, count)
