"""Hashes and random generators that mask to 64 bits. Numba would wrap their ints, so it does not run them."""

MASK = (1 << 64) - 1


def fnv1a(data):
    value = 0xCBF29CE484222325
    for byte in data:
        value ^= byte
        value = (value * 0x100000001B3) & MASK
    return value


def splitmix(count):
    state = total = 0
    for _ in range(count):
        state = (state + 0x9E3779B97F4A7C15) % 2**64
        z = (state ^ (state >> 30)) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ (z >> 27)) * 0x94D049BB133111EB % 2**64
        total ^= z ^ (z >> 31)
    return total


def rotate(x, count):
    return ((x << count) | (x >> (64 - count))) & MASK


class Xoshiro:
    def __init__(self):
        self.s = [1, 2, 3, 4]

    def next(self):
        s = self.s
        result = rotate(s[1] * 5 & MASK, 7) * 9 & MASK
        t = (s[1] << 17) & MASK
        s[2] ^= s[0]
        s[3] ^= s[1]
        s[1] ^= s[2]
        s[0] ^= s[3]
        s[2] ^= t
        s[3] = rotate(s[3], 45)
        return result


def xoshiro(count):
    generator = Xoshiro()
    return sum(generator.next() >> 60 for _ in range(count))


class Pcg:
    def __init__(self):
        self.state = 42

    def next(self):
        old = self.state
        self.state = (old * 6364136223846793005 + 1442695040888963407) & MASK
        mixed, turn = (((old >> 18) ^ old) >> 27) & 0xFFFFFFFF, old >> 59
        return ((mixed >> turn) | (mixed << (-turn & 31))) & 0xFFFFFFFF


def pcg(count):
    generator, total = Pcg(), 0
    for _ in range(count):
        total += generator.next()
    return total


def arguments(name):
    return (bytes(range(256)) * 800 if name == "fnv1a" else 100_000,)
