"""Exits are out of line and table-driven: machine code only copies live values to a buffer.

A table is a list of steps, ended by zero. A step is the stub to call, the buffer cell for its result,
its operand count with a mask of the operands that name cells, and then the operands.
"""

from __future__ import annotations

import struct
from collections.abc import Callable

from wager.compiler.codegen.machine import DATA
from wager.compiler.codegen.module import Function
from wager.compiler.ir.graph import Resume, Step, Value
from wager.compiler.ir.types import BOOL, FLOAT
from wager.snapshot.artefact import ROUTINE_EXITS, Guard
from wager.snapshot.shared import UNIT

IS_FAILURE, IS_POLL, GUARD_SHIFT = 1, 2, 2
COUNT_BITS = 4
MOST_OPERANDS = 6


class Exits:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.guards: list[Guard] = []
        self._groups: dict[tuple[Resume, tuple[Value, ...]], tuple[str, list[tuple[str, str]]]] = {}

    def target(self, value: Value) -> str:
        """The label to go to when `value` exits from the current block."""
        assert value.resume and value.bet
        code, offset, reason, _ = value.bet
        which = (
            len(self.guards) << GUARD_SHIFT | IS_POLL * (reason == "poll") | IS_FAILURE * (reason not in ROUTINE_EXITS)
        )
        self.guards.append(Guard(code, offset, reason))
        label, arrivals = self._groups.setdefault((value.resume, value.releases), (f"exit{len(self._groups)}", []))
        arrivals.append((str(which), self.function.label))
        return label

    def finish(self, recover: Callable[[list[Value]], list[str]]) -> list[int | str]:
        """Emit every exit, and give the unit's data."""
        f = self.function
        data: list[int | str] = [0] * (UNIT.counters.offset // 8 + len(self.guards))
        tables, guards = [], []
        cell_count = 1
        for (resume, releases), (label, arrivals) in self._groups.items():
            f.start(label)
            guards.append((f.phi(arrivals), label))
            tables.append((str(8 * len(data)), label))
            live = [
                v
                for v in dict.fromkeys(v.root for v in (*resume.args, *releases))
                if v.op.name not in ("const", "symbol")
            ]
            for cell, (value, text) in enumerate(zip(live, recover(live), strict=True), 1):
                word = f.emit(f"zext i1 {text} to i64") if value.type is BOOL else text
                address = f.emit(f"getelementptr i64, ptr %buffer, i64 {cell}")
                f.lines.append(f"store {'double' if value.type is FLOAT else 'i64'} {word}, ptr {address}")
            f.jump("leave")
            cell_count = max(cell_count, _encode(resume, releases, live, data))
        if tables:
            f.prologue.append(f"%buffer = alloca [{cell_count} x i64]")
            f.start("leave")
            words = [f.phi(tables), f.phi(guards), f.emit("ptrtoint ptr %buffer to i64")]
            f.lines.append(f"ret i64 {f.call('leave', f.module.symbol(DATA), *words)}")
        return data


def _encode(resume: Resume, releases: tuple[Value, ...], live: list[Value], data: list[int | str]) -> int:
    """Add one table to the data, and give the number of cells that it needs."""
    cells = {value: cell for cell, value in enumerate(live, 1)}
    first_result = len(live) + 1
    args = [*resume.args, *releases]

    def operand(kind: str, number: int) -> tuple[bool, int | str]:
        if kind != "arg":
            return kind != "word", number + first_result * (kind == "step")
        value = args[number].root
        if value in cells:
            return True, cells[value]
        if value.type is FLOAT:
            return False, struct.unpack("q", struct.pack("d", value.imm))[0]
        return False, value.imm if value.op.name == "symbol" else int(value.imm)

    steps = [(step, first_result + index) for index, step in enumerate(resume.rebuild + resume.finish)]
    unused = first_result + len(steps)
    releasing = [(Step("release", (("arg", index),)), unused) for index in range(len(resume.args), len(args))]
    steps[len(resume.rebuild) : len(resume.rebuild)] = releasing
    for step, result in steps:
        operands = [operand(*pair) for pair in step.operands]
        assert len(operands) <= MOST_OPERANDS
        mask = sum(is_cell << index for index, (is_cell, _) in enumerate(operands))
        data += [step.stub, result, mask << COUNT_BITS | len(operands), *(word for _, word in operands)]
    data.append(0)
    return unused + 1
