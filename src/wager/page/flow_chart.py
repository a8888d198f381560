"""Lays out a control-flow graph, whose blocks come in reverse postorder."""

from __future__ import annotations

from collections import Counter
from typing import Any

WIDTH, HEIGHT, ACROSS, DOWN, BEND = 132, 34, 150, 58, 14


def flow_chart(blocks: list[dict[str, Any]]) -> dict[str, Any]:
    rows = [0] * len(blocks)
    for number, block in enumerate(blocks):
        for other in block["successors"]:
            rows[other] = max(rows[other], rows[number] + 1) if other > number else rows[other]
    filled: Counter[int] = Counter()
    corners = []
    for row in rows:
        corners.append((ACROSS * filled[row], DOWN * row))
        filled[row] += 1
    edges, right, detours = [], ACROSS * max(filled.values()), 0
    for number, block in enumerate(blocks):
        for other in block["successors"]:
            (x, y), (to_x, to_y), middle = corners[number], corners[other], WIDTH // 2
            if rows[other] == rows[number] + 1:
                path = f"M{x + middle},{y + HEIGHT} L{to_x + middle},{to_y}"
            else:  # Round the side of all that lies between.
                detours += 1
                side, under, over = right + BEND * (detours % 12), y + HEIGHT + 7, to_y - 12
                path = f"M{x + middle + 20},{y + HEIGHT} V{under} H{side} V{over} H{to_x + middle + 20} V{to_y}"
            edges.append({"path": path, "is_back": other <= number})
    size = right + BEND * (min(detours, 11) + 1), DOWN * (max(rows) + 1)
    return {"size": size, "box": (WIDTH, HEIGHT), "corners": corners, "edges": edges}
