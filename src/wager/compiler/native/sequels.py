"""Finishing an instruction whose call of a Python function was left to the interpreter."""

from wager.compiler.frontend.sequels import (
    BACKWARDS,
    COMPARE,
    COMPARE_TO_BOOL,
    CONSTRUCT,
    CONSUME,
    DETAIL_SHIFT,
    FALSITY,
    KIND_MASK,
    LENGTH,
    MEMOISE,
    OPERATE,
    OPERATE_IN_PLACE,
    TRUTH,
)
from wager.compiler.native.generators import consume_rest
from wager.compiler.native.language import c, c_int, stub
from wager.compiler.native.objects import box_bool, box_int, release, retain
from wager.cpython.layout import L
from wager.cpython.memory import WORD


@stub
def conclude_call(result: int, sequel: int, first: int, second: int, third: int) -> int:
    """Steals the result and the operands."""
    kind = sequel & KIND_MASK
    detail = sequel >> DETAIL_SHIFT
    outcome = result
    if result and kind == CONSTRUCT:
        outcome = retain(first)
        if result != c._Py_NoneStruct:
            message = "__init__() should return None, not '%.200s'"
            c.PyErr_Format(WORD[c.PyExc_TypeError], message, L.type_name[L.type[result]])
            release(first)
            outcome = 0
    elif result == c._Py_NotImplementedStruct and kind in (OPERATE, OPERATE_IN_PLACE, COMPARE, COMPARE_TO_BOOL):
        outcome = decline(kind, detail, first, second)
    elif result and kind == LENGTH:
        length = as_length(result)
        outcome = 0 if length < 0 else box_bool(length) if detail else box_int(length, 0)
    elif result and kind == MEMOISE:
        outcome = 0 if c_int(c.PyDict_SetItem(L.memo_table[first], second, result)) else retain(result)
    elif result and kind == CONSUME:
        outcome = consume_rest(result, detail >> 1, first)
    elif result and kind == TRUTH and detail and L.type[result] != c.PyBool_Type:
        c.PyErr_Format(WORD[c.PyExc_TypeError], "__bool__ should return bool, returned %s", L.type_name[L.type[result]])
        outcome = 0
    else:
        retain(outcome)
    release(result)
    release(third if sequel & BACKWARDS else first)
    release(second)
    release(first if sequel & BACKWARDS else third)
    if not outcome or kind not in (TRUTH, FALSITY, COMPARE_TO_BOOL):
        return outcome
    truth = c_int(c.PyObject_IsTrue(outcome))
    release(outcome)
    return 0 if truth < 0 else box_bool(truth ^ (kind == FALSITY))


@stub
def as_length(result: int) -> int:
    index = c.PyNumber_Index(result)
    if not index:
        return -1
    length: int = -1
    if c_int(c.PyObject_RichCompareBool(index, c.small_ints, 0)):
        c.PyErr_Format(WORD[c.PyExc_ValueError], "__len__() should return >= 0")
    else:
        length = c.PyNumber_AsSsize_t(index, WORD[c.PyExc_OverflowError])
    release(index)
    return length


@stub
def try_method(target: int, name: int, argument: int) -> int:
    """NotImplemented comes back without a reference."""
    result: int = c._Py_NotImplementedStruct
    if c._PyType_Lookup(L.type[target], name):
        method = c._PyObject_LookupSpecial(target, name)
        result = c.PyObject_CallOneArg(method, argument) if method else 0
        release(method)
        if result == c._Py_NotImplementedStruct:
            release(result)
    return result


@stub
def decline(kind: int, operator: int, left: int, right: int) -> int:
    """The left operand's method has returned NotImplemented. The loader's tables name each operator."""
    is_comparison = kind in (COMPARE, COMPARE_TO_BOOL)
    row = (c.comparisons if is_comparison else c.operators) + 24 * operator
    result: int = try_method(left, WORD[row + 16], right) if kind == OPERATE_IN_PLACE else c._Py_NotImplementedStruct
    if result == c._Py_NotImplementedStruct and (is_comparison or L.type[left] != L.type[right]):
        result = try_method(right, WORD[row], left)
    if result != c._Py_NotImplementedStruct:
        return result
    if is_comparison and operator in (2, 3):
        return box_bool((left == right) == (operator == 2))
    message = (
        "'%U' not supported between instances of '%.100s' and '%.100s'"
        if is_comparison
        else "unsupported operand type(s) for %U: '%.100s' and '%.100s'"
    )
    c.PyErr_Format(
        WORD[c.PyExc_TypeError], message, WORD[row + 8], L.type_name[L.type[left]], L.type_name[L.type[right]]
    )
    return 0
