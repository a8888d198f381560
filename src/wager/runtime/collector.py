"""No collection may start on wager's thread, since it would run the program's finalisers there.

So that thread has a hold on the collector except while it sleeps. The stub `doze` does what `nap` does here.
"""

from __future__ import annotations

from itertools import repeat, starmap
from time import monotonic

from wager.cpython.layout import SHARED_COLLECTIONS, L
from wager.cpython.memory import WORD, view
from wager.runtime.probe import young_generation
from wager.runtime.system import SHARED, allocate, c, repeated_blocking_call
from wager.snapshot.shared import COLLECTOR_HOLD, G

YOUNG = young_generation()
_MONOTONIC, _DEADLINE = 1, allocate(16)
G.wake[SHARED] = allocate(32)
c.sem_init(G.wake[SHARED], 0, 0)

_due = view(c.PyInterpreterState_Get() + L.collection_due.offset if SHARED_COLLECTIONS else allocate(8), 1)
_naps = zip(
    repeated_blocking_call("sem_clockwait", G.wake[SHARED], _MONOTONIC, _DEADLINE),
    starmap(_due.__setitem__, repeat((0, 0))),
    strict=False,
)
"""A step of this makes no container and runs no bytecode. It ends by cancelling a collection that is due."""


def hold() -> None:
    G.held_count[SHARED] = L.young_count[YOUNG]
    L.young_count[YOUNG] -= COLLECTOR_HOLD
    G.holds_collector[SHARED] = True


def let_go() -> None:
    """What has been made meanwhile is not counted, so that it brings on no collection."""
    G.holds_collector[SHARED] = False
    if L.young_count[YOUNG] < -COLLECTOR_HOLD // 2:
        L.young_count[YOUNG] = G.held_count[SHARED]


def nap(seconds: float) -> None:
    """Or until the planner is woken."""
    WORD[_DEADLINE], WORD[_DEADLINE + 8] = divmod(int((monotonic() + seconds) * 1e9), 10**9)
    let_go()
    next(_naps)
    hold()
