"""Starts wager: while the interpreter itself is starting, or when the program asks. It must load on any Python."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import builtins
import os
import sys
from _thread import RLock

from wager.cpython.support import obstacle
from wager.snapshot.options import OptionError, Options, from_environment, to_environment

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType

    from wager.runtime.planner import Planner

_private_modules: list[object] = []
_planners: list[Planner | None] = []
"""Empty until wager has tried to start."""
_starting = RLock()


def start() -> None:
    if not _is_subinterpreter():
        _planner(is_for_all=True, is_early=True)


def enable() -> None:
    if planner := _planner(is_for_all=True):
        planner.is_for_all, planner.is_disabled = True, False
        planner.follow_switch()
        os.environ["WAGER"] = "1"


def disable() -> None:
    if os.environ.get("WAGER") == "1":
        del os.environ["WAGER"]
    for planner in filter(None, _planners):
        planner.is_disabled = True
        planner.follow_switch()


def ask_for(code: CodeType) -> None:
    if planner := _planner(is_for_all=False):
        planner.scout.ask_for(code)


def _planner(is_for_all: bool, is_early: bool = False) -> Planner | None:
    if os.environ.get("WAGER") == "0":
        return None
    with _starting:
        if not _planners:
            _planners.append(None)
            _planners[0] = _begin(is_for_all, is_early)
    return _planners[0]


def _read_options() -> Options:
    try:
        options = from_environment(os.environ.get("WAGER_OPTIONS", ""))
    except OptionError as error:
        print(f"wager: {error}", file=sys.stderr, flush=True)
        os._exit(2)
    os.environ["WAGER_OPTIONS"] = to_environment(options)
    return options


def _begin(is_for_all: bool, is_early: bool) -> Planner | None:
    options, reason, before = _read_options(), obstacle(), set(sys.modules)
    if not reason:
        try:
            from wager.runtime.lifecycle import Lifecycle
            from wager.runtime.probe import mismatch

            reason = mismatch()
        except ImportError as error:
            reason = str(error)
    _keep_apart({name for name in set(sys.modules) - before if is_early or name.startswith("wager.")})
    if not reason:
        return Lifecycle(options).begin(is_for_all)
    if options.first_process == os.getpid():
        print(f"wager: not accelerating: {reason}", file=sys.stderr)
    return None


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
