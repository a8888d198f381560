"""Writes the disk cache, and keeps it within its size. A failure costs only a later compilation."""

from __future__ import annotations

import os
from contextlib import suppress
from functools import cache

from wager.snapshot.cache_format import is_private, seal

MOST_BYTES = 200 << 20


@cache
def _prepare(folder: bytes) -> None:
    os.makedirs(folder, 0o700, exist_ok=True)
    status = os.stat(folder)
    if not is_private(status.st_uid, status.st_mode):
        raise PermissionError(folder)
    trim(folder, MOST_BYTES)


def trim(folder: bytes, most_bytes: int) -> None:
    """Remove the entries that were read longest ago."""
    entries = [(entry.stat(), entry.path) for entry in os.scandir(folder) if entry.is_file()]
    total = 0
    for status, path in sorted(entries, key=lambda entry: -entry[0].st_atime):
        total += 512 * status.st_blocks or 1
        if total > most_bytes:
            with suppress(FileNotFoundError):
                os.unlink(path)


def remember(path: bytes, content: bytes) -> None:
    folder, name = os.path.split(path)
    partial = b"%s.%d" % (path, os.getpid())
    with suppress(OSError):
        _prepare(folder)
        try:
            with open(partial, "xb") as file:
                file.write(seal(name, content))
            os.replace(partial, path)
        finally:
            os.unlink(partial)
