"""Counts primes on every core. Each worker process is accelerated."""

from concurrent.futures import ProcessPoolExecutor

STEP = 250_000


def is_prime(n):
    divisor = 2
    while divisor * divisor <= n:
        if n % divisor == 0:
            return False
        divisor += 1
    return n > 1


def count_primes(start):
    return sum(is_prime(n) for n in range(start, start + STEP))


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        print(sum(pool.map(count_primes, range(0, 12 * STEP, STEP))))
