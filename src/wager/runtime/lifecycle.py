"""wager's own thread, which the program cannot see, across forks and until exit."""

from __future__ import annotations

import atexit
import os
from _thread import RLock

from wager.cpython.layout import COUNTS_THREADS_LATE, L
from wager.cpython.memory import WORD
from wager.runtime import collector
from wager.runtime.planner import Planner
from wager.runtime.system import SHARED, Routine, allocate, as_int, blocking, c, write
from wager.snapshot.options import Options
from wager.snapshot.shared import G

_SET_MASK, _SIGNAL_SET_LENGTH = 2, 128
_MOST_TRIES = 20000


class Lifecycle:
    def __init__(self, options: Options) -> None:
        self.planner = Planner(options)
        self._routine, self._restart = Routine(self._run), Routine(self._start_once_forked)
        self._depth_in_fork = self._tries_left = 0
        self._handle, self._masks = allocate(8), allocate(2 * _SIGNAL_SET_LENGTH)
        write(self._masks, b"\xff" * _SIGNAL_SET_LENGTH)
        self._task = 0
        self._is_running = False
        self._forking = RLock()

    def begin(self, is_for_all: bool) -> Planner:
        self.planner.is_for_all = is_for_all
        c.Py_IncRef(id(self))  # Machine code refers to what this owns, even while modules are being torn down.
        os.register_at_fork(before=self._before_fork, after_in_parent=self._in_parent, after_in_child=self._in_child)
        atexit.register(self._end)
        self.planner.begin()
        self._start()
        return self.planner

    def _start(self) -> None:
        """The thread inherits a mask that blocks every signal."""
        self.planner.stopping, self._task, self._tries_left = False, 0, 0
        previous = self._masks + _SIGNAL_SET_LENGTH
        c.pthread_sigmask(_SET_MASK, self._masks, previous)
        collector.hold()
        self._is_running = not c.pthread_create(self._handle, 0, bytes_to_word(self._routine), 0) & 0xFFFF
        if not self._is_running:
            collector.let_go()
        c.pthread_sigmask(_SET_MASK, previous, 0)
        while self._is_running and self.planner.options.eager and not self._task:
            blocking.usleep(100)  # Until it is hidden, the thread would put questions to itself.
        self.planner.serve_questions(self._is_running)

    def _stop(self) -> None:
        self.planner.serve_questions(False)
        self._tries_left = 0
        if self._is_running:
            self._is_running = False
            self.planner.stop()
            blocking.pthread_join(WORD[self._handle], 0)
            while not c.tgkill(c.getpid(), self._task, 0) & 1:  # Until then, `fork` would count it and warn.
                c.sched_yield()

    def _run(self, unused: int) -> int:
        thread = c.PyThreadState_Get()
        L.thread_tracing[thread] = 1
        self._task = G.planner_task[SHARED] = c.gettid()
        G.planner_thread[SHARED] = thread
        _unlist(thread)
        self.planner.run()
        L.thread_previous[thread] = L.thread_next[thread] = thread
        collector.let_go()
        return 0

    def _before_fork(self) -> None:
        self._forking.acquire()
        self._stop()

    def _in_parent(self) -> None:
        thread = c.PyThreadState_Get()
        self._depth_in_fork, self._tries_left = L.thread_depth_left[thread], _MOST_TRIES
        # Twice, since CPython overlooks a call that is added by the only one that was pending.
        if not (COUNTS_THREADS_LATE and thread == G.main_thread[SHARED] and self._start_later() & self._start_later()):
            self._start()
        self._forking.release()

    def _start_later(self) -> bool:
        return not as_int(c.Py_AddPendingCall(bytes_to_word(self._restart), 0))

    def _start_once_forked(self, unused: int) -> int:
        """While one of `fork`'s handlers is running, this is called at a greater depth than they are."""
        with self._forking:
            is_early = L.thread_depth_left[c.PyThreadState_Get()] < self._depth_in_fork
            self._tries_left -= 1
            if self._tries_left >= 0 and not (is_early and self._tries_left and self._start_later()):
                self._start()
        return 0

    def _in_child(self) -> None:
        self._forking = RLock()
        G.main_thread[SHARED] = c.PyThreadState_Get()
        self.planner.become_child()
        self._start()

    def _end(self) -> None:
        """A tracer that the program has left on is not shown the making of the report."""
        thread = c.PyThreadState_Get()
        L.thread_tracing[thread] += 1
        try:
            self._stop()
            self.planner.end()
        finally:
            L.thread_tracing[thread] -= 1


def bytes_to_word(pointer: object) -> int:
    return int.from_bytes(bytes(pointer), "little")  # type: ignore[call-overload]


def _unlist(thread: int) -> None:
    """Take a thread state out of the interpreter's list. A new one heads the list meanwhile."""
    head = c.PyThreadState_New(c.PyInterpreterState_Get())
    previous, following = L.thread_previous[thread], L.thread_next[thread]
    L.thread_next[previous] = following
    if following:
        L.thread_previous[following] = previous
    c.PyThreadState_Clear(head)
    c.PyThreadState_Delete(head)
