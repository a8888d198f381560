"""Arithmetic on NumPy's scalars, with its promotion rules. Where NumPy would warn or raise, a guard fails."""

from __future__ import annotations

from itertools import product

from wager.compiler.frontend import wide
from wager.compiler.frontend.boxing import any_kind, number_at
from wager.compiler.frontend.builder import Builder, tries
from wager.compiler.frontend.conversions import exact_float, require_within, truth_of, wrapped
from wager.compiler.frontend.effects import complete
from wager.compiler.frontend.kinds import CLASSIC, DTYPES, FLOAT32, FLOAT64, INT64, NUMPY_BOOL, UINT64, DType
from wager.compiler.frontend.numbers import (
    ARITHMETIC,
    BITWISE,
    as_float,
    as_int,
    check_instead,
    float_operation,
    float_to_int,
    int_operation,
    is_finite,
    is_unsigned,
    require_finite,
)
from wager.compiler.frontend.routines import pure
from wager.compiler.frontend.values import Number
from wager.compiler.ir.graph import Value
from wager.compiler.ir.types import BOOL, FLOAT
from wager.cpython.buffers import OVERFLOW_MODE, UNDERFLOW_MODE
from wager.snapshot.shared import AS_FLOAT, AS_INT, AS_SCALAR

REAL_KINDS = (*CLASSIC, "unsigned", *DTYPES)
_ERROR_MODES = pure("error_modes", ">i", "errstate")
_NEAREST_SMALL = 2.0**-126


def _promote(left: DType, right: DType) -> DType:
    if NUMPY_BOOL in (left, right) or left.family == right.family:
        return max(left, right, key=lambda dtype: (dtype != NUMPY_BOOL, dtype.size))
    first, second = sorted((left, right))
    if first.size > second.size:
        return first
    return DType("int", 2 * second.size) if first.family == "int" and second.size < 8 else FLOAT64


def _result_type(left: str, right: str) -> DType | None:
    """Python's numbers take the scalar's type if they can. None if neither is a scalar."""
    dtypes = [DTYPES.get(NUMPY_BOOL.kind if kind == "bool" else kind) for kind in (left, right)]
    if left not in DTYPES and right not in DTYPES:
        return None
    if dtypes[0] and dtypes[1]:
        return _promote(dtypes[0], dtypes[1])
    dtype = dtypes[0] or dtypes[1]
    assert dtype
    return FLOAT64 if "float" in (left, right) and dtype.family != "float" else INT64 if dtype == NUMPY_BOOL else dtype


def _readings(kind: str) -> list[str]:
    if kind == "either":
        return ["int", "float"]
    return [kind[:-1], "int", *["float"] * (DTYPES[kind].family == "float")] if kind.endswith("?") else [kind]


def certain(b: Builder, number: Number) -> Number:
    """One that may be Python's own is bet to be NumPy's."""
    if number.kind not in DTYPES or not number.extra:
        return number
    b.guard(b.compare("==", number.extra, AS_SCALAR), "mixed")
    return Number(number.kind[:-1], number.raw, number.box)


def as_word(b: Builder, number: Number) -> Number:
    """Python's int of the same value."""
    return Number("unsigned" if is_unsigned(number) else "int", as_int(b, number), b.graph.null)


def _ignores(b: Builder, mode: int) -> None:
    b.guard(b.compare("==", b.emit("and", b.call(_ERROR_MODES), b.const(mode)), 0), "errstate")


def _unflagged(b: Builder, result: Value, *operands: Value) -> Value:
    """Guards that the result has raised no flag of overflow or of an invalid operation."""
    if b.losses("finite"):
        was_infinite = [b.negate(is_finite(b, operand)) for operand in operands]
        b.guard(b.emit("fcmp", result, result, imm="=="), "finite")
        b.guard(b.emit("or", is_finite(b, result), b.emit("or", was_infinite[0], was_infinite[-1])), "finite")
        return result
    b.finite_checks[result] = b.emit("guard", is_finite(b, result), bet="finite")
    check_instead(b, b.finite_checks[result], *operands)
    return result


def _rounded(b: Builder, raw: Value) -> Value:
    if raw.constant is not None and (raw.constant == 0 or _NEAREST_SMALL < abs(raw.constant) < 1 / _NEAREST_SMALL):
        return b.emit("to_single", raw)
    _ignores(b, UNDERFLOW_MODE)
    return _unflagged(b, b.emit("to_single", raw), raw)


def can_cast(b: Builder, kind: str | None) -> bool:
    return kind in REAL_KINDS and not (b.losses("range") or b.losses("errstate")) and b.losses("finite") < 2


def cast(b: Builder, number: Number, dtype: DType) -> Value:
    """As when it is stored in an array."""
    source = DTYPES.get(number.kind)
    if source == dtype:
        return number.raw
    if dtype == NUMPY_BOOL:
        return truth_of(b, number)
    if dtype.family != "float":
        word = b.integer(float_to_int(b, number.raw)) if number.raw.type is FLOAT else as_word(b, number)
        return require_within(b, word, dtype.limits, "range")
    if dtype == FLOAT64:
        return as_float(b, number)
    if number.raw.type is FLOAT:
        return _rounded(b, number.raw)
    return b.emit("to_single", exact_float(b, require_within(b, as_word(b, number), INT64.limits, "range")))


def _operate_on_floats(b: Builder, operator: str, left: Number, right: Number, dtype: DType) -> Value | None:
    # Unlike types go by way of NumPy's array loops, whose `pow` is not always C's.
    is_direct = DTYPES.get(left.kind) == FLOAT64 and (right.kind not in DTYPES or DTYPES[right.kind] == FLOAT64)
    if operator not in (*ARITHMETIC, "/") and not is_direct:
        return None
    x, y = cast(b, left, dtype), cast(b, right, dtype)
    if operator in ("//", "%"):
        require_finite(b, b.emit("fadd", x, y))
    result = float_operation(b, operator, x, y)
    if not result:
        return None
    if operator not in ("+", "-"):
        _ignores(b, UNDERFLOW_MODE)
    raw = b.emit("to_single", result.raw) if dtype == FLOAT32 else result.raw
    return (
        _unflagged(b, raw, x, y)
        if operator in ARITHMETIC
        else _unflagged(b, raw, x)
        if operator == "/"
        else require_finite(b, raw)
    )


def _operate_on_ints(b: Builder, operator: str, words: list[Number], dtype: DType, may_wrap: bool) -> Value | None:
    left, right = (word.raw for word in words)
    if operator in BITWISE:
        return b.emit(BITWISE[operator], left, right)
    if operator in ("<<", ">>"):
        count = b.checked(right, b.compare("u<", right, 8 * dtype.size), "range")
        if operator == ">>":
            return b.emit("shr" if dtype == UINT64 else "sar", left, count)
        if may_wrap:
            return wrapped(b, b.emit("shl", left, count), dtype)
    elif b.losses("overflow") and operator in ARITHMETIC and may_wrap:
        _ignores(b, OVERFLOW_MODE)
        return wrapped(b, b.emit(ARITHMETIC[operator], left, right), dtype)
    if b.losses("overflow"):
        return None
    if dtype != UINT64:
        result = int_operation(b, operator, left, right)
        if result and result.raw.op.name.endswith("_checked"):
            result.raw.imm = "warns"  # So its check stays, even if only its low bits are used.
        return require_within(b, result, dtype.limits, "overflow") if result else None
    term = (
        wide.divide(b, operator, *words)
        if operator in ("//", "%")
        else wide.combine(b, operator, *words)
        if operator in ARITHMETIC
        else None
    )
    return wide.narrowed(b, term, "unsigned").raw if term else None


def _origin(b: Builder, number: Number) -> Value:
    if number.is_int:
        return b.select(number.is_int, b.const(AS_INT), b.const(AS_FLOAT))
    return number.extra or b.const(
        AS_SCALAR if number.kind in DTYPES else AS_FLOAT if number.kind == "float" else AS_INT
    )


def _prepare(b: Builder) -> tuple[Number, Number, DType, Value] | None:
    """The operands, the type that they are brought to, and whether both are really Python's."""
    kinds = [any_kind(b, depth) for depth in (1, 0)]
    if not any(kind in DTYPES for kind in kinds) or not all(can_cast(b, kind) for kind in kinds):
        return None
    left, right = number_at(b, 1), number_at(b, 0)
    for _ in range(2):
        outcomes = {_result_type(*pair) for pair in product(_readings(left.kind), _readings(right.kind))}
        if len(outcomes - {None}) == 1 and outcomes != {None, FLOAT32}:
            is_own = [b.compare("!=", _origin(b, number), AS_SCALAR) for number in (left, right)]
            return left, right, next(filter(None, outcomes)), b.emit("and", *is_own)
        if b.losses("mixed"):
            break
        left, right = certain(b, left), certain(b, right)
    return None


@tries("binary")
def binary(b: Builder, arg: tuple[str, bool]) -> bool:
    operator, prepared = arg[0], _prepare(b)
    if not prepared:
        return False
    left, right, dtype, is_own = prepared
    is_certain, origin = is_own is b.graph.false, AS_FLOAT if dtype.family == "float" or operator == "/" else AS_INT
    if dtype == NUMPY_BOOL:
        raw = b.emit(BITWISE[operator], left.raw, right.raw) if operator in BITWISE else None
    elif origin == AS_INT:
        words = [
            Number("unsigned" if dtype == UINT64 else "int", cast(b, number, dtype), b.graph.null)
            for number in (left, right)
        ]
        raw = _operate_on_ints(b, operator, words, dtype, is_certain)
    elif not is_certain and b.losses("mixed"):
        return False
    else:
        if not is_certain:  # Two ints have rules of their own.
            b.guard(
                b.negate(b.emit("and", *(b.compare("==", _origin(b, each), AS_INT) for each in (left, right)))), "mixed"
            )
        dtype = dtype if dtype.family == "float" else FLOAT64
        raw = _operate_on_floats(b, operator, left, right, dtype)
    if raw:
        extra = None if is_certain else b.select(is_own, b.const(origin), b.const(AS_SCALAR))
        complete(b, 2, Number(dtype.kind + "?" * (not is_certain), raw, b.graph.null, extra))
    return bool(raw)


def compare_alike(b: Builder, relation: str, left: Number, right: Number) -> Value:
    """Two real numbers of one kind."""
    if left.raw.type is FLOAT:
        return b.emit("fcmp", left.raw, right.raw, imm=relation)
    return _compare(b, relation, left, right, INT64)


def _compare(b: Builder, relation: str, left: Number, right: Number, dtype: DType) -> Value:
    if FLOAT not in (left.raw.type, right.raw.type):
        truth = wide.compare_terms(b, relation, as_word(b, left), as_word(b, right))
        assert truth
        return truth
    for number in (left, right):  # Python would compare a large int exactly.
        if number.raw.type is not FLOAT and (number.extra or number.kind not in DTYPES):
            exact_float(b, require_within(b, as_word(b, number), INT64.limits, "range"))
    return b.emit("fcmp", cast(b, left, dtype), cast(b, right, dtype), imm=relation)


@tries("compare")
def compare(b: Builder, arg: tuple[str, bool]) -> bool:
    (relation, to_bool), prepared = arg, _prepare(b)
    if not prepared:
        return False
    left, right, dtype, is_own = prepared
    following = b.frame.bytecode.at[b.instruction.next]
    is_tested = to_bool or (following.op == "branch" and not following.arg.endswith("none"))
    if not is_tested:
        if is_own is not b.graph.false and b.losses("mixed"):
            return False
        b.guard(b.negate(is_own), "mixed")
    if NUMPY_BOOL.kind in (left.kind, right.kind) and "unsigned" in (left.kind, right.kind):
        return False
    truth = _compare(b, relation, left, right, dtype)
    complete(b, 2, Number("bool" if is_tested else NUMPY_BOOL.kind, truth, b.graph.null))
    return True


def negated(b: Builder, number: Number) -> Value | None:
    dtype = DTYPES[number.kind]
    if dtype.family == "float":
        return b.emit("fneg", number.raw)
    if dtype.family != "int" or b.losses("overflow"):
        return None
    b.guard(b.compare("!=", number.raw, dtype.limits[0]), "overflow")
    return b.emit("sub", b.const(0), number.raw)


@tries("unary")
def unary(b: Builder, sign: str) -> bool:
    if any_kind(b, 0) not in DTYPES or sign == "+" or b.losses("mixed"):
        return False
    number = certain(b, number_at(b, 0))
    if sign == "-" or number.raw.type is FLOAT:
        raw = negated(b, number) if sign == "-" else None
    elif number.raw.type is BOOL:
        raw = b.negate(number.raw)
    else:
        raw = wrapped(b, b.emit("xor", number.raw, b.const(-1)), DTYPES[number.kind])
    if raw:
        complete(b, 1, Number(number.kind, raw, b.graph.null))
    return bool(raw)
