"""The builder: emits instructions, simplifying as it goes, and places bets."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NoReturn

from wager.compiler.frontend.call_graph import CallGraph
from wager.compiler.frontend.estimate import HELPER, Estimate
from wager.compiler.frontend.kinds import NONE_TYPE
from wager.compiler.frontend.resume import capture
from wager.compiler.frontend.state import GLOBAL, Bytecode, Frame, Key, State
from wager.compiler.frontend.values import Boxed, Item, Number, is_cached_int
from wager.compiler.ir import rules
from wager.compiler.ir.graph import Bet, Graph, Resume, Value
from wager.compiler.ir.ops import ALIAS, CHOICE, GUARD, OPS, OWNED
from wager.compiler.ir.types import BOOL, FIXED, INT, MAYBE, OBJECT, SOLID, THREAD, TYPES, Place, Routine, Type
from wager.cpython.bytecode import Instruction
from wager.cpython.layout import PAIRED_ITERATORS, L
from wager.cpython.memory import Field
from wager.snapshot.request import Constant, Operand, Snapshot, TypeFacts
from wager.snapshot.shared import MANY_TYPES, SAW_NEGATIVE

if TYPE_CHECKING:
    from wager.compiler.frontend.subroutines import Subroutine

MOST_LOSSES = 99
MOST_VALUES = 9000
"""Past this, a unit takes in no more callees."""
_ERRORS = ("missing", "range", "quiet", "shape")
"""Bets that an instruction which raises is likely to lose."""
_FARTHEST_USE = 24
_CHANGE_NOTHING = frozenset(
    """nop move pop copy swap push_null copy_free_vars load_local load_const load_int load_deref load_global load_attr
    load_method binary unary compare contains is not to_bool branch branch_or_pop jump build_tuple unpack_sequence
    get_item get_slice build_slice call return""".split()
)
"""If one of these changes anything outside its own frame, even a virtual object, it does so by a write."""
NO_FEEDBACK = Operand([], 0)


class Declined(Exception):
    """This code is better left to the interpreter."""


class NeedsFrame(Exception):
    """Foreign code can run in what was to be a subroutine."""


class PathEnded(Exception):
    """Control does not go on from here."""


Handler = Callable[["Builder", Any], object]
HANDLERS: dict[str, Handler] = {}
SPECIAL_CASES: dict[str, list[Handler]] = {}


def handles(ops: str) -> Callable[[Handler], Handler]:
    """Register the translation of neutral instructions. It must leave the stack alone until its last guard."""

    def register(handler: Handler) -> Handler:
        HANDLERS.update(dict.fromkeys(ops.split(), handler))
        return handler

    return register


def tries(ops: str) -> Callable[[Handler], Handler]:
    """Register a special case, which says whether it has translated the instruction."""

    def register(handler: Handler) -> Handler:
        for op in ops.split():
            SPECIAL_CASES.setdefault(op, []).append(handler)
        return handler

    return register


class Compilation:
    """What the builders of one unit's graphs share."""

    def __init__(
        self, snapshot: Snapshot, build_graph: Callable[[Compilation, Callable[[Builder], None]], Graph]
    ) -> None:
        self.snapshot, self.build_graph = snapshot, build_graph
        self.bytecodes = [Bytecode(index, code) for index, code in enumerate(snapshot.codes)]
        self.names: dict[int | str, str] = {name.value: name.symbol for code in snapshot.codes for name in code.names}
        self.subroutines: list[Subroutine] = []
        self.subroutine_count = 0
        self.framed: set[int] = set()
        """Callees that need a real frame, and so can be neither subroutines nor fused generators."""
        self.impure: set[tuple[int, int]] = set()
        """Calls whose key functions have turned out to change something."""
        self.call_graph = CallGraph(self.bytecodes)
        self.growing: list[Graph] = []
        self.last_estimate = Estimate()
        """Of the graph that was finished last."""

    def is_large(self) -> bool:
        graphs = [*self.growing, *(subroutine.graph for subroutine in self.subroutines if subroutine.graph)]
        return sum(graph.value_count for graph in graphs) > MOST_VALUES


class Builder:
    def __init__(self, compilation: Compilation) -> None:
        self.compilation, self.snapshot, self.bytecodes = compilation, compilation.snapshot, compilation.bytecodes
        self.subroutine: Subroutine | None = None
        self._ignores_log = False
        self.graph = Graph()
        self.state = State(self.graph.blocks[0])
        self.frames: list[Frame] = []
        self.thread = self.graph.floating("param", INT, "thread")
        self.null = Boxed(self.graph.null)
        self.none = Boxed(self.symbol("_Py_NoneStruct", OBJECT), NONE_TYPE)
        self.dying: list[Value] = []
        """References that the current instruction has given up, but that have not been dropped yet."""
        self.drop_level = "plain"
        self.kept_on_entry = 0
        self.at_loop_header = self.must_rebuild = False
        self.frame_stack = self.call_floor = self.graph.null
        self.finite_checks: dict[Value, Value] = {}
        self.pinned: Resume | None = None
        """Where every exit goes while code is built on the bet that it changes nothing."""
        self.has_changed = False
        self.estimate = Estimate()
        self.go_to: Callable[[int], None]
        self.walk: Callable[[dict[int, State]], None]

    @property
    def is_frameless(self) -> bool:
        return self.subroutine is not None

    @property
    def is_loop(self) -> bool:
        return self.snapshot.is_loop and not self.subroutine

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
            self.state.resume, self.has_changed = None, True
        return value

    def attach_exit(self, value: Value, reason: str, resume: Resume) -> None:
        frame = self.frame
        value.resume = resume
        value.bet = Bet(frame.bytecode.index, frame.instruction.start, reason, not self.losses(reason + "/hoist"))

    def resume(self) -> Resume:
        if self.pinned:
            return self.pinned
        if self.state.resume is None:
            self.state.resume = capture(self)
        return self.state.resume

    def leave(self, reason: str, here: bool = False) -> NoReturn:
        """Exit to the interpreter. Unless `here`, it may be told to redo some pure work."""
        if here:
            self.state.resume = None
        # What has been made since the resume point may be all that holds an object that has been borrowed.
        held = [item.value.root for item in self.state.items() if isinstance(item, Boxed)] + self.dying
        made = [value for value in held if value.op.ownership in (OWNED, CHOICE) and value not in self.resume().args]
        self.emit("exit", *dict.fromkeys(made), bet=reason)
        raise PathEnded

    def losses(self, reason: str) -> int:
        """How many compilations have lost this bet at the current instruction."""
        if self.snapshot.generic:
            return MOST_LOSSES
        bytecode, start = self.frame.bytecode, self.instruction.start
        foreseen = reason in _ERRORS and start in bytecode.raising
        return max(bytecode.code.failures.get((start, reason), 0), foreseen)

    def feedback(self, index: int) -> Operand:
        site = self.frame.bytecode.code.sites.get(self.instruction.start)
        return site.operands[index] if site and index < len(site.operands) and not self._ignores_log else NO_FEEDBACK

    def seen_types(self, index: int) -> list[TypeFacts]:
        """The types that the log offers as a bet. Each lost bet adds to the log, until it is trusted no more."""
        operand = self.feedback(index)
        return [] if operand.flags & MANY_TYPES or self.losses("type") > 3 else operand.types

    def is_natural(self, index: int) -> bool:
        """Whether an operand has never been a negative int."""
        return not self.feedback(index).flags & SAW_NEGATIVE

    def result_feedback(self, consumed: int) -> tuple[Operand, str]:
        """What the log has of this instruction's result, where it is next seen, and the op that it is seen by."""
        bytecode, instruction = self.frame.bytecode, self.instruction
        here, following = bytecode.code.sites.get(instruction.start), bytecode.at.get(instruction.next, instruction)
        index = (here.depth if here else 0) - consumed - (following.arg - 1 if following.op == "swap" else 0)
        for _ in range(_FARTHEST_USE if here and not self._ignores_log else 0):
            instruction = bytecode.at.get(
                instruction.target or 0 if instruction.op == "jump" else instruction.next, instruction
            )
            site = bytecode.code.sites.get(instruction.start)
            if site and site.count:
                count = (
                    len(instruction.arg[0])
                    if instruction.op == "move"
                    else 1
                    if instruction.op.startswith("load")
                    else len(site.operands)
                )
                if site.depth <= index:
                    break
                if site.depth - 1 - index < min(count, len(site.operands)):
                    return site.operands[site.depth - 1 - index], instruction.op
        return NO_FEEDBACK, ""

    def is_overwritten_next(self, key: Key) -> bool:
        following = self.frame.bytecode.at.get(self.instruction.next, self.instruction)
        if following.op in ("store_name", "store_global"):
            return key == (GLOBAL, self.name(following.arg).value)
        return following.op == "move" and key[0] == self.frame.depth and key[1] in following.arg[0][:1]

    def translate(self, instruction: Instruction) -> None:
        self.state.replaced = {}
        self.has_changed |= instruction.op not in _CHANGE_NOTHING
        self.estimate.instructions += self.frame.frequency
        if instruction.op == "return" and instruction.arg is not None:
            HANDLERS["load_const"](self, instruction.arg)  # If an exit leaves it on the stack, it goes with the frame.
        elif PAIRED_ITERATORS and instruction.op in ("for_iter", "send"):
            self.state.open_gap(self.frame.depth, len(self.stack) - 1 - (instruction.op == "send"))
        elif PAIRED_ITERATORS and instruction.op in ("get_iter", "get_delegate"):
            self.state.open_gap(self.frame.depth, len(self.stack))
        if not any(attempt(self, instruction.arg) for attempt in SPECIAL_CASES.get(instruction.op, ())):
            HANDLERS.get(instruction.op, HANDLERS["unsupported"])(self, instruction.arg)

    def const(self, value: bool | int | float) -> Value:
        return self.graph.const(value)

    def symbol(self, name: str, result: Type = INT) -> Value:
        return self.graph.floating("symbol", result, name)

    def code_object(self, frame: Frame) -> Value:
        return self.symbol(frame.bytecode.code.symbol, SOLID)

    def position_in(self, bytecode: Bytecode, offset: int) -> Value:
        """The address of a code unit, as a frame shows it."""
        return self.emit("add", self.symbol(bytecode.code.symbol), self.const(L.code_units.offset + 2 * offset))

    def name(self, index: int) -> Constant:
        return self.frame.bytecode.code.names[index]

    def name_object(self, text: int | str) -> Value:
        return self.symbol(self.compilation.names[text], OBJECT)

    def integer(self, raw: Value | int) -> Number:
        raw = self.const(raw) if isinstance(raw, int) else raw
        return Number(
            "int", raw, self.symbol(f"small_int{raw.constant}", OBJECT) if is_cached_int(raw) else self.graph.null
        )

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

    def member(self, owner: Value, symbol: str | Value) -> Value:
        """An attribute of a class whose version has been checked through `owner`."""
        value = self.emit(
            "member", owner, self.symbol(symbol) if isinstance(symbol, str) else symbol, imm=Place(0, 8, TYPES)
        )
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
        self.estimate.interruptions += HELPER * self.frame.frequency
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

    def cases(self, choices: list[tuple[Value, Callable[[], object]]], percentage: int | None = None) -> None:
        """Finish the instruction in a way of its own where each condition holds, and carry on where none does."""
        frame, instruction, dying = self.frame, self.instruction, self.dying
        for condition, act in choices:
            chosen, others = self.branch(condition, percentage)
            if chosen:
                self.state, self.dying = chosen, list(dying)
                try:
                    act()
                    self.go_to(instruction.next)
                except PathEnded:
                    pass
            if not others:
                raise PathEnded
            self.state, self.dying, frame.instruction, frame.offset = others, dying, instruction, instruction.start

    def attempt(self, action: Callable[[], Value], reason: str) -> Value:
        """Make a call that either has its effect, or gives zero and has none."""
        result = action()
        if result.type is MAYBE:
            result = self.emit("guard_bound", result, bet=reason)
        else:
            result = self.checked(result, self.compare("!=", result, 0), reason)
        assert result.bet
        result.bet = result.bet._replace(may_force=False)
        self.state.resume = None
        return result

    def require_memory(self, succeeded: Value) -> None:
        self.attempt(lambda: succeeded, "memory")

    def poll(self) -> None:
        self.state.resume, self.at_loop_header, self.has_changed = None, True, True
        self.emit("poll", bet="poll")
        self.at_loop_header = False

    def typed(self, value: Value, kind: str | None) -> Boxed:
        return Boxed(value if not kind or rules.is_inert_type(kind) else self.emit("assume", value, result=SOLID), kind)

    def depth_left(self) -> Value:
        return self.graph.parameters[1] if self.subroutine else self.load(self.thread, L.thread_depth_left, THREAD)

    def unlinked_depth(self) -> int:
        return sum(1 + frame.sequel.extra_depth for frame in self.frames[max(self.state.linked, 1) :])

    def leave_if_rarely_foreign(self) -> None:
        """It is better for a subroutine to exit now and then than to need a frame."""
        bytecode = self.frame.bytecode
        offsets = [offset for offset in bytecode.code.sites if offset <= self.instruction.start]
        if (
            self.subroutine
            and not self.losses("unseen")
            and bytecode.code.sites[max(offsets)].count * 200 < bytecode.calls
        ):
            self.leave("unseen")

    @contextmanager
    def without_feedback(self) -> Iterator[None]:
        self._ignores_log = True
        try:
            yield
        finally:
            self._ignores_log = False
