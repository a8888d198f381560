"""Derive all reference counting from the op table.

Compiled code holds one count for each live owned value, however many of CPython's references that stands for.
A borrowed value costs nothing, unless something in its lifetime could free it: then it is owned from the start.
"""

from __future__ import annotations

from collections.abc import Iterator

from wager.compiler.ir.graph import Block, Graph, Value
from wager.compiler.ir.ops import BORROWED, CHOICE, FLOATING, OPS, OWNED, TERMINATOR
from wager.compiler.ir.types import EVERYTHING, INT, KEPT, REFERENCES, SLOTS, SOLID, TYPES, VOID, clobbers

Live = set[Value]
_ACCESSES = frozenset("load length load_ref store put init swap".split())
_ADDRESSES = frozenset("element load add assume assume_after guard_value".split())


def insert_refcounts(graph: Graph) -> None:
    live_in = _liveness(graph)
    owned = _owned_values(graph, live_in)
    for block in graph.blocks:
        _count_in(graph, block, live_in, owned)


def _references(values: list[Value]) -> list[Value]:
    return [value for value in values if value.type in REFERENCES and value.root.op.kind is not FLOATING]


def _counted_uses(value: Value) -> list[Value]:
    """`held` only renames an object whose count has just been handed over. An address uses what it points into."""
    if value.op.name not in _ACCESSES:
        return [] if value.op.name == "held" else value.uses
    base = value.args[0]
    while base.type is INT and base.op.name in _ADDRESSES:
        base = base.args[0]
    return [base, *value.uses]


def _edge_operands(block: Block, successor: Block) -> list[Value]:
    edge = successor.predecessors.index(block)
    return [phi.args[edge] for phi in successor.phis]


def _live_out(block: Block, live_in: dict[Block, Live]) -> Live:
    live: Live = set()
    for successor in block.successors:
        live |= live_in[successor].difference(successor.phis)
        live.update(_references(_edge_operands(block, successor)))
    return live


def _backwards(block: Block, live: Live) -> Iterator[Value]:
    """Each instruction, last first. At each, `live` holds what is live after it, itself included."""
    for value in reversed(block.body):
        yield value
        live.discard(value)
        live.update(_references(_counted_uses(value)))


def _liveness(graph: Graph) -> dict[Block, Live]:
    """Aliases are kept apart from their roots, since an alias may know that it is not a number."""
    effects = {}
    for block in graph.blocks:
        exposed: Live = set()
        for _ in _backwards(block, exposed):
            pass
        effects[block] = exposed, set(block.body)
    live_in: dict[Block, Live] = {block: set() for block in graph.blocks}
    changed = True
    while changed:
        changed = False
        for block in reversed(graph.blocks):
            exposed, defined = effects[block]
            live = (_live_out(block, live_in) - defined) | exposed
            if len(live) != len(live_in[block]):
                live_in[block], changed = live, True
    return live_in


def _is_born_owned(value: Value) -> bool:
    return value.op.ownership is OWNED and not (value.op.name == "call" and value.imm.signature.endswith("o"))


def _lenders(references: list[Value]) -> dict[Value, set[str]]:
    """For each value that is not born owned, the regions that may be what keeps it alive."""
    lenders: dict[Value, set[str]] = {}
    for value in references:
        if value.op.ownership is BORROWED:
            lenders[value] = {value.imm.region} - {KEPT}
        elif not _is_born_owned(value):
            lenders[value] = set(value.reads)
    choices = [value for value in lenders if value.op.ownership is CHOICE]
    changed = True
    while changed:
        changed = False
        for choice in choices:
            regions = lenders[choice].union(*(lenders.get(arg.root, ()) for arg in choice.args))
            if regions != lenders[choice]:
                lenders[choice], changed = regions, True
    return lenders


def _outlives_plain_objects(value: Value, lenders: set[str]) -> bool:
    """Frames, classes and namespaces are never freed as plain objects are."""
    if value.op.name == "load_ref" and value.args[0].op.name == "name_cell":
        return True
    return all(region.startswith(SLOTS) or region == TYPES for region in lenders)


def _owned_values(graph: Graph, live_in: dict[Block, Live]) -> set[Value]:
    references = [value for value in graph.values() if value.type in REFERENCES and value.root is value]
    lenders = _lenders(references)
    owned = {value for value in references if value not in lenders}
    # Owning the first of a pair makes it necessary to own the second.
    implied = [(arg.root, value) for value in lenders if value.op.ownership is CHOICE for arg in value.args]
    for block in graph.blocks:
        live = _live_out(block, live_in)
        for value in _backwards(block, live):
            writes, frees, is_invoke = value.writes, value.frees, value.op.name == "invoke"
            if not writes and not frees:
                continue
            # An exit from a drop sees the world as it was before anything was freed.
            uses_throughout = is_invoke or (EVERYTHING in writes and value.op.name == "call")
            for alias in live.union(_references(value.uses)) if uses_throughout else live:
                root = alias.root
                regions = lenders.get(root)
                if not regions or root in owned or alias is value or (value.op.name == "put" and alias.type is SOLID):
                    continue
                if EVERYTHING in writes or any(clobbers(writes, region) for region in regions):
                    owned.add(root)
                elif frees and not _outlives_plain_objects(root, regions):
                    owned.add(root) if is_invoke else implied.append((value.args[0].root, root))
    while newly := {second for first, second in implied if first in owned and second not in owned}:
        owned |= newly
    return owned


def _count_in(graph: Graph, block: Block, live_in: dict[Block, Live], owned: set[Value]) -> None:
    def held(values: Live | list[Value]) -> set[Value]:
        return {value.root for value in values} & owned

    def counts(name: str, values: list[Value] | set[Value]) -> list[Value]:
        ordered = values if isinstance(values, list) else sorted(values, key=lambda value: value.id)
        made = [graph.new_value(OPS[name], VOID, [value]) for value in ordered if value is not graph.null]
        for value in made:
            value.block = block
        return made

    def hand_over(values: list[Value], dying: set[Value]) -> list[Value]:
        """Pass on a count for each value: its own if it is dying, else a new one."""
        extra = []
        for value in values:
            if value.root in dying:
                dying.remove(value.root)
            else:
                extra.append(value)
        return counts("incref", extra)

    live = _live_out(block, live_in)
    on_edge: list[Value] = []
    if len(block.successors) == 1:
        (successor,) = block.successors
        dying = held(live) - held(live_in[successor].difference(successor.phis))
        operands = zip(successor.phis, _edge_operands(block, successor), strict=True)
        on_edge = hand_over([arg for phi, arg in operands if phi in owned], dying) + counts("decref", dying)
    pieces = []
    for value in _backwards(block, live):
        after = held(live)
        before = (after - {value}) | held(_counted_uses(value))
        dying = before - after
        leading = on_edge if value.op.kind is TERMINATOR else []
        recorded = held(value.resume.args) & dying if value.resume and value.stolen else set()
        dying -= recorded
        passed = held(value.stolen) & dying
        leading = leading + hand_over(value.stolen, dying)
        dying |= recorded
        before -= passed
        trailing = []
        if value in owned and _is_born_owned(value) != (value in after):
            trailing = counts("incref" if value in after else "decref", [value])
        kept = [value]
        if value.op.name == "drop":
            if value.args[0].root in dying:
                dying.remove(value.args[0].root)
            else:
                kept = []
        if value.resume:
            last = list(dict.fromkeys(value.resume.args[index].root for index in value.resume.dying))
            value.releases = (*sorted(before.difference(last), key=lambda v: v.id), *(v for v in last if v in before))
        pieces.append(leading + kept + trailing + ([] if value.op.name == "exit" else counts("decref", dying)))
    arriving = owned.intersection(block.phis)
    if len(block.predecessors) == 1 and len(block.predecessors[0].successors) == 2:
        arriving = held(_live_out(block.predecessors[0], live_in))
    pieces.append(counts("decref", arriving - held(live)))
    block.body = [value for piece in reversed(pieces) for value in piece]
