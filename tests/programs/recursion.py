"""Recursive calls, whose results change type and whose depth is limited as in CPython."""
import sys
from _probing import each, probe, repeat


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def factorial(n):
    return 1 if n <= 1 else n * factorial(n - 1)


def is_even(n):
    return True if n == 0 else is_odd(n - 1)


def is_odd(n):
    return False if n == 0 else is_even(n - 1)


def bottom(n, value):
    return 1 / value if n == 0 else bottom(n - 1, value) + n


def height(n):
    if n:
        return height(n - 1)
    frame, lines = sys._getframe(), []
    while frame.f_code.co_name == "height":
        lines.append((frame.f_lineno, frame.f_locals["n"]))
        frame = frame.f_back
    return lines


probe(lambda n: fibonacci(n), each(6), each(15, 7.5, True, -1, None))
probe(lambda n: factorial(n), each(6), each(20, 21, 30, 5.5, 0))
probe(lambda n: is_even(n), each(6), each(101, 500, 6.0))
probe(lambda value: bottom(6, value), each(2), each(0, 0.5, 2**70, None))
repeat(lambda turn: height(turn % 9), 30)

depth = 0


def step():
    global depth
    depth += 1


def direct():
    global depth
    depth += 1
    direct()


def with_a_leaf():
    step()
    with_a_leaf()


class Nested:
    def __init__(self):
        step()
        self.inner = Nested()


class Endless:
    @property
    def value(self):
        step()
        return self.value

    def method(self):
        step()
        self.method()


def delegating():
    step()
    yield from delegating()


def catching(n):
    try:
        return catching(n + 1)
    except RecursionError:
        return n


for limit in (60, 61, 62, 200):
    sys.setrecursionlimit(limit)
    for function in (direct, with_a_leaf, Endless().method, lambda: Endless().value, lambda: next(delegating()), Nested):
        depth = 0
        try:
            function()
        except RecursionError:
            # What a constructor costs in CPython 3.14 depends on whether its call has been specialised.
            print(limit, function.__name__, depth if function is not Nested or sys.version_info < (3, 12) else "")
    print(catching(0))

sys.setrecursionlimit(10**6)
print(is_even(150_001), bottom(150_000, 2))
