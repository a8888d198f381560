"""Searching, slicing and reordering lists and tuples, and stepping through dicts and sets."""

from wager.compiler.native.containers import (
    allocate_list,
    construct,
    items_of,
    list_append,
    list_pop,
    make_slice,
    make_span,
)
from wager.compiler.native.dicts import entries_of
from wager.compiler.native.keys import (
    LESS,
    UNKNOWN,
    equals_word,
    is_number,
    member_after,
    plain_order,
    quietly,
    succeeded,
)
from wager.compiler.native.language import below, c, inlined, scratch, stub
from wager.compiler.native.objects import is_inert, let_go, release, retain, small_value
from wager.cpython.layout import GENERAL_KEYS, HASHED_TUPLES, L
from wager.cpython.memory import BYTE, WORD

ENDED = 1


@stub
def index_in(sequence: int, word: int) -> int:
    """-1 if it is not there, and -2 if only CPython can tell."""
    items = items_of(sequence)
    for index in range(L.size[sequence]):
        same = equals_word(WORD[items + 8 * index], word)
        if same:
            return index if same > 0 else -2
    return -1


@stub
def are_numbers(sequence: int) -> int:
    items = items_of(sequence)
    index = L.size[sequence]
    while index and is_number(WORD[items + 8 * index - 8]):
        index -= 1
    return not index


@stub
def are_text(sequence: int) -> int:
    items = items_of(sequence)
    index = L.size[sequence]
    while index and L.type[WORD[items + 8 * index - 8]] == c.PyUnicode_Type:
        index -= 1
    return not index


@stub
def extreme_of(source: int, better: int) -> int:
    is_set = L.type[source] in (c.PySet_Type, c.PyFrozenSet_Type)
    place = L.set_table[source] - 16 if is_set else items_of(source) - 8
    best = 0
    for _ in range(L.set_size[source] if is_set else L.size[source]):
        place = member_after(place) if is_set else place + 8
        order = plain_order(WORD[place], best) if best else better
        if order == UNKNOWN:
            return 0
        if order == better:
            best = WORD[place]
    return best


@stub
def list_insert(target: int, index: int, item: int) -> int:
    return succeeded(c.PyList_Insert(target, index, item))


@stub
def list_extend(target: int, source: int) -> int:
    result = quietly(c._PyList_Extend, target, source, 0)
    release(result)
    return result


@inlined
def clamp(index: int, length: int, backwards: int) -> int:
    if index < 0:
        index += length
        return index if index >= 0 else -backwards
    return index if index < length else length - backwards


@stub
def make_slice_of(sequence: int, start: int, stop: int, step: int) -> int:
    kind = L.type[sequence]
    first = clamp(start, L.size[sequence], step < 0)
    last = clamp(stop, L.size[sequence], step < 0)
    if kind == c.PyList_Type:
        count = first - last if step < 0 else last - first
        if count > 0 and step not in (1, -1):
            count = (count - 1) // (-step if step < 0 else step) + 1
        made = allocate_list(count if count > 0 else 0)
        if not made:
            c.PyErr_Clear()
            return 0
        items = L.list_items[made]
        source = L.list_items[sequence] + 8 * first
        for index in range(count):
            WORD[items + 8 * index] = retain(WORD[source + 8 * index * step])
        return made
    if step == 1 and kind == c.PyBytes_Type and 0 < last - first < L.size[sequence]:
        return quietly(c.PyBytes_FromStringAndSize, sequence + L.bytes_items.offset + first, last - first, 0)
    if step == 1 and kind != c.PyBytes_Type:
        return quietly(c.PyUnicode_Substring if kind == c.PyUnicode_Type else c.PyTuple_GetSlice, sequence, first, last)
    span = make_span(make_slice, start, stop, step)
    made = quietly(c.PyObject_GetItem, sequence, span, 0)
    release(span)
    return made


@stub
def assign_slice(target: int, start: int, stop: int, source: int) -> int:
    """Zero, with nothing done, if an object that is not inert might be freed."""
    start = clamp(start, L.size[target], 0)
    count = clamp(stop, L.size[target], 0) - start
    items = L.list_items[target] + 8 * start
    for index in range(count):
        old = WORD[items + 8 * index]
        if below(L.refcount[old] - 1, count) and not is_inert(old):
            return 0
    if count != L.size[source] or source == target:
        return succeeded(c.PyList_SetSlice(target, start, start + count, source))
    news = L.list_items[source]
    for index in range(count):
        old = WORD[items + 8 * index]
        new = WORD[news + 8 * index]
        if new != old:
            WORD[items + 8 * index] = retain(new)
            let_go(old)
    return 1


@stub
def heap_push(heap: int, item: int) -> int:
    """All comparisons come before any change, so that it can give up with nothing done."""
    place = L.size[heap]
    while place:
        order = plain_order(item, WORD[L.list_items[heap] + 8 * (place - 1 >> 1)])
        if order == UNKNOWN:
            return 0
        if order != LESS:
            break
        place = place - 1 >> 1
    if not list_append(heap, retain(item)):
        return 0
    items = L.list_items[heap]
    child = L.size[heap] - 1
    while child > place:
        WORD[items + 8 * child] = WORD[items + 8 * (child - 1 >> 1)]
        child = child - 1 >> 1
    WORD[items + 8 * place] = item
    return 1


@stub
def heap_pop(heap: int) -> int:
    """As `heapq` does it: down to a leaf along the smaller children, then back up to where the last item belongs."""
    count = L.size[heap] - 1
    items = L.list_items[heap]
    if count <= 0:
        return 0 if count else list_pop(heap, 0)
    place = 0
    while 2 * place + 1 < count:
        place = 2 * place + 1
        if place + 1 < count:
            order = plain_order(WORD[items + 8 * place], WORD[items + 8 * place + 8])
            if order == UNKNOWN:
                return 0
            place += order != LESS
    while place:
        order = plain_order(WORD[items + 8 * count], WORD[items + 8 * place])
        if order == UNKNOWN:
            return 0
        if order != LESS:
            break
        place = place - 1 >> 1
    moving = list_pop(heap, count)
    while place >= 0:
        displaced = WORD[L.list_items[heap] + 8 * place]
        WORD[L.list_items[heap] + 8 * place] = moving
        moving = displaced
        place = place - 1 >> 1
    return moving


@stub
def change_deque(definition: int, target: int, item: int) -> int:
    return quietly(L.definition_function[definition], target, item, 0)


@stub
def make_set() -> int:
    return construct(c.PySet_New, 0, 0, 0)


@stub
def next_entry(iterator: int) -> int:
    """The address of a dict iterator's next key, with its value after it; or ENDED; or zero for the unusual."""
    table = L.table_iterator_source[iterator]
    if L.table_iterator_size[iterator] != L.dict_size[table] or L.dict_values[table]:
        return 0
    keys = L.dict_keys[table]
    size = 24 if L.keys_kind[keys] == GENERAL_KEYS else 16
    for index in range(L.table_iterator_position[iterator], L.keys_count[keys]):
        entry = entries_of(keys) + size * index + size - 16
        if WORD[entry + 8]:
            if not L.dict_iterator_left[iterator]:
                return 0
            L.table_iterator_position[iterator] = index + 1
            L.dict_iterator_left[iterator] -= 1
            return entry
    return ENDED


@stub
def reused_pair(iterator: int) -> int:
    """The tuple that an iterator over a dict's items may fill again, if nothing else holds it."""
    pair = L.dict_iterator_pair[iterator]
    if L.refcount[pair] != 1:
        return 0
    if HASHED_TUPLES:
        L.tuple_hash[pair] = -1
    if not L.gc_next[pair]:
        c.PyObject_GC_Track(pair)
    return pair


@stub
def next_member(iterator: int) -> int:
    table = L.table_iterator_source[iterator]
    if L.table_iterator_size[iterator] != L.set_size[table]:
        return 0
    for index in range(L.table_iterator_position[iterator], L.set_mask[table] + 1):
        entry = L.set_table[table] + 16 * index
        if WORD[entry] and WORD[entry + 8] != UNKNOWN:
            L.table_iterator_position[iterator] = index + 1
            L.set_iterator_left[iterator] -= 1
            return entry
    return ENDED


@stub
def bytes_from_list(source: int) -> int:
    """Null, with no error, unless all are ints that fit."""
    items = items_of(source)
    for index in range(L.size[source]):
        item = WORD[items + 8 * index]
        if L.type[item] != c.PyLong_Type or not below(small_value(item), 256):
            return 0
    if L.size[source] != 1:
        return quietly(c.PyBytes_FromObject, source, 0, 0)
    byte = scratch(8)
    WORD[byte] = small_value(WORD[items]) * 0x0101010101010101
    return quietly(c.PyBytes_FromStringAndSize, byte, 1, 0)


@stub
def append_byte(target: int, byte: int) -> int:
    if not succeeded(c.PyByteArray_Resize(target, L.size[target] + 1)):
        return 0
    BYTE[L.bytearray_items[target] + L.size[target] - 1] = byte
    return 1
