"""Raising and handling exceptions."""

from wager.compiler.native.frames import pop_frame, unlink
from wager.compiler.native.language import c, c_int, inlined, stub
from wager.compiler.native.objects import release, retain
from wager.cpython.layout import EXCEPTION_FLAG, TUPLE_FLAG, TYPE_FLAG, L
from wager.cpython.memory import WORD


@inlined
def is_exception_class(target: int) -> int:
    return L.type_flags[L.type[target]] & TYPE_FLAG and L.type_flags[target] & EXCEPTION_FLAG


@stub
def swap_handled(thread: int, new: int) -> int:
    old = WORD[L.thread_handling[thread]]
    WORD[L.thread_handling[thread]] = new
    if new == c._Py_NoneStruct:
        WORD[L.thread_handling[thread]] = 0
        release(new)
    return old if old else retain(c._Py_NoneStruct)


@stub
def exception_matches(raised: int, pattern: int) -> int:
    """-1 if the pattern is not one that `except` accepts."""
    is_tuple = L.type_flags[L.type[pattern]] & TUPLE_FLAG
    for index in range(L.size[pattern] if is_tuple else 1):
        if not is_exception_class(L.tuple_items[pattern + 8 * index] if is_tuple else pattern):
            return -1
    matches: int = c_int(c.PyErr_GivenExceptionMatches(raised, pattern))
    return matches


@stub
def as_exception(source: int, complaint: str) -> int:
    if not is_exception_class(source):
        if L.type_flags[L.type[source]] & EXCEPTION_FLAG:
            return retain(source)
        c.PyErr_SetString(WORD[c.PyExc_TypeError], complaint)
        return 0
    made: int = c.PyObject_CallNoArgs(source)
    if made and not L.type_flags[L.type[made]] & EXCEPTION_FLAG:
        message = "calling %R should have returned an instance of BaseException, not %R"
        c.PyErr_Format(WORD[c.PyExc_TypeError], message, source, L.type[made])
        release(made)
        return 0
    return made


@stub
def raise_exception(source: int, cause: int) -> int:
    raised = as_exception(source, "exceptions must derive from BaseException")
    if raised and cause and cause != c._Py_NoneStruct:
        cause = as_exception(cause, "exception causes must derive from BaseException")
        if not cause:
            release(raised)
            return 0
        c.PyException_SetCause(raised, cause)
    elif raised and cause:
        c.PyException_SetCause(raised, 0)
    if raised:
        c.PyErr_SetObject(source if is_exception_class(source) else L.type[raised], raised)
        release(raised)
    return 0


@stub
def drop_frame(thread: int, frame: int, extra_depth: int) -> None:
    unlink(thread, frame)
    pop_frame(thread, frame)
    L.thread_depth_left[thread] += extra_depth


@stub
def traceback_of(raised: int) -> int:
    found: int = c.PyException_GetTraceback(raised)
    return found if found else retain(c._Py_NoneStruct)


@stub
def restore_exception(raised: int) -> None:
    c.PyErr_Restore(retain(L.type[raised]), raised, c.PyException_GetTraceback(raised))
