"""Integer routines, and the Mersenne Twister of `random`."""

import math

from wager.compiler.ir.types import INT_MAX, INT_MIN
from wager.compiler.native.containers import construct
from wager.compiler.native.language import below, c, inlined, stub, wide_mod
from wager.compiler.native.objects import retain
from wager.cpython.layout import L
from wager.cpython.memory import INT, WORD

STATE_WORDS, TWIST_DISTANCE = 624, 397
LOW_WORD, LARGEST_ROOT = 2**32 - 1, math.isqrt(INT_MAX)


@stub
def int_power(base: int, exponent: int) -> int:
    """INT_MIN if the result is not an int that fits."""
    if exponent < 0:
        return INT_MIN
    if -1 <= base <= 1:
        return 1 if not exponent else base if exponent & 1 else base * base
    if base == 2:
        return 1 << exponent if exponent < 63 else INT_MIN
    magnitude = -base if base < 0 else base
    limit = INT_MAX // magnitude
    result = 1
    for _ in range(exponent):
        if result > limit:
            return INT_MIN
        result *= magnitude
    return -result if base < 0 and exponent & 1 else result


@stub
def operate_on_ints(operator: int, left: int, right: int) -> int:
    """By the operator's index in `WIDE_OPERATORS`. A path that had no such int brings None."""
    if L.type[left] != c.PyLong_Type or L.type[right] != c.PyLong_Type:
        return retain(c._Py_NoneStruct)
    return construct(WORD[c.wide_operators + 8 * operator], left, right, 0)


@inlined
def product_mod(left: int, right: int, modulus: int) -> int:
    result: int = left * right % modulus if below(modulus, LOW_WORD) else wide_mod(left, right, modulus)
    return result


@stub
def power_mod(base: int, exponent: int, modulus: int) -> int:
    result = 1 % modulus
    while exponent:
        if exponent & 1:
            result = product_mod(result, base, modulus)
        exponent = exponent >> 1 & INT_MAX
        base = product_mod(base, base, modulus)
    return result


@stub
def gcd(left: int, right: int) -> int:
    left = -left if left < 0 else left
    right = -right if right < 0 else right
    while right:
        rest = left % right
        left = right
        right = rest
    return left


@stub
def isqrt(number: int) -> int:
    root = 1
    while below(root * root, number) and root < LARGEST_ROOT:
        root = root << 1 if root << 1 < LARGEST_ROOT else LARGEST_ROOT
    while below(number, root * root):
        root = root + number // root >> 1
    return root


@stub
def twist(state: int) -> None:
    for index in range(STATE_WORDS):
        following = index + 1 if index + 1 < STATE_WORDS else 0
        far = index + TWIST_DISTANCE - (STATE_WORDS if index + TWIST_DISTANCE >= STATE_WORDS else 0)
        mixed = INT[state + 4 * index] & 0x80000000 | INT[state + 4 * following] & 0x7FFFFFFF
        INT[state + 4 * index] = INT[state + 4 * far] ^ mixed >> 1 ^ -(mixed & 1) & 0x9908B0DF


@stub
def random_word(generator: int) -> int:
    index = L.random_index[generator]
    if index >= STATE_WORDS:
        twist(generator + L.random_state.offset)
        index = 0
    L.random_index[generator] = index + 1
    word = L.random_state[generator + 4 * index] & LOW_WORD
    word ^= word >> 11
    word ^= word << 7 & 0x9D2C5680
    word ^= word << 15 & 0xEFC60000
    return word ^ word >> 18


@stub
def random_fraction(generator: int) -> int:
    """53 bits."""
    high = random_word(generator) >> 5
    return high << 26 | random_word(generator) >> 6


@stub
def random_bits(generator: int, count: int) -> int:
    """From 1 to 64."""
    low = random_word(generator)
    return low >> 32 - count if count <= 32 else low | random_word(generator) >> 64 - count << 32
