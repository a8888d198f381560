"""An element-by-element NumPy loop, with no decorator."""

import numpy as np


def diffuse(plate, steps):
    rows, columns = plate.shape
    for _ in range(steps):
        old = plate.copy()
        for i in range(1, rows - 1):
            for j in range(1, columns - 1):
                plate[i, j] = (old[i - 1, j] + old[i + 1, j] + old[i, j - 1] + old[i, j + 1]) / 4


plate = np.zeros((200, 200))
plate[0] = 100
diffuse(plate, 500)
print(plate.mean())
