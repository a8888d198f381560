"""Two-operand int arithmetic at the edges of digits, doubles and machine words."""
from _probing import pairs, probe

EDGES = [0, 1, -1, 7, -7, 2**30 - 1, 2**30, -(2**30), 2**31, 2**32 + 1, 2**53 + 1, 2**60, 2**62, 2**63 - 1, -(2**63), 2**63, 2**64, True]
CASES = pairs(EDGES) + [(3037000500, 3037000500), (-(2**63) - 1, 1), (False, False), (1, 0.5), (0.5, 1), (1, None)]
WARM = [(7, 3), (-(2**40), 2**20 + 2**31)]

for function in (
    lambda a, b: a + b,
    lambda a, b: a - b,
    lambda a, b: a * b,
    lambda a, b: a // b,
    lambda a, b: a % b,
    lambda a, b: a / b,
    lambda a, b: divmod(a, b),
    lambda a, b: (a & b, a | b, a ^ b),
    lambda a, b: (a < b, a <= b, a == b, a != b, a > b, a >= b),
    lambda a, b: (min(a, b), max(a, b)),
):
    probe(function, WARM, CASES)

SHIFTS = pairs([0, 1, -1, 3, -5, 2**30, 2**62, -(2**62), 2**63 - 1, -(2**63), 2**64, True], [0, 1, 30, 33, 62, 63, 64, 65, -1, True])
probe(lambda a, b: a << b, WARM[:1] + [(-(2**40), 2)], SHIFTS)
probe(lambda a, b: a >> b, WARM[:1] + [(-(2**40), 2)], SHIFTS + [(-7, 2**70)])
probe(lambda a, b: a**b, [(3, 2)], pairs([0, 1, -1, 2, -2, 3, 2**32, True], [0, 1, 2, 39, 40, 62, 63, 64, -1, -2]))
probe(lambda a, b, m: pow(a, b, m), [(3, 5, 7)], [(a, b, m) for a in (0, -3, 2**62 + 1) for b in (0, 5, -1, 2**40) for m in (0, 1, -7, 9, 2**63 - 25)])
probe(lambda a, b: (a & b, a | b, a ^ b, a + b, a * b, a // b, -a, a > b), [(True, True)], pairs([False, True, 1, 2, 1.0]))
