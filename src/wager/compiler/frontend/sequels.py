"""What is left of an instruction once the Python function that it called has returned."""

from __future__ import annotations

from typing import NamedTuple

from wager.cpython.bytecode import release_order
from wager.cpython.layout import COUNTS_C_CALLS

PLAIN, CONSTRUCT, DISCARD, TRUTH, FALSITY, LENGTH, OPERATE, OPERATE_IN_PLACE, COMPARE, COMPARE_TO_BOOL = range(10)
CONSUME, RESUME, FUSE, CALL_OBJECT, MEMOISE = range(10, 15)
MOST_HELD = 3
KIND_MASK, BACKWARDS, DETAIL_SHIFT = 15, 16, 5


class Sequel(NamedTuple):
    kind: int = PLAIN
    held: int = 0
    """How many of the instruction's operands lie under the function on the stack, until it returns."""
    detail: int = 0
    """The operator, the comparison or the consumer."""
    repeats: bool = False
    """The instruction then runs again, on the result."""

    def word(self, op: str) -> int:
        """What `conclude_call` needs to know."""
        return self.detail << DETAIL_SHIFT | BACKWARDS * release_order(op, 2)[0] | self.kind

    @property
    def extra_depth(self) -> int:
        return int(COUNTS_C_CALLS and self.kind in (CONSTRUCT, COMPARE, COMPARE_TO_BOOL, CALL_OBJECT, MEMOISE))

    @property
    def is_trivial(self) -> bool:
        return self.kind == PLAIN and not self.held
