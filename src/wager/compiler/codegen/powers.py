"""Small whole and half powers of a float, with the very bits that `pow` gives.

The power is worked out to twice a double's precision. `pow` errs by under 0.53 of the last place, so it can give only
the nearest double, unless the true value lies near the middle of two. There, it is called.
"""

from __future__ import annotations

import struct
from functools import cache

import llvmlite.binding as llvm

from wager.compiler.codegen.module import LIKELY, Function
from wager.cpython.layout import FUSED_PRODUCTS

_MOST_HALVES, _LARGEST_BASE = 8, 2.0**60
_MARGIN = 1.08
"""A rest that can grow by this factor and still round away is within 0.463 of the last place."""


def double(number: float) -> str:
    return "0x" + struct.pack(">d", number).hex()


@cache
def _has_fused_products() -> bool:
    return FUSED_PRODUCTS or bool(llvm.get_host_cpu_features().get("fma"))


def is_small(exponent: float | None) -> bool:
    return (
        exponent is not None
        and 2 * exponent in range(-_MOST_HALVES, _MOST_HALVES + 1)
        and exponent not in (0, 1)
        and _has_fused_products()
    )


def small_power(f: Function, base: str, exponent: float) -> str:
    def work(op: str, left: str, right: str) -> str:
        return f.emit(f"{op} double {left}, {right}")

    def call(name: str, *operands: str) -> str:
        return f.emit(f"call double @llvm.{name}.f64({', '.join('double ' + each for each in operands)})")

    def negated(number: str) -> str:
        return f.emit(f"fneg double {number}")

    wholes, has_half = divmod(int(2 * abs(exponent)), 2)
    high, low, products = base, double(0.0), wholes - 1 + has_half
    if has_half:
        high = call("sqrt", base)
        low = work("fdiv", call("fma", negated(high), high, base), work("fadd", high, high))
    for _ in range(products):
        product = work("fmul", high, base)
        high, low = product, call("fma", low, base, call("fma", high, base, negated(product)))
    if exponent < 0:
        inverse = work("fdiv", double(1.0), high)
        shortfall = call("fma", negated(inverse), low, call("fma", negated(inverse), high, double(1.0)))
        high, low = inverse, work("fmul", inverse, shortfall)
    if has_half + products + (exponent < 0) > 1:  # One operation alone is rounded correctly.
        nearest = work("fadd", high, low)
        high, low = nearest, work("fsub", low, work("fsub", nearest, high))
    slow, done, size = f.fresh(), f.fresh(), call("fabs", base)
    f.only_if(work("fcmp olt", size, double(_LARGEST_BASE)), slow, LIKELY)
    f.only_if(work("fcmp ogt", size, double(1 / _LARGEST_BASE)), slow, LIKELY)
    f.only_if(work("fcmp oeq", call("fma", low, double(_MARGIN), high), high), slow, LIKELY)
    arrivals = [(high, f.label)]
    f.jump(done)
    f.start(slow)
    arrivals.append((f.emit(f"call double {f.module.callee('pow')}(double {base}, double {double(exponent)})"), slow))
    f.jump(done)
    f.start(done)
    return f.phi(arrivals, "double")
