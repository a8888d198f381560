"""Shortest paths, a knapsack and a sequence alignment, as tables in NumPy arrays."""

import sys

import numpy as np

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0


def floyd_warshall(distance):
    n = len(distance)
    for k in range(n):
        for i in range(n):
            for j in range(n):
                if distance[i, k] + distance[k, j] < distance[i, j]:
                    distance[i, j] = distance[i, k] + distance[k, j]
    return distance


def knapsack(weights, values, capacity):
    best = np.zeros((len(weights) + 1, capacity + 1), dtype=int)
    for i, (weight, value) in enumerate(zip(weights, values), 1):
        for room in range(capacity + 1):
            best[i][room] = best[i - 1][room]
            if weight <= room:
                best[i][room] = max(best[i][room], best[i - 1][room - weight] + value)
    return best[-1][-1]


def align(first, second):
    score = np.zeros((len(first) + 1, len(second) + 1), dtype=np.int32)
    best = 0
    for i in range(1, len(first) + 1):
        for j in range(1, len(second) + 1):
            match = 2 if first[i - 1] == second[j - 1] else -1
            score[i, j] = max(0, score[i - 1, j - 1] + match, score[i - 1, j] - 1, score[i, j - 1] - 1)
            if score[i, j] > best:
                best = score[i, j]
    return best


def main():
    random = np.random.default_rng(5)
    size = int(230 * SCALE ** (1 / 3))
    roads = np.where(random.random((size, size)) < 0.05, random.random((size, size)), np.inf)
    print(floyd_warshall(roads).sum())
    items = int(600 * SCALE)
    print(knapsack(random.integers(1, 90, items), random.integers(1, 500, items), 6000))
    length = int(1900 * SCALE**0.5)
    print(align(*("".join(random.choice(list("ACGT"), length)) for _ in range(2))))


main()
