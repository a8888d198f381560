"""`raise`, and the instructions of handlers."""

from __future__ import annotations

from wager.compiler.frontend.boxing import to_object
from wager.compiler.frontend.builder import Builder, handles
from wager.compiler.frontend.control import unsupported
from wager.compiler.frontend.effects import call_foreign, complete
from wager.compiler.frontend.routines import foreign, harmless
from wager.compiler.frontend.values import Boxed

_SWAP_HANDLED = harmless("swap_handled", "is>O", "handled")
_MATCHES, _RAISE = harmless("exception_matches", "oo>i"), foreign("raise_exception", "oo>M")


@handles("push_handled")
def push_handled(b: Builder, arg: None) -> None:
    b.stack.insert(-1, Boxed(b.call(_SWAP_HANDLED, b.thread, to_object(b, b.peek()))))


@handles("pop_handled")
def pop_handled(b: Builder, arg: None) -> None:
    if len(b.stack) == b.state.kept:
        b.leave("loop end", here=True)
    b.dying.append(b.call(_SWAP_HANDLED, b.thread, to_object(b, b.peek())))
    b.stack.pop()
    b.drop_level = "foreign"


@handles("match_exception")
def match_exception(b: Builder, arg: None) -> None:
    matches = b.call(_MATCHES, to_object(b, b.peek(1)), to_object(b, b.peek(0)))
    b.guard(b.compare(">=", matches, 0), "unsupported")
    complete(b, 1, b.boolean(b.compare("!=", matches, 0)))


@handles("raise")
def raise_(b: Builder, count: int) -> None:
    if not count:
        b.leave("raise")
    if count > 2:
        unsupported(b, None)
    call_foreign(b, _RAISE, [b.peek(count - 1), b.peek() if count == 2 else b.null], count)
    b.leave("raise")
