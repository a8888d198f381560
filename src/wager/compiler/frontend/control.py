"""The stack, branches and truth."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce

from wager.compiler.frontend.boxing import any_kind, constant, number_at, to_object
from wager.compiler.frontend.builder import Builder, Declined, PathEnded, handles
from wager.compiler.frontend.conversions import truth_of
from wager.compiler.frontend.effects import call_foreign, complete, resume_after_foreign
from wager.compiler.frontend.kinds import BOOL_TYPE, NONE_TYPE
from wager.compiler.frontend.receivers import as_container, container_kind, receivers
from wager.compiler.frontend.routines import foreign, pure
from wager.compiler.frontend.sequences import SIZED, length_of
from wager.compiler.frontend.values import Boxed, Item, Number, Virtual
from wager.compiler.ir.graph import Value
from wager.compiler.ir.rules import PLAIN_TYPES
from wager.compiler.ir.types import KEYS, SHAPE, TYPES

_IS_TRUE, _PLAIN_TRUTH = foreign("PyObject_IsTrue", "o>j"), pure("plain_truth", "o>i", SHAPE, KEYS, TYPES)


@handles("unsupported")
def unsupported(b: Builder, name: object) -> None:
    """Leave this instruction to the interpreter, unless it runs so often that compiling would gain nothing."""
    sites = b.frame.bytecode.code.sites
    here, entry = sites.get(b.instruction.start), sites.get(b.snapshot.entry)
    if (
        b.frame.depth == 0
        and not b.is_frameless
        and here
        and entry
        and here.count * 2 > entry.count > 2
        and not b.snapshot.eager
    ):
        raise Declined(f"it often runs {name if isinstance(name, str) else b.instruction.op}, which is not compiled")
    b.leave("unsupported")


def _require_own_stack(b: Builder, count: int) -> None:
    if len(b.stack) - count < b.state.kept:
        b.leave("loop end", here=True)


@handles("nop begin_expression")
def nop(b: Builder, arg: None) -> None:
    pass


@handles("pop")
def pop(b: Builder, count: int) -> None:
    _require_own_stack(b, count)
    complete(b, count)


@handles("copy")
def copy(b: Builder, depth: int) -> None:
    b.stack.append(b.stack[-depth])


@handles("swap")
def swap(b: Builder, depth: int) -> None:
    _require_own_stack(b, depth)
    b.stack[-1], b.stack[-depth] = b.stack[-depth], b.stack[-1]


@handles("push_null")
def push_null(b: Builder, arg: None) -> None:
    b.stack.append(b.null)


@handles("load_const")
def load_const(b: Builder, index: int) -> None:
    b.stack.append(constant(b, b.frame.bytecode.code.constants[index]))


@handles("load_int")
def load_int(b: Builder, value: int) -> None:
    b.stack.append(b.integer(value))


@handles("jump")
def jump(b: Builder, arg: None) -> None:
    assert b.instruction.target is not None
    b.go_to(b.instruction.target)
    raise PathEnded


def quick_truth(b: Builder, depth: int) -> Value | None:
    """A stack entry's truth, if that can be had without foreign code."""
    item = b.peek(depth)
    if any_kind(b, depth):
        return truth_of(b, number_at(b, depth))
    if isinstance(item, Number):
        return b.graph.true
    if isinstance(item, Virtual) and not item.layout:
        return b.const(bool(item.parts)) if item.kind in ("tuple", "dict") else None
    kind, seen = container_kind(b, depth, "__len__"), receivers(b, depth)
    if kind in SIZED and not any("__bool__" in (facts.attributes or ()) for facts in seen):
        return b.compare("!=", length_of(b, as_container(b, depth, kind), kind), 0)
    if kind == NONE_TYPE and item.type:
        return b.graph.false
    others = [facts for facts in seen if facts.symbol != NONE_TYPE]
    if not seen or not all(facts.always_true for facts in others):
        return _truth_of_builtin(b, depth)
    if not isinstance(item, Boxed) or item.type:
        return b.graph.true
    # None, or objects that are always true: the usual `if node:`.
    present = b.compare("!=", item.value, b.none.value)
    b.guard(
        reduce(partial(b.emit, "or"), [b.has_type(item.value, facts) for facts in others], b.negate(present)), "type"
    )
    return present


def _truth_of_builtin(b: Builder, depth: int) -> Value | None:
    seen = b.seen_types(depth)
    if (
        b.losses("shape")
        or not seen
        or not all(facts.always_true or facts.symbol in (*SIZED, *PLAIN_TYPES) for facts in seen)
    ):
        return None
    truth = b.call(_PLAIN_TRUTH, to_object(b, b.peek(depth)))
    b.guard(b.compare(">=", truth, 0), "shape")
    return b.compare("!=", truth, 0)


@handles("to_bool not")
def to_bool(b: Builder, arg: None) -> None:
    finish = b.negate if b.instruction.op == "not" else lambda truth: truth
    truth = quick_truth(b, 0)
    if truth:
        complete(b, 1, b.boolean(finish(truth)))
    else:
        status = call_foreign(b, _IS_TRUE, [b.peek()], 1)
        resume_after_foreign(b, b.boolean(finish(b.compare("!=", status, 0))))


def identical(b: Builder, left: Item, right: Item) -> Value:
    if left is right:
        return b.graph.true
    kinds = [item.kind if isinstance(item, Number) else None for item in (left, right)]
    if isinstance(left, Number) and isinstance(right, Number) and kinds[0] == kinds[1] in ("bool", "char"):
        return b.compare("==", left.raw, right.raw)
    if left.type and right.type and left.type != right.type:
        return b.graph.false
    for one, other in ((left, right), (right, left)):
        if isinstance(one, Virtual) and one.kind in ("instance", "function", "dict"):
            return b.graph.false
        if not isinstance(one, Boxed) and other.type in (NONE_TYPE, BOOL_TYPE) and one.type != other.type:
            return b.graph.false
    return b.compare("==", to_object(b, left), to_object(b, right))


@handles("is")
def is_(b: Builder, inverted: bool) -> None:
    same = identical(b, b.peek(1), b.peek(0))
    complete(b, 2, b.boolean(b.negate(same) if inverted else same))


def fork(b: Builder, jumps: Value, on_jump: Callable[[], object], otherwise: Callable[[], object]) -> None:
    """End the instruction on both ways out of it."""
    instruction, sites = b.instruction, b.frame.bytecode.code.sites
    assert instruction.target is not None
    here, following = sites.get(instruction.start), sites.get(instruction.next)
    share = 100 - min(100, 100 * following.count // here.count) if here and here.count and following else None
    dying = b.dying
    for state, act, target in zip(
        b.branch(jumps, share), (on_jump, otherwise), (instruction.target, instruction.next), strict=True
    ):
        if state:
            b.state, b.dying = state, list(dying)
            try:
                act()
                b.go_to(target)
            except PathEnded:
                pass
    raise PathEnded


@handles("branch branch_or_pop")
def branch(b: Builder, condition: str) -> None:
    keeps = b.instruction.op == "branch_or_pop"
    truth = b.negate(identical(b, b.peek(), b.none)) if condition.endswith("none") else quick_truth(b, 0)
    jumps_if_true = condition in ("true", "not_none")
    if truth:
        jumps = truth if jumps_if_true else b.negate(truth)
        fork(b, jumps, lambda: complete(b, 0 if keeps else 1), lambda: complete(b, 1))
    truth = b.compare("!=", call_foreign(b, _IS_TRUE, [b.peek()], 0 if keeps else 1), 0)
    assert b.instruction.target is not None
    target = b.instruction.target

    def carry_on(offset: int, pops: bool) -> None:
        if pops:
            complete(b, 1)
        resume_after_foreign(b, offset=offset)

    fork(
        b,
        truth if jumps_if_true else b.negate(truth),
        lambda: carry_on(target, False),
        lambda: carry_on(b.instruction.next, keeps),
    )
