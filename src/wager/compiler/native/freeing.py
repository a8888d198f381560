"""Freeing objects when it is certain that no foreign code will run."""

from wager.compiler.native.containers import free_container, items_of, keep_spare, untrack
from wager.compiler.native.dicts import entries_of, is_watched, own_dict, own_values
from wager.compiler.native.frames import code_of, frame_length
from wager.compiler.native.instances import discard_instance
from wager.compiler.native.language import below, c, c_int, call, inlined, scratch, stub
from wager.compiler.native.objects import SHARED, is_inert, keep_if_dead_float, let_go, release, retain
from wager.compiler.native.sets import MEMBERS_LENGTH, SMALL_SET, list_members
from wager.cpython.layout import (
    CLEARED,
    COLLECTED_FLAG,
    IMMORTALS,
    MANAGED_DICT_FLAG,
    UNICODE_KEYS,
    L,
)
from wager.cpython.memory import WORD
from wager.snapshot.shared import G

TRIAL_LIMIT = 250
TRIAL_LENGTH = 8 * (TRIAL_LIMIT + 1)
DIED = 1


@stub
def free_if_inert(target: int) -> int:
    if not is_inert(target):
        return 0
    release(target)
    return 1


@inlined
def is_observed(target: int) -> int:
    kind = L.type[target]
    return L.type_finalize[kind] or (L.type_weak_offset[kind] and WORD[target + L.type_weak_offset[kind]])


@inlined
def solid_base(kind: int) -> int:
    """The nearest base that is not a class written in Python."""
    while L.type_dealloc[kind] == G.plain_dealloc[SHARED]:
        kind = L.type_base[kind]
    return kind


@stub
def dies_quietly(target: int) -> int:
    """Whether freeing this object runs nothing, apart from releasing what it holds."""
    kind = L.type[target]
    if kind in (c.PyTuple_Type, c.PyList_Type):
        return 1
    return not is_observed(target) and solid_base(kind) in (
        c.PyBaseObject_Type,
        c.PyTuple_Type,
        c.PyList_Type,
        c.PyDict_Type,
        c.PySet_Type,
        c.PyFrozenSet_Type,
        c.PyCell_Type,
        c.PyFunction_Type,
        c.PyMethod_Type,
        c.PyCFunction_Type,
        c.PyBytes_Type,
        c.PyByteArray_Type,
        c.PyComplex_Type,
        c.PySlice_Type,
        c.PyRange_Type,
        c.PyRangeIter_Type,
        c.PyListIter_Type,
        c.PyTupleIter_Type,
        c.PyEnum_Type,
        c.PyZip_Type,
        c.PySuper_Type,
        c.PyListRevIter_Type,
        c.PySetIter_Type,
        c.PyDictIterKey_Type,
        c.PyDictIterValue_Type,
        c.PyDictIterItem_Type,
        c.PyDictKeys_Type,
        c.PyDictValues_Type,
        c.PyDictItems_Type,
        c._PyUnicodeASCIIIter_Type,
    )


@stub
def trial_release(target: int, trial: int) -> int:
    """Take a count off, and note it in the list `trial` so that it can be put back."""
    if is_inert(target) or (IMMORTALS and L.refcount[target] < 0):
        return 0
    if WORD[trial] == TRIAL_LIMIT:
        return 1
    L.refcount[target] -= 1
    WORD[trial] += 1
    WORD[trial + 8 * WORD[trial]] = target | (DIED if L.refcount[target] == 0 else 0)
    return 0


@inlined
def are_harmless(items: int, count: int, stride: int) -> int:
    """Whether each of these is null, inert, or sure to outlive all of the references here."""
    for index in range(count):
        item = WORD[items + stride * index]
        if item and below(L.refcount[item] - 1, count) and not is_inert(item) and not holds_only_inert(item):
            return 0
    return 1


@stub
def holds_only_inert(target: int) -> int:
    if L.type[target] != c.PyTuple_Type:
        return 1 if L.type[target] == c.PyBytes_Type else 0
    index = L.size[target]
    while index and is_inert(L.tuple_items[target + 8 * index - 8]):
        index -= 1
    return not index


@inlined
def release_harmless(items: int, count: int) -> int:
    """Release all of these, or none if one of note might die."""
    done = 0
    while done < count and L.refcount[WORD[items + 8 * done]] != 1:
        let_go(WORD[items + 8 * done])
        done += 1
    if not are_harmless(items + 8 * done, count - done, 8):
        for index in range(done):
            retain(WORD[items + 8 * index])
        return 0
    for index in range(done, count):
        let_go(WORD[items + 8 * index])
    return 1


@stub
def free_if_plain(target: int) -> int:
    """Free an object whose last reference this is, if all that would die with it dies quietly."""
    kind = L.type[target]
    if kind in (c.PyList_Type, c.PyTuple_Type):
        if not release_harmless(items_of(target), L.size[target]):
            return free_structure(target) or free_after_trial(target)
        free_shell(target)
        return 1
    elif kind in (c.PySet_Type, c.PyFrozenSet_Type) and not WORD[target + L.type_weak_offset[kind]]:
        if not release_members(target):
            return free_after_trial(target)
    elif kind == c.PyDict_Type and L.keys_kind[L.dict_keys[target]] == UNICODE_KEYS and not is_watched(target):
        if not are_harmless(entries_of(L.dict_keys[target]) + 8, L.keys_count[L.dict_keys[target]], 16):
            return free_after_trial(target)
    elif kind in (c.PyGen_Type, c.PyCoro_Type):
        return free_finished(target)
    elif L.type_flags[kind] & COLLECTED_FLAG and free_flat_instance(target):
        return 1
    elif not is_inert(target) and kind not in (c.PyBytes_Type, c.PyRangeIter_Type, c.PyRange_Type):
        return free_structure(target) or free_after_trial(target)
    release(target)
    return 1


@stub
def release_members(table: int) -> int:
    """False, with nothing done, if one of note might die. A small set is left with none for CPython to release."""
    if L.set_mask[table] < SMALL_SET:
        members = scratch(MEMBERS_LENGTH)
        list_members(table, members)
        if release_harmless(members, L.set_size[table]):
            L.set_size[table] = 0
            return 1
    for index in range(L.set_mask[table] + 1):
        item = WORD[L.set_table[table] + 16 * index]
        item = item if item else c._Py_NoneStruct
        if L.refcount[item] == 1 and not is_inert(item) and not holds_only_inert(item):
            return 0
    return 1


@inlined
def free_flat_instance(target: int) -> int:
    """The usual instance: of a class with no base, and holding nothing that dies with it but floats."""
    kind = L.type[target]
    if (
        L.type_dealloc[kind] != G.plain_dealloc[SHARED]
        or L.type_base[kind] != c.PyBaseObject_Type
        or is_observed(target)
    ):
        return 0
    fields = target + L.size.offset
    count = L.type_length[kind] - L.size.offset >> 3
    if L.type_flags[kind] & MANAGED_DICT_FLAG:
        values = own_values(target)
        if not values or own_dict(target) or count > (L.type_weak_offset[kind] > 0):
            return 0
        fields = values + L.values_items.offset
        count = L.keys_count[L.type_shared_keys[kind]]
    for index in range(count):
        field = WORD[fields + 8 * index]
        if field and L.type[field] != c.PyFloat_Type and below(L.refcount[field] - 1, count):
            return 0
    for index in range(count):
        field = WORD[fields + 8 * index]
        if field and not keep_if_dead_float(field):
            let_go(field)
    untrack(target)
    discard_instance(target)
    return 1


@inlined
def is_finished(generator: int) -> int:
    if L.generator_state[generator] != CLEARED or L.generator_weak[generator] or L.generator_origin[generator]:
        return 0
    has_plain_names = L.type[L.generator_name[generator]] == L.type[L.generator_qualname[generator]] == c.PyUnicode_Type
    return has_plain_names and not L.generator_handling[generator] and L.refcount[code_in(generator)] != 1


@inlined
def code_in(generator: int) -> int:
    return code_of(generator + L.generator_frame.offset)


@stub
def free_finished(generator: int) -> int:
    if not is_finished(generator):
        return 0
    untrack(generator)
    length = L.generator_frame.offset + frame_length(code_in(generator))
    let_go(L.generator_name[generator])
    let_go(L.generator_qualname[generator])
    let_go(code_in(generator))
    free_container(generator, length)
    return 1


@inlined
def change_counts(fields: int, count: int, change: int, dying: int) -> None:
    """Add to the count of each field. Any that comes to zero is put on the list `dying`."""
    for index in range(count):
        field = WORD[fields + 8 * index]
        if field and (not IMMORTALS or L.refcount[field] >= 0):
            L.refcount[field] += change
            if not L.refcount[field]:
                WORD[dying] += 1
                WORD[dying + 8 * WORD[dying]] = field


@inlined
def change_contents(target: int, change: int, dying: int) -> int:
    """False, with nothing done, unless it is a number, string, tuple, list or plain instance, and is small enough."""
    kind = L.type[target]
    if not L.type_flags[kind] & COLLECTED_FLAG:
        return is_inert(target) or kind == c.PyBytes_Type
    values = 0
    if kind in (c.PyTuple_Type, c.PyList_Type):
        fields = items_of(target)
        count = L.size[target]
    elif solid_base(kind) != c.PyBaseObject_Type or is_observed(target):
        return 0
    else:
        fields = target + L.size.offset
        count = L.type_length[kind] - L.size.offset >> 3
        if L.type_flags[kind] & MANAGED_DICT_FLAG:
            values = own_values(target)
            if not values or own_dict(target):
                return 0
    value_count = L.keys_count[L.type_shared_keys[kind]] if values else 0
    if change < 0 and WORD[dying] + count + value_count > TRIAL_LIMIT:
        return 0
    change_counts(fields, count, change, dying)
    change_counts(values + L.values_items.offset, value_count, change, dying)
    return 1


@inlined
def free_shell(target: int) -> None:
    """Free an object whose contents have been dealt with."""
    kind = L.type[target]
    L.refcount[target] = 1
    if kind == c.PyTuple_Type:
        untrack(target)
        free_container(target, L.tuple_items.offset + 8 * L.size[target])
    elif kind == c.PyList_Type:
        L.size[target] = 0
        if not keep_spare(target):
            release(target)
    elif L.type_flags[kind] & COLLECTED_FLAG:
        untrack(target)
        discard_instance(target)
    else:
        release(target)


@stub
def free_structure(target: int) -> int:
    """Free a small structure of tuples, lists and plain instances. False, with nothing done, if it is more."""
    dying = scratch(TRIAL_LENGTH)
    WORD[dying] = 1
    WORD[dying + 8] = target
    done = 0
    while done < WORD[dying] and change_contents(WORD[dying + 8 + 8 * done], -1, dying):
        done += 1
    if done < WORD[dying]:
        for index in range(done):
            restore_contents(WORD[dying + 8 + 8 * index], dying)
        return 0
    for index in range(done):
        free_shell(WORD[dying + 8 + 8 * index])
    return 1


@stub
def restore_contents(target: int, dying: int) -> None:
    change_contents(target, 1, dying)


@stub
def free_after_trial(target: int) -> int:
    trial = scratch(TRIAL_LENGTH)
    WORD[trial] = 0
    trial_release(target, trial)
    quiet = 1
    index = 1
    while quiet and index <= WORD[trial]:
        entry = WORD[trial + 8 * index]
        if entry & DIED:
            traverse = L.type_traverse[L.type[entry - DIED]]
            quiet = dies_quietly(entry - DIED) and not (
                traverse and c_int(call(traverse, entry - DIED, trial_release, trial))
            )
        index += 1
    for index in range(WORD[trial]):
        entry = WORD[trial + 8 + 8 * index]
        if (
            entry & DIED
            and L.type[entry - DIED] == c.PyFunction_Type
            and not L.refcount[L.function_globals[entry - DIED]]
        ):
            quiet = 0  # Compiled code borrows from globals without a thought for their lives.
    for index in range(WORD[trial]):
        L.refcount[WORD[trial + 8 + 8 * index] & ~DIED] += 1
    if quiet:
        release(target)
    return quiet
