"""A quick loop that counts polls once in many turns, by way of the test that it makes anyway."""

from __future__ import annotations

from wager.compiler.codegen.module import Function
from wager.compiler.ir.graph import Block, Graph, Value
from wager.compiler.ir.ops import PURE
from wager.compiler.ir.structure import Counter, Structure

TURNS_BETWEEN_POLLS = 4096
_QUICK_CALLS = "sin cos exp log pow fmod random_bits random_fraction".split()


def _is_quick(value: Value) -> bool:
    return value.op.name not in ("invoke", "drop") and (value.op.name != "call" or value.imm.name in _QUICK_CALLS)


class Stretch:
    """The counter's value at which the loop next stops to poll, or ends."""

    def __init__(self, f: Function, counter: Counter, blocks: set[Block]) -> None:
        self.f, self.counter, self.blocks = f, counter, blocks
        self.limit, self.first_limit = "%" + f.fresh(), ""
        self.renewal = ("", "")
        """The next limit, and the label from which it comes back to the header."""

    def is_before(self, turn: str, bound: str) -> str:
        return self.f.compare("slt" if self.counter.step > 0 else "sgt", turn, bound)

    def limit_from(self, turn: str, stop: str) -> str:
        f, step = self.f, self.counter.step
        far = f.emit(f"call i64 @llvm.sadd.sat.i64(i64 {turn}, i64 {step * TURNS_BETWEEN_POLLS})")
        return f.emit(f"call i64 @llvm.{'smin' if step > 0 else 'smax'}.i64(i64 {far}, i64 {stop})")


def stretches(f: Function, graph: Graph) -> dict[Block, Stretch]:
    """By header."""
    loops, found = Structure(graph).loops, {}
    for header, loop in loops.items():
        counter, inside = loop.counter(), [value for block in loop.blocks for value in block.body]
        effects = [value.op.name for value in header.body[:-1] if value.kind is not PURE]
        is_innermost = not any(other in loop.blocks for other in loops if other is not header)
        if counter and is_innermost and effects == ["poll"] and all(map(_is_quick, inside)):
            found[header] = Stretch(f, counter, loop.blocks)
    return found
