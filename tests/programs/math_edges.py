"""Each function of numbers that has a fast path, at the edges of what that path takes."""

from _probing import INF, NAN, each, pairs, probe

INTS = [0, 1, -1, 2, 15, 2**30, 2**53 + 1, 2**62 - 1, 2**62, 2**62 + 1, 3037000499**2 - 1, 3037000499**2, 2**63 - 1, -(2**63) + 1, -(2**63), 2**63, 2**64, True]
FLOATS = [0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 5e-324, 171.7, 710.0, -1e308, 2.0**63, INF, -INF, NAN, 3, 2**53 + 1]
FEW_INTS, FEW_FLOATS = [0, -1, 6, 2**62, 2**63 - 1, -(2**63)], [0.0, -0.0, -2.5, 1e308, INF, NAN]


def calling(name, parameters):
    return eval(f"lambda {parameters}: {name}({parameters})")


for name in "math.isqrt math.floor round abs int.bit_length int.bit_count hex bin".split():
    probe(calling(name, "a"), each(2**40), each(*INTS))
for name in "math.gcd divmod min".split():
    probe(calling(name, "a, b"), [(2**40, 2**35)], pairs(FEW_INTS))
probe(calling("pow", "a, b, c"), [(2**40, 2**35, 2**33)], [(a, b, c) for a, b in pairs(FEW_INTS[1:5]) for c in (1, 2**32 - 1, 2**63 - 1)])
for name in """sin cos tan asin acos atan sinh cosh tanh exp log log2 log10 expm1 sqrt fabs radians degrees isnan isinf
    isfinite log1p erf erfc gamma lgamma cbrt asinh acosh atanh trunc ceil""".split():
    probe(calling("math." + name, "a"), each(1.5 if name == "acosh" else 0.25), each(*FLOATS))
for name in "pow atan2 copysign hypot fmod".split():
    probe(calling("math." + name, "a, b"), [(0.25, 1.5)], pairs(FEW_FLOATS))
for name in "time perf_counter monotonic time_ns perf_counter_ns monotonic_ns".split():
    probe(eval(f"lambda: (type(time.{name}()), time.{name}() > 0)"), [()], [()])
