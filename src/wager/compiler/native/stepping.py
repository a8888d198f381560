"""Stepping the iterators of dicts, sets and `itertools`."""

from wager.compiler.native.dicts import entries_of
from wager.compiler.native.keys import UNKNOWN
from wager.compiler.native.language import c, call, stub
from wager.compiler.native.objects import (
    retain,
    survive_exhaustion,
)
from wager.cpython.layout import GENERAL_KEYS, HASHED_TUPLES, L
from wager.cpython.memory import WORD
from wager.snapshot.shared import COLLECTOR_HOLD

ENDED = 1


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
