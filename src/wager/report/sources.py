"""A code object as its author sees it: lines, expressions, variables and the names of types."""

from __future__ import annotations

import linecache
from bisect import bisect_right
from types import CodeType

from wager.cpython.bytecode import Instruction, slot_names
from wager.cpython.layout import L
from wager.runtime.profiles import Profile, choices_at, operands_of
from wager.runtime.system import c_string, object_in
from wager.snapshot.shared import OPERAND

LONGEST_QUOTE = 60


class Source:
    def __init__(self, profile: Profile, code: CodeType) -> None:
        self.profile, self.code = profile, code
        self._spans = list(code.co_positions())
        self._starts = [instruction.start for instruction in profile.instructions]

    def instruction_at(self, offset: int) -> Instruction | None:
        index = bisect_right(self._starts, offset) - 1
        return self.profile.instructions[index] if index >= 0 and offset < len(self._spans) else None

    def line_of(self, instruction: Instruction) -> int:
        return self._spans[instruction.position][0] or self.code.co_firstlineno

    def quote(self, instruction: Instruction) -> str:
        """The expression that it belongs to."""
        first, last, start, end = self._spans[instruction.position]
        line = linecache.getline(self.code.co_filename, first or 0).encode(errors="replace")
        text = line[start : end if first == last else None].decode(errors="replace").strip()
        return (
            f"`{text[:LONGEST_QUOTE]}{'...' * (len(text) > LONGEST_QUOTE or first != last)}`" if text else "this line"
        )

    def stored_name(self, instruction: Instruction) -> str | None:
        if instruction.op == "move" and instruction.arg[0]:
            return slot_names(self.code)[instruction.arg[0][0]]  # type: ignore[no-any-return]
        return self.code.co_names[instruction.arg] if instruction.op in ("store_name", "store_global") else None

    def count(self, instruction: Instruction) -> int:
        return self.profile.count(instruction.start) if instruction.start in self.profile.sites else 0

    def operands(self, instruction: Instruction) -> list[tuple[list[str], int]]:
        """Top of the stack first: the names of the types that were logged, in the order first seen, and the flags."""
        site = self.profile.sites.get(instruction.start)
        return [(_type_names(operand), OPERAND.flags[operand]) for operand in (operands_of(site) if site else ())]


def _type_names(operand: int) -> list[str]:
    kinds = [object_in(slot)() for slot in choices_at(operand + OPERAND.types.offset)]
    return [c_string(L.type_name[id(kind)]).decode(errors="replace") for kind in kinds if kind is not None]
