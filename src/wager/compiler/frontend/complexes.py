"""Complex numbers, with CPython's own formulas. A result that is not finite is left to the interpreter."""

from __future__ import annotations

from wager.compiler.frontend.boxing import any_kind, number_at
from wager.compiler.frontend.builder import Builder, tries
from wager.compiler.frontend.builtins import Call, NoFastPath, fast_path
from wager.compiler.frontend.effects import complete
from wager.compiler.frontend.kinds import CLASSIC
from wager.compiler.frontend.numbers import as_exact_float, as_float, require_finite
from wager.compiler.frontend.routines import pure
from wager.compiler.frontend.values import Item, Number
from wager.compiler.ir.graph import Value
from wager.cpython.layout import FUSED_PRODUCTS, MIXED_COMPLEX

Pair = tuple[Value, Value]
_HYPOT = pure("hypot", "ff>f")


def _complex(b: Builder, real: Value, imaginary: Value) -> Number:
    return Number("complex", real, b.graph.null, imaginary)


def _pair(b: Builder, number: Number) -> Pair:
    return (
        (number.raw, number.extra) if number.kind == "complex" and number.extra else (as_float(b, number), b.const(0.0))
    )


def _operands(b: Builder) -> list[Number] | None:
    kinds = {any_kind(b, 1), any_kind(b, 0)}
    if "complex" not in kinds or not kinds <= {"complex", *CLASSIC} or b.losses("range"):
        return None
    return [number_at(b, 1), number_at(b, 0)]


def _product(b: Builder, left: Pair, right: Pair) -> Pair:
    real = b.emit("fsub", b.emit("fmul", left[0], right[0]), b.emit("fmul", left[1], right[1]))
    return real, b.emit("fadd", b.emit("fmul", left[0], right[1]), b.emit("fmul", left[1], right[0]))


def _quotient(b: Builder, left: Pair, right: Pair) -> Pair:
    """Smith's method. Division by zero gives NaNs."""
    is_flat = b.emit("fcmp", *(b.emit("fexact", part, imm="fabs") for part in right), imm=">=")
    large, small = b.select(is_flat, *right), b.select(is_flat, *right[::-1])
    ratio = b.emit("fdiv", small, large)
    scale = b.emit("fadd", large, b.emit("fmul", small, ratio))
    x, y = (b.emit("fmul", part, ratio) for part in left)
    real = b.select(is_flat, b.emit("fadd", left[0], y), b.emit("fadd", x, left[1]))
    imaginary = b.select(is_flat, b.emit("fsub", left[1], x), b.emit("fsub", y, left[0]))
    return b.emit("fdiv", real, scale), b.emit("fdiv", imaginary, scale)


def _power(b: Builder, base: Pair, exponent: int) -> Pair:
    result = b.const(1.0), b.const(0.0)
    for bit in range(exponent.bit_length()):
        result, base = _product(b, result, base) if exponent >> bit & 1 else result, _product(b, base, base)
    return result


def _operate(b: Builder, operator: str, left: Number, right: Number) -> Pair | None:
    x, y = _pair(b, left), _pair(b, right)
    is_mixed = MIXED_COMPLEX and left.kind != right.kind
    if operator in ("+", "-"):
        real, imaginary = (b.emit("fadd" if operator == "+" else "fsub", *parts) for parts in zip(x, y, strict=True))
        alone = x[1] if left.kind == "complex" else y[1] if operator == "+" else b.emit("fneg", y[1])
        return real, alone if is_mixed else imaginary
    if FUSED_PRODUCTS:
        return None
    if is_mixed and (operator == "*" or (operator == "/" and left.kind == "complex")):
        (real, imaginary), factor = (x, y[0]) if left.kind == "complex" else (y, x[0])
        op = "fmul" if operator == "*" else "fdiv"
        return b.emit(op, real, factor), b.emit(op, imaginary, factor)
    if operator == "**" and right.kind == "int" and right.raw.constant in range(2, 9):
        return _power(b, x, right.raw.constant)
    return _product(b, x, y) if operator == "*" else _quotient(b, x, y) if operator == "/" and not is_mixed else None


@tries("binary")
def binary(b: Builder, arg: tuple[str, bool]) -> bool:
    operands = _operands(b)
    result = operands and _operate(b, arg[0], *operands)
    if result:
        require_finite(b, b.emit("fadd", *result))
        complete(b, 2, _complex(b, *result))
    return bool(result)


@tries("compare")
def compare(b: Builder, arg: tuple[str, bool]) -> bool:
    operands = _operands(b) if arg[0] in ("==", "!=") else None
    if operands:
        real = b.emit("fcmp", *(as_exact_float(b, number) for number in operands), imm="==")
        same = b.emit("and", real, b.emit("fcmp", *(_pair(b, number)[1] for number in operands), imm="=="))
        complete(b, 2, b.boolean(same if arg[0] == "==" else b.negate(same)))
    return bool(operands)


@tries("unary")
def negate(b: Builder, sign: str) -> bool:
    if sign != "-" or any_kind(b, 0) != "complex":
        return False
    complete(b, 1, _complex(b, *(b.emit("fneg", part) for part in _pair(b, number_at(b, 0)))))
    return True


@tries("load_attr")
def load_part(b: Builder, index: int) -> bool:
    name = b.name(index).value
    if name not in ("real", "imag") or any_kind(b, 0) != "complex":
        return False
    complete(b, 1, b.real(_pair(b, number_at(b, 0))[name == "imag"]))
    return True


@fast_path("complex")
def _construct(b: Builder, site: Call) -> Item:
    parts = [as_float(b, number) for number in site.numbers(1, 2)]
    return _complex(b, parts[0], parts[1] if parts[1:] else b.const(0.0))


@fast_path("abs")
def _magnitude(b: Builder, site: Call) -> Item:
    (number,) = site.numbers(1, kinds=("complex",))
    return b.real(require_finite(b, b.call(_HYPOT, *_pair(b, number))))


@fast_path("complex.conjugate")
def _conjugate(b: Builder, site: Call) -> Item:
    if site.callee.kind != "descriptor":
        raise NoFastPath
    real, imaginary = _pair(b, *site.numbers(1, kinds=("complex",)))
    return _complex(b, real, b.emit("fneg", imaginary))
