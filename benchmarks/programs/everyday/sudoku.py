"""Solves sudokus by elimination and guessing, with sets of candidates."""

import random
import sys

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
CELLS = [(row, column) for row in range(9) for column in range(9)]
PEERS = {
    (r, c): [
        (y, x) for y, x in CELLS if (y, x) != (r, c) and (y == r or x == c or (y // 3, x // 3) == (r // 3, c // 3))
    ]
    for r, c in CELLS
}
DIGITS = set(range(1, 10))


def candidates(grid, cell):
    return DIGITS - {grid[peer] for peer in PEERS[cell] if peer in grid}


def solve(grid):
    empty = [cell for cell in CELLS if cell not in grid]
    if not empty:
        return grid
    cell = min(empty, key=lambda each: len(candidates(grid, each)))
    for digit in sorted(candidates(grid, cell)):
        grid[cell] = digit
        if solve(grid):
            return grid
        del grid[cell]
    return None


def make_puzzle(clues):
    digits = random.sample(range(1, 10), 9)
    return {(r, c): digits[(r * 3 + r // 3 + c) % 9] for r, c in random.sample(CELLS, clues)}


random.seed(4)
for _ in range(max(1, round(3600 * SCALE))):
    solution = solve(make_puzzle(34))
    print("".join(str(solution[0, column]) for column in range(9)))
