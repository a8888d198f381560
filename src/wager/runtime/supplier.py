"""Gets artefacts from the cache, or else from the worker, which it starts when needed and ends when idle."""

from __future__ import annotations

import os
from time import monotonic

from wager.runtime.cache import Cache
from wager.runtime.channel import Channel, NoTurn, Queue, WorkerLost
from wager.runtime.system import SHARED
from wager.snapshot.artefact import Artefact, Refusal
from wager.snapshot.options import Options
from wager.snapshot.request import Order, Snapshot
from wager.snapshot.shared import G
from wager.snapshot.wire import decode, pack

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    Recipient = Callable[[Artefact | Refusal], None]

MOST_LOST_WORKERS, MOST_WORKERS = 3, 4
SHORTEST_RUN = 0.015
"""A program that ends sooner than this never starts a worker."""
LONGEST_COMPILATION, LONGEST_IDLE = 30.0, 3.0
LONGEST_HOLD = 0.3
"""How long after a first compilation its worker is kept from another process that needs one."""
POLISHING_PATIENCE = 4
"""Polishing may take this many times as long, since it yields to all other work."""
CORES = len(os.sched_getaffinity(0))


class NoWorker(Exception):
    pass


class Supplier:
    """One first compilation and one polishing may be under way at a time."""

    def __init__(self, options: Options) -> None:
        self._is_eager = options.eager
        try:
            self._cache = None if options.no_cache else Cache()
        except OSError:
            self._cache = None
        turns = 0 if options.eager else min(CORES, MOST_WORKERS)
        self._turns = [b"wager-%d-%d" % (options.first_process, turn) for turn in range(turns)]
        self._queue = Queue(b"wager-%d-queue" % options.first_process)
        self._channel: Channel | None = None
        self._waiting: dict[bool, tuple[Order, Recipient]] = {}
        self._sent: dict[bool, float] = {}
        self._last_answer, self._first_start = 0.0, monotonic() + SHORTEST_RUN * (not options.eager)
        self._lost_workers, self._hold_until = 0, 0.0
        self.worker_time = 0.0
        """Spent on first compilations."""

    def is_free(self, polishes: bool = False) -> bool:
        return polishes not in self._waiting

    @property
    def is_sending(self) -> bool:
        return bool(self._channel and self._channel.is_sending)

    def prepare(self, subject: Snapshot | str) -> Order:
        facts, hints = pack(subject)
        return Order(facts, hints, self._cache.path_for(facts) if self._cache else None)

    def place(self, order: Order, recipient: Recipient) -> None:
        if not self._deliver_from_cache(order, recipient):
            self._waiting[order.polishes] = order, recipient
            self.advance()

    def _deliver_from_cache(self, order: Order, recipient: Recipient) -> bool:
        answer = self._cache.recall(order.cache_path) if self._cache and order.cache_path else None
        if not answer or (order.polishes and isinstance(answer, Artefact) and answer.is_draft):
            return False
        self._waiting.pop(order.polishes, None)
        recipient(answer)
        return True

    def disconnect(self) -> None:
        """What is waiting is sent again, to the next worker."""
        if self._channel:
            self._channel.close()
        self._channel = None
        self._sent.clear()
        self._queue.leave()
        G.worker[SHARED] = 0

    def advance(self) -> None:
        try:
            self._receive()
            self._take_turn()
        except WorkerLost:
            culprit = self._waiting.pop(False) if self._sent.get(False) else None
            self.disconnect()
            self._lost_workers += 1
            if culprit:
                culprit[1](Refusal("the compiler crashed or hung", True))
            if self._lost_workers >= MOST_LOST_WORKERS:
                raise NoWorker("the compiler's process keeps ending") from None

    def _receive(self) -> None:
        while self._channel and (message := self._channel.exchange()):
            polishes, body = message
            self._last_answer = monotonic()
            self.worker_time += (self._last_answer - self._sent.pop(polishes)) * (not polishes)
            self._hold_until = self._hold_until if polishes else self._last_answer + LONGEST_HOLD
            self._waiting.pop(polishes)[1](decode(body))
        if self._is_eager or not self._channel:
            return
        for polishes, sent in self._sent.items():
            if monotonic() - sent > LONGEST_COMPILATION * (POLISHING_PATIENCE if polishes else 1):
                raise WorkerLost
        if not self._waiting and monotonic() - self._last_answer > LONGEST_IDLE:
            self.disconnect()

    def _take_turn(self) -> None:
        """Another process's first compilation comes before this one's polishing."""
        try:
            is_spare = self._turns and self.is_free() and monotonic() > self._hold_until
            if is_spare and (self._channel or self._waiting) and self._queue.has_others():
                self.disconnect()
                raise NoTurn
            self._send()
        except NoTurn:
            for order, recipient in list(self._waiting.values()):  # Another process may compile the same.
                self._deliver_from_cache(order, recipient)
        if self._channel or self.is_free():
            self._queue.leave()
        else:
            self._queue.join()

    def _send(self) -> None:
        for polishes in sorted(self._waiting.keys() - self._sent.keys()):
            if monotonic() < self._first_start:
                return
            if not self._channel:
                self._channel = Channel(self._turns)
                G.worker[SHARED] = self._channel.descriptor
            self._sent[polishes] = monotonic()
            self._channel.send(self._waiting[polishes][0])
