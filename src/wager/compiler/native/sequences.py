"""Searching and reordering lists and tuples, and stepping through dicts and sets."""

from wager.compiler.native.containers import (
    construct,
    items_of,
    list_append,
    list_pop,
)
from wager.compiler.native.dicts import entries_of
from wager.compiler.native.keys import (
    LESS,
    MEMBERS_LENGTH,
    SMALL_SET,
    UNKNOWN,
    equals_word,
    is_number,
    list_members,
    member_after,
    plain_order,
    quietly,
    succeeded,
)
from wager.compiler.native.language import below, c, call, scratch, stub
from wager.compiler.native.objects import (
    box_int,
    digit_count,
    is_cached,
    is_cached_box,
    is_negative,
    release,
    retain,
    small_value,
    survive_exhaustion,
)
from wager.cpython.layout import GENERAL_KEYS, HASHED_TUPLES, INT_OBJECT_SIZE, L
from wager.cpython.memory import BYTE, WORD
from wager.snapshot.shared import COLLECTOR_HOLD

ENDED = 1


@stub
def index_in(sequence: int, word: int) -> int:
    """-1 if it is not there, and -2 if only CPython can tell."""
    items = items_of(sequence)
    first = 0
    box = word
    if word & 1:
        box = c.small_ints + (word >> 1) * INT_OBJECT_SIZE if is_cached(word >> 1) else 0
    while first < L.size[sequence] and is_cached_box(box) and is_cached_box(WORD[items + 8 * first]):
        if WORD[items + 8 * first] == box:
            return first
        first += 1
    for index in range(first, L.size[sequence]):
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
def add_up(function: int, sequence: int) -> int:
    """As `sum`, which is the function. Null, with no error, unless all are numbers."""
    items = items_of(sequence)
    total = 0
    for index in range(L.size[sequence]):
        item = WORD[items + 8 * index]
        if L.type[item] != c.PyLong_Type or digit_count(item) > 1:
            return quietly(c.PyObject_CallOneArg, function, sequence, 0) if are_numbers(sequence) else 0
        total += L.int_digits[item] * digit_count(item) * (-1 if is_negative(item) else 1)
    return box_int(total, 0)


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
    count = L.set_size[source] if is_set else L.size[source]
    place = L.set_table[source] - 16 if is_set else items_of(source) - 8
    if is_set and L.set_mask[source] < SMALL_SET:
        place = scratch(MEMBERS_LENGTH) - 8
        list_members(source, place + 8)
        is_set = False
    best = 0
    for _ in range(count):
        place = member_after(place) if is_set else place + 8
        item = WORD[place]
        if is_cached_box(item) and is_cached_box(best):
            order: int = (item >= best) + (item > best)
        else:
            order = plain_order(item, best) if best else better
        if order == UNKNOWN:
            return 0
        best = item if order == better else best
    return best


@stub
def bisect_in(sequence: int, item: int, low: int, high: int, least_after: int) -> int:
    """The item goes after those to which its order is at least `least_after`. -1 if only CPython can tell."""
    if low < 0 or not below(high, L.size[sequence] + 1):
        return -1
    while low < high:
        middle = low + high >> 1
        order = plain_order(item, WORD[items_of(sequence) + 8 * middle])
        if order == UNKNOWN:
            return -1
        low = middle + 1 if order >= least_after else low
        high = high if order >= least_after else middle
    return low


@stub
def list_insert(target: int, index: int, item: int) -> int:
    return succeeded(c.PyList_Insert(target, index, item))


@stub
def list_extend(target: int, source: int) -> int:
    result = quietly(c._PyList_Extend, target, source, 0)
    release(result)
    return result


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
def next_combination(iterator: int) -> int:
    L.young_count[c.young] -= COLLECTOR_HOLD
    found: int = call(L.type_next[L.type[iterator]], iterator)
    L.young_count[c.young] += COLLECTOR_HOLD
    if not found and c.PyErr_Occurred():
        survive_exhaustion()
    return found if found else retain(c._Py_NoneStruct)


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
