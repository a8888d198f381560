"""The `wager` command: takes out its own options, and becomes the real interpreter. It must load on any Python."""

from __future__ import annotations

import os
import sys

from wager.cpython.support import obstacle
from wager.snapshot.options import OptionError, is_ours, parse_options

_TAKES_VALUE, _ENDS_OPTIONS = "WX", "cm"


def split_arguments(arguments: list[str]) -> tuple[list[str], list[str]]:
    """wager's options and python's arguments. wager's may stand anywhere among python's options."""
    ours: list[str] = []
    theirs: list[str] = []
    rest = iter(arguments)
    for argument in rest:
        if is_ours(argument):
            ours.append(argument)
            continue
        theirs.append(argument)
        if argument in ("-", "--") or not argument.startswith("-"):
            break
        letters = "" if argument.startswith("--") else argument[1:]
        special = next((letter for letter in letters if letter in _TAKES_VALUE + _ENDS_OPTIONS), None)
        if special and special in _ENDS_OPTIONS:
            break
        if argument == "--check-hash-based-pycs" or (special and letters.index(special) == len(letters) - 1):
            theirs += [value for _, value in zip("1", rest)]  # noqa: B905
    return ours, [*theirs, *rest]


def _original_environment() -> dict[bytes, bytes]:
    """Start-up may have added to `os.environ`: it coerces the C locale."""
    with open("/proc/self/environ", "rb") as source:
        return dict(entry.partition(b"=")[::2] for entry in source.read().split(b"\0") if entry)


def _clear_cache() -> None:
    from wager.compiler.cache import trim
    from wager.snapshot.cache_format import cache_folder

    try:
        trim(cache_folder(), 0)
    except FileNotFoundError:
        pass
    except OSError as error:
        sys.exit(f"wager: cannot clear the cache: {error}")


def main(python_options: list[str] | None = None) -> None:
    ours, theirs = split_arguments(sys.argv[1:])
    command = [sys.executable, *(python_options or []), *theirs]
    try:
        options = parse_options(ours)
    except OptionError as error:
        print(f"wager: {error}", file=sys.stderr)
        sys.exit(2)
    if options.clear_cache:
        _clear_cache()
        if not theirs:
            return
    reason = obstacle()
    if reason:
        print(f"wager: not accelerating: {reason}", file=sys.stderr, flush=True)
        os.execv(sys.executable, command)
    settings = {b"WAGER": b"1", b"WAGER_OPTIONS": " ".join([str(os.getpid()), *ours]).encode()}
    os.execve(sys.executable, command, {**_original_environment(), **settings})
