"""Expressions that the simplifier, range analysis and truncation rewrite."""
from _probing import each, pairs, probe, probed

EDGES = [0, 1, -1, 5, -5, 8, -8, 255, 256, 2**30 - 1, -(2**30), 2**31, 2**32 - 1, 2**53 + 1, 2**62, 2**63 - 1, -(2**63), 2**63, 2**64 - 1, -(2**64), True, False]

for function in (
    lambda a: (-a, +a, abs(a), not a, bool(a), int(a), float(a)),
    lambda a: (~(a + 0), a.bit_length(), a.bit_count(), round(a), hash(a)),
    lambda a: (a + 0, a * 1, a // 1, a | 0, a ^ 0, a & -1, a << 0, a >> 0, a * 0, a - a, a & a),
    lambda a: (a % 8, a // 8, a % -8, a // -8, a % 7, a // 7, a % 1, a % -1),
    lambda a: a // -1,
    lambda a: (a**0, a**1, a**2),
    lambda a: a**3,
    lambda a: ((a + 8) & 7, (a + 4) & 7, (a + 8) & ~7, (a - 256) & 255),
    lambda a: (a * 6364136223846793005 + 1442695040888963407) & 0xFFFFFFFF,
    lambda a: (a * 6364136223846793005 + 1442695040888963407) & 0xFFFFFFFFFFFFFFFF,
    lambda a: (a * 6364136223846793005 + 1) % 2**64,
    lambda a: ((a * 6364136223846793005) >> 33) & 0xFFFF,
    lambda a: (a ^ (a << 45)) & (2**63 - 1),
    lambda a: (a * a * a) & -256,
    lambda a: (a & 255) * (a & 2**56 - 1) + 2**62,
    lambda a: (a % 1000 - 999) * 2**54,
    lambda a: a + 1 if a < 2**63 - 1 else a + 2,
    lambda a: a - 1 if a <= 0 else a * 2,
    lambda a: (0 <= a < 256, a == 2**63, a < 2**64, a > -(2**64), a in (1, 5, 256)),
    lambda a: (a / 2, a / 3, a * 0.5, a == 9007199254740992.0, a < 9.223372036854775807e18),
):
    probe(function, each(5, 2**33), each(*EDGES))

MODULI = [(a, b, m) for a, b in pairs([3, -(2**61) - 1, 2**63 - 1, -(2**63), 2**64]) for m in (1, -1, 0, 10**9 + 7, -(2**61), 2**63 - 1)]
probe(lambda a, b, m: a * b % m, [(2**40, 2**41, 2**61 - 1)], MODULI)
probe(lambda a, b, m: (a * b + b) % m, [(2**40, 2**41, 2**61 - 1)], MODULI)


@probed(each(5), each(*EDGES))
def overflow_comes_after_an_effect(a):
    seen = [a]
    wide = a * 2**40
    seen.append(wide & 255)
    return seen, 1 // (a - 8), wide
