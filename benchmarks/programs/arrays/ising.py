"""A Monte Carlo Ising model and a heat equation, as a script with no functions."""

import math
import random
import sys

import numpy as np

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
N = 64
BETA = 0.42

random.seed(11)
spins = np.ones((N, N), dtype=np.int8)
for sweep in range(int(800 * SCALE)):
    for _ in range(N * N):
        i, j = random.randrange(N), random.randrange(N)
        around = spins[(i + 1) % N, j] + spins[i - 1, j] + spins[i, (j + 1) % N] + spins[i, j - 1]
        change = 2 * spins[i, j] * around
        if change <= 0 or random.random() < math.exp(-BETA * change):
            spins[i, j] = -spins[i, j]
    if sweep % 200 == 0:
        print(sweep, spins.mean())

rod = np.linspace(0, 1, 1000) ** 2
for _ in range(int(12000 * SCALE)):
    previous = rod.copy()
    for x in range(1, len(rod) - 1):
        rod[x] = previous[x] + 0.2 * (previous[x - 1] - 2 * previous[x] + previous[x + 1])
print(rod.sum())
