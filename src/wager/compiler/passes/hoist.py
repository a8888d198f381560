"""Loop-invariant code motion, for loads and guards too.

A load is safe to run early because it takes, as an operand, the result of whatever check it depends on.
"""

from __future__ import annotations

from wager.compiler.ir.graph import Graph, Value
from wager.compiler.ir.ops import GUARD, PURE
from wager.compiler.ir.structure import Loop, Structure
from wager.compiler.ir.types import clobbers

# These tend to hold on every path, so they are moved even out of code that does not run each time round.
_STEADY = "type global callee attribute size unbound depth value shadow globals buffer errstate".split()


def hoist(graph: Graph) -> None:
    structure = Structure(graph)
    for loop in reversed(structure.loops.values()):
        _hoist_from(loop, structure)


def _hoist_from(loop: Loop, structure: Structure) -> None:
    preheader, anchor = structure.entrance(loop)
    writes = loop.writes()
    moved: list[Value] = []
    for block in sorted(loop.blocks, key=structure.rank.__getitem__):
        always_runs = structure.always_runs(block, loop)
        kept: list[Value] = []
        for value in block.body:
            kind = value.kind
            invariant = (
                kind in (PURE, GUARD)
                and not any(arg.block in loop.blocks for arg in value.args)
                and not any(clobbers(writes, region) for region in value.reads)
            )
            if invariant and kind is GUARD:
                assert value.bet
                reason = value.bet.reason.removesuffix("/hoist")
                is_steady = reason in _STEADY or (reason == "index" and structure.is_unprotected(block, loop))
                invariant = anchor is not None and value.bet.may_hoist and (always_runs or is_steady)
                if invariant and anchor:
                    value.resume, value.bet = anchor.resume, value.bet.hoisted()
            if invariant:
                value.block = preheader
            (moved if invariant else kept).append(value)
        block.body = kept
    preheader.body[-1:-1] = moved
