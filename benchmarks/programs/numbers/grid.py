"""Conway's Life on a torus, then heat spreading over a plate, on lists of lists."""

import random
import sys

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
SIZE = 120


def count_neighbours(grid, row, col):
    count = 0
    for dr in (-1, 0, 1):
        for dc in (-1, 0, 1):
            if dr != 0 or dc != 0:
                count += grid[(row + dr) % SIZE][(col + dc) % SIZE]
    return count


def next_generation(grid):
    new = [[0] * SIZE for _ in range(SIZE)]
    for row in range(SIZE):
        for col in range(SIZE):
            neighbours = count_neighbours(grid, row, col)
            if neighbours == 3 or (neighbours == 2 and grid[row][col]):
                new[row][col] = 1
    return new


def diffuse(plate, steps, rate=0.2):
    other = [row[:] for row in plate]
    for _ in range(steps):
        for y in range(1, len(plate) - 1):
            for x in range(1, len(plate[y]) - 1):
                around = plate[y - 1][x] + plate[y + 1][x] + plate[y][x - 1] + plate[y][x + 1]
                other[y][x] = plate[y][x] + rate * (around - 4 * plate[y][x])
        plate, other = other, plate
    return plate


def main():
    random.seed(2)
    grid = [[int(random.random() < 0.35) for _ in range(SIZE)] for _ in range(SIZE)]
    for _ in range(int(470 * SCALE)):
        grid = next_generation(grid)
    print("alive:", sum(sum(row) for row in grid))

    plate = [[100.0 * cell for cell in row] for row in grid]
    plate[0] = [100.0] * SIZE
    plate = diffuse(plate, int(1750 * SCALE))
    print(f"centre: {plate[SIZE // 2][SIZE // 2]:.9f}, near the edge: {plate[5][SIZE // 2]:.9f}")


if __name__ == "__main__":
    main()
