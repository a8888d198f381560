"""Instructions, blocks and resume points."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from wager.compiler.ir.ops import ALIAS, EFFECT, GUARD, OPS, PURE, Kind, Op
from wager.compiler.ir.types import BOOL, EVERYTHING, FLOAT, INT, MAYBE, REFERENCES, TYPES, Place, Summary, Type


class Bet(NamedTuple):
    """What a guard stands for, so that its failures can be counted and reported."""

    code: int
    offset: int
    reason: str
    may_hoist: bool = True
    may_force: bool = True
    """Its exit is right even when the condition holds."""

    def hoisted(self) -> Bet:
        return self._replace(reason=self.reason.removesuffix("/hoist") + "/hoist")


class Step(NamedTuple):
    """One call that an exit makes. An operand is `("arg", i)`, `("step", i)`, `("word", n)` or `("given", 0)`."""

    stub: str
    operands: tuple[tuple[str, int], ...]


@dataclass(eq=False)
class Resume:
    """How to give control back to the interpreter. Any number of guards may share one.

    An exit runs the `rebuild` steps, releases what compiled code owns (`dying` last, in order), then runs `finish`.
    """

    args: list[Value] = field(default_factory=list)
    rebuild: list[Step] = field(default_factory=list)
    finish: list[Step] = field(default_factory=list)
    dying: list[int] = field(default_factory=list)


class Value:
    """An instruction, which is also its result."""

    __slots__ = ("id", "op", "type", "args", "imm", "resume", "bet", "block", "releases", "recovered")

    def __init__(self, number: int, op: Op, result: Type, args: list[Value], imm: Any) -> None:
        self.id, self.op, self.type, self.args, self.imm = number, op, result, args, imm
        self.resume: Resume | None = None
        self.bet: Bet | None = None
        self.block: Block | None = None
        self.releases: tuple[Value, ...] = ()
        """The references that an exit from here must give up."""
        self.recovered = False
        """Only exits use it, so they work it out for themselves."""

    @property
    def constant(self) -> Any:
        return self.imm if self.op is _CONST else None

    @property
    def root(self) -> Value:
        value = self
        while value.op.ownership is ALIAS:
            value = value.args[0]
        return value

    @property
    def kind(self) -> Kind:
        return PURE if self.op is _CALL and self.imm.pure else self.op.kind

    @property
    def reads(self) -> tuple[str, ...]:
        if self.op is _CALL:
            regions: tuple[str, ...] = self.imm.reads
            return regions
        if self.op.kind is PURE and isinstance(self.imm, Place):
            return (self.imm.region,)
        return (TYPES,) if self.op is _GUARD_VERSION else ()

    @property
    def writes(self) -> tuple[str, ...]:
        if self.op.kind is not EFFECT:
            return ()
        if self.op is _CALL or self.op is _INVOKE:
            regions: tuple[str, ...] = self.imm.writes
            return regions
        if self.op.writes_place:
            return (self.imm.region,)
        return (EVERYTHING,) if self.imm == "foreign" else ()

    @property
    def frees(self) -> bool:
        """It may free objects, though none whose death anything could notice."""
        return bool(self.imm.frees) if self.op is _INVOKE else self.op.name == "drop" and self.imm == "plain"

    @property
    def stolen(self) -> list[Value]:
        if self.op is _INVOKE:
            return [self.args[index] for index in self.imm.steals]
        if self.op.name == "hand_back":
            return [arg for arg in self.args if arg.type in REFERENCES]
        if self.op is _CALL:
            letters = self.imm.parameters.replace("+", "s" * len(self.args))
            return [arg for arg, letter in zip(self.args, letters, strict=False) if letter == "s"]
        return [] if self.op.steals is None else [self.args[self.op.steals]]

    @property
    def uses(self) -> list[Value]:
        return self.args + self.resume.args if self.resume else self.args

    def become(self, name: str, args: list[Value], imm: Any = None) -> None:
        self.op, self.args, self.imm = OPS[name], args, imm
        if self.op.kind is not GUARD:
            self.resume = self.bet = None

    def __repr__(self) -> str:
        return f"v{self.id}"


_CONST, _CALL, _INVOKE, _GUARD_VERSION = OPS["const"], OPS["call"], OPS["invoke"], OPS["guard_version"]


class Block:
    __slots__ = ("id", "phis", "body", "predecessors", "successors")

    def __init__(self, number: int) -> None:
        self.id = number
        self.phis: list[Value] = []
        self.body: list[Value] = []
        self.predecessors: list[Block] = []
        self.successors: list[Block] = []

    def connect(self, successor: Block) -> None:
        self.successors.append(successor)
        successor.predecessors.append(self)

    def __repr__(self) -> str:
        return f"b{self.id}"


class Graph:
    """No edge goes from a block with two successors to one with two predecessors."""

    def __init__(self) -> None:
        self.value_count = self.block_count = 0
        self._floating: dict[tuple[Any, ...], Value] = {}
        self.blocks = [self.new_block()]
        """In reverse postorder, once `order` has been called."""
        self.true, self.false = self.const(True), self.const(False)
        self.null = self.floating("const", MAYBE, 0)
        self.summary: Summary | None = None
        self.parameters: list[Value] = []
        self.codes: list[int] = []
        """The callees whose code it holds."""
        self.vector_loops: dict[Block, Any] = {}
        """By header, the loops whose turns can be done several at a time."""

    def parameter(self, result: Type) -> Value:
        self.parameters.append(self.floating("param", result, f"a{len(self.parameters)}"))
        return self.parameters[-1]

    def new_block(self) -> Block:
        self.block_count += 1
        return Block(self.block_count - 1)

    def new_value(self, op: Op, result: Type, args: list[Value], imm: Any = None) -> Value:
        self.value_count += 1
        return Value(self.value_count - 1, op, result, args, imm)

    def floating(self, name: str, result: Type, imm: Any) -> Value:
        key = name, result, struct.pack("d", imm) if isinstance(imm, float) else imm
        if key not in self._floating:
            self._floating[key] = self.new_value(OPS[name], result, [], imm)
        return self._floating[key]

    def const(self, value: bool | int | float) -> Value:
        return self.floating("const", {bool: BOOL, int: INT, float: FLOAT}[type(value)], value)

    def values(self) -> Iterator[Value]:
        for block in self.blocks:
            yield from block.phis
            yield from block.body

    def order(self) -> None:
        entry = self.blocks[0]
        finished, seen, stack = [], {entry}, [(entry, reversed(entry.successors))]
        while stack:
            following = next((block for block in stack[-1][1] if block not in seen), None)
            if following is None:
                finished.append(stack.pop()[0])
            else:
                seen.add(following)
                stack.append((following, reversed(following.successors)))
        self.blocks = finished[::-1]

    def replace(self, replacements: dict[Value, Value]) -> None:
        """Remove each key, and make its users use the value."""
        if not replacements:
            return
        resumes: set[Resume] = set()
        for block in self.blocks:
            block.phis = [phi for phi in block.phis if phi not in replacements]
            block.body = [value for value in block.body if value not in replacements]
            for value in block.phis + block.body:
                forward(value.args, replacements)
                if value.resume and value.resume not in resumes:
                    resumes.add(value.resume)
                    forward(value.resume.args, replacements)


def forward(args: list[Value], replacements: dict[Value, Value]) -> None:
    for index, arg in enumerate(args):
        while arg in replacements:
            arg = args[index] = replacements[arg]
