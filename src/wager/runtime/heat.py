"""Where the samples have found the interpreter."""

from __future__ import annotations

from wager.cpython.memory import WORD
from wager.runtime.stubs import Stubs
from wager.runtime.system import allocate, c, object_in
from wager.snapshot.shared import MOST_SAMPLED, SAMPLE_DEPTH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType

HALF_LIFE, RECENT = 64, 16
"""In samples."""


class Heat:
    """Code objects are known by address, so that none is kept alive."""

    def __init__(self) -> None:
        self.sample_count = 0
        self.focus = 0.0
        """How often the running code is one that a recent sample found."""
        self._weights: dict[int, float] = {}
        self._recent: list[int] = []
        self._slots = allocate(8 * MOST_SAMPLED)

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
        self.focus += ((address in self._recent) - self.focus) / min(self.sample_count, 2 * RECENT)
        self._recent = [address, *self._recent[: RECENT - 1]]
