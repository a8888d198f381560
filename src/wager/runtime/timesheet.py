"""For a report: where the time has gone. The notes are taken without the GIL, so they see into calls of C."""

from __future__ import annotations

from time import monotonic

from wager.cpython.layout import L
from wager.runtime.system import SHARED, allocate
from wager.snapshot.shared import MOST_NOTES, NOTE, G

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType

BETWEEN_TOTALS = 0.02
"""In seconds, and in proportion to the run's length after the first."""


class Timesheet:
    def __init__(self) -> None:
        self.started = monotonic()
        self.seconds: dict[tuple[int, int, int], float] = {}
        """By the unit that was running; or else zero, the code's address and the offset in it."""
        self.codes: dict[int, CodeType] = {}
        self.failures = [(0.0, 0)]
        """The total of failed guards, at moments of the run."""
        self._last: tuple[float, tuple[int, int, int]] | None = None
        G.notes[SHARED], G.noted_thread[SHARED] = allocate(NOTE.length * MOST_NOTES), G.main_thread[SHARED]

    def remember(self, codes: list[CodeType]) -> None:
        """Only the addresses of these can be trusted."""
        self.codes.update((id(code), code) for code in codes)

    def collect(self) -> None:
        for note in range(G.notes[SHARED], G.notes[SHARED] + NOTE.length * G.note_count[SHARED], NOTE.length):
            unit, code = NOTE.unit[note], NOTE.code[note]
            self._close(NOTE.nanoseconds[note] / 1e9)
            offset = NOTE.position[note] - code - L.code_units.offset >> 1
            self._last = NOTE.nanoseconds[note] / 1e9, (unit, 0, 0) if unit else (0, code, offset)
        self._close(monotonic())
        G.note_count[SHARED], now = 0, monotonic() - self.started
        if now > self.failures[-1][0] + BETWEEN_TOTALS * max(now, 1):
            self.failures.append((now, G.failures[SHARED]))

    def _close(self, moment: float) -> None:
        """A note stands for the time until the next, which is long if C code keeps the GIL."""
        if self._last:
            since, key = self._last
            self.seconds[key], self._last = self.seconds.get(key, 0) + moment - since, (moment, key)
