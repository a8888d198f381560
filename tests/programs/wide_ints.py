"""Ints past 63 bits: masked, shifted, reduced, compared, stored, and recovered whole by exits."""
import random
import sys

from _probing import each, pairs, probed, repeat

MASK, WORDS = 2**64 - 1, 2**64
HIGH, LOW = 0xDEADBEEFCAFEF00D, 0x1234567890ABCDEF
EDGES = [0, -1, 7, 2**63 - 1, 2**63, -2**63, 2**64 - 1, 2**64, 2**100, True, 1.5]
OTHERS = [0, -3, 2**63, 2**64 - 59, 2**64]


@probed([(HIGH, HIGH), (5, 3)], pairs(EDGES, OTHERS))
def arithmetic(a, b):
    return (a * b + 12345) & MASK, (a - b) % WORDS, (a + b) % 2**64, a * b >> 64, ~(a + 0) & b, a & -a, a ^ b, a < b, a * 3 >= b


@probed([(HIGH, HIGH - 2), (LOW, 1000003)], pairs(EDGES, OTHERS))
def division(a, m):
    return (a * a + 1) % m, a // m, divmod(a, m), pow(a, 65537, m), a / 2**64, a * 0.5, min(a, m)


@probed([(HIGH, 13)], pairs([HIGH, 1, -5], [0, 1, 63, 64, 65, 127, 128, 300, -1]))
def shifts(x, count):
    return (x << count) & MASK, x >> count, (x << count | x >> 64 - count) & MASK, 1 << count


@probed([(HIGH,), (LOW,)], each(*EDGES[:-1]))
def bits(x):
    return x.bit_length(), x.bit_count(), bool(x), float(x), int(x) is x, {x: 1}[x], [x] == [x + 0]


@probed([(1001,)], each(*EDGES[:-1], -9, 2**63 - 9, 2**63 - 8))
def aligned(a):
    return a & ~7, (a + 8) & ~7, (a + 4) & ~7, (a + -16) & -16


@repeat
def exit_sees_the_whole_product(turn):
    state = HIGH
    for step in range(4):
        product = state * 6364136223846793005 + step
        if turn == 40 + step:
            return product, sorted(sys._getframe().f_locals.items())
        state = product & MASK
    return state


class Generator:
    def __init__(self):
        self.state, self.pool = 0, [0, 1]


@repeat
def stored_values_are_not_shared(turn):
    generator, seen = Generator(), []
    for step in range(12):
        generator.state = (generator.state * 0x9E3779B97F4A7C15 + turn + 1) % WORDS >> step * (turn % 7)
        generator.pool[step & 1] ^= generator.state
        if step % 3 == 0:
            seen.append(generator.state)
    return seen, generator.pool


@repeat
def modulus_changes(turn):
    global WORDS
    WORDS = 2**64 if turn < 30 else 2**65 if turn < 50 else 2**64 + 1
    return HIGH * HIGH * (turn + 1) % WORDS


@repeat
def random_words(turn):
    random.seed(turn)
    return random.getrandbits(64), random.getrandbits(62 + turn // 20), random.randrange(2**63, 2**64)
