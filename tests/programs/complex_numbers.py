"""Complex numbers, with the signs of their zeros."""
from _probing import INF, NAN, pairs, probed, repeat

EDGES = [0j, complex(-0.0, -0.0), complex(0.0, -2), 3 - 4j, complex(1e308, 1e308), complex(INF, 1), complex(1, NAN)]
REALS = [-0.0, 0, 3, 2.5, 2**70]


@probed([(1 + 2j, 3 - 1j)], pairs(EDGES))
def both(z, w):
    return z + w, z - w, z * w, z == w, -z, z.conjugate(), z.real, z.imag, bool(z), z**2, z**5, abs(z), z / w


@probed([(1 + 2j, 2.0), (1 + 2j, 2)], pairs(EDGES, REALS))
def mixed(z, x):
    return z + x, x + z, z - x, x - z, z * x, x * z, z != x, complex(x, -0.0), z / x, x / z


@repeat
def escape(turn):
    c, z = complex(turn / 50 - 1, 0.3), 0 if turn % 2 else 0j
    for steps in range(20):
        last, z = z, z * z + c
        if abs(z) > 2:
            break
    same = z
    return steps, z, last, same is z
