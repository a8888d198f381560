"""Small powers are worked out without `pow`, and must have its bits."""
import random
from array import array
from hashlib import sha256

from _probing import INF, NAN, each, probe

random.seed(1)
BASES = [random.uniform(1, 4) * 2.0 ** random.randrange(-70, 70) for _ in range(20000)]
BASES += [2.0**power * (1 + step * 2.0**-52) for power in range(-3, 4) for step in range(-40, 40)]
EDGES = each(0.0, -0.0, -2.5, 1e-170, 5e-324, 1e200, 2.0**60, INF, -INF, NAN, 3, -3, 94906267.0)
for exponent in (2, 3, 4, -1, -2, -3, -4, 0.5, 1.5, 2.5, 3.5, -0.5, -1.5, -2.5, -3.5):
    power = eval(compile(f"lambda x: x ** {exponent}", __file__, "eval"))
    print(exponent, sha256(array("d", map(power, BASES))).hexdigest())
    probe(power, each(1.5), EDGES)
