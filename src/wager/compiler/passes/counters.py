"""In a loop that counts, what follows from the counter needs no phi. Exits then work it out for themselves."""

from __future__ import annotations

from wager.compiler.ir.graph import Block, Graph, Value
from wager.compiler.ir.ops import OPS
from wager.compiler.ir.structure import Counter, Loop, Structure
from wager.compiler.ir.types import BOOL, INT, REFERENCES


def derive_from_counters(graph: Graph) -> None:
    structure, replacements = Structure(graph), dict[Value, Value]()
    for header, loop in structure.loops.items():
        counter = loop.counter()
        if not counter or any(other in loop.blocks for other in structure.loops if other is not header):
            continue
        phis, (after,) = _derivable(loop, counter), set(header.successors) - loop.blocks
        replacements |= _derive(graph, header, counter, phis)
        # What comes after the loop gets copies of its own, so that the loop need work out none.
        copies = _derive(graph, after, counter, phis)
        for user in graph.values() if copies else ():
            assert user.block
            sources = user.block.predecessors if user.op.name == "phi" else [user.block] * len(user.args)
            user.args = [
                copies[arg] if arg in copies and structure.dominates(after, source) else arg
                for arg, source in zip(user.args, sources, strict=True)
            ]
    graph.replace(replacements)


def _derivable(loop: Loop, counter: Counter) -> dict[Value, tuple[Value, Value]]:
    """The phis that are one thing on the first turn, and then a fixed thing or the counter's last value."""
    found, used = {}, {arg for block in loop.blocks for value in block.phis + block.body for arg in value.args}
    for phi in loop.header.phis:
        edges = list(zip(phi.args, loop.header.predecessors, strict=True))
        later, *others = {arg for arg, source in edges if source in loop.blocks}
        is_simple = not others and (later is counter.phi or later.block not in loop.blocks)
        if is_simple and phi not in used and phi.type not in REFERENCES:
            found[phi] = next(arg for arg, source in edges if source not in loop.blocks), later
    return found


def _derive(graph: Graph, block: Block, counter: Counter, phis: dict[Value, tuple[Value, Value]]) -> dict[Value, Value]:
    is_first = graph.new_value(OPS["cmp"], BOOL, [counter.phi, counter.start], "==")
    previous = graph.new_value(OPS["sub"], INT, [counter.phi, graph.const(counter.step)])
    derived = {
        phi: graph.new_value(OPS["select"], phi.type, [is_first, first, previous if later is counter.phi else later])
        for phi, (first, later) in phis.items()
    }
    for value in reversed([is_first, previous, *derived.values()] if derived else []):
        value.block = block
        block.body.insert(0, value)
    return derived
