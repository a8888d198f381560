"""Reads the disk cache. An entry is named by the compiler's identity and the facts that it was told."""

from __future__ import annotations

import os
import sys

from wager.cpython.memory import view
from wager.runtime.channel import PACKAGES
from wager.runtime.system import BASIC_FIELDS, OF_DESCRIPTOR, STATUS, STATUS_LENGTH, allocate, as_int, c
from wager.snapshot.artefact import Artefact, Refusal
from wager.snapshot.cache_format import cache_folder, digest, is_private, unseal
from wager.snapshot.wire import decode

_LONGEST_ENTRY = 1 << 26


def _sources(folder: str) -> list[str]:
    return [
        path
        for entry in os.scandir(folder)
        for path in (
            [entry.path] if entry.name.endswith(".py") else _sources(entry.path) if entry.name.isalpha() else []
        )
    ]


def _compiler_identity() -> bytes:
    """The interpreter, wager's source, llvmlite and the processor."""
    llvmlite = filter(os.path.exists, (os.path.join(folder, "llvmlite", "__init__.py") for folder in PACKAGES))
    files = [sys.executable, *llvmlite, *sorted(_sources(os.path.join(PACKAGES[0], "wager")))]
    stamps = [(file, (status := os.stat(file)).st_mtime_ns, status.st_size) for file in files]
    with open("/proc/cpuinfo", "rb", buffering=0) as processors:
        features = processors.read(4096).replace(b"\nFeatures", b"\nflags").partition(b"\nflags")[2].partition(b"\n")[0]
    return digest(ascii((sys.version, stamps, features)).encode())


class Cache:
    def __init__(self) -> None:
        """Called at start-up. Later, each of Python's file functions would wait a switch interval for the GIL."""
        self._folder, self._identity = cache_folder(), _compiler_identity()
        self._status = allocate(STATUS_LENGTH)

    def path_for(self, facts: bytes) -> bytes:
        return self._folder + b"/" + digest(self._identity + facts).hex().encode()

    def recall(self, path: bytes) -> Artefact | Refusal | None:
        descriptor = as_int(c.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_CLOEXEC))
        if descriptor < 0:
            return None
        stored = b""
        if self._is_private(0, self._folder) and self._is_private(descriptor, b""):
            size = min(STATUS.size[self._status], _LONGEST_ENTRY)
            buffer = allocate(size + 1)
            stored = bytes(view(buffer, max(c.read(descriptor, buffer, size), 0)))
            c.free(buffer)
        c.close(descriptor)
        content = unseal(path.rpartition(b"/")[2], stored)
        answer: Artefact | Refusal | None = decode(content) if content else None
        return answer

    def _is_private(self, descriptor: int, path: bytes) -> bool:
        failed = as_int(c.statx(descriptor, path, OF_DESCRIPTOR, BASIC_FIELDS, self._status))
        return not failed and is_private(STATUS.owner[self._status], STATUS.mode[self._status])
