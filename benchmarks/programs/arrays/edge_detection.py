"""Blurs an image, finds its edges, and equalises its histogram, a pixel at a time."""

import math
import sys

import numpy as np

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0


def blur(image, kernel):
    height, width = image.shape
    out = np.zeros((height, width), dtype=np.float32)
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            total = 0
            for dy in range(3):
                for dx in range(3):
                    total += image[y + dy - 1][x + dx - 1] * kernel[dy][dx]
            out[y][x] = total
    return out


def edges(image):
    out = np.zeros(image.shape, dtype=np.uint8)
    for y in range(1, image.shape[0] - 1):
        for x in range(1, image.shape[1] - 1):
            gx = image[y, x + 1] - image[y, x - 1]
            gy = image[y + 1, x] - image[y - 1, x]
            out[y, x] = min(255, int(math.sqrt(gx * gx + gy * gy)))
    return out


def equalise(image):
    counts = [0] * 256
    for row in image:
        for pixel in row:
            counts[pixel] += 1
    table = (np.cumsum(counts) * 255 // image.size).astype(np.uint8)
    for y in range(len(image)):
        for x in range(len(image[y])):
            image[y, x] = table[image[y, x]]


picture = np.random.default_rng(3).integers(0, 256, (480, 640), dtype=np.uint8)
weights = np.array([[1, 2, 1], [2, 4, 2], [1, 2, 1]]) / 16
for frame in range(max(1, round(3 * SCALE))):
    picture = edges(blur(picture, weights))
    equalise(picture)
    print(frame, int(picture.sum()))
