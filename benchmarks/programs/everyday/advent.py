"""Puzzles on grids of characters: a patrolling guard, falling sand, and regions to fence."""

import random
import sys
from collections import deque

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
STEPS = [(-1, 0), (0, 1), (1, 0), (0, -1)]


def patrol(walls, start, size):
    (y, x), facing, seen = start, 0, set()
    while 0 <= y < size and 0 <= x < size:
        if (y, x, facing) in seen:
            return None
        seen.add((y, x, facing))
        dy, dx = STEPS[facing]
        if (y + dy, x + dx) in walls:
            facing = (facing + 1) % 4
        else:
            y, x = y + dy, x + dx
    return {(y, x) for y, x, _ in seen}


def count_traps(lines):
    walls = {(y, x) for y, line in enumerate(lines) for x, char in enumerate(line) if char == "#"}
    start = len(lines) // 2, len(lines) // 2
    route = patrol(walls, start, len(lines)) or ()
    return sum(patrol(walls | {spot}, start, len(lines)) is None for spot in route)


def pour_sand(lines):
    cave, grains = [list(line) for line in lines], 0
    while cave[0][len(cave) // 2] != "o":
        y, x = 0, len(cave) // 2
        while y + 1 < len(cave):
            for dx in (0, -1, 1):
                if 0 <= x + dx < len(cave) and cave[y + 1][x + dx] not in "#o":
                    y, x = y + 1, x + dx
                    break
            else:
                break
        cave[y][x] = "o"
        grains += 1
    return grains


def fence_price(lines):
    plots = {complex(x, y): char for y, line in enumerate(lines) for x, char in enumerate(line)}
    seen, price = set(), 0
    for first in plots:
        if first in seen:
            continue
        queue, area, fence = deque([first]), 0, 0
        seen.add(first)
        while queue:
            here = queue.popleft()
            area += 1
            for step in (1, -1, 1j, -1j):
                if plots.get(here + step) != plots[here]:
                    fence += 1
                elif here + step not in seen:
                    seen.add(here + step)
                    queue.append(here + step)
        price += area * fence
    return price


random.seed(12)
for _ in range(max(1, round(200 * SCALE))):
    lines = ["".join(random.choices("#.ab", [1, 8, 4, 3], k=80)) for _ in range(80)]
    print(count_traps(lines), pour_sand(lines), fence_price(lines))
