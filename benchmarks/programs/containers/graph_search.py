"""Breadth-first search and Dijkstra over random terrain, keyed by (x, y) tuples."""

import heapq
import random
import sys
from collections import deque

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
SIZE = 200


def make_terrain():
    terrain = {(x, y): random.randint(1, 9) for x in range(SIZE) for y in range(SIZE) if random.random() > 0.2}
    for x in range(SIZE):
        terrain[x, 0] = 9
    return terrain


def neighbours(terrain, point):
    x, y = point
    for dx, dy in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        if (x + dx, y + dy) in terrain:
            yield x + dx, y + dy


def flood(terrain, start):
    seen = {start}
    queue = deque([(start, 0)])
    while queue:
        point, steps = queue.popleft()
        for other in neighbours(terrain, point):
            if other not in seen:
                seen.add(other)
                queue.append((other, steps + 1))
    return len(seen), steps


def cheapest_costs(terrain, start):
    costs = {start: 0}
    heap = [(0, start)]
    while heap:
        cost, (x, y) = heapq.heappop(heap)
        if cost > costs[x, y]:
            continue
        for other in [(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)]:
            if other in terrain:
                new_cost = cost + terrain[other]
                if new_cost < costs.get(other, float("inf")):
                    costs[other] = new_cost
                    heapq.heappush(heap, (new_cost, other))
    return costs


def main():
    random.seed(7)
    terrain = make_terrain()
    for _ in range(max(1, round(105 * SCALE))):
        start = (random.randrange(SIZE), 0)
        costs = cheapest_costs(terrain, start)
        farthest = max(costs, key=costs.get)
        print(start, flood(terrain, start), farthest, costs[farthest])


if __name__ == "__main__":
    main()
