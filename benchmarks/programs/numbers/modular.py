"""Contest-style modular arithmetic: binomials, matrix powers and primality tests."""

import sys

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
MOD = 10**9 + 7


def power(base, exponent, modulus):
    result = 1
    while exponent > 0:
        if exponent & 1:
            result = result * base % modulus
        base = base * base % modulus
        exponent >>= 1
    return result


def catalan_sum(n):
    factorial = [1] * (2 * n + 2)
    for i in range(1, len(factorial)):
        factorial[i] = factorial[i - 1] * i % MOD
    total = 0
    for k in range(n):
        inverse = power(factorial[k] * factorial[k + 1] % MOD, MOD - 2, MOD)
        total = (total + factorial[2 * k] * inverse) % MOD
    return total


def multiply(a, b):
    n = len(a)
    c = [[0] * n for _ in range(n)]
    for i in range(n):
        for j in range(n):
            for k in range(n):
                c[i][j] = (c[i][j] + a[i][k] * b[k][j]) % MOD
    return c


def is_prime(n):
    """Miller-Rabin for odd n; these bases are exact below 3,215,031,751."""
    d, s = n - 1, 0
    while d % 2 == 0:
        d //= 2
        s += 1
    for a in (2, 3, 5, 7):
        x = power(a, d, n)
        if x == 1 or x == n - 1:
            continue
        for _ in range(s - 1):
            x = x * x % n
            if x == n - 1:
                break
        else:
            return False
    return True


print("catalan:", catalan_sum(int(900_000 * SCALE)))

matrix = [[(i * 31 + j * 17 + 1) % 101 for j in range(30)] for i in range(30)]
for _ in range(int(1250 * SCALE)):
    matrix = multiply(matrix, matrix)
print("trace:", sum(matrix[i][i] for i in range(30)) % MOD)

print("primes:", sum(1 for n in range(MOD, MOD + int(1_800_000 * SCALE), 2) if is_prime(n)))
