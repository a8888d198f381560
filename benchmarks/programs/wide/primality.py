"""Counts 64-bit primes by Miller-Rabin, and factors semiprimes by Pollard's rho."""

import sys
from math import gcd

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0


class Xorshift:
    def __init__(self, seed):
        self.x = seed

    def next(self):
        x = self.x
        x ^= (x << 13) & 0xFFFFFFFFFFFFFFFF
        x ^= x >> 7
        x ^= (x << 17) & 0xFFFFFFFFFFFFFFFF
        self.x = x
        return x


def power(base, exponent, modulus):
    result = 1
    while exponent > 0:
        if exponent & 1:
            result = result * base % modulus
        base = base * base % modulus
        exponent >>= 1
    return result


def is_prime(n):
    d, twos = n - 1, 0
    while d % 2 == 0:
        d //= 2
        twos += 1
    for witness in (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37):
        x = power(witness, d, n)
        if x == 1 or x == n - 1:
            continue
        for _ in range(twos - 1):
            x = x * x % n
            if x == n - 1:
                break
        else:
            return False
    return True


def factor(n):
    for c in range(1, 20):
        slow = fast = 2
        found = 1
        while found == 1:
            product = 1
            for _ in range(64):
                slow = (slow * slow + c) % n
                fast = (fast * fast + c) % n
                fast = (fast * fast + c) % n
                product = product * abs(slow - fast) % n
            found = gcd(product, n)
        if found != n:
            return found
    return n


def main():
    generator = Xorshift(88172645463325252)
    print(sum(is_prime(generator.next() | 1) for _ in range(int(250_000 * SCALE))))
    small = [n for n in range(2**30 + 1, 2**30 + int(8000 * SCALE), 2) if is_prime(n)]
    print(sum(factor(p * q) for p, q in zip(small, small[1:])))


main()
