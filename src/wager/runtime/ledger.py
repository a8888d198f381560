"""What wager has cost the program and what it has saved, in seconds. It spends only what it can afford."""

from __future__ import annotations

from time import monotonic, thread_time

from wager.runtime.profiles import Unit
from wager.runtime.supplier import CORES
from wager.runtime.system import SHARED
from wager.snapshot.artefact import Artefact, Refusal
from wager.snapshot.shared import G

CROSSING, LOGGED_EVENT, FAILURE, TICK = 30e-9, 35e-9, 300e-9, 50e-6
"""Prices: of a hook's call, a logged instruction, a failed guard, and taking the GIL."""
OVERDRAFT = 0.02
"""Allowed to a job that has begun, since half of one is worth little."""
FAIR_SAVING, FIRST_GUARDS = 0.65, 200
"""Credit starts as if code with this many guards had been compiled, with this saving."""
ALLOWANCE, LATE_ALLOWANCE, LATE = 0.004, 0.012, 4.0
"""The share of the run that may be spent even if nothing is gained, and what is added after some seconds."""
LEAST_CREDIT, MOST_CREDIT, EARLY_CREDIT = 0.03, 0.2, 0.16
"""What may be spent ahead of savings, and the share of the run so far that the second may come to."""
FIRST_CREDIT, SHORT_RUN = 0.005, 0.4
"""There is this much at once. The least credit and the overdraft come once the program has run this long."""
LEAST_HOPE, PROMISING, LARGEST_LOAN = 1.0, 2, 1.5
GRANT = 0.1
AMPLE, SHARE_WINDOW = 0.03, 0.03


def unit_profit(unit: Unit) -> float:
    return unit.saving * unit.seconds - CROSSING * unit.crossings - FAILURE * unit.failure_count


class Ledger:
    def __init__(self) -> None:
        self.focus = 0.0
        self.compiled_share = 0.0
        """Of the time just gone."""
        self._started = self._share_since = monotonic()
        self._compiled_before = 0
        self._mean_saving, self._guards = FAIR_SAVING, FIRST_GUARDS
        self._planning = self._worker = self._written_off = 0.0
        self._tick_started: float | None = None

    def begin_tick(self) -> None:
        self._tick_started = thread_time()
        if (window := monotonic() - self._share_since) > SHARE_WINDOW:
            self.compiled_share = (G.compiled_nanoseconds[SHARED] - self._compiled_before) / 1e9 / window
            self._share_since, self._compiled_before = monotonic(), G.compiled_nanoseconds[SHARED]

    def end_tick(self, worker_time: float) -> None:
        self._planning, self._tick_started = self._planning_so_far() + TICK, None
        self._worker = worker_time * (CORES == 1)
        if CORES > 1:  # Credit that has been spent is not called in, or one poor unit could halt a good start.
            self._written_off += max(-OVERDRAFT - self.funds, 0)

    def note_outcome(self, answer: Artefact | Refusal) -> None:
        """What each compilation is expected to save raises or cuts the credit for the next."""
        saving, guards = (answer.saving, len(answer.guards)) if isinstance(answer, Artefact) else (0, FIRST_GUARDS // 2)
        self._guards += guards
        weight = guards / min(self._guards, 10 * FIRST_GUARDS + guards)
        self._mean_saving += weight * (min(saving, 3 * FAIR_SAVING) - self._mean_saving)

    @property
    def _hope(self) -> float:
        return (self._mean_saving / FAIR_SAVING) ** 2

    @property
    def is_promising(self) -> bool:
        return self._hope > PROMISING and self.funds > 0

    def _planning_so_far(self) -> float:
        return self._planning + (0 if self._tick_started is None else thread_time() - self._tick_started)

    @property
    def running_profit(self) -> float:
        """Of the code that has been compiled, without the cost of compiling it."""
        saved = G.saved_nanoseconds[SHARED] / 1e9
        return saved - CROSSING * G.crossings[SHARED] - FAILURE * G.failures[SHARED]

    @property
    def profit(self) -> float:
        return self.running_profit - LOGGED_EVENT * G.logged_events[SHARED] - self._planning_so_far() - self._worker

    @property
    def funds(self) -> float:
        elapsed = monotonic() - self._started
        credit = FIRST_CREDIT + self._hope * LEAST_CREDIT * (not self.is_young)
        credit += max(self._hope, LEAST_HOPE) * min(MOST_CREDIT, EARLY_CREDIT * elapsed + FIRST_CREDIT) * self.focus
        # On 3.11, good code makes a loss until there is enough of it.
        credit += min(max(self._hope - PROMISING, 0) / 16 * elapsed, LARGEST_LOAN)
        if CORES == 1:  # Nothing can be compiled without a much larger loan.
            credit += self._hope * self.focus * elapsed / 2
        allowance = ALLOWANCE * elapsed + LATE_ALLOWANCE * max(elapsed - LATE, 0)
        return self.profit + allowance + credit + self._written_off

    @property
    def is_young(self) -> bool:
        return monotonic() - self._started < SHORT_RUN

    @property
    def overdraft(self) -> float:
        return OVERDRAFT * (not self.is_young)

    @property
    def is_thriving(self) -> bool:
        return self.is_rich or self.is_promising

    def grant(self) -> None:
        """The program has asked for a function to be compiled."""
        self._written_off += GRANT

    @property
    def is_rich(self) -> bool:
        return self.profit > AMPLE
