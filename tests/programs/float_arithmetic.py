"""Floats: NaN, infinities, signed zeros, and the errors of ** and math."""
import math
from _probing import INF, NAN, each, pairs, probe

EDGES = [0.0, -0.0, 1.0, -1.0, 0.1, -2.5, 3.0, 5e-324, 1e308, -1e308, 2.0**53, 2.0**63, INF, -INF, NAN]
CASES = pairs(EDGES, EDGES + [0, 3, 2**53 + 1]) + pairs([0, 3, 2**53 + 1], EDGES) + [(1.0, 10**400), (True, 0.5), (2**63 - 1, 2.0**63), (1.0, "x")]

for function in (
    lambda a, b: (a + b, a - b, a * b, a * b + a),
    lambda a, b: a / b,
    lambda a, b: a // b,
    lambda a, b: a % b,
    lambda a, b: a**b,
    lambda a, b: (a < b, a <= b, a == b, a != b, not a > b, not a >= b, 1 if a < b else 2),
    lambda a, b: (min(a, b), max(a, b)),
):
    probe(function, [(1.5, 2.5), (1.5, 2)], CASES)

for function in (
    lambda a, b: divmod(a, b),
    lambda a, b: (math.copysign(a, b), math.atan2(a, b), math.hypot(a, b)),
    lambda a, b: math.pow(a, b),
    lambda a, b: math.fmod(a, b),
):
    probe(function, [(1.5, 2.5)], CASES)

SINGLES = each(*EDGES, 0.5, -0.5, 1.5, 2.5, 709.9, -(2.0**63), 0.49999999999999994, 1e154, 1.4e154, 4, -4, 2**53 + 1, 10**400, True, None)
for function in (
    lambda a: (-a, +a, abs(a), not a, a or 7, float(a), a == a),
    lambda a: (a + 0, a + 0.0, a - 0.0, 0.0 - a, a * 1, a * 0, a * -1, a - a, a / 4, a / 10, a / 5e-324),
    lambda a: a**2,
    lambda a: a**0.5,
    lambda a: a**-1.5,
    lambda a: int(a),
    lambda a: round(a),
    lambda a: round(a, 1),
    lambda a: (math.floor(a), math.ceil(a), math.trunc(a)),
    lambda a: math.sqrt(a),
    lambda a: math.exp(a),
    lambda a: (math.log(a), math.log2(a), math.log10(a), math.log(a, 3)),
    lambda a: (math.sin(a), math.cos(a), math.tan(a)),
    lambda a: (math.asin(a), math.acos(a)),
    lambda a: (math.atan(a), math.tanh(a), math.fabs(a), math.isnan(a), math.isinf(a), math.isfinite(a), math.radians(a)),
):
    probe(function, each(0.75), SINGLES)
