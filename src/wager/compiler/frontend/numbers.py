"""Arithmetic and comparisons. Where a fast path's guard fails, the interpreter gives the big int or the error."""

from __future__ import annotations

from sys import float_info

from wager.compiler.frontend import text
from wager.compiler.frontend.boxing import expected_kind, number_at
from wager.compiler.frontend.builder import Builder, handles
from wager.compiler.frontend.conversions import EXACT_IN_DOUBLE, convert, exact_float
from wager.compiler.frontend.effects import complete, generic
from wager.compiler.frontend.kinds import DTYPES, UINT64
from wager.compiler.frontend.plain import operate_quietly
from wager.compiler.frontend.routines import foreign, pure
from wager.compiler.frontend.values import Boxed, Item, Number
from wager.compiler.ir.graph import Value
from wager.compiler.ir.types import BOOL, FLOAT, INT_MIN
from wager.cpython.bytecode import COMPARISONS
from wager.snapshot.shared import SAW_BIG, WIDE_OPERATORS

_NAMES = WIDE_OPERATORS | {
    "/": "TrueDivide",
    "//": "FloorDivide",
    "%": "Remainder",
    "@": "MatrixMultiply",
    "**": "Power",
}
_GENERIC = {
    (operator, in_place): foreign(f"PyNumber_{'InPlace' * in_place}{name}", "ooo>M" if operator == "**" else "oo>M")
    for operator, name in _NAMES.items()
    for in_place in (False, True)
}
_UNARY = {
    sign: foreign(f"PyNumber_{name}", "o>M") for sign, name in (("-", "Negative"), ("+", "Positive"), ("~", "Invert"))
}
_COMPARE, _COMPARE_TO_BOOL = foreign("PyObject_RichCompare", "ooi>M"), foreign("compare_to_bool", "ooi>j")
_FMOD, POW, _INT_POWER = pure("fmod", "ff>f"), pure("pow", "ff>f"), pure("int_power", "ii>i")

ARITHMETIC = {"+": "add", "-": "sub", "*": "mul"}
BITWISE = {"&": "and", "|": "or", "^": "xor"}
_INTEGRAL = ("int", "bool")


def as_int(b: Builder, number: Number) -> Value:
    if number.is_int:
        return b.emit("to_int", b.checked(number.raw, number.is_int, "range"))
    return b.emit("widen", number.raw) if number.raw.type is BOOL else number.raw


def as_float(b: Builder, number: Number) -> Value:
    """Rounded, as when an int meets a float in arithmetic."""
    if number.raw.type is FLOAT:
        return number.raw
    return b.emit("to_float", as_int(b, number), imm="unsigned" if is_unsigned(number) else None)


def is_unsigned(number: Number) -> bool:
    return number.kind == "unsigned" or DTYPES.get(number.kind) == UINT64


def as_exact_float(b: Builder, number: Number) -> Value:
    return exact_float(b, as_int(b, number)) if number.kind in _INTEGRAL else number.raw


def is_finite(b: Builder, raw: Value) -> Value:
    return b.emit("fcmp", b.emit("fexact", raw, imm="fabs"), b.const(float_info.max), imm="<=")


def check_instead(b: Builder, check: Value, *operands: Value) -> None:
    """A check that fails unless these are finite makes theirs needless, if its exit would redo them anyway."""
    for operand in operands:
        earlier = b.finite_checks.get(operand)
        if earlier and earlier.resume is check.resume and earlier.block is check.block and check.block:
            check.block.body.remove(b.finite_checks.pop(operand))


def require_finite(b: Builder, raw: Value) -> Value:
    b.guard(is_finite(b, raw), "range")
    return raw


def float_to_int(b: Builder, raw: Value) -> Value:
    fits = b.emit("fcmp", b.emit("fexact", raw, imm="fabs"), b.const(2.0**63), imm="<")
    check_instead(b, b.emit("guard", fits, bet="range"), raw)
    return b.emit("to_int", raw)


def _may_be_fixed(b: Builder) -> bool:
    """Whether the last operand came from a global, an attribute or a parameter, and not from a variable of a loop."""
    instructions = b.frame.bytecode.instructions
    source = instructions[instructions.index(b.instruction) - 1]
    index = (
        source.arg
        if source.op == "load_local"
        else source.arg[1][-1]
        if source.op == "move" and source.arg[1]
        else None
    )
    if index is None:
        return source.op in ("load_global", "load_name", "load_attr", "load_deref")
    stores = [each for each in instructions if each.op == "move" and index in each.arg[0]]
    return all(instructions[instructions.index(store) - 1].op == "load_const" for store in stores)


def steady(b: Builder, raw: Value, depth: int) -> Value:
    """Bet that an int that has never varied is a constant."""
    value = None if b.feedback(depth).flags & SAW_BIG else b.feedback(depth).value
    if raw.constant is not None or value is None or b.losses("value") or not _may_be_fixed(b):
        return raw
    b.guard(b.compare("==", raw, value), "value")
    return b.const(value)


def int_divisor(b: Builder, dividend: Value, divisor: Value) -> Value:
    fits = b.emit("or", b.compare("!=", divisor, -1), b.compare("!=", dividend, INT_MIN))
    if not b.losses("sign") and b.is_natural(0):
        return b.checked(divisor, b.compare(">", divisor, 0), "sign")
    return b.checked(divisor, b.emit("and", b.compare("!=", divisor, 0), fits), "range")


def _is_aligned_sum(total: Value, mask: Value) -> bool:
    """`(a + 8) & ~7` is `(a & ~7) + 8`, which can share its mask with `a & ~7`."""
    unit, offset = -(mask.constant or 0), total.args[1].constant if total.op.name in ("add", "add_checked") else None
    return unit > 0 and unit.bit_count() == 1 and offset is not None and offset % unit == 0


def int_operation(b: Builder, operator: str, left: Value, right: Value) -> Number | None:
    overflows = b.losses("overflow")
    if operator == "&" and _is_aligned_sum(left, right):
        return b.integer(b.emit("add", b.emit("and", left.args[0], right), left.args[1]))
    if operator in BITWISE:
        return b.integer(b.emit(BITWISE[operator], left, right))
    if operator in ARITHMETIC and not overflows:
        return b.integer(b.emit(ARITHMETIC[operator] + "_checked", left, right, bet="overflow"))
    if operator in ("//", "%"):
        divisor = int_divisor(b, left, steady(b, right, 0))
        return b.integer(b.emit("floor_div" if operator == "//" else "floor_mod", left, divisor))
    if operator == "/":
        b.guard(b.compare("!=", right, 0), "range")
        return b.real(b.emit("fdiv", exact_float(b, left), exact_float(b, right)))
    if operator == ">>":
        b.guard(b.compare(">=", right, 0), "range")
        return b.integer(b.emit("sar", left, b.select(b.compare("<", right, 63), right, b.const(63))))
    if operator == "<<" and not overflows:
        return b.integer(
            b.emit("shl_checked", left, b.checked(right, b.compare("u<", right, 64), "range"), bet="overflow")
        )
    if operator == "**" and not overflows:
        return b.integer(_int_power(b, left, right))
    return None


def _int_power(b: Builder, base: Value, exponent: Value) -> Value:
    if exponent.constant in (2, 3, 4):
        result = base
        for _ in range(exponent.constant - 1):
            result = b.emit("mul_checked", result, base, bet="overflow")
        return result
    if base.constant is not None and exponent.constant in range(64) and abs(base.constant**exponent.constant) < 2**63:
        return b.const(base.constant**exponent.constant)
    result = b.call(_INT_POWER, base, exponent)
    b.guard(b.compare("!=", result, INT_MIN), "overflow")
    return result


def float_operation(b: Builder, operator: str, left: Value, right: Value) -> Number | None:
    if operator in ARITHMETIC:
        return b.real(b.emit("f" + ARITHMETIC[operator], left, right))
    if operator == "**":
        # Wherever CPython raises or goes complex, C gives an infinity or a NaN.
        return b.real(require_finite(b, b.call(POW, left, right)))
    if operator not in ("/", "%", "//"):
        return None
    b.guard(b.emit("fcmp", right, b.const(0.0), imm="!="), "range")
    return b.real(b.emit("fdiv", left, right) if operator == "/" else _float_floor(b, operator, left, right))


def _float_floor(b: Builder, operator: str, left: Value, right: Value) -> Value:
    zero, one = b.const(0.0), b.const(1.0)
    rest = b.call(_FMOD, left, right)
    has_rest = b.emit("fcmp", rest, zero, imm="!=")
    unlike = b.emit("xor", b.emit("fcmp", right, zero, imm="<"), b.emit("fcmp", rest, zero, imm="<"))
    wraps = b.emit("and", has_rest, unlike)
    if operator == "%":
        return b.select(
            has_rest, b.select(wraps, b.emit("fadd", rest, right), rest), b.emit("fexact", zero, right, imm="copysign")
        )
    quotient = b.emit("fdiv", b.emit("fsub", left, rest), right)
    quotient = b.select(wraps, b.emit("fsub", quotient, one), quotient)
    floor = b.emit("fexact", quotient, imm="floor")
    nearest = b.select(
        b.emit("fcmp", b.emit("fsub", quotient, floor), b.const(0.5), imm=">"), b.emit("fadd", floor, one), floor
    )
    signed_zero = b.emit("fexact", zero, b.emit("fdiv", left, right), imm="copysign")
    return b.select(b.emit("fcmp", quotient, zero, imm="!="), nearest, signed_zero)


def mixed(b: Builder, raw: Value, is_int: Value) -> Number:
    """A result worked out in doubles that is an int if `is_int`."""
    exact = b.emit("fcmp", b.emit("fexact", raw, imm="fabs"), b.const(float(EXACT_IN_DOUBLE)), imm="<")
    b.guard(b.emit("or", exact, b.negate(is_int)), "range")
    # An int has no negative zero.
    return Number("either", b.select(is_int, b.emit("fadd", raw, b.const(0.0)), raw), b.graph.null, is_int)


def widened(b: Builder, number: Number) -> Number:
    return convert(b, b.integer(as_int(b, number)) if number.kind == "bool" else number, "either")


def operate(b: Builder, operator: str, left: Number, right: Number) -> Number | None:
    kinds = {left.kind, right.kind}
    if "float" in kinds:
        return float_operation(b, operator, as_float(b, left), as_float(b, right))
    if "either" in kinds and operator == "/":
        return float_operation(b, operator, as_exact_float(b, left), as_exact_float(b, right))
    if "either" in kinds and operator in ARITHMETIC:
        left, right = widened(b, left), widened(b, right)
        assert left.is_int and right.is_int
        return mixed(
            b, b.emit("f" + ARITHMETIC[operator], left.raw, right.raw), b.emit("and", left.is_int, right.is_int)
        )
    if "either" in kinds and not b.losses("mixed"):
        # Most likely a sum that began as 0, and is by now a float.
        seen = [[facts.symbol for facts in b.feedback(depth).types] for depth in (1, 0)]
        floating = [
            side for side, types in zip((left, right), seen, strict=True) if side.is_int and types == ["PyFloat_Type"]
        ]
        if floating and floating[0].is_int:
            b.guard(b.negate(floating[0].is_int), "mixed")
            return float_operation(b, operator, as_float(b, left), as_float(b, right))
    if kinds == {"bool"} and operator in BITWISE:
        return b.boolean(b.emit(BITWISE[operator], left.raw, right.raw))
    return int_operation(b, operator, as_int(b, left), as_int(b, right))


def numbers_on_top(b: Builder, count: int) -> list[Number] | None:
    """The top entries, deepest first, if the bet is that all are numbers."""
    if b.losses("range") or not all(expected_kind(b, depth) for depth in range(count)):
        return None
    return [number_at(b, depth) for depth in reversed(range(count))]


@handles("binary")
def binary(b: Builder, arg: tuple[str, bool]) -> None:
    operator = arg[0]
    operands = numbers_on_top(b, 2)
    result = operands and operate(b, operator, *operands)
    if result:
        complete(b, 2, result)
    elif not (operator == "+" and text.concatenate(b)) and not operate_quietly(b, _GENERIC[arg].name, b.none.value):
        generic(b, _GENERIC[arg], [b.peek(1), b.peek(0), *([b.none] if operator == "**" else [])], 2)


@handles("unary")
def unary(b: Builder, sign: str) -> None:
    operands = None if b.losses("overflow") else numbers_on_top(b, 1)
    if not operands or (sign == "~" and operands[0].kind != "int"):
        generic(b, _UNARY[sign], [b.peek()], 1)
        return
    (number,) = operands
    if sign == "+":
        result = b.integer(as_int(b, number)) if number.kind == "bool" else number
    elif sign == "~":
        result = b.integer(b.emit("xor", number.raw, b.const(-1)))
    elif number.kind in _INTEGRAL:
        result = b.integer(b.emit("sub_checked", b.const(0), as_int(b, number), bet="overflow"))
    else:
        negated = b.emit("fneg", number.raw)
        result = mixed(b, negated, number.is_int) if number.is_int else b.real(negated)
    complete(b, 1, result)


def compare_numbers(b: Builder, relation: str, left: Number, right: Number) -> Value:
    if left.kind in _INTEGRAL and right.kind in _INTEGRAL:
        return b.compare(relation, as_int(b, left), as_int(b, right))
    return b.emit("fcmp", as_exact_float(b, left), as_exact_float(b, right), imm=relation)


@handles("compare")
def compare(b: Builder, arg: tuple[str, bool]) -> None:
    relation, to_bool = arg
    operands = numbers_on_top(b, 2)
    truth = compare_numbers(b, relation, *operands) if operands else text.compare(b, relation)
    if truth:
        complete(b, 2, b.boolean(truth))
        return
    number = b.const(COMPARISONS.index(relation))
    if operate_quietly(b, _COMPARE.name, number):
        return
    args: list[Item | Value] = [b.peek(1), b.peek(0), number]
    if to_bool:
        generic(b, _COMPARE_TO_BOOL, args, 2, lambda status: b.boolean(b.compare("!=", status, 0)))
    else:
        generic(b, _COMPARE, args, 2, Boxed)
