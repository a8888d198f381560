"""Generators and coroutines: making them, running their bodies, and fusing one into the builtin that consumes it."""

from __future__ import annotations

from wager.compiler.frontend import builtins, entering, fusing, iteration, mappings, numbers, resuming
from wager.compiler.frontend.boxing import as_type, expected_kind, expected_type, number_at, to_object
from wager.compiler.frontend.builder import Builder, PathEnded, handles, tries
from wager.compiler.frontend.control import fork, quick_truth, unsupported
from wager.compiler.frontend.effects import (
    call_foreign,
    complete,
    drop_dying,
    generic,
    resume_after_foreign,
    show_position,
)
from wager.compiler.frontend.estimate import DIRECT_CALL
from wager.compiler.frontend.kinds import kind_of_operands
from wager.compiler.frontend.operators import guarded
from wager.compiler.frontend.receivers import receivers
from wager.compiler.frontend.returns import return_to_caller
from wager.compiler.frontend.routines import COUNTED, NEW_SET, foreign, harmless
from wager.compiler.frontend.sequels import CONSUME, Sequel
from wager.compiler.frontend.sequences import NEW_LIST, append_top
from wager.compiler.frontend.state import Bytecode
from wager.compiler.frontend.values import (
    COROUTINE_TYPE,
    FUNCTION_TYPE,
    GENERATOR_TYPE,
    LIST_TYPE,
    SET_TYPE,
    Boxed,
    Item,
    Number,
    Virtual,
)
from wager.compiler.frontend.variables import let_go
from wager.compiler.ir.types import SOLID
from wager.cpython.bytecode import ASYNC_GENERATOR, COROUTINE, argument_count
from wager.cpython.layout import COMPENSATED_SUM, DELEGATING, PAIRED_ITERATORS, SENDING_KEEPS_RECEIVER, SUSPENDED, L
from wager.snapshot.request import Callee
from wager.snapshot.shared import COLLECT, EXTREME, GATHER, SEARCH, SUM_FLOATS, SUM_INTS, G

_SEND, _AWAITABLE = foreign("send_value", "ioo>M"), harmless("is_awaitable", "o>i")
_DELEGATE = foreign("PyObject_GetIter", "o>M")
_CONSUMERS = dict.fromkeys(("list", "tuple", "sorted", "str.join"), COLLECT)
_CONSUMERS |= {"sum": SUM_INTS, "min": EXTREME, "max": EXTREME, "any": SEARCH, "all": SEARCH, "set": GATHER}


def create(b: Builder, function: Item, callee: Callee, args: list[Item], keywords: list[str], consumed: int) -> bool:
    assert callee.code is not None
    code = b.bytecodes[callee.code].code
    if code.flags & ASYNC_GENERATOR or argument_count(code.arguments, code.flags) >= COUNTED["generator"]:
        return False
    target, _, parameters = entering.prepare(b, function, callee, args, keywords)
    if code.flags & COROUTINE:
        if b.losses("shape"):
            return False
        b.guard(b.compare("==", b.load(b.thread, L.thread_origin_depth, "settled"), 0), "shape")
    if b.bytecodes[callee.code].runs("begin_expression"):
        if not (iterator := iteration.quiet_iterator(b)):
            return False
        parameters += [iterator, b.null]
    made = Virtual("generator", tuple(map(b.state.latest, (target, *parameters))), code=callee.code)
    complete(b, consumed, made)
    b.estimate.instructions += DIRECT_CALL * b.frame.frequency
    if code.flags & COROUTINE:
        to_object(b, made)  # It must warn if it is never awaited.
        b.state.resume = None
    return True


@handles("generator")
def generator(b: Builder, arg: None) -> None:
    b.stack.append(b.none)


@handles("yield")
def yield_(b: Builder, delegates: bool) -> None:
    frame = b.frame
    if frame.sequel.kind == CONSUME:
        _feed_consumer(b)
        return
    if b.is_loop:
        b.leave("loop end", here=True)
    to_object(b, b.peek())
    resuming.save_frame(b)
    show_position(b, frame)
    b.store(b.symbol("shared"), G.second, b.const(DELEGATING if delegates else SUSPENDED), "second")
    b.emit("return", b.emit("bound", to_object(b, b.peek())))
    raise PathEnded


@handles("send")
def send(b: Builder, arg: None) -> None:
    def returned(result: Item) -> None:
        complete(b, 0 if SENDING_KEEPS_RECEIVER else 1)
        resume_after_foreign(b, result, offset=b.instruction.target)

    resuming.resume(b, b.peek(), returned)
    result = Boxed(call_foreign(b, _SEND, [b.thread, b.peek(1), b.peek(0)], 1))
    has_returned = b.compare("==", b.load(b.symbol("shared"), G.second, "second"), 0)
    fork(b, has_returned, lambda: returned(result), lambda: resume_after_foreign(b, result))


@handles("end_send")
def end_send(b: Builder, arg: None) -> None:
    complete(b, 2 + PAIRED_ITERATORS, b.peek())


@handles("get_awaitable")
def get_awaitable(b: Builder, arg: None) -> None:
    if b.losses("shape"):
        unsupported(b, "`await` of something other than a new coroutine")
    b.guard(b.compare("!=", b.call(_AWAITABLE, to_object(b, b.peek())), 0), "shape")


@handles("get_delegate")
def get_delegate(b: Builder, arg: None) -> None:
    item = b.peek()
    if isinstance(item, Virtual) and item.kind == "generator":
        return
    if expected_type(b, 0) == GENERATOR_TYPE:
        as_type(b, item, GENERATOR_TYPE)
        return
    b.guard(b.compare("!=", b.load(to_object(b, item), L.type), b.symbol(COROUTINE_TYPE)), "unsupported")
    generic(b, _DELEGATE, [b.peek()], 1)


@tries("get_iter get_delegate")
def iterate_by_generator(b: Builder, arg: None) -> bool:
    """An `__iter__` that is a generator function."""
    types = receivers(b, 0)
    method = (types[0].attributes or {}).get("__iter__") if len(types) == 1 else None
    callee = method.callee if method and method.kind == "special" else None
    if not (method and callee and callee.code is not None and entering.can_enter(b, callee, 1, suspends=True)):
        return False
    if b.bytecodes[callee.code].code.flags & (COROUTINE | ASYNC_GENERATOR):
        return False
    function = Boxed(b.member(guarded(b, 0, types), method.symbol), FUNCTION_TYPE)
    return create(b, function, callee, [b.peek()], [], 1)


def _yielded_kind(bytecode: Bytecode) -> str | None:
    sites = [bytecode.code.sites.get(each.start) for each in bytecode.instructions if each.op == "yield"]
    return kind_of_operands([site.operands[0] for site in sites if site and site.count])


def consume(b: Builder, callee: Callee, function: Item, args: list[Item], keywords: list[str], consumed: int) -> bool:
    """The generator's body is inlined, and each `yield` does the consumer's work on what lies under its frame."""
    source, consumer = b.peek(), _CONSUMERS.get(callee.name)
    if consumer is None or keywords or len(args) != 1 + (callee.kind == "descriptor") or b.losses("callee"):
        return False
    if not isinstance(source, Virtual) or source.code is None or b.state.holders(source) > 1:
        return False
    bytecode = b.bytecodes[source.code]
    kind, lost = _yielded_kind(bytecode), any(reason == "consume" for _, reason in bytecode.code.failures)
    if lost or not fusing.can_fuse(b, bytecode):
        return False
    if consumer in (SUM_INTS, EXTREME) and kind not in ("int", "float", *["bool"] * (consumer == SUM_INTS)):
        return False
    builtins.require_callee(b, callee, function)
    target, *parameters = source.parts
    tables = entering.tables_of(b, target, bytecode, same_globals=True)
    consumer = SUM_FLOATS if consumer == SUM_INTS and kind == "float" else consumer
    detail = consumer << 1 | (callee.name in ("max", "all"))
    sequel = Sequel(CONSUME, 1, detail, repeats=consumer != GATHER)
    entering.require_depth(b, sequel)
    b.stack[-1:] = [_first_total(b, consumer, kind)]
    if consumer == GATHER:
        del b.stack[-consumed:-1]
    frame = entering.open_frame(b, bytecode, target, tables, parameters, sequel)
    try:
        entering.inline(b, frame)
    finally:
        del b.frames[frame.depth :]
    if consumer == GATHER:
        return True
    total = b.peek()
    if consumer != COLLECT or callee.name == "list":
        complete(b, consumed, total.parts[0] if isinstance(total, Virtual) else total)
        return True
    drop_dying(b)
    b.translate(b.instruction)
    return True


def _first_total(b: Builder, consumer: int, kind: str | None) -> Item:
    zero = b.real(b.const(0.0))
    if consumer in (COLLECT, GATHER):
        made = b.emit("call", imm=NEW_LIST if consumer == COLLECT else NEW_SET, result=SOLID)
        return Boxed(made, LIST_TYPE if consumer == COLLECT else SET_TYPE)
    start = zero if kind == "float" else b.integer(0)
    parts = {
        SUM_INTS: (start,),
        SUM_FLOATS: (b.boolean(False), zero, b.real(b.const(0.0))),
        EXTREME: (b.boolean(False), start),
    }
    return Virtual("tuple", parts.get(consumer, (b.none,)))


def _total(b: Builder) -> list[Number]:
    total = b.stack[b.frame.base - 2]
    if not isinstance(total, Virtual) or not all(isinstance(part, Number) for part in total.parts):
        b.leave("consume")  # Paths have met that could not agree on its shape.
    return [part for part in total.parts if isinstance(part, Number)]


def _feed_consumer(b: Builder) -> None:
    consumer, is_second = divmod(b.frame.sequel.detail, 2)
    place = b.frame.base - 2
    if consumer == COLLECT:
        append_top(b, to_object(b, b.stack[place]))
        b.stack[-1] = b.none
    elif consumer == GATHER:
        if not mappings.has_plain_key(b, 0):
            b.leave("consume")
        mappings.add_member(b, to_object(b, b.stack[place]))
    elif consumer == SEARCH:
        truth = quick_truth(b, 0) or b.leave("consume")
        b.cases([(b.negate(truth) if is_second else truth, lambda: _end_consumer(b, b.boolean(not is_second)))])
    else:
        kind = expected_kind(b, 0)
        if kind not in (_total(b)[-1].kind, *["bool"] * (consumer == SUM_INTS)):
            b.leave("consume")
        b.stack[place] = Virtual("tuple", _next_total(b, consumer, number_at(b, 0), "<>"[is_second]))
    complete(b, 1, b.none)


def _next_total(b: Builder, consumer: int, number: Number, relation: str) -> tuple[Number, ...]:
    if consumer == SUM_INTS:
        return (b.integer(b.emit("add_checked", _total(b)[0].raw, numbers.as_int(b, number), bet="consume")),)
    if consumer == EXTREME:
        has_any, best = _total(b)
        better = b.emit("or", b.negate(has_any.raw), numbers.compare_numbers(b, relation, number, best))
        return b.boolean(True), Number(
            best.kind, b.select(better, number.raw, best.raw), b.select(better, number.box, best.box)
        )
    _, high, low = (part.raw for part in _total(b))
    total = b.emit("fadd", high, number.raw)
    if COMPENSATED_SUM:
        sizes = [b.emit("fexact", raw, imm="fabs") for raw in (high, number.raw, total)]
        b.guard(b.emit("fcmp", sizes[2], b.const(2.0**900), imm="<"), "consume")
        keeps_more = b.emit("fcmp", sizes[0], sizes[1], imm=">=")
        larger, smaller = b.select(keeps_more, high, number.raw), b.select(keeps_more, number.raw, high)
        low = b.emit("fadd", low, b.emit("fadd", b.emit("fsub", larger, total), smaller))
    return b.boolean(True), b.real(total), b.real(low)


@tries("return")
def finish_consuming(b: Builder, arg: None) -> bool:
    if b.frame.sequel.kind != CONSUME:
        return False
    consumer, is_second = divmod(b.frame.sequel.detail, 2)
    answer: Item | None = None
    if consumer == SEARCH:
        answer = b.boolean(bool(is_second))
    elif consumer == SUM_FLOATS:
        has_any, high, low = (part.raw for part in _total(b))
        answer = Number(
            "either", b.emit("fadd", high, low) if COMPENSATED_SUM else high, b.graph.null, b.negate(has_any)
        )
    elif consumer in (SUM_INTS, EXTREME):
        b.guard(_total(b)[0].raw if consumer == EXTREME else b.graph.true, "consume")
        answer = _total(b)[-1]
    _end_consumer(b, answer)
    return True


def _end_consumer(b: Builder, answer: Item | None) -> None:
    """What is left for the builtin is the list or set, or a tuple of just its answer."""
    frame = b.frame
    while len(b.stack) > frame.base:
        let_go(b, b.stack.pop())
    b.stack.append(Virtual("tuple", (answer,)) if answer else b.stack[frame.base - 2])
    return_to_caller(b)
    raise PathEnded
