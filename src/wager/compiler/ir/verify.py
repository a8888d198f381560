"""Checks that a graph is well formed."""

from __future__ import annotations

from wager.compiler.ir.graph import Block, Graph, Value
from wager.compiler.ir.ops import FLOATING, GUARD, TERMINATOR
from wager.compiler.ir.structure import Structure
from wager.compiler.ir.types import BOOL, INT, MAYBE, OBJECT, REFERENCES, SOLID, WIDE, Type


class MalformedGraph(Exception):
    pass


def verify(graph: Graph) -> None:
    structure = Structure(graph)
    _require(structure.is_reducible(), graph.blocks[0], "a loop has two ways in")
    homes = {value: block for block in graph.blocks for value in block.phis + block.body}
    for block in graph.blocks:
        _check_shape(block)
        for phi in block.phis:
            _require(len(phi.args) == len(block.predecessors), phi, "needs one operand for each edge")
            for arg, source in zip(phi.args, block.predecessors, strict=True):
                _require(_fits(arg.type, phi.type), phi, f"cannot take a {arg.type.value}")
                reaches = arg.op.kind is FLOATING or (arg in homes and structure.dominates(homes[arg], source))
                _require(reaches, phi, f"is not reached by {arg}")
        defined = set(block.phis)
        for value in block.body:
            _check_operands(value)
            for arg in (*value.uses, *value.releases):
                if arg.op.kind is not FLOATING and arg not in defined:
                    home = homes.get(arg)
                    reaches = home is not None and home is not block and structure.dominates(home, block)
                    _require(reaches, value, f"is not dominated by {arg}")
            defined.add(value)


def _check_shape(block: Block) -> None:
    terminators = [value for value in block.body if value.op.kind is TERMINATOR]
    _require(bool(terminators) and terminators == block.body[-1:], block, "must end in its only terminator")
    expected = {"jump": 1, "branch": 2}.get(terminators[0].op.name, 0)
    _require(len(block.successors) == expected, block, "has the wrong number of successors")
    for successor in block.successors:
        _require(block in successor.predecessors, block, f"is unknown to {successor}")
        _require(expected == 1 or len(successor.predecessors) == 1, block, "has a critical edge")


def _check_operands(value: Value) -> None:
    op = value.op
    _require(op.kind is not GUARD or value.resume is not None, value, "needs a resume point")
    _require(op.result is None or _fits(value.type, op.result), value, "has the wrong type")
    if op.operands is not None:
        _require(len(value.args) == len(op.operands), value, "has the wrong number of operands")
        for arg, wanted in zip(value.args, op.operands, strict=True):
            _require(wanted is None or _fits(arg.type, wanted), value, f"cannot take a {arg.type.value}")
    if op.result is None and op.operands == (None, None):
        for arg in value.args:
            _require(arg.type in (INT, WIDE, BOOL), value, f"cannot take a {arg.type.value}")
            _require(arg.type is value.type, value, "has the wrong type")
    _require(value.recovered or not any(arg.recovered for arg in value.args), value, "uses a value left to exits")


def _fits(actual: Type, wanted: Type) -> bool:
    if wanted is MAYBE:
        return actual in REFERENCES
    return actual in (OBJECT, SOLID) if wanted in (OBJECT, SOLID) else actual is wanted


def _require(condition: bool, subject: Value | Block, complaint: str) -> None:
    if not condition:
        raise MalformedGraph(f"{subject}{f' ({subject.op})' if isinstance(subject, Value) else ''} {complaint}")
