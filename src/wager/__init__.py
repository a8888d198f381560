"""A speculative optimising JIT for stock CPython. This module must load on any Python."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    _Function = TypeVar("_Function", bound=Callable[..., Any])

__all__ = ["disable", "enable", "jit"]
__version__ = "0.1.0"


def enable() -> None:
    """Accelerate this process from now on, and the Python processes that it starts.

    It does nothing if `WAGER` is `0`. On an interpreter that is not supported, it says so once on stderr.
    """
    from wager.runtime import boot

    boot.enable()


def disable() -> None:
    """Run no more compiled code, in this process or in those that it starts, until `enable` is called."""
    from wager.runtime import boot

    boot.disable()


def jit(function: _Function) -> _Function:
    """Return the same function, having asked for it to be compiled soon, with what it calls.

    The rest of the program is not accelerated unless it would have been anyway.
    """
    from wager.runtime import boot

    inner = getattr(function, "__func__", function)
    if not isinstance(inner, type(jit)):
        raise TypeError(f"wager.jit takes a function written in Python, not {type(function).__name__!r}")
    boot.ask_for(inner.__code__)
    return function


def load_ipython_extension(shell: object) -> None:
    """For `%load_ext wager`."""
    enable()


def unload_ipython_extension(shell: object) -> None:
    """For `%unload_ext wager`."""
    disable()
