"""Range analysis: removes the overflow, sign and bounds checks that cannot fail."""

from __future__ import annotations

from wager.compiler.ir.graph import Block, Graph, Value
from wager.compiler.ir.intervals import FULL, Interval, decide, fits, of_op, of_result, refine
from wager.compiler.ir.rules import NEGATED
from wager.compiler.ir.structure import Structure
from wager.compiler.ir.types import INT, INT_MAX, INT_MIN

# A bound that keeps moving jumps to the next of these, so that the analysis ends.
_LOWER, _UPPER = (0, -1, -(2**62), INT_MIN), (2**31, 2**62, INT_MAX)


class _Knowledge:
    """What the branches and guards on the way to one point have shown."""

    def __init__(self, ranges: dict[Value, Interval], parent: _Knowledge | None) -> None:
        self.ranges = ranges
        self.narrowed: dict[Value, Interval] = dict(parent.narrowed) if parent else {}
        self.less: set[tuple[Value, Value]] = set(parent.less) if parent else set()
        self.truths: dict[Value, bool] = dict(parent.truths) if parent else {}

    def of(self, value: Value) -> Interval:
        value = value.root
        if value.constant is not None:
            return value.constant, value.constant
        return self.narrowed.get(value) or self.ranges.get(value, FULL)

    def learn(self, condition: Value, truth: bool) -> None:
        self.truths[condition] = truth
        if condition.op.name == ("and" if truth else "or"):
            for part in condition.args:
                self.learn(part, truth)
        elif _compares_ints(condition) and (truth or condition.imm in NEGATED):
            self.learn_order(condition.imm if truth else NEGATED[condition.imm], *condition.args)

    def learn_order(self, relation: str, left: Value, right: Value) -> None:
        self.narrowed[left.root], self.narrowed[right.root] = refine(relation, self.of(left), self.of(right))
        if relation == "<" or (relation == "u<" and self.of(right)[0] >= 0):
            self.less.add((left.root, right.root))
        elif relation == ">":
            self.less.add((right.root, left.root))

    def learn_from(self, value: Value) -> None:
        if value.op.name == "guard_index":
            self.learn_order("u<", *value.args)
        elif value.op.name in ("guard", "guard_value"):
            self.learn(value.args[-1], True)

    def truth(self, condition: Value) -> bool | None:
        if condition in self.truths:
            return self.truths[condition]
        if _compares_ints(condition):
            return decide(condition.imm, *map(self.of, condition.args))
        if condition.op.name in ("and", "or"):
            truths = [self.truth(part) for part in condition.args]
            deciding = condition.op.name == "or"
            return deciding if deciding in truths else None if None in truths else not deciding
        return None


def _compares_ints(condition: Value) -> bool:
    return condition.op.name == "cmp" and condition.args[0].type is INT and condition.args[1].type is INT


def narrow_ranges(graph: Graph) -> None:
    structure = Structure(graph)
    ranges: dict[Value, Interval] = {}
    while _sweep(graph, structure, ranges, rewrite=False):
        pass
    _sweep(graph, structure, ranges, rewrite=True)


def _sweep(graph: Graph, structure: Structure, ranges: dict[Value, Interval], rewrite: bool) -> bool:
    """One walk over the graph. True if a loop's phi had to grow."""
    known_after: dict[Block, _Knowledge] = {}
    replacements: dict[Value, Value] = {}
    grew = False
    for block in graph.blocks:
        known = known_after[block] = _Knowledge(ranges, known_after.get(structure.parent.get(block, block)))
        if len(block.predecessors) == 1 and len(block.predecessors[0].successors) == 2:
            source = block.predecessors[0]
            known.learn(source.body[-1].args[0], source.successors[0] is block)
        for phi in block.phis:
            if phi.type is INT:
                edges = zip(phi.args, block.predecessors, strict=True)
                seen = [
                    known_after[source].of(arg)
                    for arg, source in edges
                    if structure.rank[source] < structure.rank[block]
                ]
                seen += [ranges[phi]] if phi in ranges and block in structure.loops else []
                ranges[phi] = min(low for low, _ in seen), max(high for _, high in seen)
        for value in block.body:
            exact = of_op(value, known.of) if value.type is INT and value.root is value else None
            if exact:
                ranges[value] = of_result(value, exact)
            if rewrite:
                _rewrite(graph, value, exact, known, replacements)
            known.learn_from(value)
        for header in block.successors:
            if structure.rank[header] <= structure.rank[block]:
                grew |= _widen(header, header.predecessors.index(block), known)
    graph.replace(replacements)
    return grew


def _widen(header: Block, edge: int, known: _Knowledge) -> bool:
    arriving = {phi: known.of(phi.args[edge]) for phi in header.phis if phi.type is INT}
    grew = False
    for phi, (new_low, new_high) in arriving.items():
        low, high = known.ranges[phi]
        if new_low < low:
            low = next(bound for bound in _LOWER if bound <= new_low)
        if new_high > high:
            high = next(bound for bound in _UPPER if bound >= new_high)
        grew |= known.ranges[phi] != (low, high)
        known.ranges[phi] = low, high
    return grew


def _rewrite(
    graph: Graph, value: Value, exact: Interval | None, known: _Knowledge, replacements: dict[Value, Value]
) -> None:
    name, args = value.op.name, value.args
    if name.endswith("_checked") and exact and fits(exact):
        value.become(name.removesuffix("_checked"), args)
    elif name in ("floor_div", "floor_mod") and known.of(args[0])[0] >= 0 and known.of(args[1])[0] >= 0:
        value.become("udiv" if name == "floor_div" else "urem", args)
    elif name == "guard_index":
        (low, high), length = known.of(args[0]), known.of(args[1])
        if low >= 0 and (high < length[0] or (args[0].root, args[1].root) in known.less):
            value.become("assume", args[:1])
    elif name == "guard" and known.truth(args[0]):
        replacements[value] = graph.true
    elif name == "guard_value" and known.truth(args[1]):
        value.become("assume", args[:1])
    elif name == "select" and (truth := known.truth(args[0])) is not None:
        replacements[value] = args[1] if truth else args[2]
