"""Element-by-element loops over NumPy arrays."""

import numpy as np


def stencil(grid, steps):
    old, new = grid.copy(), grid.copy()
    rows, columns = old.shape
    for _ in range(steps):
        for i in range(1, rows - 1):
            for j in range(1, columns - 1):
                new[i, j] = 0.25 * (old[i - 1, j] + old[i + 1, j] + old[i, j - 1] + old[i, j + 1])
        old, new = new, old
    return old


def histogram(samples, bins):
    counts = np.zeros(bins, dtype=np.int64)
    for i in range(len(samples)):
        counts[int(samples[i] * bins)] += 1
    return counts


def edit_table(first, second):
    table = np.zeros((len(first) + 1, len(second) + 1), dtype=np.int32)
    for i in range(1, len(first) + 1):
        for j in range(1, len(second) + 1):
            if first[i - 1] == second[j - 1]:
                table[i, j] = table[i - 1, j - 1] + 1
            else:
                table[i, j] = max(table[i - 1, j], table[i, j - 1])
    return table


def matrix_product(a, b):
    c = np.zeros((a.shape[0], b.shape[1]))
    for i in range(a.shape[0]):
        for j in range(b.shape[1]):
            total = 0.0
            for k in range(a.shape[1]):
                total += a[i, k] * b[k, j]
            c[i, j] = total
    return c


def prefix_sum(values):
    sums = np.empty_like(values)
    total = 0
    for i in range(len(values)):
        total += values[i]
        sums[i] = total
    return sums


def arguments(name):
    random = np.random.default_rng(1)
    return {
        "stencil": lambda: (random.random((300, 300)), 4),
        "histogram": lambda: (random.random(400_000), 256),
        "edit_table": lambda: (random.integers(0, 4, 500), random.integers(0, 4, 500)),
        "matrix_product": lambda: (random.random((80, 80)), random.random((80, 80))),
        "prefix_sum": lambda: (random.integers(0, 1000, 400_000),),
    }[name]()
