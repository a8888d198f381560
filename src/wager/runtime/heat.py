"""Where the samples have found the interpreter."""

from __future__ import annotations

from wager.cpython.memory import WORD
from wager.runtime.stubs import Stubs
from wager.runtime.system import allocate, c, object_in
from wager.snapshot.shared import MOST_SAMPLED, SAMPLE_DEPTH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType

HALF_LIFE, RECENT = 64, 64
"""In samples."""
SCATTERED, FOCUSED = 0.75, 0.93
"""How often a sample finds code that a recent one did: in large libraries, and in most scripts."""


class Heat:
    """Code objects are known by address, so that none is kept alive."""

    def __init__(self) -> None:
        self.sample_count = 0
        self._repeats = 0.0
        self._weights: dict[int, float] = {}
        self._recent: list[int] = []
        self._slots = allocate(8 * MOST_SAMPLED)

    @property
    def focus(self) -> float:
        """From 0 to 1: how much of the time is in a few functions, whose compiling would soon be repaid."""
        return min(max(self._repeats - SCATTERED, 0) / (FOCUSED - SCATTERED), 1) ** 2

    def of(self, address: int) -> float:
        return self._weights.get(address, 0.0)

    def cool(self, address: int, factor: float) -> None:
        self._weights[address] = self.of(address) * factor

    def sample(self, stubs: Stubs) -> list[CodeType]:
        """The codes at the top of each thread's stack. A frame counts for less the more frames lie over it."""
        codes: dict[int, CodeType] = {}
        for index in range(stubs.sample(self._slots)):
            slot = self._slots + 8 * index
            if address := WORD[slot]:
                if address not in codes:
                    self._weights[address] = self.of(address) + 1 / (1 + index % SAMPLE_DEPTH / 4)
                codes[address] = object_in(slot)
                c.Py_DecRef(address)
        self.sample_count += 1
        if codes:
            self._note_running(next(iter(codes)))
        if self.sample_count % HALF_LIFE == 0:
            self._weights = {address: weight / 2 for address, weight in self._weights.items() if weight > 0.2}
        return list(codes.values())

    def _note_running(self, address: int) -> None:
        self._repeats += ((address in self._recent) - self._repeats) / min(1 + self.sample_count / 2, RECENT)
        self._recent = [address, *self._recent[: RECENT - 1]]
