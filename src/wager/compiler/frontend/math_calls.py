"""Calls of the functions of `math`, `random` and `time`."""

from __future__ import annotations

import math

from wager.compiler.frontend import numbers
from wager.compiler.frontend.boxing import to_object
from wager.compiler.frontend.builder import Builder
from wager.compiler.frontend.builtins import Call, fast_path
from wager.compiler.frontend.numbers import require_finite
from wager.compiler.frontend.routines import QUIET_CALL, harmless, pure
from wager.compiler.frontend.values import Boxed, Item, Number
from wager.compiler.ir.types import INT_MAX
from wager.snapshot.shared import SAW_UNSIGNED

_GCD, _ISQRT = pure("gcd", "ii>i"), pure("isqrt", "i>i")


@fast_path("math.gcd")
def _gcd(b: Builder, site: Call) -> Item:
    result = b.call(_GCD, *site.ints(2))
    b.guard(b.compare(">=", result, 0), "overflow")
    return b.integer(result)


@fast_path("math.isqrt")
def _isqrt(b: Builder, site: Call) -> Item:
    (raw,) = site.ints(1)
    return b.integer(b.call(_ISQRT, b.checked(raw, b.compare(">=", raw, 0), "range")))


_LIBM_NAMES = "sin cos tan asin acos atan sinh cosh tanh exp log log2 log10 expm1"
_LIBM = {name: pure(name, "f>f") for name in _LIBM_NAMES.split()}
_ATAN2 = pure("atan2", "ff>f")


@fast_path(" ".join("math." + name for name in _LIBM))
def _libm(b: Builder, site: Call) -> Item:
    """Wherever CPython raises, C gives an infinity or a NaN."""
    return b.real(require_finite(b, b.call(_LIBM[site.callee.name.removeprefix("math.")], *site.floats(1))))


@fast_path("math.pow math.atan2")
def _libm_pair(b: Builder, site: Call) -> Item:
    left, right = (require_finite(b, raw) for raw in site.floats(2))
    return b.real(require_finite(b, b.call(numbers.POW if site.callee.name == "math.pow" else _ATAN2, left, right)))


@fast_path("math.sqrt")
def _sqrt(b: Builder, site: Call) -> Item:
    (raw,) = site.floats(1)
    b.guard(b.emit("fcmp", raw, b.const(0.0), imm=">="), "range")
    return b.real(b.emit("fexact", raw, imm="sqrt"))


@fast_path("math.fabs math.copysign")
def _sign(b: Builder, site: Call) -> Item:
    name = site.callee.name.removeprefix("math.")
    return b.real(b.emit("fexact", *site.floats(1 if name == "fabs" else 2), imm=name))


@fast_path("math.radians math.degrees")
def _angle(b: Builder, site: Call) -> Item:
    factor = math.pi / 180 if site.callee.name == "math.radians" else 180 / math.pi
    return b.real(b.emit("fmul", *site.floats(1), b.const(factor)))


@fast_path("math.isnan math.isinf math.isfinite")
def _classify(b: Builder, site: Call) -> Item:
    (raw,) = site.floats(1)
    if site.callee.name == "math.isnan":
        return b.boolean(b.emit("fcmp", raw, raw, imm="!="))
    relation = "==" if site.callee.name == "math.isinf" else "<"
    return b.boolean(b.emit("fcmp", b.emit("fexact", raw, imm="fabs"), b.const(math.inf), imm=relation))


@fast_path("math.hypot math.fmod math.log1p math.erf math.erfc math.gamma math.lgamma math.cbrt")
@fast_path("math.asinh math.acosh math.atanh")
def _harmless_math(b: Builder, site: Call) -> Item:
    site.numbers(1, 2, 3)
    args = [to_object(b, site.item(index)) for index in range(site.count)]
    result = b.call(QUIET_CALL, to_object(b, site.function), *args)
    return b.real(b.emit("unbox_float", b.emit("guard_bound", result, bet="range")))


_RANDOM_BITS, _RANDOM_FRACTION = harmless("random_bits", "oi>i", "random"), harmless("random_fraction", "o>i", "random")


@fast_path("Random.random")
def _random(b: Builder, site: Call) -> Item:
    generator = site.receiver(None, 0)
    return b.real(b.emit("fmul", b.emit("to_float", b.call(_RANDOM_FRACTION, generator)), b.const(2.0**-53)))


@fast_path("Random.getrandbits")
def _getrandbits(b: Builder, site: Call) -> Item:
    generator = site.receiver(None, 1)
    (count,) = site.ints(1)
    is_long = count.constant == 64 or b.losses("size") or b.result_feedback(site.consumed)[0].flags & SAW_UNSIGNED
    b.guard(b.compare("u<", b.emit("sub", count, b.const(1)), 64 if is_long else 63), "range" if is_long else "size")
    bits = b.call(_RANDOM_BITS, generator, count)
    return Number("unsigned", bits, b.graph.null) if is_long else b.integer(b.emit("and", bits, b.const(INT_MAX)))


@fast_path("time.time time.perf_counter time.monotonic time.time_ns time.perf_counter_ns time.monotonic_ns")
def _clock(b: Builder, site: Call) -> Item:
    site.ints(0)
    return Boxed(b.emit("guard_bound", b.call(QUIET_CALL, to_object(b, site.function)), bet="range"))
