"""NumPy's arrays and scalars: types, promotion, wrapping, warnings, errstate, rows and changes of shape."""
import math
import warnings
import weakref

import numpy as np
from _probing import INF, NAN, note, probe, repeat

warnings.simplefilter("always")
warnings.showwarning = lambda message, kind, filename, line, *rest: note(f"{message}:{line}")


def operate(x, y):
    return x + y, x - y, x * y, x < y, x == y, -x, abs(x), max(x, y), x / y, x // y, x % y


def store(array, value):
    array[0] = value
    return array[0], int(array[0]), float(array[0]), bool(array[0])


for left, right in [("int64", "int64"), ("uint8", "int"), ("int8", "uint8"), ("uint64", "uint64"), ("int32", "float"), ("float32", "float"), ("float32", "int32"), ("float64", "int")]:
    def edges(name):
        if name.startswith("float"):
            return [getattr(np, name, float)(value) for value in (0, -2.5, 3e38, 1e-38, INF, NAN)]
        return [0, -1, 300] if name == "int" else [np.dtype(name).type(value) for value in (0, np.iinfo(name).min, np.iinfo(name).max)]

    usual = tuple(getattr(np, name, {"int": int, "float": float}.get(name))(value) for name, value in ((left, 7), (right, 2)))
    probe(operate, [usual], [(x, y) for x in edges(left) for y in edges(right)])
    probe(store, [(np.zeros(1, left), usual[1])], [(np.zeros(1, left), y) for y in edges(right)])


@repeat
def sums_that_begin_as_python_numbers(turn):
    total, mean, best = 0, 0, -1
    for x in np.arange(turn % 4 * 3, dtype=np.uint8) * np.uint8(turn // 3):
        total += x
        mean += x / 3
        if x > best:
            best = x
    return total, mean, best, total + 1, max(0, best), best > 2


@repeat
def error_modes(turn):
    value, tiny = np.uint64(turn), np.float64(1e-200 if turn % 8 == 7 else 1)
    with np.errstate(over="ignore" if turn < 45 else "raise" if turn % 2 else "warn", under="raise" if turn > 30 else "ignore"):
        for _ in range(5):
            value = value * np.uint64(0x9E3779B97F4A7C15) + np.uint64(1) ^ value >> 7
        return value, tiny * tiny


@repeat
def lanes_warn_in_order(turn):
    a, b = np.arange(30.0), np.ones(30)[:: -1 if turn > 60 else 1]
    a[turn % 30] = 1e308 if turn % 5 == 4 else INF if turn > 50 else 0
    for i in range(1, 30):
        b[i] = a[i] * 4 - a[i - 1]
    return b.tolist()


@repeat
def rows(turn):
    grid = np.arange(24).reshape(2, 3, 4)[:: 1 if turn < 35 else -1]
    total, watcher = 0, weakref.ref(grid) if turn % 9 == 8 else None
    for i in range(grid.shape[0]):
        plane = grid[i]
        if turn == 20:
            grid.resize((2, 12), refcheck=False)
        for j, row in enumerate(plane):
            row[turn % 4] += plane[j][-1] + grid[i, j, 0] * len(row) + grid.size
            total += row[1]
    del grid
    return total, row.tolist(), watcher and watcher()


@repeat
def unusual_arrays(turn):
    a = np.arange(6, dtype=">i8" if turn % 10 == 9 else "float32" if turn > 55 else "int64")
    a.flags.writeable = turn % 10 != 8
    a[np.int32(1)] = a[turn % 13 - 6] + [5, 6][a[1] > 9 or np.int8(1)]
    return a.tolist(), a[True].shape, math.sqrt(a[2]), np.sqrt(a[3]), [*range(np.int16(2))], (a[0] > 0) | (a[1] > 0)


probe(lambda x: (np.uint16(x), np.uint32(x)), [(7,)], [(0,), (-1,), (2**16,), (2**32,), (2.5,)])
probe(lambda x: np.absolute(x), [(np.int8(-7),), (-2.5,)], [(np.int8(-128),), (-0.0,), (NAN,), (-3,)])
probe(lambda x, y: (x * y & 15, (x + y) % 8), [(np.int64(7), np.int64(2))], [(np.int64(2**62), np.int64(2**62))])
