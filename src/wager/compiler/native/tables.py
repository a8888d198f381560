"""Probing and changing dicts, for any key that runs no code of its own."""

from wager.compiler.native.containers import construct, succeeded
from wager.compiler.native.dicts import EMPTY, NOWHERE, entries_of, index_at
from wager.compiler.native.keys import UNKNOWN, WHOLE, find_wide, hash_int, hash_parts, hash_word, matches
from wager.compiler.native.language import c, inlined, stub
from wager.compiler.native.objects import (
    release,
    survive_exhaustion,
)
from wager.cpython.layout import GENERAL_KEYS, L
from wager.cpython.memory import WORD


@inlined
def probe_dict(table: int, code: int, key: int, count: int) -> int:
    """The address of the key's value, NOWHERE if it is missing, or zero if only CPython can tell."""
    keys = L.dict_keys[table]
    if code == UNKNOWN or L.dict_values[table]:
        return 0
    entries = entries_of(keys)
    mask = (1 << L.keys_log_size[keys]) - 1
    slot = code & mask
    perturb = code
    while True:
        index = index_at(keys, slot)
        if index == EMPTY:
            return NOWHERE
        if index >= 0:
            is_general = L.keys_kind[keys] == GENERAL_KEYS
            entry = entries + (24 * index + 8 if is_general else 16 * index)
            if WORD[entry] == key:
                return entry + 8
            if (WORD[entry - 8] if is_general else L.str_hash[WORD[entry]]) == code:
                same = matches(WORD[entry], key, count)
                if same:
                    return entry + 8 if same > 0 else 0
        perturb = perturb >> 5 & (1 << 59) - 1
        slot = (slot * 5 + perturb + 1) & mask


@stub
def find_int_in_dict(table: int, value: int) -> int:
    return (
        probe_dict(table, hash_int(value), value << 1 | 1, WHOLE)
        if value << 1 >> 1 == value
        else find_wide(table, value, find_object_in_dict)
    )


@stub
def find_object_in_dict(table: int, key: int) -> int:
    return probe_dict(table, hash_word(key, 0), key, WHOLE)


@stub
def find_key(table: int, key: int, cache: int) -> int:
    cell = find_object_in_dict(table, key)
    if cell and cell != NOWHERE:
        WORD[cache] = cell - entries_of(L.dict_keys[table]) >> 4
    return cell


@stub
def find_parts_in_dict(table: int, parts: int, count: int) -> int:
    return probe_dict(table, hash_parts(parts, count, 0), parts, count & 255)


@stub
def insert_item(table: int, key: int, value: int) -> int:
    """A probe has found that the key is missing, so no other key's code will run."""
    return succeeded(c._PyDict_SetItem_KnownHash(table, key, value, hash_word(key, 0)))


@stub
def memoise(memo: int, key: int, value: int) -> None:
    """No foreign code has run since a probe found the key missing, and all that has been added since is inert."""
    if not insert_item(L.memo_table[memo], key, value):
        survive_exhaustion()


@stub
def remove_item(table: int, key: int) -> int:
    value: int = c.retain(WORD[find_object_in_dict(table, key)])
    c._PyDict_DelItem_KnownHash(table, key, hash_word(key, 0))
    return value


@stub
def make_default(table: int, key: int) -> int:
    """What a defaultdict does for a missing key, if its factory is a built-in type. Otherwise null."""
    factory = L.default_factory[table]
    if factory not in (c.PyLong_Type, c.PyList_Type, c.PySet_Type, c.PyFloat_Type, c.PyDict_Type, c.PyUnicode_Type):
        return 0
    value = construct(c.PyObject_CallNoArgs, factory, 0, 0)
    if insert_item(table, key, value):
        return value
    release(value)
    return 0
