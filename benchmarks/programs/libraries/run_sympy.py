"""SymPy expands, differentiates, integrates and solves."""

import sys

import sympy

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
x, y = sympy.symbols("x y")

for n in range(1, 1 + round(30 * SCALE)):
    polynomial = sympy.expand((x + n * y + 1) ** (3 + n % 4))
    print(sympy.factor(polynomial - 1), sympy.diff(sympy.sin(n * x) * sympy.exp(x * y), x, 3))
    print(sympy.integrate(x**2 * sympy.cos(n * x), x), sympy.solve(x**3 - n * x, x))
    print(sympy.simplify(sympy.sin(n * x) ** 2 + sympy.cos(n * x) ** 2 + (x**2 - n * n) / (x - n)))
    print(sympy.series(sympy.exp(n * x) / (1 + x), x, 0, 5))
    print(sympy.Matrix(3, 3, lambda i, j, n=n: (x + i) ** j + n).det())
