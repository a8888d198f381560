"""Walks the bytecode in order, which is also reverse postorder, and hands each instruction to its translation."""

from __future__ import annotations

from collections import defaultdict

from wager.compiler.frontend import attributes, calls, control, generic, iteration, names, numbers, sequences
from wager.compiler.frontend.builder import Builder, Declined, PathEnded
from wager.compiler.frontend.effects import drop_dying
from wager.compiler.frontend.merge import Arrivals, Loop, merge
from wager.compiler.frontend.state import Bytecode, Frame, Home, State
from wager.compiler.frontend.values import Boxed
from wager.compiler.ir.graph import Graph
from wager.compiler.ir.structure import Structure
from wager.compiler.ir.types import INT, KEPT, MAYBE, SLOTS
from wager.cpython.bytecode import Instruction, argument_count
from wager.cpython.layout import L
from wager.snapshot.request import Snapshot

__all__ = ["Declined", "build"]

TRANSLATORS = (attributes, calls, control, generic, iteration, names, numbers, sequences)
"""Importing these registers their handlers."""
MOST_BUILDS = 12
LoopKey = tuple[tuple[tuple[int, int], ...], int]


def build(snapshot: Snapshot) -> tuple[Graph, list[int]]:
    """The graph, and the indexes of the codes inlined in it."""
    bytecodes = [Bytecode(index, code) for index, code in enumerate(snapshot.codes)]
    plans: dict[LoopKey, Arrivals] = defaultdict(Arrivals)
    for _ in range(MOST_BUILDS):
        walker = _Walker(Builder(snapshot, bytecodes), plans)
        walker.run()
        if not walker.must_rebuild:
            graph = walker.b.graph
            graph.order()
            if not Structure(graph).is_reducible():
                raise Declined("a loop has two ways in")
            _poll_for_collection(graph)
            return graph, walker.b.inlined
    raise Declined("the types of the loop's variables do not settle")


def _poll_for_collection(graph: Graph) -> None:
    if any(value.op.name == "call" and value.imm.name.startswith(("make_", "new_")) for value in graph.values()):
        for value in graph.values():
            if value.op.name == "poll":
                value.imm = "allocates"


class _Walker:
    def __init__(self, b: Builder, plans: dict[LoopKey, Arrivals]) -> None:
        self.b, self.plans = b, plans
        self.must_rebuild = False
        self.waiting: dict[int, list[State]] = defaultdict(list)
        self.loops: dict[int, Loop] = {}
        b.go_to, b.run_inlined = self.go_to, self.run_inlined
        root = b.bytecodes[0]
        self.start = b.snapshot.entry
        self.end = root.loops[self.start] if b.snapshot.is_loop else root.instructions[-1].next

    def run(self) -> None:
        b, root = self.b, self.b.bytecodes[0]
        address = b.graph.floating("param", INT, "frame")
        b.frame_stack = b.load(b.thread, L.thread_stack_top)
        tables = b.load(address, L.frame_globals), b.load(address, L.frame_builtins)
        b.frames.append(Frame(root, 0, address, *tables, root.at[self.start], self.start))
        try:
            if b.snapshot.is_loop:
                self._adopt_stack()
            else:
                cells = len(root.code.slots) - root.code.free_count
                made = {instruction.arg for instruction in root.instructions if instruction.op == "make_cell"}
                for index in set(range(argument_count(root.code.arguments, root.code.flags), cells)) - made:
                    b.state.homes[0, index] = Home(b.null, b.graph.false)
        except PathEnded:
            raise Declined("the loop could never be entered") from None
        self._walk(self.start, self.end)

    def _adopt_stack(self) -> None:
        b = self.b
        code = b.frame.bytecode.code
        depth = b.kept_on_entry = b.state.kept = code.sites[self.start].depth
        takes_iterator = b.instruction.op == "for_iter" and iteration.can_unpack_iterator(b)
        for index in range(depth):
            region = f"{SLOTS}:stack" if takes_iterator and index == depth - 1 else KEPT
            b.stack.append(
                Boxed(b.load_ref(b.frame.address, L.frame_slots.offset + 8 * (len(code.slots) + index), region, MAYBE))
            )
        if takes_iterator:
            iteration.take_iterator(b)

    def run_inlined(self) -> None:
        outer = self.waiting, self.loops
        self.waiting, self.loops = defaultdict(list), {}
        self._walk(0, self.b.frame.bytecode.instructions[-1].next)
        self.waiting, self.loops = outer

    def _walk(self, start: int, end: int) -> None:
        b, frame = self.b, self.b.frame
        self.waiting[start].append(b.state)
        for instruction in frame.bytecode.instructions:
            if instruction.start in self.waiting and instruction.start < end:
                frame.instruction, frame.offset = instruction, instruction.start
                b.state = merge(b, self.waiting.pop(instruction.start))
                try:
                    self._translate(instruction)
                    self.go_to(instruction.next)
                except PathEnded:
                    b.dying = []

    def _translate(self, instruction: Instruction) -> None:
        b, frame = self.b, self.b.frame
        site = frame.bytecode.code.sites.get(instruction.start)
        if site and not site.count and not b.snapshot.generic:
            b.leave("unseen")
        if instruction.start in frame.bytecode.loops:
            self.loops[instruction.start] = Loop(b, self.plans[frame.path, instruction.start])
            b.at_loop_header = True
            b.emit("poll", bet="poll")
            b.at_loop_header = False
        b.translate(instruction)

    def go_to(self, target: int) -> None:
        """Finish the current instruction on the current path, which goes on at `target`."""
        b, frame = self.b, self.b.frame
        current = frame.instruction
        frame.offset = target
        try:
            drop_dying(b)
            if frame.depth == 0 and not self.start <= target < self.end:
                self._leave_loop(target)
            if target > current.start:
                self.waiting[target].append(b.state)
            elif target in self.loops:
                frame.instruction = frame.bytecode.at[target]
                self.must_rebuild |= not self.loops[target].close()
            else:
                b.leave("loop end", here=True)
        except PathEnded:
            b.dying = []
        frame.instruction, frame.offset = current, current.start

    def _leave_loop(self, target: int) -> None:
        """A spent iterator that was never made need not be made just to be popped."""
        b = self.b
        following = b.frame.bytecode.at[target]
        if following.op == "pop" and len(b.stack) > b.state.kept:
            control.pop(b, None)
            b.frame.offset = following.next
            drop_dying(b)
        b.leave("loop end", here=True)
