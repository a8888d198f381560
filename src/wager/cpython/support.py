"""Whether wager can accelerate the running interpreter. This module must load on any Python."""

from __future__ import annotations

import os
import sys

VERSION = sys.version_info[:2]
MACHINE = os.uname().machine if sys.platform == "linux" else ""
OLDEST, NEWEST = (3, 11), (3, 15)


def obstacle() -> str | None:
    """Why this interpreter or platform cannot be accelerated, if it cannot."""
    if sys.implementation.name != "cpython":
        return f"this is {sys.implementation.name}, not CPython"
    if not OLDEST <= VERSION <= NEWEST:
        known = " to ".join(f"{major}.{minor}" for major, minor in (OLDEST, NEWEST))
        return f"CPython {VERSION[0]}.{VERSION[1]} is not supported (only {known})"
    if MACHINE not in ("x86_64", "aarch64") or sys.maxsize < 2**32:
        return "only Linux on x86-64 and AArch64 is supported"
    if "t" in sys.abiflags:
        return "free-threaded builds are not supported"
    if "d" in sys.abiflags:
        return "debug builds are not supported"
    return None
