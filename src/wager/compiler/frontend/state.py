"""The tracked state: what the locals, globals and stack hold on one path, and how far the real frames lag."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from wager.compiler.frontend.sequels import RESUME, Sequel
from wager.compiler.frontend.values import Item, Virtual, within
from wager.compiler.ir.graph import Block, Resume, Value
from wager.compiler.ir.types import SLOTS
from wager.cpython.bytecode import ENDS_FLOW, Instruction
from wager.cpython.flow import Flow, entrances, first_statement, handling, live_locals
from wager.cpython.layout import L
from wager.snapshot.request import Code, Site

GLOBAL = -1
Key = tuple[int, int | str]
"""A local as (frame depth, index), or one of the outermost frame's globals as (GLOBAL, name)."""


class Home(NamedTuple):
    """A variable. While `dirty` is true, memory holds nothing, or under a number perhaps a stale inert object.

    If `dirty` is not a constant, the item means nothing when it is false. A variable without a home is in memory.
    """

    item: Item
    dirty: Value


class Bytecode:
    """A code object and its analyses."""

    def __init__(self, index: int, code: Code) -> None:
        self.index, self.code = index, code
        code.sites |= dict.fromkeys(code.unseen, Site(0, 0, []))
        self.instructions = [Instruction(*fields) for fields in code.instructions]
        self.at = {instruction.start: instruction for instruction in self.instructions}
        self.frame_length = L.frame_slots.offset + 8 * (len(code.slots) + code.stack_size)
        self.start = first_statement(self.instructions)
        self.calls = code.sites[self.start].count if self.start in code.sites else 0

    @cached_property
    def flow(self) -> Flow:
        return Flow(self.instructions, self.code.handlers)

    @cached_property
    def live(self) -> dict[int, int]:
        return live_locals(self.instructions, self.code.handlers)

    @cached_property
    def handling(self) -> set[int]:
        return handling(self.instructions) if self.code.handlers else set()

    @cached_property
    def raising(self) -> set[int]:
        """Logged instructions after which the log's counts drop, with no branch to explain it."""
        found, start, count = set(), 0, 0
        for instruction in self.instructions:
            if site := self.code.sites.get(instruction.start):
                found |= {start} if count - site.count > 3 + count // 500 else set()
                start, count = instruction.start, site.count
            count *= instruction.target is None and instruction.op not in (*ENDS_FLOW, "yield")
        return found

    @cached_property
    def entrances(self) -> int:
        """How often the log has seen it called or resumed."""
        return sum(
            self.code.sites[offset].count for offset in entrances(self.instructions) if offset in self.code.sites
        )

    @cached_property
    def counts(self) -> dict[int, int]:
        """How often the log has seen each instruction run."""
        counts, count = {}, max(self.calls, 1)
        for instruction in self.instructions:
            site = self.code.sites.get(instruction.start)
            count = counts[instruction.start] = site.count if site else count
            count *= instruction.op not in ENDS_FLOW
        return counts

    @cached_property
    def seen(self) -> list[Instruction]:
        return [instruction for instruction in self.instructions if self.counts[instruction.start]]

    @property
    def seen_size(self) -> int:
        return len(self.seen)

    @cached_property
    def uses_globals(self) -> bool:
        return any("global" in instruction.op or instruction.op == "make_function" for instruction in self.instructions)

    @cached_property
    def makes_calls(self) -> bool:
        """Of Python functions."""
        callees = [
            callee for site in self.code.sites.values() for operand in site.operands for callee in operand.callees or ()
        ]
        return any(callee.code is not None or callee.initialiser for callee in callees)

    def runs(self, op: str) -> bool:
        return any(instruction.op == op for instruction in self.seen)

    def handler(self, offset: int) -> tuple[int, int] | None:
        return next((entry[2:] for entry in self.code.handlers if entry[0] <= offset < entry[1]), None)


@dataclass
class Frame:
    """An activation that the builder is inside: the outermost one, or an inlined call."""

    bytecode: Bytecode
    depth: int
    address: Value
    globals: Value
    builtins: Value
    instruction: Instruction
    offset: int
    """Where the interpreter would resume."""
    base: int = 0
    """Where its stack starts. An inlined frame's function lies just under that."""
    room: int = 0
    """Bytes of the frame stack in use, up to the end of this frame."""
    sequel: Sequel = field(default_factory=Sequel)
    returns: list[State] = field(default_factory=list)
    raised: list[State] = field(default_factory=list)
    yields: list[State] = field(default_factory=list)
    path: tuple[tuple[int, int], ...] = ()
    weight: float = 1.0
    """Scales the counts in its log to those of the outermost frame."""

    @property
    def region(self) -> str:
        """Of its slots. One generator may be resumed at several depths."""
        if self.sequel.kind == RESUME:
            return f"{SLOTS}+:generator{self.bytecode.index}"
        return f"{SLOTS}{'+' if self.depth else ''}:{self.depth}"

    @property
    def frequency(self) -> float:
        return self.weight * self.bytecode.counts[self.instruction.start]


@dataclass
class State:
    block: Block
    homes: dict[Key, Home] = field(default_factory=dict)
    stack: list[Item] = field(default_factory=list)
    linked: int = 1
    """How many frames really exist."""
    kept: int = 0
    """How many entries at the bottom of the stack are still in the real frame."""
    resume: Resume | None = None
    """Good until the next side effect: the interpreter can simply redo what has happened since."""
    safe: set[Value] = field(default_factory=set)
    """Objects that are still held by whatever they were loaded from, so that letting go of one does nothing."""
    positions: dict[int, int] = field(default_factory=dict)
    """What each real frame is known to show as its position."""
    replaced: dict[Item, Item] = field(default_factory=dict)
    versions: dict[Value, tuple[Value, frozenset[str]]] = field(default_factory=dict)
    """Objects whose types have been checked since foreign code last ran: each as checked, and the types."""
    gaps: dict[int, int] = field(default_factory=dict)
    """For each frame that is stepping a paired iterator, where in the stack the null has been left out."""
    calm: bool = True
    """No foreign code has run since the start of the function or of the loop's turn."""

    def fork(self, block: Block) -> State:
        copies = {
            name: getattr(self, name).copy()
            for name in ("homes", "stack", "safe", "positions", "replaced", "versions", "gaps")
        }
        forked = object.__new__(State)
        vars(forked).update(vars(self), block=block, **copies)
        return forked

    def items(self) -> Iterator[Item]:
        for home in self.homes.values():
            yield from within(home.item)
        for item in self.stack:
            yield from within(item)

    def holders(self, item: Item) -> int:
        return sum(other is item for other in self.items())

    def open_gap(self, depth: int, place: int) -> None:
        self.gaps[depth] = place
        del self.stack[place : place + 1]

    def close_gap(self, depth: int, null: Item) -> None:
        if (place := self.gaps.pop(depth, None)) is not None:
            self.stack.insert(place, null)

    def latest(self, item: Item) -> Item:
        """What has taken this item's place during the current instruction."""
        while item in self.replaced:
            item = self.replaced[item]
        return item

    def substitute(self, old: Item, new: Item) -> None:
        self.replaced[old] = new

        def updated(item: Item) -> Item:
            item = self.latest(item)
            if isinstance(item, Virtual):
                parts = tuple(map(updated, item.parts))
                if any(a is not b for a, b in zip(parts, item.parts, strict=True)):
                    self.replaced[item] = replace(item, parts=parts)
                    return self.replaced[item]
            return item

        self.stack[:] = map(updated, self.stack)
        for key, home in self.homes.items():
            if home.item is old or isinstance(home.item, Virtual):
                self.homes[key] = Home(updated(home.item), home.dirty)
