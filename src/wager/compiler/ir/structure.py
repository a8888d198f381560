"""Dominators and loops."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from wager.compiler.ir.graph import Block, Graph, Value
from wager.compiler.ir.rules import NEGATED


class Counter(NamedTuple):
    phi: Value
    start: Value
    stop: Value
    step: int


@dataclass
class Loop:
    header: Block
    latches: list[Block]
    blocks: set[Block]

    def writes(self) -> set[str]:
        return {region for block in self.blocks for value in block.body for region in value.writes}

    @cached_property
    def wary_branches(self) -> list[Block]:
        """Those that test no data that has just been loaded, and so may be there to keep an index in bounds."""
        branches = [block for block in self.blocks - {self.header} if len(block.successors) == 2]
        return [block for block in branches if not self._is_loaded(block.body[-1].args[0], 4)]

    def _is_loaded(self, value: Value, depth: int) -> bool:
        if value.block not in self.blocks or value.op.name in ("phi", "length") or not depth:
            return False
        return bool(value.reads) or any(self._is_loaded(arg.root, depth - 1) for arg in value.args)

    def step_of(self, phi: Value) -> int | None:
        """What each turn adds to a phi of the header, if that is a constant."""
        arriving = {
            arg for arg, source in zip(phi.args, self.header.predecessors, strict=True) if source in self.blocks
        }
        following = arriving.pop()
        is_sum = not arriving and following.op.name in ("add", "add_checked") and following.args[0].root is phi
        return following.args[1].constant if is_sum else None

    def counter(self) -> Counter | None:
        """For a loop whose header leaves it once a phi, stepped by one, has reached a bound."""
        branch = self.header.body[-1]
        test = branch.args[0] if branch.op.name == "branch" else branch
        if test.op.name != "cmp" or test.imm not in NEGATED or test.args[0].root not in self.header.phis:
            return None
        if (self.header.successors[0] in self.blocks) == (self.header.successors[1] in self.blocks):
            return None
        phi, stop = test.args[0].root, test.args[1]
        relation = test.imm if self.header.successors[0] in self.blocks else NEGATED[test.imm]
        step = self.step_of(phi)
        if stop.block in self.blocks or (relation, step) not in (("<", 1), (">", -1)):
            return None
        edges = zip(phi.args, self.header.predecessors, strict=True)
        return Counter(phi, next(arg for arg, source in edges if source not in self.blocks), stop, step or 0)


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

    def always_runs(self, block: Block, loop: Loop) -> bool:
        return all(self.dominates(block, latch) for latch in loop.latches)

    def is_unprotected(self, block: Block, loop: Loop) -> bool:
        """Whether an index in the block would most likely be in bounds on any turn of the loop."""
        over = [branch for branch in loop.wary_branches if branch is not block and self.dominates(branch, block)]
        return not over or (
            self.always_runs(block, loop) and all(loop.blocks.issuperset(each.successors) for each in over)
        )

    def entrance(self, loop: Loop) -> tuple[Block, Value | None]:
        """The block before the loop, and the instruction that holds its resume point."""
        (preheader,) = self.forward_predecessors(loop.header)
        return preheader, next((value for value in reversed(preheader.body) if value.op.name == "anchor"), None)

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
