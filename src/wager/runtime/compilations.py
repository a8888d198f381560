"""The queue of places to compile: from snapshot, through the supplier, to an installed unit."""

from __future__ import annotations

import os
from time import monotonic

from wager.runtime import policy
from wager.runtime.loader import Mapping
from wager.runtime.profiles import ENTRY, Profile, Unit
from wager.runtime.snapshots import SnapshotTaker
from wager.snapshot.artefact import Artefact, Refusal
from wager.snapshot.request import Order

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wager.runtime.planner import Planner

CALLEE_LOG_TIME, MOST_WAITS = 0.003, 4
MOST_CODE_BYTES = 64 << 20
WORTH_POLISHING = 0.004
"""Seconds that a draft must have run."""


class _Job:
    def __init__(self, profile: Profile, place: int) -> None:
        self.profile, self.place = profile, place
        self.not_before = 0.0
        self.waits = 0
        self.taker: SnapshotTaker
        self.order: Order
        self.losses_known: dict[Profile, dict[tuple[int, str], int]]


class Compilations:
    def __init__(self, planner: Planner) -> None:
        self._planner, self._options, self._supplier = planner, planner.options, planner.supplier
        self._queue: list[_Job] = []
        self._current: _Job | None = None
        self._drafts: dict[Unit, _Job] = {}
        self._started = 0

    @property
    def is_busy(self) -> bool:
        return bool(self._queue or self._current)

    @property
    def is_waiting_for_logs(self) -> bool:
        return not self._current and any(job.waits for job in self._queue)

    def concerns(self, profile: Profile) -> bool:
        return any(job and job.profile is profile for job in (self._current, *self._queue))

    def request(self, profile: Profile, place: int) -> None:
        if not any(job and (job.profile, job.place) == (profile, place) for job in (self._current, *self._queue)):
            self._queue.append(_Job(profile, place))

    def advance(self) -> None:
        while self._queue and not self._current:
            job = max(self._queue, key=lambda job: (job.waits, job.profile.heat))
            if job.not_before > monotonic():
                break
            self._queue.remove(job)
            self._start(job)
        if self._drafts and self._supplier.is_free(polishes=True):
            self._polish_busiest()

    def _start(self, job: _Job) -> None:
        profile, place, code = job.profile, job.place, job.profile.code()
        if not code:
            return
        if self._options.stop_after is not None and self._started >= self._options.stop_after:
            profile.refuse(place, "--stop-after had been reached")
            return
        if Mapping.total_length > MOST_CODE_BYTES:
            profile.refuse(place, f"the limit of {MOST_CODE_BYTES >> 20} MiB of machine code had been reached")
            return
        if place in profile.units and not job.waits and not self._options.eager:
            # The exits must be seen to be learnt from, and they lead into callees whose logs have ended.
            self._postpone(job, [owner for owner, _, _ in profile.units[place].failures()])
            return
        for unit in profile.units.values():
            policy.learn_from_failures(unit)
        job.taker = SnapshotTaker(self._planner.profile_for, code, place)
        snapshot = job.taker.take(profile.attempts(place) == policy.MOST_ATTEMPTS - 1, self._options)
        if job.taker.unlogged and job.waits < MOST_WAITS and not self._options.eager:
            self._postpone(job, job.taker.unlogged)
            return
        job.losses_known = {each: code.failures for each, code in zip(job.taker.profiles, snapshot.codes, strict=True)}
        self._started += 1
        self._current, job.order = job, self._supplier.prepare(snapshot)
        self._supplier.place(job.order, lambda answer: self._finish(job, answer))

    def _postpone(self, job: _Job, unlogged: list[Profile]) -> None:
        for profile in dict.fromkeys(unlogged):
            self._planner.start_log(profile)
        job.waits, job.not_before = job.waits + 1, monotonic() + CALLEE_LOG_TIME
        self._queue.append(job)

    def _finish(self, job: _Job, answer: Artefact | Refusal) -> None:
        profile, self._current = job.profile, None
        if isinstance(answer, Refusal) and answer.is_fault and self._options.eager:
            self._planner.give_up(f"{profile.name} in {profile.filename}: {answer.reason}", answer.notes)
        if self._options.dump_ir:
            os.write(2, answer.notes.encode(errors="replace"))
        if isinstance(answer, Refusal):
            profile.refuse(job.place, answer.reason)
            profile.install(job.place, None)
            self._planner.start_log(profile)
            return
        unit = self._install(job, answer)
        if answer.is_draft:
            self._drafts[unit] = job
        # What the unit has taken in may be hot no more. If it still is, its log will say so.
        covered = [*unit.inlined, *[profile] * (job.place == ENTRY)]
        self._queue = [other for other in self._queue if other.profile not in covered or self._options.eager]
        for each in self._planner.profiles.values():
            each.heat *= 0.6
        for each in dict.fromkeys((profile, *unit.inlined)):
            self._planner.start_log(each)

    def _install(self, job: _Job, artefact: Artefact) -> Unit:
        taker, stubs = job.taker, self._planner.stubs
        assert stubs
        # Guards compare the addresses of callees' code, so those must stay in use.
        callees = [code for code in taker.codes if code is not taker.codes[0]]
        mapping = Mapping(artefact, taker.facts.table(), stubs.symbols)
        unit = Unit(artefact, mapping, taker.profiles, job.losses_known, callees)
        job.profile.history.append((job.place, unit))
        job.profile.install(job.place, unit)
        return unit

    def _polish_busiest(self) -> None:
        self._drafts = {unit: job for unit, job in self._drafts.items() if job.profile.units.get(job.place) is unit}
        ready = [unit for unit in self._drafts if unit.seconds >= WORTH_POLISHING and not policy.is_failing(unit)]
        if ready:
            draft = max(ready, key=lambda unit: unit.seconds / unit.mapping.length)
            job = self._drafts.pop(draft)

            def replace(answer: Artefact | Refusal) -> None:
                if isinstance(answer, Artefact) and job.profile.units.get(job.place) is draft:
                    self._install(job, answer).replaces_draft = True

            self._supplier.place(job.order.for_polishing(), replace)
