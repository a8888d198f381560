"""Slices of lists, tuples and text, and assignment to those of lists."""

from wager.compiler.native.containers import (
    allocate_list,
    construct,
    items_of,
    make_slice,
    make_span,
    quietly,
    succeeded,
)
from wager.compiler.native.language import below, c, inlined, scratch, stub
from wager.compiler.native.objects import is_inert, let_go, release, retain, survive_exhaustion
from wager.cpython.layout import L
from wager.cpython.memory import WORD

MOST_MOVED = 512
MOVED_LENGTH = 8 * MOST_MOVED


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
def make_window(sequence: int, start: int, stop: int, step: int) -> int:
    made = make_slice_of(sequence, start, stop, step)
    if made:
        return made
    survive_exhaustion()
    return make_window(sequence, start, stop, step)


@stub
def make_joined(left: int, right: int) -> int:
    return construct(c.PySequence_Concat, left, right, 0)


@inlined
def reverse_words(low: int, high: int) -> None:
    while low + 8 < high:
        high -= 8
        word = WORD[low]
        WORD[low] = WORD[high]
        WORD[high] = word
        low += 8


@stub
def rearrange(target: int, start: int, stop: int, windows: int, words: int) -> int:
    """Assign a sum of slices, each a list and its bounds. Zero, with nothing done, unless they tile their place."""
    length = L.size[target]
    start = clamp(start, length, 0)
    stop = clamp(stop, length, 0)
    items = L.list_items[target]
    total = 0
    for index in range(words >> 2):
        window = windows + 32 * index
        backwards = WORD[window + 24] < 0
        low = clamp(WORD[window + 8 + 8 * backwards], length, backwards) + backwards
        high = clamp(WORD[window + 16 - 8 * backwards], length, backwards) + backwards
        if WORD[window] != target or WORD[window + 24] not in (1, -1) or not start <= low <= high <= stop:
            return 0
        for earlier in range(index):
            if low < WORD[windows + 32 * earlier + 16] and WORD[windows + 32 * earlier + 8] < high:
                return 0
        WORD[window + 8] = low
        WORD[window + 16] = high
        total += high - low
    if total != stop - start or (words > 4 and total > MOST_MOVED):
        return 0
    if words > 4:
        move_windows(items, start, stop, windows, windows + 8 * words - 32)
    elif WORD[windows + 24] < 0:
        reverse_words(items + 8 * start, items + 8 * stop)
    return 1


@stub
def move_windows(items: int, start: int, stop: int, window: int, last: int) -> None:
    if WORD[last + 16] == stop and WORD[last + 24] > 0:  # It is in its place already.
        stop = WORD[last + 8]
        last -= 32
    copy = scratch(MOVED_LENGTH)
    place = items + 8 * start
    c.memcpy(copy, place, 8 * (stop - start))
    while window <= last:
        size = 8 * (WORD[window + 16] - WORD[window + 8])
        c.memcpy(place, copy + 8 * (WORD[window + 8] - start), size)
        if WORD[window + 24] < 0:
            reverse_words(place, place + size)
        place += size
        window += 32


@stub
def starred_part(sequence: int, before: int) -> int:
    """The list has the spare room that CPython's has, which is made from an iterator."""
    count = L.size[sequence] - before
    made = allocate_list(count + 1 & ~1)
    if not made:
        c.PyErr_Clear()
        return 0
    for index in range(count):
        WORD[L.list_items[made] + 8 * index] = retain(WORD[items_of(sequence) + 8 * (before + index)])
    L.size[made] = count
    return made
