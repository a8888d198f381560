"""Searching and changing lists, tuples, deques and bytes."""

from wager.compiler.native.containers import (
    construct,
    items_of,
    quietly,
    succeeded,
)
from wager.compiler.native.keys import UNKNOWN, equals_word, is_number, plain_order
from wager.compiler.native.language import below, c, scratch, stub
from wager.compiler.native.objects import (
    box_int,
    digit_count,
    is_cached,
    is_cached_box,
    is_negative,
    release,
    small_value,
)
from wager.compiler.native.sets import MEMBERS_LENGTH, SMALL_SET, list_members, member_after
from wager.cpython.layout import INT_OBJECT_SIZE, L
from wager.cpython.memory import BYTE, WORD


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
def change_deque(definition: int, target: int, item: int) -> int:
    return quietly(L.definition_function[definition], target, item, 0)


@stub
def make_set() -> int:
    return construct(c.PySet_New, 0, 0, 0)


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
