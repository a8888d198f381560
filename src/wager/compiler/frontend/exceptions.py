"""`raise`, `with`, and the instructions of handlers."""

from __future__ import annotations

from wager.compiler.frontend.attributes import class_member
from wager.compiler.frontend.boxing import to_object
from wager.compiler.frontend.builder import Builder, PathEnded, handles, tries
from wager.compiler.frontend.calls import CALL, call_known, expected_callees
from wager.compiler.frontend.control import unsupported
from wager.compiler.frontend.effects import (
    call_foreign,
    catcher,
    complete,
    generic,
    make_frames_true,
    resume_after_foreign,
    unwind,
)
from wager.compiler.frontend.entering import call_function, can_enter
from wager.compiler.frontend.generic import require_usual
from wager.compiler.frontend.operators import guarded
from wager.compiler.frontend.receivers import receivers
from wager.compiler.frontend.routines import foreign, harmless, pure
from wager.compiler.frontend.values import Boxed, Item, Number, Virtual
from wager.compiler.ir.types import MAYBE, SOLID, TYPES
from wager.cpython.bytecode import plain_call_pair
from wager.cpython.layout import L

_SWAP_HANDLED = harmless("swap_handled", "is>O", "handled")
_MATCHES, _RAISE = harmless("exception_matches", "oo>i"), foreign("raise_exception", "oo>M")
_HANDLED, _TRACEBACK = harmless("PyErr_GetHandledException", ">m"), harmless("traceback_of", "o>O")
_RESTORE = foreign("restore_exception", "s>v")
_HAS_SPECIAL, _SPECIAL = pure("has_context_methods", "o>i", TYPES), foreign("context_method", "oi>M")
_ENTER = foreign("PyObject_CallNoArgs", "o>M")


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
        handled = b.emit("guard_bound", b.call(_HANDLED), bet="raise") if catcher(b) == "compiled" else b.leave("raise")
        b.stack.append(Boxed(handled))
        reraise(b, 0)
    if count > 2:
        unsupported(b, None)
    call_foreign(b, _RAISE, [b.peek(count - 1), b.peek() if count == 2 else b.null], count)
    b.leave("raise")


@handles("reraise")
def reraise(b: Builder, offset_depth: int) -> None:
    raised_at: Item = b.integer(b.instruction.position)
    if offset_depth:
        held = b.peek(offset_depth)
        raised_at = held.parts[0] if isinstance(held, Virtual) else b.leave("raise")
    if catcher(b) != "compiled" or not isinstance(raised_at, Number):
        b.leave("raise")
    exception = to_object(b, b.peek())
    make_frames_true(b)
    b.stack.pop()
    b.call(_RESTORE, exception)
    if offset_depth:
        units = b.position_in(b.frame.bytecode, 0)
        b.store(b.frame.address, L.frame_position, b.emit("element", units, raised_at.raw, imm=2), "position")
        del b.state.positions[b.frame.depth]
    unwind(b, raised_at)
    raise PathEnded


def _context_methods(b: Builder) -> list[Boxed]:
    """`__enter__` and `__exit__`, if the manager's class has them in Python."""
    types = receivers(b, 0)
    found = [(facts.attributes or {}).get(name) for facts in types for name in ("__enter__", "__exit__")]
    methods = [method for method in found if method and method.kind == "special"]
    if len(types) != 1 or len(methods) != 2 or not can_enter(b, methods[0].callee, 1):
        return []
    owner = guarded(b, 0, types)
    return [class_member(b, owner, [method]) for method in methods]


@tries("load_special")
def load_known_special(b: Builder, is_exit: int) -> bool:
    if methods := _context_methods(b):
        complete(b, 1, methods[is_exit], b.peek())
    return bool(methods)


@tries("before_with")
def enter_known(b: Builder, arg: None) -> bool:
    if methods := _context_methods(b):
        b.resume()  # The call's guards must go back to before the stack changes.
        manager = b.peek()
        b.stack.insert(-1, Virtual("method", (methods[1], manager)))
        call_function(b, methods[0], methods[0].callees[0], [manager], 1)
    return bool(methods)


@handles("load_special")
def load_special(b: Builder, is_exit: int) -> None:
    manager = to_object(b, b.peek())
    require_usual(b, b.compare("!=", b.call(_HAS_SPECIAL, manager), 0))
    method = call_foreign(b, _SPECIAL, [manager, b.const(is_exit)], 1)
    resume_after_foreign(b, *plain_call_pair(Boxed(method), b.null))


@handles("before_with")
def before_with(b: Builder, arg: None) -> None:
    manager = to_object(b, b.peek())
    require_usual(b, b.compare("!=", b.call(_HAS_SPECIAL, manager), 0))
    found = call_foreign(b, _SPECIAL, [manager, b.const(0)], 0)
    b.stack.append(Boxed(found))
    leaving = Boxed(call_foreign(b, _SPECIAL, [manager, b.const(1)], 0))
    entering = b.stack.pop()
    complete(b, 1, leaving, entering)
    generic(b, _ENTER, [entering], 1)


@handles("call_exit")
def call_exit(b: Builder, depth: int) -> None:
    """Give `__exit__` the exception. Nothing leaves the stack."""
    exception = to_object(b, b.peek())
    kind, traceback = b.borrow(exception, L.type.offset, TYPES, SOLID), Boxed(b.call(_TRACEBACK, exception))
    b.state.safe.add(traceback.value)
    function, instance = b.peek(depth), b.peek(depth - 1) if depth > 3 else b.null
    args, callees = [kind, b.peek(), traceback], expected_callees(b, function, 0)
    is_sure = not isinstance(instance, Boxed) or instance is b.null or instance.value.type is not MAYBE
    if len(callees) == 1 and is_sure and callees[0].code is not None:
        given = args if instance is b.null else [instance, *args]
        if call_known(b, callees[0], function, given, [], 0):
            return
    pair = plain_call_pair(function, b.null) if instance is b.null else [function, instance]
    generic(b, CALL, [b.thread, b.graph.null, *pair, *args], 0)
