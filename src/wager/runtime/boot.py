"""Starts wager while the interpreter itself is starting."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import builtins
import os
import sys

from wager.cpython.support import obstacle
from wager.snapshot.options import is_ours, parse_options

_private_modules: list[object] = []


def start() -> None:
    if _private_modules or obstacle() or _is_subinterpreter():
        return
    first_process, *arguments = os.environ.get("WAGER_OPTIONS", "").split(" ")
    options = parse_options(list(filter(is_ours, arguments)))
    options.first_process = int(first_process) if first_process.isdecimal() else os.getpgrp()
    is_first = first_process == str(os.getpid())
    if not is_first:
        options.report = options.dump_ir = False
    before = set(sys.modules)
    try:
        from wager.runtime.lifecycle import Lifecycle
        from wager.runtime.probe import mismatch

        reason = mismatch()
    except ImportError as error:
        reason = str(error)
    _keep_apart(set(sys.modules) - before)
    if not reason:
        Lifecycle(options).begin()
    elif is_first:
        print(f"wager: not accelerating: {reason}", file=sys.stderr)


def _is_subinterpreter() -> bool:
    """Only the main interpreter may set this, and at start-up it is unset anyway."""
    try:
        _signal.set_wakeup_fd(-1)
    except ValueError:
        return True
    return False


def _keep_apart(imported: set[str]) -> None:
    """The program imports its own copies of the modules that wager needs, and may rebind any builtin."""
    for name in imported:
        if name.startswith("wager."):
            namespace = vars(sys.modules[name])
            namespace.update({key: value for key, value in vars(builtins).items() if key not in namespace})
            _private_modules.append(sys.modules[name])
        else:
            _private_modules.append(sys.modules.pop(name))
