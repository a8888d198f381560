"""Walks the bytecode in order of flow, and hands each instruction to its translation."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable

from wager.compiler.frontend import (
    attributes,
    binary_data,
    buffers,
    calls,
    complexes,
    containers,
    control,
    exceptions,
    fusing,
    generators,
    generic,
    iteration,
    mappings,
    matching,
    math_calls,
    names,
    number_calls,
    numbers,
    operators,
    reflection,
    resuming,
    returns,
    scalars,
    sequences,
    slices,
    strings,
    subroutines,
    wide,
)
from wager.compiler.frontend.boxing import to_object
from wager.compiler.frontend.builder import Builder, Compilation, Declined, PathEnded
from wager.compiler.frontend.effects import drop_dying
from wager.compiler.frontend.merge import Arrivals, Loop, merge
from wager.compiler.frontend.state import Frame, Home, State
from wager.compiler.frontend.values import Boxed
from wager.compiler.ir.graph import Graph
from wager.compiler.ir.structure import Structure
from wager.compiler.ir.types import INT, KEPT, MAYBE, REFERENCES, SLOTS
from wager.cpython.bytecode import COROUTINE, Instruction, argument_count, runs_when_called
from wager.cpython.layout import PAIRED_ITERATORS, L
from wager.snapshot.request import Snapshot
from wager.snapshot.shared import G

__all__ = ["Declined", "build"]

TRANSLATORS = (attributes, calls, control, generic, iteration, names, numbers, operators, returns, sequences)
TRANSLATORS_OF_BUILTINS = (math_calls, reflection)
TRANSLATORS_OF_DATA = (buffers, binary_data, containers, exceptions, generators, mappings, matching, slices, strings)
TRANSLATORS_OF_NUMBERS = (complexes, number_calls, scalars, wide)
"""Importing these registers their handlers."""
MOST_BUILDS = 16


def build(snapshot: Snapshot) -> tuple[list[Graph], list[int], float]:
    """The unit's graph, then those of its subroutines; the indexes of the codes that they take in; and the saving."""
    compilation = Compilation(snapshot, _build_graph)
    graphs = subroutines.summarise(_build_graph(compilation, _enter_unit), compilation)
    if any(
        value.op.name == "call" and value.type in REFERENCES and not value.imm.pure
        for g in graphs
        for value in g.values()
    ):
        for value in (value for graph in graphs for value in graph.values() if value.op.name == "poll"):
            value.imm = "allocates"
    return graphs, [index for graph in graphs for index in graph.codes], compilation.last_estimate.saving


def _build_graph(compilation: Compilation, enter: Callable[[Builder], None]) -> Graph:
    plans: dict[object, Arrivals] = defaultdict(Arrivals)
    for _ in range(MOST_BUILDS):
        b = Builder(compilation)
        walker = _Walker(b, plans)
        compilation.growing.append(b.graph)
        try:
            enter(b)
            walker.walk({b.frame.offset: b.state})
        except PathEnded:
            raise Declined("the code could never be entered") from None
        finally:
            compilation.growing.pop()
        if not b.must_rebuild:
            b.graph.order()
            if not Structure(b.graph).is_reducible():
                raise Declined("a loop has two ways in")
            compilation.last_estimate = b.estimate
            return b.graph
    raise Declined("the types of the loop's variables do not settle")


def _enter_unit(b: Builder) -> None:
    root, start = b.bytecodes[0], b.snapshot.entry
    address = b.graph.floating("param", INT, "frame")
    b.frame_stack = b.load(b.thread, L.thread_stack_top)
    b.call_floor = b.emit("sub", *(b.load(b.symbol("shared"), field) for field in (G.stack_floor, G.stack_span)))
    tables = b.load(address, L.frame_globals), b.load(address, L.frame_builtins)
    b.frames.append(Frame(root, 0, address, *tables, root.at[start], start))
    b.estimate.interruptions = 0 if b.snapshot.is_loop else b.frame.frequency / 2
    if b.snapshot.is_loop or not runs_when_called(root.code.flags):
        _adopt_stack(b)
        return
    cells = len(root.code.slots) - root.code.free_count
    made = {instruction.arg for instruction in root.instructions if instruction.op == "make_cell"}
    for index in set(range(argument_count(root.code.arguments, root.code.flags), cells)) - made:
        b.state.homes[0, index] = Home(b.null, b.graph.false)


def _adopt_stack(b: Builder) -> None:
    code = b.frame.bytecode.code
    if not b.snapshot.is_loop and b.snapshot.entry in b.frame.bytecode.handling and code.flags & COROUTINE:
        raise Declined("it is resumed while it handles an exception")
    depth = code.sites[b.snapshot.entry].depth
    if PAIRED_ITERATORS and b.instruction.op == "send":
        raise Declined("it only passes values on")
    if not b.snapshot.is_loop:
        resuming.take_stack(b, depth)
        if b.snapshot.entry != b.frame.bytecode.start:
            b.stack[-1] = Boxed(b.emit("bound", to_object(b, b.peek())))
        return
    is_paired = PAIRED_ITERATORS and b.instruction.op == "for_iter"
    depth -= is_paired
    if is_paired:  # Before the loads: a reference that was held across this would make the iterator look shared.
        b.call(iteration.TRIM_STACK, b.frame.address, b.const(depth))
    b.kept_on_entry = b.state.kept = depth
    takes_iterator = b.instruction.op == "for_iter" and iteration.can_unpack_iterator(b)
    for index in range(depth):
        is_taken = takes_iterator and index == depth - 1
        offset = L.frame_slots.offset + 8 * (len(code.slots) + index)
        b.stack.append(Boxed(b.load_ref(b.frame.address, offset, f"{SLOTS}:stack" if is_taken else KEPT, MAYBE)))
    if is_paired:
        b.state.open_gap(0, depth)
    if takes_iterator:
        iteration.take_iterator(b)
    b.state.close_gap(0, b.null)


class _Walker:
    def __init__(self, b: Builder, plans: dict[object, Arrivals]) -> None:
        self.b, self.plans = b, plans
        self.waiting: dict[int, list[State]] = {}
        self.loops: dict[int, Loop] = {}
        self.loops_met: dict[object, int] = defaultdict(int)
        b.go_to, b.walk = self.go_to, self.walk

    def walk(self, starts: dict[int, State]) -> None:
        """Translate the innermost frame. If that starts inside a loop, the rest of that turn comes before the loop."""
        b, frame, flow = self.b, self.b.frame, self.b.frame.bytecode.flow
        outer = self.waiting, self.loops
        self.waiting, self.loops = {flow.rank[offset]: [state] for offset, state in starts.items()}, {}
        while self.waiting:
            rank = min(self.waiting, key=self._turn)
            frame.instruction = instruction = flow.order[rank]
            frame.offset = instruction.start
            b.state = merge(b, self.waiting.pop(rank))
            try:
                self._translate(instruction)
                self.go_to(instruction.next)
            except PathEnded:
                b.dying = []
        self.waiting, self.loops = outer

    def _turn(self, rank: int) -> tuple[int, int]:
        """A loop's header waits for all that is waiting inside the loop."""
        flow = self.b.frame.bytecode.flow
        inside = flow.loops.get(flow.order[rank].start)
        return (inside[-1], len(inside)) if inside else (rank, 0)

    def _translate(self, instruction: Instruction) -> None:
        b, frame = self.b, self.b.frame
        site = frame.bytecode.code.sites.get(instruction.start)
        if site and not site.count and not b.snapshot.generic:
            b.leave("unseen")
        inside = frame.bytecode.flow.loops.get(instruction.start)
        if inside:
            self.loops = {rank: loop for rank, loop in self.loops.items() if rank not in inside}
            if instruction.op == "for_iter" and fusing.can_start(b):
                b.translate(instruction)  # The loop proper begins once the generator has yielded.
            key = frame.path, instruction.start
            self.loops_met[key] += 1
            b.must_rebuild |= (key, self.loops_met[key]) not in self.plans  # Nearly every loop changes something.
            self.loops[inside.start] = Loop(b, self.plans[key, self.loops_met[key]])
        if inside or (b.subroutine and not frame.depth and instruction.start == frame.bytecode.start):
            b.poll()
        b.translate(instruction)

    def go_to(self, target: int) -> None:
        """Finish the current instruction on the current path, which goes on at `target`."""
        b, frame, flow = self.b, self.b.frame, self.b.frame.bytecode.flow
        current, rank = frame.instruction, flow.rank[target]
        frame.offset = target
        b.state.close_gap(frame.depth, b.null)
        try:
            drop_dying(b)
            if frame.depth == 0 and b.is_loop and rank not in flow.loops[b.snapshot.entry]:
                self._leave_loop(target)
            if rank > flow.rank[current.start] or (rank not in self.loops and target in flow.loops):
                self.waiting.setdefault(rank, []).append(b.state)
            elif rank in self.loops:
                frame.instruction = flow.at[target]
                b.must_rebuild |= not self.loops[rank].close()
            else:
                b.leave("loop end", here=True)
        except PathEnded:
            b.dying = []
        frame.instruction, frame.offset = current, current.start

    def _leave_loop(self, target: int) -> None:
        """A spent iterator that was never made need not be made just to be popped."""
        b = self.b
        following = b.frame.bytecode.at[target]
        if following.op == "pop" and len(b.stack) - following.arg >= b.state.kept:
            control.pop(b, following.arg)
            b.frame.offset = following.next
            drop_dying(b)
        b.leave("loop end", here=True)
