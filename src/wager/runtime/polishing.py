"""Has drafts optimised, one at a time: the busiest units and the stubs that they call first, the other stubs last."""

from __future__ import annotations

from time import monotonic

from wager.runtime import policy
from wager.runtime.profiles import Unit
from wager.runtime.stubs import Stubs
from wager.snapshot.artefact import Artefact, Refusal
from wager.snapshot.request import ALL_STUBS, Order

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from wager.runtime.planner import Planner

WORTH_POLISHING = 0.004
"""Seconds that a unit must have run."""
IDLE, IDLE_IN_FIRST_RUN = 0.4, 6.0
"""Seconds in profit with nothing else to do, after which all the stubs are polished, for the cache's sake."""
PAUSE_FOR_A_UNIT = 1e-4
"""Looking over the units is kept to a small share of the time."""
_HOOKS = "take_block give_block generator_next on_frame on_trace on_start on_resume on_jump"


class Polishing:
    def __init__(self, planner: Planner) -> None:
        self._planner, self._supplier = planner, planner.supplier
        self._drafts: dict[Unit, tuple[Order, Callable[[Artefact], None]]] = {}
        self._asked_for: set[str] = set()
        self._is_turn_of_stubs = False
        self._last_work = self._next_look = 0.0

    def add(self, draft: Unit, order: Order, install: Callable[[Artefact], None]) -> None:
        self._drafts[draft] = order, install

    def advance(self) -> None:
        stubs = self._planner.stubs
        if not stubs or not (self._drafts or stubs.is_draft) or not self._supplier.is_free(polishes=True):
            return
        if monotonic() < self._next_look:
            return
        units = self._planner.units.values()
        self._next_look = monotonic() + PAUSE_FOR_A_UNIT * len(units)
        self._drafts = {unit: self._drafts[unit] for unit in units if unit in self._drafts}
        busy = [unit for unit in units if unit.seconds >= WORTH_POLISHING]
        ready = [unit for unit in busy if unit in self._drafts and not policy.is_failing_dearly(unit)]
        called = {name for unit in busy for name in unit.mapping.imports} - self._asked_for & stubs.drafts
        if not self._asked_for and not self._planner.compilations.is_busy:
            called |= stubs.drafts.intersection(_HOOKS.split())
        if ready and not (called and self._is_turn_of_stubs):
            self._polish_unit(max(ready, key=lambda unit: unit.seconds / unit.mapping.length))
        elif called:
            self._asked_for |= called
            self._polish_stubs(stubs, " ".join(sorted(called)) + ";" + " ".join(sorted(stubs.polished)))
        elif self._planner.compilations.is_busy or not self._planner.ledger.is_rich:
            self._last_work = monotonic()
        elif stubs.is_draft and monotonic() > self._last_work + (IDLE_IN_FIRST_RUN if stubs.is_new else IDLE):
            stubs.is_draft = False
            self._polish_stubs(stubs, ALL_STUBS)

    def _polish_stubs(self, stubs: Stubs, which: str) -> None:
        self._is_turn_of_stubs, self._last_work = False, monotonic()

        def improve(answer: Artefact | Refusal) -> None:
            if isinstance(answer, Artefact):
                self._planner.name_for_perf(stubs.improve(answer), "")

        self._supplier.place(self._supplier.prepare(which).for_polishing(), improve)

    def _polish_unit(self, draft: Unit) -> None:
        order, install = self._drafts.pop(draft)

        def replace(answer: Artefact | Refusal) -> None:
            if isinstance(answer, Artefact) and draft in self._planner.units.values():
                install(answer)

        self._is_turn_of_stubs, self._last_work = True, monotonic()
        self._supplier.place(order.for_polishing(), replace)
