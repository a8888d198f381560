"""Where the disk cache is, and how its entries are sealed. The runtime reads them and the worker writes them."""

from __future__ import annotations

import os
from _blake2 import blake2b

DIGEST_LENGTH = 20
_PIECE = 2000
"""Hashing more than this at once would give up the GIL."""


def digest(data: bytes) -> bytes:
    total, whole = blake2b(digest_size=DIGEST_LENGTH), memoryview(data)
    for start in range(0, len(data), _PIECE):
        total.update(whole[start : start + _PIECE])
    return total.digest()


def cache_folder() -> bytes:
    """`platformdirs` would take longer to import than the whole of wager's start-up may."""
    home = os.environ.get("XDG_CACHE_HOME", "")
    return os.fsencode(os.path.join(home if os.path.isabs(home) else os.path.expanduser("~/.cache"), "wager"))


def is_private(owner: int, mode: int) -> bool:
    """Entries hold machine code, so no one else may be able to write them."""
    return owner == os.geteuid() and not mode & 0o022


def seal(name: bytes, content: bytes) -> bytes:
    return digest(name + content) + content


def unseal(name: bytes, stored: bytes) -> bytes | None:
    content = stored[DIGEST_LENGTH:]
    return content if stored[:DIGEST_LENGTH] == digest(name + content) else None
