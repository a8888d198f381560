"""Calls that take unsigned ints or NumPy's scalars, or that make them."""

from __future__ import annotations

from wager.compiler.frontend import scalars, wide
from wager.compiler.frontend.builder import Builder
from wager.compiler.frontend.builtins import POWER_MOD, Call, NoFastPath, fast_path
from wager.compiler.frontend.conversions import convert
from wager.compiler.frontend.kinds import DTYPES, FLOAT32, FLOAT64
from wager.compiler.frontend.numbers import as_float, float_to_int
from wager.compiler.frontend.values import Item, Number, Virtual
from wager.compiler.ir.types import FLOAT

_SCALARS = tuple(DTYPES)


def _scalar(b: Builder, site: Call) -> Number:
    if b.losses("mixed"):
        raise NoFastPath
    return scalars.certain(b, *site.numbers(1, kinds=_SCALARS))


@fast_path(" ".join(kind for kind in DTYPES if not kind.endswith("?")))
def _make_scalar(b: Builder, site: Call) -> Item:
    if site.count != 1 or not scalars.can_cast(b, site.kinds()[0]):
        raise NoFastPath
    dtype = DTYPES[site.callee.name]
    (number,) = site.numbers(1, kinds=scalars.REAL_KINDS)
    return Number(dtype.kind, scalars.cast(b, number, dtype), b.graph.null)


@fast_path("int")
def _int(b: Builder, site: Call) -> Item:
    (number,) = site.numbers(1, kinds=("unsigned", *_SCALARS))
    if number.kind == "unsigned":
        return number
    return b.integer(float_to_int(b, number.raw)) if number.raw.type is FLOAT else scalars.as_word(b, number)


@fast_path("float")
def _float(b: Builder, site: Call) -> Item:
    return b.real(as_float(b, *site.numbers(1, kinds=("unsigned", *_SCALARS))))


@fast_path("abs numpy.absolute")
def _abs(b: Builder, site: Call) -> Item:
    number = _scalar(b, site)
    raw, family = number.raw, DTYPES[number.kind].family
    if family == "float":
        raw = b.emit("fexact", raw, imm="fabs")
    elif family == "int":
        if not (opposite := scalars.negated(b, number)):
            raise NoFastPath
        raw = b.select(b.compare("<", raw, 0), opposite, raw)
    return Number(number.kind, raw, b.graph.null)


@fast_path("numpy.sqrt")
def _sqrt(b: Builder, site: Call) -> Item:
    (number,) = site.numbers(
        1, kinds=("int", "float", "either", *(kind for kind, dtype in DTYPES.items() if dtype.size > 2))
    )
    is_single = DTYPES.get(number.kind) == FLOAT32
    if is_single and number.extra:
        raise NoFastPath
    raw = as_float(b, number)
    b.guard(b.emit("fcmp", raw, b.const(0.0), imm=">="), "range")
    root = b.emit("fexact", raw, imm="sqrt")
    return Number(
        (FLOAT32 if is_single else FLOAT64).kind, b.emit("to_single", root) if is_single else root, b.graph.null
    )


@fast_path("divmod")
def _divmod(b: Builder, site: Call) -> Item:
    if site.count != 2 or not (wide.has_term(b, 0) and wide.has_term(b, 1)):
        raise NoFastPath
    terms = wide.term_at(b, 1, is_natural=True), wide.term_at(b, 0)
    quotient, rest = (wide.divide(b, operator, *terms) for operator in ("//", "%"))
    if not quotient or not rest:
        raise NoFastPath
    return Virtual("tuple", (quotient, rest))


@fast_path("pow")
def _pow(b: Builder, site: Call) -> Item:
    base, exponent, modulus = (convert(b, each, "unsigned") for each in site.numbers(3, kinds=("int", "unsigned")))
    raw = b.checked(modulus.raw, b.compare("!=", modulus.raw, 0), "range")
    return Number("unsigned", b.call(POWER_MOD, b.emit("urem", base.raw, raw), exponent.raw, raw), b.graph.null)


@fast_path("int.bit_length int.bit_count")
def _bits(b: Builder, site: Call) -> Item:
    if site.callee.kind != "descriptor":
        raise NoFastPath
    (number,) = site.numbers(1, kinds=("int", "unsigned"))
    opposite = b.emit("sub", b.const(0), number.raw)
    magnitude = b.select(b.compare("<", number.raw, 0), opposite, number.raw) if number.kind == "int" else number.raw
    return b.integer(b.emit(site.callee.name.removeprefix("int."), magnitude))
