"""The `wager` command: takes out its own options, and becomes the real interpreter. It must load on any Python."""

from __future__ import annotations

import os
import sys

from wager import __version__
from wager.cpython.support import obstacle
from wager.snapshot.options import HELP, OptionError, Options, is_ours, to_environment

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


def _help() -> str:
    usage = "usage: wager [options] [script.py | -m module | -c command | -] [arguments]"
    options = (f"  {option:<21}{meaning}" for option, meaning in HELP.items())
    about = (
        "Does what python does, faster. WAGER=1 in the environment accelerates any command; WAGER=0 turns wager off."
    )
    return "\n".join([usage, "", about, "", *options, "", "All of python's own options may be given too:"])


def main(python_options: list[str] | None = None) -> None:
    ours, theirs = split_arguments(sys.argv[1:])
    command = [sys.executable, *(python_options or []), *theirs]
    try:
        options = Options(ours, os.getpid())
    except OptionError as error:
        print(f"wager: {error}", file=sys.stderr)
        sys.exit(2)
    if options.help or options.version:
        print(_help() if options.help else f"wager {__version__}", flush=True)
        os.execv(sys.executable, [sys.executable, "--help" if options.help else "--version"])
    if options.clear_cache:
        _clear_cache()
        if not theirs:
            return
    is_off = os.environ.get("WAGER") == "0"
    if not is_off and (reason := obstacle()):
        print(f"wager: not accelerating: {reason}", file=sys.stderr, flush=True)
        os.execv(sys.executable, command)
    settings = {} if is_off else {b"WAGER": b"1", b"WAGER_OPTIONS": os.fsencode(to_environment(options))}
    os.execve(sys.executable, command, {**_original_environment(), **settings})
