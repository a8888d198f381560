"""Finds the loops over buffers whose turns can be done several at a time.

Nothing is reordered within a turn and nothing is summed across turns, so results are the same to the bit.
"""

from __future__ import annotations

from typing import NamedTuple

from wager.compiler.ir.graph import Graph, Value
from wager.compiler.ir.ops import PURE
from wager.compiler.ir.structure import Counter, Loop, Structure
from wager.compiler.ir.types import BOOL, BYTES, FLOAT, INT

_IN_LANES = """add sub mul shl sar shr and or xor add_checked sub_checked cmp select widen assume guard guard_value
    fadd fsub fmul fdiv fneg fexact fcmp to_float to_int to_single""".split()
MOST_ACCESSES = 12


class VectorLoop(NamedTuple):
    counter: Counter
    steps: list[Value]
    accesses: list[Value]
    """The steps that load or store, each at a fixed address or at one that moves up an element each turn."""


def vectorise(graph: Graph) -> None:
    for header, loop in Structure(graph).loops.items():
        if plan := _plan(loop):
            graph.vector_loops[header] = plan


def _plan(loop: Loop) -> VectorLoop | None:
    counter = loop.counter()
    if len(loop.blocks) != 2 or not counter or counter.step != 1:
        return None
    values = [value for value in loop.header.body[:-1] + loop.latches[0].body[:-1] if not value.recovered]
    steps = [value for value in values if value.op.name not in ("poll", "element") and value.block is not loop.header]
    if any(value.kind is not PURE and value.op.name != "poll" for value in loop.header.body[:-1]):
        return None
    accesses = [value for value in steps if value.op.name in ("load", "store")]
    if len(accesses) > MOST_ACCESSES or not any(value.op.name == "store" for value in accesses):
        return None
    if not all(_is_in_step(value, loop, counter) for value in accesses):
        return None
    if not all(value in accesses or value.op.name in _IN_LANES for value in steps):
        return None
    # Any other phi may only remember a value from the last turn.
    operands = [arg for value in steps for arg in value.args[value in accesses :]]
    remembered = [arg for phi in loop.header.phis for arg in phi.args]
    if any(arg.block in loop.blocks and arg is not counter.phi and arg not in steps for arg in operands + remembered):
        return None
    return VectorLoop(counter, steps, accesses) if all(arg.type in (INT, FLOAT, BOOL) for arg in operands) else None


def _is_in_step(access: Value, loop: Loop, counter: Counter) -> bool:
    address = access.args[0]
    if address.block not in loop.blocks:
        return access.op.name == "load"
    if address.op.name != "element" or address.imm != access.imm.size or address.args[0].block in loop.blocks:
        return False
    index = address.args[1].root
    while index is not counter.phi:
        varying = [arg for arg in index.args if arg.block in loop.blocks]
        if len(varying) != 1 or (index.op.name != "add" and (index.op.name, varying) != ("sub", index.args[:1])):
            return False
        index = varying[0].root
    return access.op.name == "load" or access.imm.region == BYTES
