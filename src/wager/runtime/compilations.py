"""The queue of places to compile: from snapshot, through the worker, to an installed unit."""

from __future__ import annotations

import os
from time import monotonic

from wager.runtime import policy
from wager.runtime.channel import Channel, WorkerLost
from wager.runtime.loader import Mapping
from wager.runtime.profiles import ENTRY, Profile, Unit
from wager.runtime.snapshots import SnapshotTaker
from wager.runtime.stubs import SHARED, Stubs
from wager.snapshot.artefact import BETTER_STUBS, STUBS, Artefact, Refusal
from wager.snapshot.shared import G

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wager.runtime.planner import Planner

MOST_LOST_WORKERS = 3
LONGEST_COMPILATION = 30.0
CALLEE_LOG_TIME, MOST_WAITS, STUB_WAIT = 0.003, 4, 0.03


class _Job:
    def __init__(self, profile: Profile, place: int) -> None:
        self.profile, self.place = profile, place
        self.not_before = 0.0
        self.waits = 0
        self.taker: SnapshotTaker
        self.losses_known: dict[Profile, dict[tuple[int, str], int]]


class Compilations:
    def __init__(self, planner: Planner) -> None:
        self._planner, self._options = planner, planner.options
        self._channel: Channel | None = None
        self._queue: list[_Job] = []
        self._current: _Job | None = None
        self._sent_at: float | None = None
        self._next_stub_request = 0.0
        self._started = self._lost_workers = 0

    @property
    def is_busy(self) -> bool:
        return bool(self._queue) or self._sent_at is not None

    @property
    def wants_stubs(self) -> bool:
        return bool(self._planner.stubs and self._planner.stubs.are_hurried and self._channel)

    def concerns(self, profile: Profile) -> bool:
        return any(job and job.profile is profile for job in (self._current, *self._queue))

    def request(self, profile: Profile, place: int) -> None:
        if not any(job and (job.profile, job.place) == (profile, place) for job in (self._current, *self._queue)):
            self._queue.append(_Job(profile, place))

    def disconnect(self) -> None:
        if self._channel:
            self._channel.close()
        if self._current:
            self._queue.append(self._current)
        self._channel = self._current = self._sent_at = None
        G.worker[SHARED] = 0

    def advance(self) -> None:
        try:
            if self._channel and (answer := self._channel.exchange()):
                job, self._current, self._sent_at = self._current, None, None
                if job:
                    self._finish(job, answer)
                elif self._planner.stubs:
                    self._planner.stubs.improve(answer)
                else:
                    self._planner.adopt_stubs(Stubs(answer))
            if self._sent_at is None:
                self._start_next()
            elif monotonic() - self._sent_at > LONGEST_COMPILATION and not self._options.eager:
                raise WorkerLost
        except WorkerLost:
            job, self._current = self._current, None
            self.disconnect()
            self._lost_workers += 1
            if job:
                self._finish(job, Refusal("the compiler crashed or hung", True))
            if self._lost_workers >= MOST_LOST_WORKERS:
                self._planner.give_up("the compiler's process keeps ending")

    def _send(self, request: object) -> None:
        self._sent_at = monotonic()
        if not self._channel:
            self._channel = Channel()
            G.worker[SHARED] = self._channel.descriptor
        self._channel.send(request)

    def _start_next(self) -> None:
        if not self._planner.stubs:
            self._send(STUBS)
            return
        if self.wants_stubs and monotonic() > self._next_stub_request:
            self._next_stub_request = monotonic() + STUB_WAIT
            self._send(BETTER_STUBS)
            return
        while self._queue:
            job = max(self._queue, key=lambda job: (job.waits, job.profile.heat))
            if job.not_before > monotonic():
                return
            self._queue.remove(job)
            if self._start(job):
                return

    def _start(self, job: _Job) -> bool:
        profile, place, code = job.profile, job.place, job.profile.code()
        if not code:
            return False
        if self._options.stop_after is not None and self._started >= self._options.stop_after:
            profile.refused.add(place)
            profile.history.append((place, "--stop-after had been reached"))
            return False
        if place in profile.units and not job.waits and not self._options.eager:
            # The exits must be seen to be learnt from, and they lead into callees whose logs have ended.
            for owner in dict.fromkeys(owner for owner, _, _ in profile.units[place].failures()):
                self._planner.start_log(owner)
            return self._postpone(job)
        for unit in profile.units.values():
            policy.learn_from_failures(unit)
        job.taker = SnapshotTaker(self._planner.profile_for, code, place)
        snapshot = job.taker.take(profile.attempts(place) == policy.MOST_ATTEMPTS - 1, self._options)
        if job.taker.unlogged and job.waits < MOST_WAITS and not self._options.eager:
            for callee in job.taker.unlogged:
                self._planner.start_log(callee)
            return self._postpone(job)
        job.losses_known = {each: code.failures for each, code in zip(job.taker.profiles, snapshot.codes, strict=True)}
        self._started += 1
        self._current = job
        self._send(snapshot)
        return True

    def _postpone(self, job: _Job) -> bool:
        job.waits, job.not_before = job.waits + 1, monotonic() + CALLEE_LOG_TIME
        self._queue.append(job)
        return False

    def _finish(self, job: _Job, answer: Artefact | Refusal) -> None:
        profile, taker, stubs = job.profile, job.taker, self._planner.stubs
        assert stubs
        if isinstance(answer, Refusal) and answer.is_fault and self._options.eager:
            self._planner.give_up(f"{profile.name} in {profile.filename}: {answer.reason}", answer.notes)
        if self._options.dump_ir:
            os.write(2, answer.notes.encode(errors="replace"))
        if isinstance(answer, Refusal):
            profile.refused.add(job.place)
            profile.history.append((job.place, answer.reason))
            profile.install(job.place, None)
            self._planner.start_log(profile)
            return
        # Guards compare the addresses of callees' code, so those must stay in use.
        callees = [code for code in taker.codes if code is not taker.codes[0]]
        unit = Unit(
            answer, Mapping(answer, taker.facts.table(), stubs.symbols), taker.profiles, job.losses_known, callees
        )
        profile.history.append((job.place, unit))
        profile.install(job.place, unit)
        # What the unit has taken in may be hot no more. If it still is, its log will say so.
        covered = [*unit.inlined, *[profile] * (job.place == ENTRY)]
        self._queue = [other for other in self._queue if other.profile not in covered or self._options.eager]
        for each in self._planner.profiles.values():
            each.heat *= 0.6
        for each in dict.fromkeys((profile, *unit.inlined)):
            self._planner.start_log(each)
