"""A vector loop runs ahead of its scalar one, and stores nothing until every lane has passed every guard.

Whatever it cannot do, it leaves to the scalar loop: the last few turns, a failing guard, a signal, or overlap.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import combinations

from wager.compiler.codegen.arithmetic import Arithmetic, llvm_type
from wager.compiler.codegen.lookups import pending
from wager.compiler.codegen.module import LIKELY, Function
from wager.compiler.ir.graph import Block, Value
from wager.compiler.passes.vectorise import VectorLoop

LANES = 8
_TYPE, _OVERLOAD = re.compile(r"(?<![.\w])(i\d+|double|float)\b"), re.compile(r"\.([if]64)\(")


def run_in_lanes(f: Function, plan: VectorLoop, preheader: Block, name: Callable[[Value], str]) -> dict[Value, str]:
    """Gives the value with which each phi is to start the scalar loop."""
    return _Lanes(f, plan, name).run(preheader)


class _Lanes(Arithmetic):
    def __init__(self, function: Function, plan: VectorLoop, name: Callable[[Value], str]) -> None:
        super().__init__(function)
        self.plan, self.name = plan, name
        self.blocks = {plan.counter.phi.block, plan.accesses[-1].block}
        self.vectors: dict[Value, str] = {}
        self.conditions: list[tuple[Value, str]] = []
        self.arrivals: list[tuple[dict[Value, str], str]] = []
        self.done = function.fresh()

    def run(self, preheader: Block) -> dict[Value, str]:
        f, counter = self.f, self.plan.counter
        header = counter.phi.block
        assert header
        edge = header.predecessors.index(preheader)
        starts = {phi: self.name(phi.args[edge]) for phi in header.phis}
        stop = self.name(counter.stop)
        self._only_if(f.compare("slt", starts[counter.phi], stop), starts)
        turns = f.emit(f"sub i64 {stop}, {starts[counter.phi]}")
        self._only_if(f.compare("uge", turns, LANES), starts)
        for earlier, later in combinations(self.plan.accesses, 2):
            if "store" in (earlier.op.name, later.op.name):
                self._only_if(self._are_apart(earlier, later, starts[counter.phi], turns), starts)
        top, entrance = f.fresh(), f.label
        f.jump(top)
        f.start(top)
        line, current = len(f.lines) - 1, {phi: "%" + f.fresh() for phi in starts}
        self._only_if(f.compare("uge", f.emit(f"sub i64 {stop}, {current[counter.phi]}"), LANES), current)
        self._only_if(f.compare("eq", pending(f), 0), current)
        self._run_turns(current)
        following = {phi: self._last_lane(phi.args[1 - edge]) for phi in starts}
        following[counter.phi] = f.emit(f"add i64 {current[counter.phi]}, {LANES}")
        for phi, name in current.items():
            arrivals = f"[{starts[phi]}, %{entrance}], [{following[phi]}, %{f.label}]"
            f.lines[line] += f"\n{name} = phi {llvm_type(phi.type)} {arrivals}"
        f.jump(top)
        f.start(self.done)
        return {
            phi: f.phi([(names[phi], label) for names, label in self.arrivals], llvm_type(phi.type)) for phi in starts
        }

    def _only_if(self, condition: str, phis: dict[Value, str]) -> None:
        self.arrivals.append((phis, self.f.label))
        self.f.only_if(condition, self.done, LIKELY)

    def _at_turn(self, value: Value, turn: str) -> str:
        """An address or an index, for one value of the counter."""
        if value.block not in self.blocks:
            return self.name(value)
        if value.root is not value:
            return self._at_turn(value.root, turn)
        if value is self.plan.counter.phi:
            return turn
        return self.lower(value, [self._at_turn(arg, turn) for arg in value.args])

    def _are_apart(self, earlier: Value, later: Value, first: str, turns: str) -> str:
        """Whether it makes no difference that a group of turns does all its loads, and then each store in order."""
        f = self.f
        store, other = (later, earlier) if later.op.name == "store" else (earlier, later)
        size, moves = store.imm.size, other.args[0].block in self.blocks
        start, other_start = (
            f.emit(f"add i64 {self._at_turn(each.args[0], first)}, {each.imm.offset}") for each in (store, other)
        )
        gap = f.emit(f"sub i64 {start}, {other_start}")
        if moves and other.imm.size == size:
            low, high = str(0 if store is later else -size), str(LANES * size)
        else:
            low = f.emit(f"mul i64 {turns}, {-size}")
            high = f.emit(f"mul i64 {turns if moves else 1}, {other.imm.size}")
        return f.emit(f"or i1 {f.compare('sle', gap, low)}, {f.compare('sge', gap, high)}")

    def _run_turns(self, phis: dict[Value, str]) -> None:
        f, turn = self.f, phis[self.plan.counter.phi]
        offsets = ", ".join(f"i64 {lane}" for lane in range(LANES))
        self.vectors[self.plan.counter.phi] = f.emit(f"add <{LANES} x i64> {self._splat('i64', turn)}, <{offsets}>")
        for step in self.plan.steps:
            if step.op.name == "load":
                # A bounds check may have been dropped because of an earlier guard on ints.
                if any(guard.args[-1].op.name != "fcmp" for guard, _ in self.conditions):
                    self._check(phis)
                address = self._at_turn(step.args[0], turn)
                if step.args[0].block in self.blocks:
                    self.vectors[step] = self._in_lanes(step, [address])
                else:
                    self.vectors[step] = self._splat(llvm_type(step.type), self.lower(step, [address]))
            elif step.op.name != "store":
                self.vectors[step] = self._in_lanes(step, list(map(self._vector, step.args)))
        self._check(phis)
        for step in self.plan.accesses:
            if step.op.name == "store":
                self._in_lanes(step, [self._at_turn(step.args[0], turn), self._vector(step.args[1])])

    def _in_lanes(self, value: Value, args: list[str]) -> str:
        """The scalar lowering, with each type made a vector."""
        lines, first = self.f.lines, len(self.f.lines)
        result = self.lower(value, args)
        for index, line in enumerate(lines[first:], first):
            if "inttoptr" not in line and "getelementptr" not in line:
                line = _OVERLOAD.sub(rf".v{LANES}\1(", _TYPE.sub(rf"<{LANES} x \1>", line))
                lines[index] = line + ", align 1" * (" ptr " in line)
        return result

    def require(self, value: Value, condition: str) -> None:
        self.conditions.append((value, condition))

    def _check(self, phis: dict[Value, str]) -> None:
        if self.conditions:
            f, passed = self.f, self.conditions.pop()[1]
            while self.conditions:
                passed = f.emit(f"and <{LANES} x i1> {passed}, {self.conditions.pop()[1]}")
            self._only_if(f.emit(f"call i1 @llvm.vector.reduce.and.v{LANES}i1(<{LANES} x i1> {passed})"), phis)

    def _splat(self, kind: str, scalar: str) -> str:
        vector = f"<{LANES} x {kind}>"
        first = self.f.emit(f"insertelement {vector} poison, {kind} {scalar}, i32 0")
        return self.f.emit(f"shufflevector {vector} {first}, {vector} poison, <{LANES} x i32> zeroinitializer")

    def _vector(self, value: Value) -> str:
        if value not in self.vectors:
            self.vectors[value] = self._splat(llvm_type(value.type), self.name(value))
        return self.vectors[value]

    def _last_lane(self, value: Value) -> str:
        if value.block not in self.blocks:
            return self.name(value)
        return self.f.emit(f"extractelement <{LANES} x {llvm_type(value.type)}> {self.vectors[value]}, i32 {LANES - 1}")
