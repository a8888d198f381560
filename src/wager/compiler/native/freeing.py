"""Freeing objects when it is certain that no foreign code will run."""

from wager.compiler.native.language import c, c_int, call, scratch, stub
from wager.compiler.native.objects import SHARED, is_inert, release
from wager.cpython.layout import IMMORTALS, L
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


@stub
def dies_quietly(target: int) -> int:
    """Whether freeing this object runs nothing, apart from releasing what it holds."""
    kind = L.type[target]
    if kind in (c.PyTuple_Type, c.PyList_Type):
        return 1
    if L.type_finalize[kind] or (L.type_weak_offset[kind] and WORD[target + L.type_weak_offset[kind]]):
        return 0
    while L.type_dealloc[kind] == G.plain_dealloc[SHARED]:
        kind = L.type_base[kind]
    return kind in (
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


@stub
def free_if_plain(target: int) -> int:
    """Free an object whose last reference this is, if all that would die with it dies quietly."""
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
