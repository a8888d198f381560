"""Count primes, find the widest gap between them, and sum Euler's totient, with sieves."""

import sys

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0


def primes_up_to(limit):
    is_prime = [True] * (limit + 1)
    is_prime[0] = is_prime[1] = False
    n = 2
    while n * n <= limit:
        if is_prime[n]:
            for multiple in range(n * n, limit + 1, n):
                is_prime[multiple] = False
        n += 1
    return [n for n in range(limit + 1) if is_prime[n]]


def totient_sum(limit):
    phi = list(range(limit + 1))
    for p in range(2, limit + 1):
        if phi[p] == p:
            for k in range(p, limit + 1, p):
                phi[k] -= phi[k] // p
    return sum(phi)


def describe(limit):
    primes = primes_up_to(limit)
    twins = 0
    widest = 0
    for i in range(1, len(primes)):
        gap = primes[i] - primes[i - 1]
        if gap == 2:
            twins += 1
        if gap > widest:
            widest = gap
    print(f"up to {limit}: {len(primes)} primes, {twins} twins, widest gap {widest}")
    print("totient sum:", totient_sum(limit // 10))


for step in range(max(1, round(50 * SCALE))):
    describe(2_000_000 + 1000 * step)
