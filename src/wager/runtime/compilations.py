"""The queue of places to compile: from snapshot, through the supplier, to an installed unit."""

from __future__ import annotations

import os
from time import monotonic

from wager.runtime import policy
from wager.runtime.loader import Mapping
from wager.runtime.profiles import ENTRY, Profile, Unit
from wager.runtime.snapshots import Bindings, SnapshotTaker
from wager.runtime.supplier import CORES
from wager.snapshot.artefact import Artefact, Refusal
from wager.snapshot.request import Order

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wager.runtime.planner import Planner

CALLEE_LOG_TIME, MOST_WAITS = 0.003, 6
MOST_CODE_BYTES = 64 << 20
MOSTLY_COMPILED, LEAST_SAVING, LEAST_SAVING_OF_DRAFT = 0.6, 0.1, 0.15


class _Job:
    def __init__(self, profile: Profile, place: int) -> None:
        self.profile, self.place = profile, place
        self.not_before = 0.0
        self.waits = 0
        self.taker: SnapshotTaker | None = None
        self.order: Order | None = None
        self.bindings: Bindings


class Compilations:
    def __init__(self, planner: Planner) -> None:
        self._planner, self._options, self._supplier = planner, planner.options, planner.supplier
        self._scout, self._ledger = planner.scout, planner.ledger
        self._queue: list[_Job] = []
        self._current: _Job | None = None
        self._started = 0

    @property
    def is_busy(self) -> bool:
        return bool(self._queue or self._current)

    @property
    def is_waiting_for_logs(self) -> bool:
        return bool(self._current and self._current.not_before > monotonic())

    def concerns(self, profile: Profile) -> bool:
        return any(job and job.profile is profile for job in (self._current, *self._queue))

    def request(self, profile: Profile, place: int) -> None:
        if not any(job and (job.profile, job.place) == (profile, place) for job in (self._current, *self._queue)):
            self._queue.append(_Job(profile, place))

    def advance(self) -> None:
        while self._current or (self._queue and self._may_start()):
            if not self._current:
                self._current = max(self._queue, key=lambda job: self._scout.heat.of(job.profile.code_address))
                self._queue.remove(self._current)
            job = self._current
            if not job.order and job.not_before <= monotonic():
                self._work_on(job)
            if self._current is job:
                break

    def _can_afford(self, overdraft: float = 0) -> bool:
        return self._options.eager or self._ledger.funds > -overdraft

    def _may_start(self) -> bool:
        """With one core to spare, polishing the code that takes most of the time comes before compiling more."""
        is_crowded = (
            CORES <= 2 and not self._supplier.is_free(polishes=True) and self._ledger.compiled_share > MOSTLY_COMPILED
        )
        return self._can_afford() and not is_crowded

    def _obstacle(self) -> str | None:
        if self._options.stop_after is not None and self._started >= self._options.stop_after:
            return "--stop-after had been reached"
        if Mapping.total_length > MOST_CODE_BYTES:
            return f"the limit of {MOST_CODE_BYTES >> 20} MiB of machine code had been reached"
        return None

    def _work_on(self, job: _Job) -> None:
        profile, place, code = job.profile, job.place, job.profile.code()
        may_wait = not self._options.eager and job.waits < MOST_WAITS
        if not code or (obstacle := self._obstacle()):
            self._current = None
            if code and obstacle:
                profile.refuse(place, obstacle)
            return
        if place in profile.units and may_wait and not job.waits:
            # The exits must be seen to be learnt from, and they lead into callees whose logs have ended.
            self._wait_for_logs(job, [owner for owner, _, _ in profile.units[place].failures()])
            return
        if not job.taker:
            job.taker = SnapshotTaker(self._planner.profile_for, code, place)
            job.taker.look_further()
        while not job.taker.is_complete and self._can_afford(self._ledger.overdraft):
            if may_wait and job.taker.needs_log:
                self._wait_for_logs(job, job.taker.unlogged())
                return
            job.taker.look_further()
        if job.taker.is_complete or not self._ledger.is_young:
            self._send(job, job.taker)

    def _wait_for_logs(self, job: _Job, unlogged: list[Profile]) -> None:
        for profile in dict.fromkeys(unlogged):
            self._scout.start_log(profile)
        job.waits, job.not_before = job.waits + 1, monotonic() + CALLEE_LOG_TIME

    def _send(self, job: _Job, taker: SnapshotTaker) -> None:
        for unit in job.profile.units.values():
            policy.learn_from_failures(unit)
        is_last = job.profile.attempts(job.place) == policy.MOST_ATTEMPTS - 1
        snapshot, job.bindings = taker.finish(is_last, self._options)
        self._started += 1
        job.order = self._supplier.prepare(snapshot)
        # A draft would be slower than the optimised units whose work it takes over.
        is_covered = self._ledger.compiled_share > MOSTLY_COMPILED and job.place not in job.profile.units
        if is_covered and self._supplier.is_free(polishes=True) and not self._options.eager:
            job.order = job.order.for_polishing()
        self._supplier.place(job.order, lambda answer: self._finish(job, answer))

    def _finish(self, job: _Job, answer: Artefact | Refusal) -> None:
        profile, self._current, job.taker = job.profile, None, None
        if isinstance(answer, Refusal) and answer.is_fault and self._options.eager:
            self._planner.give_up(f"{profile.name} in {profile.filename}: {answer.reason}", answer.notes)
        if self._options.dump_ir:
            os.write(2, answer.notes.encode(errors="replace"))
        if job.bindings.is_complete:
            self._ledger.note_outcome(answer)
        if isinstance(answer, Refusal):
            profile.refuse(job.place, answer.reason)
            self._planner.install(profile, job.place, None)
            if self._options.eager:
                self._scout.start_log(profile)
            return
        if answer.saving < (LEAST_SAVING_OF_DRAFT if answer.is_draft else LEAST_SAVING) and not (
            self._options.eager or profile.is_asked_for or self._ledger.is_thriving
        ):
            # Such code is slower than the interpreter. It pays only as a link between units that are faster.
            profile.history.append((job.place, "it mostly calls out, which compiled code does no faster"))
            profile.idle_logs += 2
            self._planner.install(profile, job.place, None)
            return
        unit = self._install(job, answer)
        if answer.is_draft and job.order:
            self._planner.polishing.add(unit, job.order, lambda polished: self._replace_draft(job, polished))
        # What the unit has taken in may be hot no more. If it still is, samples will say so.
        covered = [*unit.inlined, *[profile] * (job.place == ENTRY)]
        self._queue = [other for other in self._queue if other.profile not in covered or self._options.eager]
        for each in covered:
            self._scout.heat.cool(each.code_address, 0.2)
        # Logs that are ready for its exits make a second compilation better, and sooner.
        if self._options.eager or self._ledger.is_thriving:
            for each in dict.fromkeys((profile, *unit.inlined)):
                self._scout.start_log(each)

    def _replace_draft(self, job: _Job, artefact: Artefact) -> None:
        self._install(job, artefact).replaces_draft = True

    def _install(self, job: _Job, artefact: Artefact) -> Unit:
        bindings, stubs = job.bindings, self._planner.stubs
        assert stubs
        mapping = Mapping(artefact, bindings.table, stubs.symbols)
        unit = Unit(artefact, mapping, bindings.profiles, bindings.losses_known, bindings.callees)
        unit.is_skimped = not bindings.is_complete
        unit.order = job.order if self._options.report_path else None
        job.profile.history.append((job.place, unit))
        self._planner.install(job.profile, job.place, unit)
        return unit
