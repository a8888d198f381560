"""Number puzzles in a functional style, with itertools, reduce and lambdas."""

import operator
import sys
from functools import lru_cache, partial, reduce
from itertools import accumulate, combinations, count, groupby, islice, permutations, product, takewhile

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0


def compose(*functions):
    return reduce(lambda f, g: lambda x: g(f(x)), functions)


def is_prime(n):
    return n > 1 and all(n % d for d in takewhile(lambda d: d * d <= n, count(2)))


@lru_cache(maxsize=50000)
def chain_length(n):
    return 1 if n == 1 else 1 + chain_length(3 * n + 1 if n % 2 else n // 2)


def look_and_say(digits):
    return "".join(f"{len(list(run))}{digit}" for digit, run in groupby(digits))


def shortest_tour(points):
    def length(order):
        return sum(abs(a[0] - b[0]) + abs(a[1] - b[1]) for a, b in zip(order, order[1:]))

    return min(map(length, permutations(points)))


digit_product = compose(str, partial(map, int), partial(filter, None), lambda digits: reduce(operator.mul, digits, 1))

for turn in range(max(1, round(80 * SCALE))):
    primes = list(islice(filter(is_prime, count(1000 * turn)), 1500))
    print(
        max(accumulate(b - a - 8 for a, b in zip(primes, primes[1:]))),
        max(range(1 + 5000 * turn, 5000 * (turn + 1)), key=chain_length),
        len(reduce(lambda digits, _: look_and_say(digits), range(32), str(turn))),
        shortest_tour([(p % 97, p % 89) for p in primes[:7]]),
        sum(map(digit_product, primes * 5)),
        sum(1 for a, b, c in combinations(primes[:70], 3) if (a + b + c) % 7 == 0),
        len([1 for a, b in product(range(1, 300), repeat=2) if (a * a + b * b) ** 0.5 % 1 == 0]),
    )
