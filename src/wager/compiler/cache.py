"""Answers kept on disk. The compiler is a pure function, so the same request to the same compiler has one answer."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from importlib.util import find_spec
from pathlib import Path

import platformdirs

_DIGEST_LENGTH = 20
MOST_ENTRIES = 4000


def _digest(data: bytes) -> bytes:
    return blake2b(data, digest_size=_DIGEST_LENGTH).digest()


@cache
def _compiler_identity() -> bytes:
    """The interpreter, wager's source, llvmlite and the processor."""
    llvmlite = find_spec("llvmlite")
    assert llvmlite and llvmlite.origin
    files = [Path(sys.executable), Path(llvmlite.origin), *sorted(Path(__file__).parents[1].rglob("*.py"))]
    stamps = [(str(file), (status := file.stat()).st_mtime_ns, status.st_size) for file in files]
    with open("/proc/cpuinfo") as lines:
        features = next(line for line in lines if line.startswith("flags"))
    return _digest(repr((sys.version, stamps, features)).encode(errors="replace"))


@cache
def _folder() -> Path:
    """It holds machine code, so no one else may be able to write to it."""
    folder = platformdirs.user_cache_path("wager")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    status = folder.stat()
    if status.st_uid != os.getuid() or status.st_mode & 0o022:
        raise PermissionError(folder)
    entries = list(folder.iterdir())
    if len(entries) > MOST_ENTRIES:
        for entry in sorted(entries, key=lambda entry: entry.stat().st_atime)[: -MOST_ENTRIES // 2]:
            entry.unlink(missing_ok=True)
    return folder


def _entry(request: bytes) -> Path:
    return _folder() / _digest(_compiler_identity() + request).hex()


def recall(request: bytes) -> bytes | None:
    try:
        stored = _entry(request).read_bytes()
    except OSError:
        return None
    return stored[_DIGEST_LENGTH:] if _digest(stored[_DIGEST_LENGTH:]) == stored[:_DIGEST_LENGTH] else None


def remember(request: bytes, answer: bytes) -> bytes:
    with suppress(OSError):
        draft = _entry(request).with_suffix(f".{os.getpid()}")
        draft.write_bytes(_digest(answer) + answer)
        draft.replace(_entry(request))
    return answer
