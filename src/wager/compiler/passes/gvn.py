"""Global value numbering: pure ops, loads and guards are done once. Stores are forwarded to loads."""

from __future__ import annotations

from collections.abc import Collection, Hashable

from wager.compiler.ir import rules
from wager.compiler.ir.graph import Block, Graph, Value, forward
from wager.compiler.ir.ops import GUARD, PURE
from wager.compiler.ir.structure import Structure
from wager.compiler.ir.types import BYTES, FIXED, MAYBE, OBJECT, clobbers

Memory = dict[Hashable, tuple[Value, tuple[str, ...]]]
"""Values that depend on memory and still hold, each with the regions that it depends on."""


def number_values(graph: Graph) -> None:
    structure = Structure(graph)
    timeless: dict[Hashable, list[tuple[Value, Block]]] = {}
    memory_after: dict[Block, Memory] = {}
    replacements: dict[Value, Value] = {}
    for block in graph.blocks:
        memory = _meet([memory_after[other] for other in structure.forward_predecessors(block)])
        if block in structure.loops:
            memory = _surviving(memory, structure.loops[block].writes())
        for value in block.body:
            forward(value.args, replacements)
            same = rules.simplify(graph, value)
            if same is value and value.kind in (PURE, GUARD):
                key, reads = _key(value), value.reads
                if reads and reads != (FIXED,):
                    same = memory.setdefault(key, (value, reads))[0]
                else:
                    earlier = timeless.setdefault(key, [])
                    same = next((other for other, home in earlier if structure.dominates(home, block)), value)
                    if same is value:
                        earlier.append((value, block))
                        if value.op.name == "guard_type" and rules.is_inert_type(value.imm):
                            timeless.setdefault(("guard_inert", value.root), []).append((graph.true, block))
            if (
                value.op.name == "store"
                and memory.get(_loaded_back(value), [None])[0] is value.args[1]
                and value.imm.region == BYTES
            ):
                same = graph.true  # It would change nothing.
            if same is not value:
                replacements[value] = same
            elif value.writes:
                memory = _surviving(memory, value.writes)
                _remember_store(value, memory)
        memory_after[block] = memory
    graph.replace(replacements)


def _key(value: Value) -> Hashable:
    if value.op.name == "guard_inert":
        return "guard_inert", value.args[0].root
    if value.op.name == "member":  # Any one instance shows that the class is alive.
        return "member", value.args[1]
    # An earlier result is as good for any alias of its operand, unless it is itself an alias that knows less.
    args = value.args if value.op.name in ("guard_value", "assume_after", "bound") else [arg.root for arg in value.args]
    return value.op.name, value.imm, value.type, *args


def _loaded_back(store: Value) -> Hashable:
    return "load", store.imm, store.args[1].type, store.args[0].root


def _remember_store(store: Value, memory: Memory) -> None:
    name, place = store.op.name, store.imm
    if name == "store" and place.size == 8:
        memory[_loaded_back(store)] = store.args[1], (place.region,)
    elif name == "put" and store.args[3].constant:
        store.type = OBJECT  # It may have been conditional when it was built.
        for result in (MAYBE, OBJECT):
            memory["load_ref", place, result, store.args[0].root] = store, (place.region,)


def _meet(memories: list[Memory]) -> Memory:
    if not memories:
        return {}
    first, *others = memories
    if not others:
        return dict(first)
    return {key: entry for key, entry in first.items() if all(other.get(key) is entry for other in others)}


def _surviving(memory: Memory, writes: Collection[str]) -> Memory:
    return {key: entry for key, entry in memory.items() if not any(clobbers(writes, region) for region in entry[1])}
