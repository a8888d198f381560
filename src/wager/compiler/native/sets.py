"""Probing, comparing and adding to sets."""

from wager.compiler.native.containers import succeeded
from wager.compiler.native.dicts import NOWHERE
from wager.compiler.native.keys import UNKNOWN, WHOLE, find_wide, hash_int, hash_parts, hash_word, matches
from wager.compiler.native.language import below, c, inlined, scratch, stub
from wager.compiler.native.objects import (
    SHARED,
    new_int,
    release,
    retain,
)
from wager.cpython.layout import L
from wager.cpython.memory import WORD
from wager.snapshot.shared import G

LINEAR_PROBES = 9
SMALL_SET, NO_SIGNATURE = 256, 2
MEMBERS_LENGTH = 8 * SMALL_SET


@inlined
def probe_set(table: int, code: int, key: int, count: int) -> int:
    """As for a dict, but gives the address of the member."""
    if code == UNKNOWN:
        return 0
    mask = L.set_mask[table]
    slot = code & mask
    perturb = code
    while True:
        entry = L.set_table[table] + 16 * slot
        last = entry + (16 * LINEAR_PROBES if slot + LINEAR_PROBES <= mask else 0)
        while entry <= last:
            if not WORD[entry]:
                G.vacancy[SHARED] = entry
                return NOWHERE
            if WORD[entry + 8] == code:
                same = matches(WORD[entry], key, count)
                if same:
                    return entry if same > 0 else 0
            entry += 16
        perturb = perturb >> 5 & (1 << 59) - 1
        slot = (slot * 5 + perturb + 1) & mask


@stub
def find_int_in_set(table: int, value: int) -> int:
    return (
        probe_set(table, hash_int(value), value << 1 | 1, WHOLE)
        if value << 1 >> 1 == value
        else find_wide(table, value, find_object_in_set)
    )


@stub
def find_object_in_set(table: int, key: int) -> int:
    return probe_set(table, hash_word(key, 0), key, WHOLE)


@stub
def find_parts_in_set(table: int, parts: int, count: int) -> int:
    return probe_set(table, hash_parts(parts, count, 0), parts, count & 255)


@inlined
def member_after(entry: int) -> int:
    """There must be one."""
    entry += 16
    while not WORD[entry] or WORD[entry + 8] == UNKNOWN:
        entry += 16
    return entry


@inlined
def list_members(table: int, members: int) -> None:
    """Of a small set. There is no branch, since which slots are full is a toss-up."""
    entry = L.set_table[table]
    last = entry + 16 * L.set_mask[table]
    while entry <= last:
        key = WORD[entry]
        WORD[members] = key
        members += 8 * ((key != 0) & (WORD[entry + 8] != UNKNOWN))
        entry += 16


@inlined
def signature_of(table: int) -> int:
    """A bit for each hash in a frozenset; from 0 to 3, there is none. It is kept where only a set's `pop` looks."""
    if L.type[table] != c.PyFrozenSet_Type or L.set_mask[table] >= SMALL_SET:
        return 0
    if below(L.set_finger[table], NO_SIGNATURE):
        work_out_signature(table)
    return L.set_finger[table]


@stub
def work_out_signature(table: int) -> None:
    """Not at the first use, which may be the only one; and not where a member has code of its own to run."""
    if not L.set_finger[table]:
        L.set_finger[table] = 1
        return
    members = scratch(MEMBERS_LENGTH)
    list_members(table, members)
    bits = 0
    for index in range(L.set_size[table]):
        key = WORD[members + 8 * index]
        if L.type[key] not in (c.PyLong_Type, c.PyUnicode_Type):
            bits = 0
            break
        bits |= 1 << (hash_word(key, 0) & 63)
    L.set_finger[table] = bits if bits & ~3 else NO_SIGNATURE


@stub
def is_subset(left: int, right: int) -> int:
    if L.set_size[left] > L.set_size[right]:
        return 0
    lefts = signature_of(left)
    rights = signature_of(right)
    if lefts & ~rights and lefts & ~3 and rights & ~3:
        return 0
    entry = L.set_table[left] - 16
    for _ in range(L.set_size[left]):
        entry = member_after(entry)
        found = probe_set(right, WORD[entry + 8], WORD[entry], WHOLE)
        if found in (0, NOWHERE):
            return 0 if found else UNKNOWN
    return 1


@stub
def insert_member(table: int, word: int) -> int:
    """Zero, with nothing done, if only CPython can tell whether it is there."""
    code = hash_word(word, 0)
    found = probe_set(table, code, word, WHOLE)
    if found != NOWHERE:
        return found
    entry = G.vacancy[SHARED]
    key = new_int(word >> 1) if word & 1 else retain(word)
    count = L.set_fill[table] + 1
    if count != L.set_size[table] + 1 or 5 * count >= 3 * L.set_mask[table]:
        status = c.PySet_Add(table, key)
        release(key)
        return succeeded(status)
    WORD[entry] = key
    WORD[entry + 8] = code
    L.set_fill[table] = count
    L.set_size[table] = count
    return 1
