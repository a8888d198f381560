"""Whether wager can accelerate the running interpreter. This module must load on any Python."""

from __future__ import annotations

import os
import sys

VERSION = sys.version_info[:2]
MACHINE = os.uname().machine if sys.platform == "linux" else ""
SUPPORTED = ((3, 11), (3, 14))


def obstacle() -> str | None:
    """Why this interpreter or platform cannot be accelerated, if it cannot."""
    if sys.implementation.name != "cpython":
        return f"this is {sys.implementation.name}, not CPython"
    if VERSION not in SUPPORTED:
        known = " and ".join(f"{major}.{minor}" for major, minor in SUPPORTED)
        return f"CPython {VERSION[0]}.{VERSION[1]} is not supported (only {known})"
    if MACHINE != "x86_64" or sys.maxsize < 2**32:
        return "only Linux on x86-64 is supported"
    if "t" in sys.abiflags:
        return "free-threaded builds are not supported"
    if "d" in sys.abiflags:
        return "debug builds are not supported"
    return None
