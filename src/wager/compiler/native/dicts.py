"""Finding where a dict keeps a value, without running any key's code."""

from wager.compiler.native.language import c, inlined, stub
from wager.compiler.native.objects import SHARED
from wager.cpython.layout import (
    GENERAL_KEYS,
    INLINE_VALUES,
    INLINE_VALUES_FLAG,
    TAGGED_VALUES,
    UNTRACKED_DICTS,
    WATCHED_DICTS,
    L,
)
from wager.cpython.memory import BYTE, HALF, INT, WORD
from wager.snapshot.shared import DICT_TAG_STEP, G

EMPTY = -1
NOWHERE: int = c.nowhere
"""An address that always holds null."""


@inlined
def index_at(keys: int, slot: int) -> int:
    indices = keys + L.keys_indices.offset
    log_size = L.keys_log_size[keys]
    if log_size < 8:
        return BYTE[indices + slot] << 56 >> 56
    if log_size < 16:
        return HALF[indices + 2 * slot] << 48 >> 48
    return INT[indices + 4 * slot] if log_size < 32 else WORD[indices + 8 * slot]


@inlined
def entries_of(keys: int) -> int:
    return keys + L.keys_indices.offset + (1 << L.keys_log_index_bytes[keys])


@inlined
def name_cell(table: int, name: int) -> int:
    """The address of a name's value, NOWHERE if it is missing, or zero if only CPython can tell."""
    return cell_among(L.dict_keys[table], L.dict_values[table], name)


@stub
def cell_among(keys: int, values: int, name: int) -> int:
    if L.keys_kind[keys] == GENERAL_KEYS:
        return 0
    entries = entries_of(keys)
    mask = (1 << L.keys_log_size[keys]) - 1
    perturb = L.str_hash[name]
    slot = perturb & mask
    while True:
        index = index_at(keys, slot)
        if index == EMPTY:
            return NOWHERE
        if index >= 0:
            key = WORD[entries + 16 * index]
            if key == name or (L.str_hash[key] == L.str_hash[name] and not c.PyUnicode_Compare(key, name) & 1):
                return values + L.values_items.offset + 8 * index if values else entries + 16 * index + 8
        perturb = perturb >> 5 & (1 << 59) - 1
        slot = (slot * 5 + perturb + 1) & mask


@stub
def global_cell(table: int, builtins: int, name: int) -> int:
    """Where a global or builtin is kept, or NOWHERE. With no builtins, only a global is found."""
    if L.type[table] != c.PyDict_Type:
        return NOWHERE
    cell = name_cell(table, name)
    if cell and builtins and not WORD[cell]:
        return global_cell(builtins, 0, name)
    return cell if cell else NOWHERE


@stub
def find_name(table: int, name: int, cache: int) -> int:
    cell = global_cell(table, 0, name)
    if cell != NOWHERE:
        WORD[cache] = cell - entries_of(L.dict_keys[table]) >> 4 & 0xFFFFFFFF
    return cell


@stub
def lacks_name(table: int, name: int, cache: int) -> int:
    is_absent = L.type[table] == c.PyDict_Type and name_cell(table, name) == NOWHERE
    if is_absent and L.keys_version[L.dict_keys[table]]:
        WORD[cache] = L.keys_version[L.dict_keys[table]]
    return is_absent


@inlined
def is_watched(table: int) -> int:
    return L.dict_version[table] & 255 if WATCHED_DICTS else 0


@stub
def prepare_dict(table: int, may_hold_containers: int) -> int:
    """Whether its values can simply be overwritten, until foreign code next runs."""
    if not table:
        return 1
    if is_watched(table):
        return 0
    if UNTRACKED_DICTS:
        # C extensions cache lookups by this tag. wager's own count down from zero, so they are never CPython's.
        G.dict_version[SHARED] -= DICT_TAG_STEP
        L.dict_version[table] = G.dict_version[SHARED]
    if UNTRACKED_DICTS and may_hold_containers and not L.gc_next[table]:
        c.PyObject_GC_Track(table)
    return 1


@inlined
def inline_values(instance: int) -> int:
    return instance + L.type_length[L.type[instance]]


@inlined
def own_values(instance: int) -> int:
    """The plain array of an instance whose dict CPython manages, if it has one."""
    if TAGGED_VALUES:
        return L.instance_values[instance] + 1 if L.instance_values[instance] & 1 else 0
    if not INLINE_VALUES:
        return L.instance_values[instance]
    is_valid = L.type_flags[L.type[instance]] & INLINE_VALUES_FLAG and L.values_valid[inline_values(instance)]
    return inline_values(instance) if is_valid else 0


@inlined
def own_dict(instance: int) -> int:
    return 0 if TAGGED_VALUES and L.instance_dict[instance] & 1 else L.instance_dict[instance]


@stub
def instance_cell(instance: int, name: int) -> int:
    """As `name_cell`, for an instance whose dict CPython manages."""
    table = own_dict(instance)
    if table:
        return name_cell(table, name) if L.type[table] == c.PyDict_Type else 0
    values = own_values(instance)
    return cell_among(L.type_shared_keys[L.type[instance]], values, name) if values else NOWHERE


@stub
def add_value(values: int, index: int) -> None:
    """Record, in an instance's order of attributes, that the one at this index has been set."""
    if INLINE_VALUES:
        BYTE[values + L.values_items.offset + 8 * L.values_capacity[values] + L.values_size[values]] = index
        L.values_size[values] += 1
    else:
        BYTE[values - 2] += 1
        BYTE[values - 2 - BYTE[values - 2]] = index
