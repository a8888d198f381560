"""The connection to the worker. Nothing here waits, and the worker is no child of the program."""

from __future__ import annotations

import os
import site
import sys

from wager.cpython.memory import INT, WORD, view
from wager.runtime.system import address_of, allocate, as_int, blocking, c
from wager.snapshot.wire import HEADER_LENGTH, body_length, decode, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_UNIX, _STREAM, _CLOSE_ON_EXEC, _DUPLICATE_CLOSING, _SET_FLAGS = 1, 1, 0x80000, 1030, 2
_SOCKET_LEVEL, _COOKIE = 1, 57
_NO_WAIT_NO_SIGNAL = 0x4040
_SHARE_MEMORY_AND_WAIT, _ANY_KIND_OF_CHILD = 0x4100, 0x40000000
_HIGH_DESCRIPTOR = 200
_BUFFER_LENGTH = 1 << 17

_PACKAGES = [os.path.dirname(os.path.dirname(os.path.dirname(__file__))), *site.getsitepackages(), *reversed(sys.path)]
_PROGRAM = f"import sys; sys.path += {_PACKAGES!a}; from wager.compiler.worker import serve; serve(int(sys.argv[1]))"
_COMMAND = os.fsencode(" ".join("'" + word.replace("'", "'\\''") + "'" for word in (sys.executable, "-ISc", _PROGRAM)))


class WorkerLost(Exception):
    pass


class Channel:
    def __init__(self) -> None:
        self._buffer = buffer = allocate(_BUFFER_LENGTH)
        self._outgoing = self._incoming = b""
        if as_int(c.socketpair(_UNIX, _STREAM | _CLOSE_ON_EXEC, 0, buffer)):
            raise WorkerLost
        ours, theirs = INT[buffer], INT[buffer + 4]
        self.descriptor = as_int(c.fcntl(ours, _DUPLICATE_CLOSING, _HIGH_DESCRIPTOR))
        c.close(ours)
        c.fcntl(theirs, _SET_FLAGS, 0)
        # A child that has no exit signal is seen by neither `wait` nor SIGCHLD. It runs the shell.
        command = _COMMAND + b" %d </dev/null >/dev/null 2>&1 &" % theirs
        child = as_int(blocking.clone(address_of("system"), buffer + _BUFFER_LENGTH, _SHARE_MEMORY_AND_WAIT, command))
        if child > 0:
            c.waitpid(child, 0, _ANY_KIND_OF_CHILD)
        c.close(theirs)
        self._identity = self._cookie()

    def _cookie(self) -> int | None:
        """The program may close the descriptor and use its number for something else."""
        INT[self._buffer + 8] = 8
        failed = as_int(c.getsockopt(self.descriptor, _SOCKET_LEVEL, _COOKIE, self._buffer, self._buffer + 8))
        return None if failed else WORD[self._buffer]

    def _is_ours(self) -> bool:
        return self._identity is not None and self._cookie() == self._identity

    def send(self, request: object) -> None:
        self._outgoing += encode(request)
        self._flush()

    def _flush(self) -> None:
        if not self._is_ours():
            raise WorkerLost
        if self._outgoing:
            sent = c.send(self.descriptor, self._outgoing, len(self._outgoing), _NO_WAIT_NO_SIGNAL)
            self._outgoing = self._outgoing[max(sent, 0) :]

    def exchange(self) -> Any:
        """Send and receive what can be without waiting. Gives an answer once a whole one has come."""
        self._flush()
        while (length := c.recv(self.descriptor, self._buffer, _BUFFER_LENGTH, _NO_WAIT_NO_SIGNAL)) > 0:
            self._incoming += view(self._buffer, length)
        if len(self._incoming) >= HEADER_LENGTH + body_length(self._incoming):
            body, self._incoming = self._incoming[HEADER_LENGTH:], b""
            return decode(body)
        if length == 0:
            raise WorkerLost
        return None

    def close(self) -> None:
        if self._is_ours():
            c.close(self.descriptor)
        c.free(self._buffer)
