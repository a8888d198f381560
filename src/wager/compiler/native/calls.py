"""Calls of callees that the compiler does not know.

A Python function's frame takes its arguments over, so that each dies when it would under the interpreter.
"""

from wager.compiler.native.containers import construct, make_dict, new_tuple
from wager.compiler.native.dicts import global_cell
from wager.compiler.native.frames import frame_length, pop_frame, push_frame, set_up_cells, unlink
from wager.compiler.native.language import c, c_int, call, inlined, scratch, stub
from wager.compiler.native.objects import let_go, release, retain, to_slot
from wager.compiler.native.running import call_frame, give_back_room, make_room
from wager.compiler.native.text import text_equal
from wager.cpython.bytecode import PLAIN_FUNCTION, STAR_ARGS, STAR_KEYWORDS, SUSPENDS
from wager.cpython.layout import (
    EMPTY_SLOT,
    EXPORTS_HELPERS,
    GENERAL_KEYS,
    NULL_UNDER_CALLABLE,
    STACK_POINTER,
    STAR_CALLS_HAND_OVER,
    L,
)
from wager.cpython.memory import WORD
from wager.snapshot.shared import FRAME_ROOM, RECORD

MAY_BORROW_FIRST = -(1 << 63)


@stub
def parameter_named(code: int, name: int) -> int:
    names = L.code_slot_names[code] + L.tuple_items.offset
    for index in range(L.code_nameless_count[code], L.code_argument_count[code] + L.code_keyword_count[code]):
        if text_equal(WORD[names + 8 * index], name):
            return index
    return -1


@stub
def bind_arguments(frame: int, function: int, names: int, args: int, count: int) -> int:
    """Fill an empty frame with new references. False if the call is an error."""
    code = L.function_code[function]
    slots = frame + L.frame_slots.offset
    positional = L.code_argument_count[code]
    named = positional + L.code_keyword_count[code]
    given = count - (L.size[names] if names else 0)
    taken = given if given < positional else positional
    for index in range(taken):
        WORD[slots + 8 * index] = to_slot(retain(WORD[args + 8 * index]))
    rest = slots + 8 * named
    if L.code_flags[code] & STAR_ARGS:
        WORD[rest] = to_slot(new_tuple(args + 8 * taken, given - taken))
        rest += 8
    elif given > taken:
        return 0
    if L.code_flags[code] & STAR_KEYWORDS:
        WORD[rest] = make_dict()
    for index in range(given, count):
        name = L.tuple_items[names + 8 * (index - given)]
        place = parameter_named(code, name)
        if place >= 0 and WORD[slots + 8 * place] == EMPTY_SLOT:
            WORD[slots + 8 * place] = to_slot(retain(WORD[args + 8 * index]))
        elif place >= 0 or not L.code_flags[code] & STAR_KEYWORDS:
            return 0
        elif c_int(c.PyDict_SetItem(WORD[rest], name, WORD[args + 8 * index])):
            c.PyErr_Clear()
            return 0
    for index in range(taken, named):
        if WORD[slots + 8 * index] == EMPTY_SLOT:
            value = default_of(function, index)
            if not value:
                return 0
            WORD[slots + 8 * index] = to_slot(retain(value))
    return 1


@inlined
def default_of(function: int, index: int) -> int:
    code = L.function_code[function]
    from_end = L.code_argument_count[code] - index
    if from_end > 0:
        defaults = L.function_defaults[function]
        is_there = defaults and L.size[defaults] >= from_end
        return L.tuple_items[defaults + 8 * (L.size[defaults] - from_end)] if is_there else 0
    table = L.function_kwdefaults[function]
    return WORD[global_cell(table, 0, L.tuple_items[L.code_slot_names[code] + 8 * index])] if table else 0


@inlined
def runs_in_frame(thread: int, function: int) -> int:
    return (
        L.type[function] == c.PyFunction_Type
        and L.code_flags[L.function_code[function]] & (PLAIN_FUNCTION | SUSPENDS) == PLAIN_FUNCTION
        and frame_length(L.function_code[function]) < FRAME_ROOM
        and L.thread_depth_left[thread] > 1
    )


@stub
def call_any(thread: int, names: int, entries: int, count: int) -> int:
    """Call with the stack's entries, which are stolen."""
    if not WORD[entries + (0 if NULL_UNDER_CALLABLE else 8)]:
        method = WORD[entries] | WORD[entries + 8]
        if L.type[method] == c.PyMethod_Type:
            WORD[entries] = retain(L.method_function[method])
            WORD[entries + 8] = retain(L.method_self[method])
            release(method)
        else:
            entries += 8
            count -= 1
            WORD[entries] = method
    return call_stolen(thread, names, entries, count)


@stub
def call_stolen(thread: int, names: int, entries: int, count: int) -> int:
    """The entries are the callable, then its arguments."""
    function = WORD[entries]
    if runs_in_frame(thread, function):
        code = L.function_code[function]
        if L.thread_stack_top[thread] + frame_length(code) >= L.thread_stack_limit[thread]:
            return call_in_new_chunk(thread, names, entries, count)
        frame = push_frame(thread, function, code, 0)
        is_simple = not names | L.code_keyword_count[code] | L.code_flags[code] & (STAR_ARGS | STAR_KEYWORDS)
        if is_simple and L.code_argument_count[code] == count - 1:
            for index in range(1, count):
                L.frame_slots[frame + 8 * index - 8] = to_slot(WORD[entries + 8 * index])
            count = 1
        elif not bind_arguments(frame, function, names, entries + 8, count - 1):
            unlink(thread, frame)
            pop_frame(thread, frame)
            frame = 0
        if frame:
            for index in range(count):
                let_go(WORD[entries + 8 * index])
            if L.code_free_count[code] | L.code_cell_count[code]:
                set_up_cells(frame, code)
            return call_frame(thread, frame, 0)
    positional = count - 1 - (L.size[names] if names else 0)
    if EXPORTS_HELPERS and L.type[function] == c.PyFunction_Type:
        for index in range(count):
            WORD[entries + 8 * index] = to_slot(WORD[entries + 8 * index])
        frame = c._PyEvalFramePushAndInit(thread, WORD[entries], 0, entries + 8, positional, names, 0)
        outcome: int = c._PyEval_EvalFrameDefault(thread, frame, 0) if frame else 0
        return outcome
    result: int = c.PyObject_Vectorcall(function, entries + 8, positional | MAY_BORROW_FIRST, names)
    for index in range(count):
        let_go(WORD[entries + 8 * (count - 1 - index if STACK_POINTER else index)])
    return result


@stub
def call_in_new_chunk(thread: int, names: int, entries: int, count: int) -> int:
    record = scratch(RECORD.length)
    make_room(thread, record)
    result = call_stolen(thread, names, entries, count)
    give_back_room(thread, record)
    return result


@stub
def call_star(thread: int, operands: int, count: int) -> int:
    """The operands, which are stolen, are a callable, an iterable, and a dict or null."""
    function = WORD[operands]
    keywords = WORD[operands + 16]
    args = c.PySequence_Tuple(WORD[operands + 8])
    release(WORD[operands + 8])
    if STAR_CALLS_HAND_OVER and args and runs_in_frame(thread, function):
        has_plain_names = not keywords or L.keys_kind[L.dict_keys[keywords]] != GENERAL_KEYS
        entries = c.malloc(8 * (1 + L.size[args] + (L.dict_size[keywords] if keywords else 0)))
        if has_plain_names and entries:
            return call_spread(thread, entries, function, args, keywords)
        c.free(entries)
    result: int = c.PyObject_Call(function, args, keywords) if args else 0
    release(keywords if STACK_POINTER else function)
    release(args)
    release(function if STACK_POINTER else keywords)
    return result


@stub
def call_spread(thread: int, entries: int, function: int, args: int, keywords: int) -> int:
    WORD[entries] = function
    count = 1 + L.size[args]
    for index in range(1, count):
        WORD[entries + 8 * index] = retain(L.tuple_items[args + 8 * index - 8])
    names = construct(c.PyTuple_New, L.dict_size[keywords], 0, 0) if keywords else 0
    position = scratch(8)
    WORD[position] = 0
    for index in range(L.size[names] if names else 0):
        c.PyDict_Next(keywords, position, names + L.tuple_items.offset + 8 * index, entries + 8 * count)
        retain(L.tuple_items[names + 8 * index])
        retain(WORD[entries + 8 * count])
        count += 1
    release(args)
    release(keywords)
    result = call_stolen(thread, names, entries, count)
    release(names)
    c.free(entries)
    return result


@stub
def call_c_with_one(definition: int, receiver: int, argument: int) -> int:
    if c_int(c.Py_EnterRecursiveCall(" while calling a Python object")):
        return 0
    result: int = call(L.definition_function[definition], receiver, argument)
    c.Py_LeaveRecursiveCall()
    return result


@stub
def call_c_fast(definition: int, receiver: int, args: int, count: int) -> int:
    result: int = call(L.definition_function[definition], receiver, args, count, 0)
    return result
