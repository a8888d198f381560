"""Edit distance between DNA strands, and a knapsack, each by filling in a table."""

import random
import sys

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0


def edit_distance(a, b):
    table = [[0] * (len(b) + 1) for _ in range(len(a) + 1)]
    for i in range(len(a) + 1):
        table[i][0] = i
    for j in range(len(b) + 1):
        table[0][j] = j
    for i in range(1, len(a) + 1):
        for j in range(1, len(b) + 1):
            cost = 0 if a[i - 1] == b[j - 1] else 1
            table[i][j] = min(table[i - 1][j] + 1, table[i][j - 1] + 1, table[i - 1][j - 1] + cost)
    return table[-1][-1]


def knapsack(items, capacity):
    best = [0] * (capacity + 1)
    for weight, value in items:
        for room in range(capacity, weight - 1, -1):
            best[room] = max(best[room], best[room - weight] + value)
    return best[capacity]


def main():
    random.seed(1)
    for trial in range(max(1, round(27 * SCALE))):
        a = "".join(random.choice("ACGT") for _ in range(900))
        b = "".join(random.choice("ACGT") for _ in range(1000))
        items = [(random.randint(10, 400), random.randint(1, 1000)) for _ in range(120)]
        print(trial, edit_distance(a, b), knapsack(items, 8000))


if __name__ == "__main__":
    main()
