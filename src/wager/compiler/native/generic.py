"""The parts of instructions for which CPython exports no function."""

from wager.compiler.native.containers import construct, make_dict, quietly, succeeded, untrack
from wager.compiler.native.dicts import entries_of, global_cell
from wager.compiler.native.generators import send_value
from wager.compiler.native.language import c, c_int, call, inlined, scratch, stub
from wager.compiler.native.objects import SHARED, is_plain, let_go, release, retain
from wager.cpython.layout import COLLECTED_FLAG, STACK_POINTER, TYPE_FLAG, UNTRACKED_DICTS, VERSIONED_CODE, L
from wager.cpython.memory import WORD
from wager.snapshot.shared import TEMPLATE_COUNT, G


@stub
def take_second() -> int:
    return G.second[SHARED]


@stub
def plain_truth(target: int) -> int:
    """-1 if only foreign code can tell."""
    kind = L.type[target]
    if is_plain(target) or kind in (
        c.PyList_Type,
        c.PyTuple_Type,
        c.PyDict_Type,
        c.PySet_Type,
        c.PyFrozenSet_Type,
        c.PyBytes_Type,
    ):
        truth: int = c_int(c.PyObject_IsTrue(target))
        return truth
    return -1 if c._PyType_Lookup(kind, c.name_bool) or c._PyType_Lookup(kind, c.name_len) else 1


@stub
def derives_from(kind: int, base: int) -> int:
    return (
        L.type_flags[L.type[base]] & TYPE_FLAG
        and not L.type_flags[kind] & TYPE_FLAG
        and c_int(c.PyType_IsSubtype(kind, base))
    )


@stub
def instance_of(target: int, wanted: int) -> int:
    """-1 if only foreign code can tell."""
    kind = L.type[target]
    if kind == wanted:
        return 1
    if L.type[wanted] == c.PyTuple_Type:
        for index in range(L.size[wanted]):
            part = L.tuple_items[wanted + 8 * index]
            answer = -1 if L.type[part] == c.PyTuple_Type else instance_of(target, part)
            if answer:
                return answer
        return 0
    if L.type[wanted] != c.PyType_Type:
        return -1
    if c_int(c.PyType_IsSubtype(kind, wanted)):
        return 1
    if L.type_getattr[kind] != c.PyObject_GenericGetAttr and kind != c.PyType_Type:
        return -1
    is_simple = c._PyType_Lookup(kind, c.name_class) == c._PyType_Lookup(c.PyBaseObject_Type, c.name_class)
    return 0 if is_simple else -1


@stub
def get_method(target: int, name: int) -> int:
    found = scratch(8)
    WORD[found] = 0
    G.second[SHARED] = retain(target) if c_int(c._PyObject_GetMethod(target, name, found)) else 0
    return WORD[found]


@stub
def next_item(thread: int, iterator: int) -> int:
    """After null, the second result says whether there is an error."""
    if L.type[iterator] == c.PyGen_Type:
        result = send_value(thread, iterator, c._Py_NoneStruct)
        if result and G.second[SHARED]:
            return result
        release(result)
        G.second[SHARED] = not result
        return 0
    item: int = call(L.type_next[L.type[iterator]], iterator)
    if not item:
        if c.PyErr_Occurred() and c_int(c.PyErr_ExceptionMatches(WORD[c.PyExc_StopIteration])):
            c.PyErr_Clear()
        G.second[SHARED] = c.PyErr_Occurred()
    return item


@stub
def compare_to_bool(left: int, right: int, relation: int) -> int:
    result = c.PyObject_RichCompare(left, right, relation)
    truth = c.PyObject_IsTrue(result) if result else -1
    release(result)
    return truth


@stub
def is_iterable(target: int) -> int:
    return L.type_iter[L.type[target]] or c_int(c.PySequence_Check(target))


@stub
def unpack(source: int, before: int, after: int) -> int:
    """A tuple of the targets' values. `after` is -1 if there is no starred target."""
    if not is_iterable(source):
        c.PyErr_Format(WORD[c.PyExc_TypeError], "cannot unpack non-iterable %.200s object", L.type_name[L.type[source]])
        return 0
    iterator = c.PyObject_GetIter(source)
    values = c.PyList_New(0) if iterator else 0
    result = c.PyList_AsTuple(values) if values and fill_targets(source, iterator, values, before, after) else 0
    release(values)
    release(iterator)
    return result


@stub
def fill_targets(source: int, iterator: int, values: int, before: int, after: int) -> int:
    error = WORD[c.PyExc_ValueError]
    for index in range(before):
        item = c.PyIter_Next(iterator)
        if not item:
            if after < 0 and not c.PyErr_Occurred():
                c.PyErr_Format(error, "not enough values to unpack (expected %d, got %d)", before, index)
            elif not c.PyErr_Occurred():
                c.PyErr_Format(
                    error, "not enough values to unpack (expected at least %d, got %d)", before + after, index
                )
            return 0
        failed = c_int(c.PyList_Append(values, item))
        release(item)
        if failed:
            return 0
    if after < 0:
        item = c.PyIter_Next(iterator)
        if not item:
            return not c.PyErr_Occurred()
        release(item)
        if (
            STACK_POINTER
            and L.type[source] in (c.PyList_Type, c.PyTuple_Type, c.PyDict_Type)
            and L.size[source] > before
        ):
            c.PyErr_Format(error, "too many values to unpack (expected %d, got %zd)", before, L.size[source])
        else:
            c.PyErr_Format(error, "too many values to unpack (expected %d)", before)
        return 0
    rest = c.PySequence_List(iterator)
    failed = not rest or c_int(c.PyList_Append(values, rest))
    if not failed and L.size[rest] < after:
        c.PyErr_Format(
            error, "not enough values to unpack (expected at least %d, got %zd)", before + after, before + L.size[rest]
        )
        failed = 1
    for index in range(0 if failed else after):
        failed |= c_int(c.PyList_Append(values, WORD[L.list_items[rest] + 8 * (L.size[rest] - after + index)]))
    if not failed:
        failed = c_int(c.PyList_SetSlice(rest, L.size[rest] - after, L.size[rest], 0))
    release(rest)
    return not failed


@stub
def build_set(items: int, count: int) -> int:
    made: int = c.PySet_New(0)
    for index in range(count):
        if made and c_int(c.PySet_Add(made, WORD[items + 8 * index])):
            release(made)
            return 0
    return made


@stub
def build_map(keys: int, entries: int, count: int) -> int:
    """Without a tuple of keys, the entries are keys and values in turn."""
    made = make_dict()
    for index in range(count if keys else count >> 1):
        key = L.tuple_items[keys + 8 * index] if keys else WORD[entries + 16 * index]
        if c_int(c.PyDict_SetItem(made, key, WORD[entries + (8 * index if keys else 16 * index + 8)])):
            release(made)
            return 0
    return made


@stub
def build_plain_map(keys: int, entries: int, count: int) -> int:
    """The keys are distinct strings. A dict that has them already is copied, which is quicker than adding each."""
    values = entries if keys else entries + 8
    stride = 8 if keys else 16
    keys = keys + L.tuple_items.offset if keys else entries
    count = count if stride == 8 else count >> 1
    place = G.templates[SHARED] + 8 * ((WORD[keys] ^ WORD[keys + stride * (count - 1)] * 3) >> 4 & TEMPLATE_COUNT - 1)
    if not has_just_keys(WORD[place], keys, count, stride):
        release(WORD[place])
        WORD[place] = make_dict()
        for index in range(count):
            if not succeeded(c.PyDict_SetItem(WORD[place], WORD[keys + stride * index], c._Py_NoneStruct)):
                return 0
        untrack(WORD[place])
    made = quietly(c.PyDict_Copy, WORD[place], 0, 0)
    flags = 0
    for index in range(count if made else 0):
        flags |= L.type_flags[L.type[WORD[values + stride * index]]]
        WORD[entries_of(L.dict_keys[made]) + 16 * index + 8] = retain(WORD[values + stride * index])
        let_go(c._Py_NoneStruct)
    if made and not L.gc_next[made] and (not UNTRACKED_DICTS or flags & COLLECTED_FLAG):
        c.PyObject_GC_Track(made)
    return made


@inlined
def has_just_keys(table: int, keys: int, count: int, stride: int) -> int:
    if not table or L.dict_size[table] != count:
        return 0
    entries = entries_of(L.dict_keys[table])
    while count and WORD[entries + 16 * (count - 1)] == WORD[keys + stride * (count - 1)]:
        count -= 1
    return not count


@stub
def convert_value(value: int, conversion: int) -> int:
    if not conversion:
        return retain(value)
    converted: int = call(
        c.PyObject_Str if conversion == 1 else c.PyObject_Repr if conversion == 2 else c.PyObject_ASCII, value
    )
    return converted


@stub
def format_value(value: int, conversion: int, specification: int) -> int:
    value = convert_value(value, conversion)
    result: int = c.PyObject_Format(value, specification) if value else 0
    release(value)
    return result


@stub
def join_text(parts: int, count: int) -> int:
    empty = c.PyUnicode_New(0, 0)
    result: int = c._PyUnicode_JoinArray(empty, parts, count)
    release(empty)
    return result


@stub
def make_function(code: int, table: int, closure: int) -> int:
    made = construct(c.PyFunction_New, code, table, 0)
    L.function_closure[made] = retain(closure)
    if VERSIONED_CODE:
        c._PyFunction_SetVersion(made, L.code_version[code])
    return made


@stub
def has_context_methods(manager: int) -> int:
    found: int = c._PyType_Lookup(L.type[manager], c.name_enter) and c._PyType_Lookup(L.type[manager], c.name_exit)
    return found


@stub
def context_method(manager: int, is_exit: int) -> int:
    method: int = c._PyObject_LookupSpecial(manager, c.name_exit if is_exit else c.name_enter)
    if not method and not c.PyErr_Occurred():
        c.PyErr_Format(WORD[c.PyExc_TypeError], "the context manager lost a method while it was being entered")
    return method


@stub
def super_attribute(unused: int, kind: int, instance: int, name: int) -> int:
    args = scratch(16)
    WORD[args] = kind
    WORD[args + 8] = instance
    proxy = c.PyObject_Vectorcall(c.PySuper_Type, args, 2, 0)
    found = c.PyObject_GetAttr(proxy, name) if proxy else 0
    release(proxy)
    return found


@stub
def import_name(frame: int, name: int, wanted: int, level: int) -> int:
    importer = retain(WORD[global_cell(L.frame_builtins[frame], 0, c.name_import)])
    if not importer:
        c.PyErr_Format(WORD[c.PyExc_ImportError], "__import__ not found")
        return 0
    args = scratch(40)
    WORD[args] = name
    WORD[args + 8] = L.frame_globals[frame]
    WORD[args + 16] = L.frame_locals[frame] if L.frame_locals[frame] else c._Py_NoneStruct
    WORD[args + 24] = wanted
    WORD[args + 32] = level
    module: int = c.PyObject_Vectorcall(importer, args, 5, 0)
    release(importer)
    return module


@stub
def module_attribute(module: int, name: int) -> int:
    """Null, with no error, unless it is simply in the module's dict."""
    if L.type[module] != c.PyModule_Type or c._PyType_Lookup(c.PyModule_Type, name):
        return 0
    return retain(WORD[global_cell(L.module_dict[module], 0, name)])
