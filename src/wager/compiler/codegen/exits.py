"""Exits are out of line and table-driven: machine code only copies live values to a record.

A table is three lists of steps, each ended by zero: those that rebuild frames, release references, and finish.
A step is the stub to call, the record's cell for its result, its operand count with a mask of the operands that
name cells, and then the operands.
"""

from __future__ import annotations

import struct
from collections.abc import Callable

from wager.compiler.codegen.linker import DATA
from wager.compiler.codegen.module import Function
from wager.compiler.ir.graph import Graph, Resume, Step, Value
from wager.compiler.ir.types import BOOL, FLOAT
from wager.snapshot.artefact import ROUTINE_EXITS, Guard
from wager.snapshot.shared import RECORD, UNIT

IS_FAILURE, IS_POLL, GUARD_SHIFT = 1, 2, 2
COUNT_BITS = 4
MOST_OPERANDS = 6
RETURNED = 1
"""A subroutine's status when it has not exited."""
_FEWEST_CELLS = 24


class UnitData:
    """The guards and the data that all of a unit's functions share."""

    def __init__(self, graphs: list[Graph]) -> None:
        self.guards: list[Guard] = []
        most_guards = 4 * sum(value.resume is not None for graph in graphs for value in graph.values())
        self.words: list[int | str] = [0] * (UNIT.counters.offset // 8 + most_guards)

    def add(self, *words: int | str) -> int:
        self.words += words
        return 8 * (len(self.words) - len(words))


class Exits:
    def __init__(
        self, function: Function, data: UnitData, recover: Callable[[list[Value]], list[str]], parent: str
    ) -> None:
        self.function, self._data, self._recover, self._parent = function, data, recover, parent
        self._groups: dict[tuple[Resume, tuple[Value, ...]], tuple[str, list[tuple[str, str]]]] = {}
        self._cell_count = _FEWEST_CELLS

    def target(self, value: Value, is_forced: bool = False) -> str:
        """The label to go to when `value` exits from the current block."""
        assert value.resume and value.bet
        code, offset, reason = value.bet.code, value.bet.offset, "forced" if is_forced else value.bet.reason
        flags = IS_POLL * (reason == "poll") | IS_FAILURE * (reason not in ROUTINE_EXITS)
        label, arrivals = self._groups.setdefault((value.resume, value.releases), (f"exit{len(self._groups)}", []))
        arrivals.append((str(len(self._data.guards) << GUARD_SHIFT | flags), self.function.label))
        self._data.guards.append((code, offset, reason))
        return label

    def record(self, resume: Resume, releases: tuple[Value, ...]) -> None:
        f = self.function
        roots = dict.fromkeys(value.root for value in (*resume.args, *releases))
        live = [value for value in roots if value.op.name not in ("const", "symbol")]
        for cell, (value, text) in enumerate(zip(live, self._recover(live), strict=True), 1):
            self.store(text, value, "%record.p", cell)
        table, cell_count = _encode(resume, releases, live)
        self._cell_count = max(self._cell_count, cell_count)
        f.lines.append(f"store i64 {self._data.add(*table)}, ptr %record.table")

    def cell(self, record: str, index: int) -> str:
        return self.function.emit(f"getelementptr i8, ptr {record}, i64 {RECORD.cells.offset + 8 * index}")

    def store(self, text: str, value: Value, record: str, index: int) -> None:
        f = self.function
        word = f.emit(f"zext i1 {text} to i64") if value.type is BOOL else text
        f.lines.append(f"store {'double' if value.type is FLOAT else 'i64'} {word}, ptr {self.cell(record, index)}")

    def link(self) -> None:
        self.function.lines.append(f"store i64 {self._parent}, ptr %record.p")

    def finish(self) -> None:
        f = self.function
        guards = []
        for (resume, releases), (label, arrivals) in self._groups.items():
            f.start(label)
            guards.append((f.phi(arrivals), label))
            self.record(resume, releases)
            f.jump("leave")
        f.prologue += [
            f"%record.p = alloca [{RECORD.cells.offset // 8 + self._cell_count} x i64]",
            "%record = ptrtoint ptr %record.p to i64",
            f"%record.table = getelementptr i8, ptr %record.p, i64 {RECORD.table.offset}",
        ]
        if guards:
            f.start("leave")
            guard = f.phi(guards)
            self.link()
            f.lines.append(f"ret i64 {f.call('leave', f.module.symbol(DATA), '%record', guard)}")


def _encode(resume: Resume, releases: tuple[Value, ...], live: list[Value]) -> tuple[list[int | str], int]:
    """A table, and the number of cells that it needs."""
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
    table: list[int | str] = []
    for phase in (steps[: len(resume.rebuild)], releasing, steps[len(resume.rebuild) :]):
        for step, result in phase:
            operands = [operand(*pair) for pair in step.operands]
            assert len(operands) <= MOST_OPERANDS
            mask = sum(is_cell << index for index, (is_cell, _) in enumerate(operands))
            table += [step.stub, result, mask << COUNT_BITS | len(operands), *(word for _, word in operands)]
        table.append(0)
    return table, unused + 1
