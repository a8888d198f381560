"""Plain instances: making, filling and looking into them."""

from wager.compiler.native.containers import construct, instantiate, make_method, quietly
from wager.compiler.native.dicts import NOWHERE, add_value, instance_cell, own_values
from wager.compiler.native.keys import UNKNOWN
from wager.compiler.native.language import below, c, inlined, stub
from wager.compiler.native.objects import SHARED, SPARE_LIMIT, let_go, retain
from wager.cpython.layout import (
    HASHED_TUPLES,
    INLINE_VALUES,
    MANAGED_DICT_FLAG,
    MATCH_SELF_FLAG,
    OBJECT_MEMBER,
    TUPLE_FLAG,
    L,
)
from wager.cpython.memory import BYTE, WORD
from wager.snapshot.shared import SPARE_CLASSES, SPARES, G

AUDITED = 2
"""A member with this flag raises an audit event when it is read."""


@inlined
def spares_for(kind: int) -> int:
    return G.spare_instances[SHARED] + SPARES.length * (L.type_version[kind] & SPARE_CLASSES - 1)


@inlined
def empty_words(words: int, count: int) -> None:
    for index in range(count):
        WORD[words + 8 * index] = 0


@inlined
def discard_instance(instance: int) -> None:
    """Its fields have been released. It may be kept for the next of its class."""
    kind = L.type[instance]
    values = own_values(instance) if L.type_flags[kind] & MANAGED_DICT_FLAG else 0
    empty_words(instance + L.size.offset, L.type_length[kind] - L.size.offset >> 3)
    spares = spares_for(kind)
    version = L.type_version[kind]
    count = SPARES.count[spares]
    if not version or count == SPARE_LIMIT or (count and SPARES.version[spares] != version):
        if values and not INLINE_VALUES:
            c.PyMem_Free(values - BYTE[values - 1])
        c.PyObject_GC_Del(instance)
    else:
        if values:
            empty_words(values + L.values_items.offset, L.keys_count[L.type_shared_keys[kind]])
            BYTE[values + L.values_size.offset if INLINE_VALUES else values - 2] = 0
        L.gc_previous[instance] = 0
        WORD[instance] = SPARES.first[spares]
        SPARES.first[spares] = instance
        SPARES.count[spares] = count + 1
        SPARES.version[spares] = version
    let_go(kind)


@stub
def new_instance(kind: int) -> int:
    spares = spares_for(kind)
    made = SPARES.first[spares]
    if not made or SPARES.version[spares] != L.type_version[kind]:
        return construct(L.type_new[kind], kind, c.empty_tuple, 0)
    SPARES.first[spares] = WORD[made]
    SPARES.count[spares] -= 1
    WORD[made] = 1
    retain(kind)
    c.PyObject_GC_Track(made)
    return made


@stub
def new_instance_if_class(kind: int) -> int:
    """On a path that never made the instance, its class is None."""
    return retain(kind) if kind == c._Py_NoneStruct else new_instance(kind)


@stub
def fill_instance(instance: int, is_slot: int, place: int, value: int) -> None:
    if instance == c._Py_NoneStruct:
        return
    if is_slot:
        WORD[instance + place] = retain(value)
        return
    values = own_values(instance)
    L.values_items[values + 8 * place] = retain(value)
    add_value(values, place)


@stub
def new_tuple_of(kind: int, items: int, count: int) -> int:
    made = construct(c.PyType_GenericAlloc, kind, count, 0)
    if HASHED_TUPLES:
        L.tuple_hash[made] = -1
    for index in range(count):
        L.tuple_items[made + 8 * index] = retain(WORD[items + 8 * index])
    return made


@stub
def make_super(kind: int, instance: int) -> int:
    made = instantiate(c.PySuper_Type, 0, 0, 0, 0)
    L.super_class[made] = retain(kind)
    L.super_instance[made] = retain(instance)
    L.super_instance[made + 8] = retain(L.type[instance])
    return made


@inlined
def own_cell(target: int, name: int) -> int:
    kind = L.type[target]
    if L.type_getattr[kind] != c.PyObject_GenericGetAttr:
        return 0
    if L.type_flags[kind] & MANAGED_DICT_FLAG:
        return instance_cell(target, name)
    return 0 if L.type_dict_offset[kind] else NOWHERE


@stub
def look_up(target: int, name: int) -> int:
    """An attribute, with its low bit set if it is still to be bound; NOWHERE; or zero if only CPython can tell."""
    if L.str_hash[name] == UNKNOWN:
        c.PyObject_Hash(name)
    if L.type[target] == c.PyType_Type:
        return look_up_in_class(target, name)
    cell = own_cell(target, name)
    found: int = c._PyType_Lookup(L.type[target], name) if cell else 0
    if not found:
        return 0 if not cell else WORD[cell] if WORD[cell] else NOWHERE
    if L.type[found] == c.PyFunction_Type or (is_built_in_method(found) and applies_to(found, target)):
        return WORD[cell] if WORD[cell] else found | 1
    if L.type[found] == c.PyMemberDescr_Type:
        member = L.member_definition[found]
        is_plain = L.member_type[member] == OBJECT_MEMBER and not L.member_flags[member] & AUDITED
        return WORD[target + L.member_offset[member]] if is_plain and applies_to(found, target) else 0
    if L.type[found] == c.tuple_getter and L.type_flags[L.type[target]] & TUPLE_FLAG:
        index = L.getter_index[found]
        return L.tuple_items[target + 8 * index] if below(index, L.size[target]) else 0
    return 0 if L.type_get[L.type[found]] else WORD[cell] if WORD[cell] else found


@inlined
def is_built_in_method(found: int) -> int:
    return L.type[found] in (c.PyMethodDescr_Type, c.PyWrapperDescr_Type)


@inlined
def applies_to(descriptor: int, target: int) -> int:
    owner = L.descriptor_class[descriptor]
    return owner == L.type[target] or c.PyType_IsSubtype(L.type[target], owner) & 1


@stub
def look_up_in_class(kind: int, name: int) -> int:
    above = c._PyType_Lookup(c.PyType_Type, name)
    found: int = c._PyType_Lookup(kind, name)
    if above and not (found and is_built_in_method(above)):
        return 0
    if not found:
        return NOWHERE
    is_itself = L.type[found] == c.PyFunction_Type or is_built_in_method(found) or not L.type_get[L.type[found]]
    return found if is_itself else 0


@stub
def find_value(target: int, name: int) -> int:
    """An attribute that is simply stored, or null."""
    found = look_up(target, name)
    return 0 if found & 1 or found == NOWHERE else retain(found)


@stub
def find_method(target: int, name: int) -> int:
    found = look_up(target, name)
    return retain(found - 1) if found & 1 else 0


@stub
def attribute_or(target: int, name: int, default: int) -> int:
    """As `getattr`. Null, with no error, if only CPython can tell."""
    found = look_up(target, name)
    return make_method(found - 1, target) if found & 1 else retain(default if found == NOWHERE else found)


@stub
def add_attribute(instance: int, name: int, value: int) -> int:
    """Zero, with nothing done, unless the instance is sure to lack it."""
    cell = instance_cell(instance, name)
    if not cell or WORD[cell]:
        return 0
    return quietly(set_attribute, instance, name, value)


@stub
def set_attribute(instance: int, name: int, value: int) -> int:
    return not c.PyObject_GenericSetAttr(instance, name, value) & 1


@stub
def pattern_fits(kind: int, count: int, keywords: int) -> int:
    """Whether a class pattern's attributes have names, and no two the same."""
    names = c._PyType_Lookup(kind, c.name_match_args) if count else c.empty_tuple
    if not names:
        return count == 1 and L.type_flags[kind] & MATCH_SELF_FLAG
    if L.type[names] != c.PyTuple_Type or L.size[names] < count:
        return 0
    for index in range(count + L.size[keywords]):
        name = pattern_name(names, index, count, keywords)
        if L.type[name] != c.PyUnicode_Type or L.str_hash[name] == UNKNOWN:
            return 0
        for earlier in range(index):
            if L.str_hash[pattern_name(names, earlier, count, keywords)] == L.str_hash[name]:
                return 0
    return 1


@inlined
def pattern_name(names: int, index: int, count: int, keywords: int) -> int:
    return L.tuple_items[names + 8 * index if index < count else keywords + 8 * (index - count)]


@stub
def pattern_part(subject: int, kind: int, index: int, count: int, keywords: int) -> int:
    names = c._PyType_Lookup(kind, c.name_match_args)
    if index < count and not names:
        return retain(subject)
    return find_value(subject, pattern_name(names, index, count, keywords))
