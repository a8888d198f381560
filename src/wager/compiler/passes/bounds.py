"""Checks an index that is linear in a loop's counter once, for the first and last turns, before the loop."""

from __future__ import annotations

from typing import Any

from wager.compiler.ir import rules
from wager.compiler.ir.graph import Block, Graph, Value
from wager.compiler.ir.ops import GUARD, OPS
from wager.compiler.ir.structure import Counter, Loop, Structure
from wager.compiler.ir.types import BOOL, INT, VOID, Type

_LINEAR = ("add", "sub", "mul")


def hoist_bounds_checks(graph: Graph) -> None:
    structure = Structure(graph)
    for loop in structure.loops.values():
        counter, (preheader, anchor) = loop.counter(), structure.entrance(loop)
        if not counter or not anchor:
            continue
        ends = _Ends(graph, loop, counter, preheader, anchor)
        for block in sorted(loop.blocks - {loop.header}, key=structure.rank.__getitem__):
            for value in block.body if structure.is_unprotected(block, loop) else ():
                if value.op.name == "guard_index" and value.bet and value.bet.may_hoist:
                    ends.take_over(value)


class _Ends:
    """Works out, before the loop, what values are on its first and last turns."""

    def __init__(self, graph: Graph, loop: Loop, counter: Counter, preheader: Block, anchor: Value) -> None:
        self.graph, self.loop, self.counter, self.preheader, self.anchor = graph, loop, counter, preheader, anchor
        self.check = anchor
        self.known: dict[Value, list[Value]] = {}

    def take_over(self, check: Value) -> None:
        index, length = check.args
        if not self._varies(index) or self._varies(length) or not self._is_linear(index):
            return
        self.check, counter = check, self.counter
        is_empty = self._emit("cmp", BOOL, counter.start, counter.stop, imm=">=" if counter.step > 0 else "<=")
        first, last = (self._emit("cmp", BOOL, end, length, imm="u<") for end in self._of(index))
        self._emit("guard", VOID, self._emit("or", BOOL, is_empty, self._emit("and", BOOL, first, last)))
        check.become("assume", [index])

    def _varies(self, value: Value) -> bool:
        return value.block in self.loop.blocks

    def _is_linear(self, value: Value) -> bool:
        if not self._varies(value) or value.root is self.counter.phi:
            return True
        value = value.root
        name = value.op.name.removesuffix("_checked")
        is_square = name == "mul" and all(map(self._varies, value.args))
        return self._varies(value) and name in _LINEAR and not is_square and all(map(self._is_linear, value.args))

    def _of(self, value: Value) -> list[Value]:
        if not self._varies(value):
            return [value, value]
        value = value.root
        if value is self.counter.phi and value not in self.known:
            last = self._emit("sub", INT, self.counter.stop, self.graph.const(self.counter.step))
            self.known[value] = [self.counter.start, last]
        if value not in self.known:
            # What overflows at neither end does not overflow in between.
            name = value.op.name.removesuffix("_checked")
            pairs = zip(*map(self._of, value.args), strict=True)
            self.known[value] = [self._emit(name + "_checked", INT, *pair) for pair in pairs]
            value.become(name, value.args)
        return self.known[value]

    def _emit(self, name: str, result: Type, *args: Value, imm: Any = None) -> Value:
        value = self.graph.new_value(OPS[name], result, list(args), imm)
        if (simpler := rules.simplify(self.graph, value)) is not value:
            return simpler
        if value.kind is GUARD and self.check.bet:
            value.resume, value.bet = self.anchor.resume, self.check.bet.hoisted()
        value.block = self.preheader
        self.preheader.body.insert(-1, value)
        return value
