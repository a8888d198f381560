"""The type log."""

from wager.compiler.ir.types import INT_MIN
from wager.compiler.native.buffers import buffer_in, form_of
from wager.compiler.native.dicts import own_values
from wager.compiler.native.frames import code_of, make_iterators_real, stack_base, stack_top
from wager.compiler.native.instances import find_value, own_cell
from wager.compiler.native.language import c, inlined, scratch, stub
from wager.compiler.native.objects import (
    SHARED,
    digit_count,
    int_value,
    is_plain,
    power_of_two,
    release,
    unsigned_value,
)
from wager.cpython.buffers import STRIDED
from wager.cpython.layout import (
    CREATED,
    DELEGATING,
    LOGS_STACK_TOP,
    MANAGED_DICT_FLAG,
    PAIRED_ITERATORS,
    TAGGED_SLOTS,
    TYPE_FLAG,
    L,
)
from wager.cpython.memory import WORD
from wager.snapshot.shared import (
    CHOICE_LIMIT,
    IS_CALLED,
    MANY_CALLEES,
    MANY_TYPES,
    OPERAND,
    OTHER_GLOBALS,
    PROFILE,
    SAW_ABSENT,
    SAW_BIG,
    SAW_DICT,
    SAW_INT,
    SAW_MEDIUM,
    SAW_NEGATIVE,
    SAW_NULL,
    SAW_PRESENT,
    SAW_SOLE,
    SAW_STRIDED,
    SAW_UNSIGNED,
    SAW_VALUES,
    SITE,
    SOURCE,
    VARIES,
    G,
)


@inlined
def spend(profile: int, cost: int) -> None:
    """Code that uses up its budget is hot, so the planner is woken."""
    budget = PROFILE.budget[profile]
    PROFILE.budget[profile] = budget - cost
    if 0 < budget <= cost:
        G.attention[SHARED] = 1
        c.sem_post(G.wake[SHARED])


@stub
def note_choice(choices: int, target: int) -> int:
    """Add to a short list. True if it is full."""
    for index in range(CHOICE_LIMIT):
        known = WORD[choices + 8 * index]
        if not known:
            WORD[choices + 8 * index] = target if target & 1 else c.PyWeakref_NewRef(target, 0)
            if not WORD[choices + 8 * index]:
                c.PyErr_Clear()
            return 0
        if target == (known if known & 1 else L.weak_target[known]):
            return 0
    return 1


@stub
def observe_value(operand: int, value: int) -> int:
    varies = OPERAND.flags[operand] & SAW_INT and OPERAND.value[operand] != value
    OPERAND.value[operand] = value
    return SAW_INT | (VARIES if varies else 0)


@stub
def observe_int(operand: int, target: int) -> int:
    value = int_value(target)
    if value == INT_MIN:
        fits = scratch(8)
        value = unsigned_value(target, fits)
        if WORD[fits]:
            return observe_value(operand, value) | SAW_MEDIUM | SAW_UNSIGNED
        return observe_value(operand, power_of_two(target)) | SAW_BIG
    flags = observe_value(operand, value)
    return flags | (SAW_NEGATIVE if value < 0 else 0) | (SAW_MEDIUM if digit_count(target) > 1 else 0)


@stub
def observe_callee(operand: int, target: int, frame: int) -> int:
    flags = 0
    if L.type[target] == c.PyMethod_Type:
        target = L.method_function[target]
    elif G.memo_call[SHARED] and L.type_call[L.type[target]] == G.memo_call[SHARED]:
        if L.memo_limit[target] >= 0 or L.memo_is_typed[target] or L.type[L.memo_function[target]] != c.PyFunction_Type:
            return MANY_CALLEES
        target = L.memo_function[target]
    kind = L.type[target]
    if kind == c.PyFunction_Type:
        if L.function_globals[target] != L.frame_globals[frame]:
            flags = OTHER_GLOBALS
        target = L.function_code[target]
    elif kind in (c.PyGen_Type, c.PyCoro_Type) and CREATED <= L.generator_state[target] <= DELEGATING:
        if L.frame_globals[target + L.generator_frame.offset] != L.frame_globals[frame]:
            flags = OTHER_GLOBALS
        target = code_of(target + L.generator_frame.offset)
    elif kind == c.PyCFunction_Type:
        target = L.builtin_definition[target] | 1
    elif kind == c.PyMethodDescr_Type:
        target = L.descriptor_definition[target] | 1
    elif not L.type_flags[kind] & TYPE_FLAG:
        return MANY_CALLEES
    return flags | (MANY_CALLEES if note_choice(operand + OPERAND.callees.offset, target) else 0)


@stub
def has_own_dict(target: int) -> int:
    return L.type_flags[L.type[target]] & MANAGED_DICT_FLAG and not own_values(target)


@stub
def has_attribute(target: int, name: int) -> int:
    cell = own_cell(target, name)
    if L.type_flags[L.type[target]] & MANAGED_DICT_FLAG:
        return cell and WORD[cell]
    value = find_value(target, name)
    release(value)
    return value


@stub
def observe(operand: int, bits: int, frame: int) -> None:
    target = bits & ~1
    flags = 0
    if not target or (TAGGED_SLOTS and bits & 2):
        flags = SAW_NULL
    else:
        if note_choice(operand + OPERAND.types.offset, L.type[target]):
            flags = MANY_TYPES
        if L.type[target] == c.PyLong_Type:
            flags |= observe_int(operand, target)
        elif not is_plain(target):
            buffer = buffer_in(target)
            if buffer:
                form = form_of(buffer)
                flags |= observe_value(operand, form & STRIDED - 1) | (SAW_STRIDED if form & STRIDED else 0)
            elif L.type[target] == G.ufunc_type[SHARED]:
                flags |= observe_value(operand, target)
            elif L.type[target] == c.PyRangeIter_Type:
                flags |= observe_value(operand, L.counter_step[target])
            if target == bits and L.refcount[target] == 1:
                flags |= SAW_SOLE
            flags |= SAW_DICT if has_own_dict(target) else SAW_VALUES
            if OPERAND.name[operand]:
                flags |= SAW_PRESENT if has_attribute(target, OPERAND.name[operand]) else SAW_ABSENT
            if OPERAND.flags[operand] & IS_CALLED:
                flags |= observe_callee(operand, target, frame)
    OPERAND.flags[operand] |= flags


@stub
def source_of(iterator: int, index: int) -> int:
    if L.type[iterator] == c.PySuper_Type:
        return L.super_instance[iterator] if index else L.super_class[iterator]
    if L.type[iterator] == c.PyEnum_Type and not index:
        return L.enumerate_source[iterator]
    if L.type[iterator] == c.PyZip_Type and index < L.size[L.zip_sources[iterator]]:
        return L.tuple_items[L.zip_sources[iterator] + 8 * index]
    return 0


@stub
def log_operands(profile: int, frame: int, offset: int) -> None:
    """The instruction at this offset is about to run."""
    spend(profile, 1)
    G.logged_events[SHARED] += 1
    site = PROFILE.sites[profile + 8 * offset]
    if not site:
        return
    SITE.count[site] += 1
    if LOGS_STACK_TOP:
        SITE.depth[site] = stack_top(frame) - stack_base(frame) >> 3
    top = stack_base(frame) + 8 * SITE.depth[site]
    if PAIRED_ITERATORS and SITE.operand_count[site] and OPERAND.flags[site + SITE.operands.offset] & IS_CALLED:
        make_iterators_real(frame)
    for index in range(SITE.operand_count[site]):
        operand = site + SITE.operands.offset + index * OPERAND.length
        place = OPERAND.place[operand]
        if place >= SOURCE:
            holder = WORD[top - 8 - 8 * OPERAND.place[site + SITE.operands.offset]] & ~1
            observe(operand, source_of(holder, place - SOURCE), frame)
        else:
            observe(operand, L.frame_slots[frame + 8 * ~place] if place < 0 else WORD[top - 8 - 8 * place], frame)
