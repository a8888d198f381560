"""What is left of an instruction once the Python function that it called has returned."""

from __future__ import annotations

from typing import NamedTuple

from wager.cpython.layout import COUNTS_C_CALLS

PLAIN, CONSTRUCT, DISCARD, TRUTH, FALSITY, LENGTH, OPERATE, OPERATE_IN_PLACE, COMPARE, COMPARE_TO_BOOL = range(10)
CONSUME, RESUME, FUSE = 10, 11, 12
KIND_BITS = 4


class Sequel(NamedTuple):
    kind: int = PLAIN
    held: int = 0
    """How many of the instruction's operands lie under the function on the stack, until it returns."""
    detail: int = 0
    """The operator, the comparison or the consumer."""
    repeats: bool = False
    """The instruction then runs again, on the result."""

    @property
    def word(self) -> int:
        return self.detail << KIND_BITS | self.kind

    @property
    def extra_depth(self) -> int:
        return int(COUNTS_C_CALLS and self.kind in (CONSTRUCT, COMPARE, COMPARE_TO_BOOL))

    @property
    def is_trivial(self) -> bool:
        return self.kind == PLAIN and not self.held
