"""The connection to the worker. Nothing here waits, and the worker is no child of the program."""

from __future__ import annotations

import os
import site
import sys

from wager.cpython.memory import INT, view
from wager.runtime.system import BASIC_FIELDS, OF_DESCRIPTOR, STATUS, address_of, allocate, as_int, blocking, c
from wager.snapshot.wire import HEADER_LENGTH, body_length, decode, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_UNIX, _STREAM, _CLOSE_ON_EXEC, _DUPLICATE_CLOSING, _SET_FLAGS = 1, 1, 0x80000, 1030, 2
_SOCKET_LEVEL, _SEND_BUFFER = 1, 7
_NO_WAIT_NO_SIGNAL = 0x4040
_SHARE_MEMORY_AND_WAIT, _CHILD_SIGNAL, _ANY_KIND_OF_CHILD = 0x4100, 17, 0x40000000
_HIGH_DESCRIPTOR = 200
_BUFFER_LENGTH = 1 << 17
_BUFFER = allocate(_BUFFER_LENGTH)
_EXECUTABLE = sys.executable
PACKAGES = [os.path.dirname(os.path.dirname(os.path.dirname(__file__))), *site.getsitepackages(), *reversed(sys.path)]
"""Where the worker may import from. The script's folder and the current one are not on the path yet."""


class WorkerLost(Exception):
    pass


class NoTurn(Exception):
    """As many of this program's processes as may have a worker have one."""


class _Link:
    """A pair of sockets. The program may close ours, and use its number for something else."""

    def __init__(self) -> None:
        if as_int(c.socketpair(_UNIX, _STREAM | _CLOSE_ON_EXEC, 0, _BUFFER)):
            raise WorkerLost
        first, self.theirs = INT[_BUFFER], INT[_BUFFER + 4]
        self.ours = as_int(c.fcntl(first, _DUPLICATE_CLOSING, _HIGH_DESCRIPTOR))
        c.close(first)
        self._identity = self._inode()

    def _inode(self) -> int | None:
        return None if as_int(c.statx(self.ours, b"", OF_DESCRIPTOR, BASIC_FIELDS, _BUFFER)) else STATUS.inode[_BUFFER]

    def is_open(self) -> bool:
        return self._identity is not None and self._inode() == self._identity

    def take_name(self, name: bytes) -> bool:
        """Only one socket at a time can have an abstract name."""
        address = _UNIX.to_bytes(2, sys.byteorder) + b"\0" + name
        return not as_int(c.bind(self.ours, address, len(address)))

    def close(self) -> None:
        if self.is_open():
            c.close(self.ours)


def _claim(names: list[bytes]) -> _Link | None:
    """A link with the first of the names that is free."""
    link = _Link()
    if not names or any(map(link.take_name, names)):
        return link
    link.close()
    c.close(link.theirs)
    return None


class Queue:
    """How a process that waits for a turn tells those that have one: it holds a name."""

    def __init__(self, name: bytes) -> None:
        self._name = name
        self._link: _Link | None = None

    def join(self) -> bool:
        """False if another process has joined already."""
        if not self._link and (link := _claim([self._name])):
            c.close(link.theirs)
            self._link = link
        return bool(self._link)

    def leave(self) -> None:
        if self._link:
            self._link.close()
        self._link = None

    def has_others(self) -> bool:
        is_empty = self.join()
        self.leave()
        return not is_empty


def command_for(module: str, call: str) -> list[str]:
    """Runs one of wager's modules, out of reach of the program's files and settings."""
    folders = [folder for folder in PACKAGES if os.path.isabs(folder)]
    return [_EXECUTABLE, "-ISc", f"import sys; sys.path += {folders!a}; import {module} as module; module.{call}"]


def _spawn(descriptors: list[int]) -> None:
    """A child that has no exit signal is seen by neither `wait` nor SIGCHLD. It runs the shell."""
    words = (
        "'" + word.replace("'", "'\\''") + "'"
        for word in command_for("wager.compiler.worker", f"serve(*{descriptors})")
    )
    command = os.fsencode(" ".join(words)) + b" </dev/null >/dev/null 2>&1 &"
    for descriptor in descriptors:
        c.fcntl(descriptor, _SET_FLAGS, 0)
    for flags in (_SHARE_MEMORY_AND_WAIT, _SHARE_MEMORY_AND_WAIT | _CHILD_SIGNAL):  # Emulators insist on the signal.
        if (child := as_int(blocking.clone(address_of("system"), _BUFFER + _BUFFER_LENGTH, flags, command))) > 0:
            c.waitpid(child, 0, _ANY_KIND_OF_CHILD)
            return


class Channel:
    def __init__(self, turns: list[bytes]) -> None:
        """Starts a worker, if one of the turns is free or none are given."""
        self._outgoing = self._incoming = b""
        if not (lifeline := _claim(turns)):
            raise NoTurn
        self._lifeline, self._link = lifeline, _Link()
        self.descriptor = self._link.ours
        INT[_BUFFER] = 1 << 21
        for descriptor in (self._link.ours, self._link.theirs):
            c.setsockopt(descriptor, _SOCKET_LEVEL, _SEND_BUFFER, _BUFFER, 4)
        _spawn([self._link.theirs, self._lifeline.theirs])
        c.close(self._link.theirs)
        c.close(self._lifeline.theirs)

    @property
    def is_sending(self) -> bool:
        return bool(self._outgoing)

    def send(self, request: object) -> None:
        self._outgoing += encode(request)
        self._flush()

    def _flush(self) -> None:
        if not self._link.is_open():
            raise WorkerLost
        if self._outgoing:
            sent = c.send(self.descriptor, self._outgoing, len(self._outgoing), _NO_WAIT_NO_SIGNAL)
            self._outgoing = self._outgoing[max(sent, 0) :]

    def exchange(self) -> Any:
        """Send and receive what can be without waiting. Gives an answer once a whole one has come."""
        self._flush()
        while (length := c.recv(self.descriptor, _BUFFER, _BUFFER_LENGTH, _NO_WAIT_NO_SIGNAL)) > 0:
            self._incoming += view(_BUFFER, length)
        end = HEADER_LENGTH + body_length(self._incoming)
        if len(self._incoming) >= end:
            body, self._incoming = self._incoming[HEADER_LENGTH:end], self._incoming[end:]
            return decode(body)
        if length == 0:
            raise WorkerLost
        return None

    def close(self) -> None:
        self._link.close()
        self._lifeline.close()
