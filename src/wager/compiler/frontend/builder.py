"""The builder: emits instructions, simplifying as it goes, and places bets."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn

from wager.compiler.frontend.resume import capture
from wager.compiler.frontend.state import GLOBAL, Bytecode, Frame, Key, State
from wager.compiler.frontend.values import NONE_TYPE, Boxed, Item, Number
from wager.compiler.ir import rules
from wager.compiler.ir.graph import Bet, Graph, Resume, Value
from wager.compiler.ir.ops import ALIAS, GUARD, OPS
from wager.compiler.ir.types import BOOL, FIXED, INT, MAYBE, OBJECT, SOLID, TYPES, Place, Routine, Type
from wager.cpython.bytecode import Instruction
from wager.cpython.layout import L
from wager.cpython.memory import Field
from wager.snapshot.request import Constant, Operand, Snapshot, TypeFacts
from wager.snapshot.shared import MANY_TYPES, SAW_NEGATIVE

MOST_LOSSES = 99
NO_FEEDBACK = Operand([], 0)


class Declined(Exception):
    """This code is better left to the interpreter."""


class PathEnded(Exception):
    """Control does not go on from here."""


Handler = Callable[["Builder", Any], object]
HANDLERS: dict[str, Handler] = {}


def handles(ops: str) -> Callable[[Handler], Handler]:
    """Register the translation of neutral instructions. It must leave the stack alone until its last guard."""

    def register(handler: Handler) -> Handler:
        HANDLERS.update(dict.fromkeys(ops.split(), handler))
        return handler

    return register


class Builder:
    def __init__(self, snapshot: Snapshot, bytecodes: list[Bytecode]) -> None:
        self.snapshot, self.bytecodes = snapshot, bytecodes
        self.graph = Graph()
        self.state = State(self.graph.blocks[0])
        self.frames: list[Frame] = []
        self.thread = self.graph.floating("param", INT, "thread")
        self.null = Boxed(self.graph.null)
        self.none = Boxed(self.symbol("_Py_NoneStruct", OBJECT), NONE_TYPE)
        self.dying: list[Value] = []
        """References that the current instruction has given up, but that have not been dropped yet."""
        self.drop_level = "plain"
        self._names: dict[int | str, str] = {name.value: name.symbol for code in snapshot.codes for name in code.names}
        self.kept_on_entry = 0
        self.at_loop_header = False
        self.frame_stack = self.graph.null
        self.inlined: list[int] = []
        self.go_to: Callable[[int], None]
        self.run_inlined: Callable[[], None]

    @property
    def frame(self) -> Frame:
        return self.frames[-1]

    @property
    def instruction(self) -> Instruction:
        return self.frames[-1].instruction

    @property
    def stack(self) -> list[Item]:
        return self.state.stack

    def peek(self, depth: int = 0) -> Item:
        return self.state.stack[-1 - depth]

    def is_live(self, key: Key) -> bool:
        depth, index = key
        if depth == GLOBAL or not isinstance(index, int):
            return True
        frame = self.frames[depth]
        return bool(frame.bytecode.live.get(frame.offset, -1) >> index & 1)

    def emit(self, name: str, *args: Value, imm: Any = None, result: Type | None = None, bet: str = "") -> Value:
        op = OPS[name]
        if result is None:
            result = op.result or (args[0].type if op.ownership is ALIAS else args[-1].type)
        value = self.graph.new_value(op, result, list(args), imm)
        simpler = rules.simplify(self.graph, value)
        if simpler is not value:
            return simpler
        if value.op.kind is GUARD or (bet and op.kind is not GUARD):
            if name.startswith("guard") and args[-1] is self.graph.false and not bet.startswith(("merge", "nan")):
                self.leave(bet)
            self.attach_exit(value, bet, self.resume())
        value.block = self.state.block
        value.block.body.append(value)
        if value.writes:
            self.state.resume = None
        return value

    def attach_exit(self, value: Value, reason: str, resume: Resume) -> None:
        frame = self.frame
        value.resume = resume
        value.bet = Bet(frame.bytecode.index, frame.instruction.start, reason, not self.losses(reason + "/hoist"))

    def resume(self) -> Resume:
        if self.state.resume is None:
            self.state.resume = capture(self)
        return self.state.resume

    def leave(self, reason: str, here: bool = False) -> NoReturn:
        """Exit to the interpreter. Unless `here`, it may be told to redo some pure work."""
        if here:
            self.state.resume = None
        self.emit("exit", bet=reason)
        raise PathEnded

    def losses(self, reason: str) -> int:
        """How many compilations have lost this bet at the current instruction."""
        if self.snapshot.generic:
            return MOST_LOSSES
        return self.frame.bytecode.code.failures.get((self.instruction.start, reason), 0)

    def feedback(self, index: int) -> Operand:
        site = self.frame.bytecode.code.sites.get(self.instruction.start)
        return site.operands[index] if site and index < len(site.operands) else NO_FEEDBACK

    def seen_types(self, index: int) -> list[TypeFacts]:
        """The types that the log offers as a bet. Each lost bet adds to the log, until it is trusted no more."""
        operand = self.feedback(index)
        return [] if operand.flags & MANY_TYPES or self.losses("type") > 3 else operand.types

    def is_natural(self, index: int) -> bool:
        """Whether an operand has never been a negative int."""
        return not self.feedback(index).flags & SAW_NEGATIVE

    def is_overwritten_next(self, key: Key) -> bool:
        following = self.frame.bytecode.at[self.instruction.next]
        if following.op in ("store_name", "store_global"):
            return key == (GLOBAL, self.name(following.arg).value)
        return following.op == "move" and key[0] == self.frame.depth and key[1] in following.arg[0][:1]

    def translate(self, instruction: Instruction) -> None:
        self.state.replaced = {}
        HANDLERS.get(instruction.op, HANDLERS["unsupported"])(self, instruction.arg)

    def const(self, value: bool | int | float) -> Value:
        return self.graph.const(value)

    def symbol(self, name: str, result: Type = INT) -> Value:
        return self.graph.floating("symbol", result, name)

    def code_object(self, frame: Frame) -> Value:
        return self.symbol(frame.bytecode.code.symbol, SOLID)

    def name(self, index: int) -> Constant:
        return self.frame.bytecode.code.names[index]

    def name_object(self, text: int | str) -> Value:
        return self.symbol(self._names[text], OBJECT)

    def integer(self, raw: Value | int) -> Number:
        return Number("int", self.const(raw) if isinstance(raw, int) else raw, self.graph.null)

    def real(self, raw: Value) -> Number:
        return Number("float", raw, self.graph.null)

    def boolean(self, raw: Value | bool) -> Number:
        return Number("bool", self.const(raw) if isinstance(raw, bool) else raw, self.graph.null)

    def compare(self, relation: str, left: Value, right: Value | int) -> Value:
        return self.emit("cmp", left, self.const(right) if isinstance(right, int) else right, imm=relation)

    def negate(self, condition: Value) -> Value:
        return self.emit("xor", condition, self.graph.true)

    def select(self, condition: Value, chosen: Value, other: Value) -> Value:
        result = chosen.type if chosen.type is other.type else MAYBE if MAYBE in (chosen.type, other.type) else OBJECT
        return self.emit("select", condition, chosen, other, result=result)

    def guard(self, condition: Value, reason: str) -> None:
        assert condition.type is BOOL
        self.emit("guard", condition, bet=reason)

    def checked(self, value: Value, condition: Value, reason: str) -> Value:
        """The value, in a form that cannot be used before the condition has been checked."""
        return self.emit("guard_value", value, condition, bet=reason)

    def load(self, base: Value, field: Field, region: str = FIXED, op: str = "load") -> Value:
        return self.emit(op, base, imm=Place(field.offset, field.size, region), result=INT)

    def load_ref(self, base: Value, offset: int, region: str, result: Type = OBJECT) -> Value:
        return self.emit("load_ref", base, imm=Place(offset, 8, region), result=result)

    def borrow(self, base: Value, offset: int, region: str, result: Type = OBJECT) -> Boxed:
        """An object out of the heap, which holds it until something is next stored or freed."""
        value = self.load_ref(base, offset, region, result)
        self.state.safe.add(value)
        return Boxed(value)

    def member(self, owner: Value, symbol: str) -> Value:
        """An attribute of a class whose version has been checked through `owner`."""
        value = self.emit("member", owner, self.symbol(symbol), imm=Place(0, 8, TYPES))
        self.state.safe.add(value)
        return value

    def has_type(self, value: Value, facts: TypeFacts) -> Value:
        kind = self.load(value, L.type, TYPES)
        return self.compare(
            "==",
            self.load(kind, L.type_version, TYPES) if facts.version else kind,
            self.symbol(facts.version or facts.symbol),
        )

    def store(self, base: Value, field: Field, value: Value, region: str) -> None:
        self.emit("store", base, value, imm=Place(field.offset, field.size, region))

    def call(self, routine: Routine, *args: Value) -> Value:
        return self.emit("call", *args, imm=routine, result=routine.result)

    def branch(self, condition: Value, percentage: int | None = None) -> tuple[State | None, State | None]:
        """The states in which the condition is true and false, where each is possible."""
        state = self.state
        if condition.constant is not None:
            return (state, None) if condition.constant else (None, state)
        self.emit("branch", condition, imm=percentage)
        yes, no = self.graph.new_block(), self.graph.new_block()
        state.block.connect(yes)
        state.block.connect(no)
        return state.fork(yes), state.fork(no)
