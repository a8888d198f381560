"""Dominators and loops."""

from __future__ import annotations

from dataclasses import dataclass

from wager.compiler.ir.graph import Block, Graph


@dataclass
class Loop:
    header: Block
    latches: list[Block]
    blocks: set[Block]

    def writes(self) -> set[str]:
        return {region for block in self.blocks for value in block.body for region in value.writes}


class Structure:
    def __init__(self, graph: Graph) -> None:
        self.rank = {block: index for index, block in enumerate(graph.blocks)}
        self.parent: dict[Block, Block] = {}
        self._dominators = {graph.blocks[0]: 1}
        # Every loop has one way in (the verifier checks), so back edges can be ignored.
        for block in graph.blocks[1:]:
            common = -1
            for predecessor in self.forward_predecessors(block):
                common &= self._dominators[predecessor]
            self.parent[block] = graph.blocks[common.bit_length() - 1]
            self._dominators[block] = common | 1 << self.rank[block]
        self.loops: dict[Block, Loop] = {}
        """By header, outer loops first."""
        for block in graph.blocks:
            latches = [other for other in block.predecessors if self.rank[other] >= self.rank[block]]
            if latches:
                self.loops[block] = Loop(block, latches, _reaching(latches, block))

    def forward_predecessors(self, block: Block) -> list[Block]:
        return [other for other in block.predecessors if self.rank[other] < self.rank[block]]

    def dominates(self, upper: Block, lower: Block) -> bool:
        return bool(self._dominators[lower] >> self.rank[upper] & 1)

    def is_reducible(self) -> bool:
        return all(self.dominates(header, latch) for header, loop in self.loops.items() for latch in loop.latches)


def _reaching(latches: list[Block], header: Block) -> set[Block]:
    blocks, pending = {header}, list(latches)
    while pending:
        block = pending.pop()
        if block not in blocks:
            blocks.add(block)
            pending += block.predecessors
    return blocks
