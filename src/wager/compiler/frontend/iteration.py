"""`for` loops. The iterators of ranges and sequences, and `enumerate` and `zip` over those, are never made."""

from __future__ import annotations

from dataclasses import replace
from functools import partial, reduce

from wager.compiler.frontend import buffers, resuming
from wager.compiler.frontend.boxing import as_type, to_object, unbox
from wager.compiler.frontend.builder import Builder, handles
from wager.compiler.frontend.control import fork
from wager.compiler.frontend.effects import (
    call_foreign,
    complete,
    exit_if_raised,
    generic,
    quietly,
    resume_after_foreign,
)
from wager.compiler.frontend.numbers import as_int
from wager.compiler.frontend.receivers import container_kind, dispatch, receivers, require_types
from wager.compiler.frontend.routines import foreign, harmless
from wager.compiler.frontend.sequences import item_at, length_of, readable
from wager.compiler.frontend.stepping import (
    COUNTER_TYPE,
    CURSOR_TYPES,
    ITERATORS,
    STEPPED_TYPES,
    step,
    step_combinations,
)
from wager.compiler.frontend.values import (
    ARRAY_TYPE,
    LIST_TYPE,
    RANGE_TYPE,
    Boxed,
    Item,
    Number,
    Virtual,
    within,
)
from wager.compiler.frontend.variables import let_go
from wager.compiler.ir.graph import Value
from wager.compiler.ir.types import FIXED, MAYBE, SLOTS
from wager.cpython.layout import INDEXED_COUNTER, LOOP_POPS, L
from wager.snapshot.request import TypeFacts
from wager.snapshot.shared import SAW_SOLE, G

_GET_ITER, _NEXT = foreign("PyObject_GetIter", "o>M"), foreign("next_item", "io>m")
TRIM_STACK = harmless("trim_stack", "ii>v", SLOTS + ":stack", ITERATORS)
_ENUMERATE_TYPE, _ZIP_TYPE = "PyEnum_Type", "PyZip_Type"
_COLLECTIONS = "List Tuple Range Unicode Dict Set FrozenSet DictKeys DictValues DictItems Gen Enum Zip"
_ITERABLE_TYPES = (*(f"Py{name}_Type" for name in _COLLECTIONS.split()), *STEPPED_TYPES)
_LIMIT = 2**61
"""Ranges inside this can be stepped past their end without overflow."""


def bounded(b: Builder, raw: Value) -> Number:
    inside = b.emit("and", b.compare(">", raw, -_LIMIT), b.compare("<", raw, _LIMIT))
    b.guard(inside, "range")
    return b.integer(raw)


def _counter(b: Builder, start: Value, stop: Value, stride: Value) -> Virtual:
    if stride.constant in (1, -1):
        return Virtual("counter", (b.integer(start), b.integer(stop), b.integer(stride)))
    return Virtual("counter", (bounded(b, start), bounded(b, stop), bounded(b, stride)))


def can_iterate(b: Builder, depth: int) -> bool:
    item = b.peek(depth)
    if isinstance(item, Virtual) and item.kind in ("counter", "cursor", "enumerate", "zip"):
        return True
    kind = container_kind(b, depth, "__iter__")
    is_known = kind in (RANGE_TYPE, *CURSOR_TYPES.values()) or buffers.gives_items(kind, buffers.form_at(b, depth))
    return is_known and not (b.losses("range") or b.losses("shape"))


def iterator_over(b: Builder, depth: int) -> Virtual:
    item, kind = b.peek(depth), container_kind(b, depth, "__iter__")
    if isinstance(item, Virtual) and item.kind == "range":
        return _counter(b, *(as_int(b, part) for part in item.parts if isinstance(part, Number)))
    if view := buffers.view_at(b, depth):
        source = Boxed(to_object(b, view.source), kind)
        return Virtual("cursor", (source, b.integer(0)), buffer_form=view.form)
    if isinstance(item, Virtual) and item.kind != "tuple":
        return item
    assert kind
    if kind == RANGE_TYPE:
        span = as_type(b, item, kind)
        bounds = [b.borrow(span, field.offset, FIXED) for field in (L.range_start, L.range_stop, L.range_step)]
        return _counter(b, *(unbox(b, bound, "int", wide=True, reason="range").raw for bound in bounds))
    return Virtual("cursor", (Boxed(readable(b, depth, kind), kind), b.integer(0)))


def holding(b: Builder, source: Virtual, last: Value | None = None) -> Virtual:
    """A source for `enumerate` or `zip`. A list's cursor carries the item that their tuple would keep alive."""
    if source.kind != "cursor" or source.parts[0].type != LIST_TYPE or source.parts[2:]:
        return source
    held = replace(source, parts=(*source.parts, Boxed(last or b.none.value)))
    b.state.substitute(source, held)
    return held


def _last_item(b: Builder, real: Value, place: int) -> Value:
    return b.load_ref(b.load_ref(real, L.reused_tuple.offset, ITERATORS), L.tuple_items.offset + 8 * place, ITERATORS)


def quiet_iterator(b: Builder) -> Item | None:
    """Over the top of the stack, if no foreign code need run."""
    item = b.peek()
    if can_iterate(b, 0):
        return iterator_over(b, 0)
    if (types := receivers(b, 0)) and all(facts.name == "combinations" for facts in types):
        require_types(b, item, types)
        return b.peek()
    if item.type in ("PyGen_Type", *STEPPED_TYPES) or (isinstance(item, Virtual) and item.kind == "generator"):
        return item
    if (types := receivers(b, 0)) and all(facts.symbol in _ITERABLE_TYPES for facts in types):
        return quietly(b, "PyObject_GetIter", require_types(b, item, types), reason="memory")
    return None


@handles("get_iter")
def get_iter(b: Builder, arg: None) -> None:
    iterator = quiet_iterator(b)
    if not iterator:
        generic(b, _GET_ITER, [b.peek()], 1)
    elif iterator is not b.peek():
        complete(b, 1, iterator)


def _is_unpackable(b: Builder, facts: TypeFacts) -> bool:
    if facts.symbol in (_ENUMERATE_TYPE, _ZIP_TYPE):
        return bool(facts.sources) and all(_is_unpackable(b, source) for source in facts.sources or ())
    kind = buffers.ITERATED.get(facts.name or facts.symbol)
    return facts.symbol in (COUNTER_TYPE, *CURSOR_TYPES) or buffers.gives_items(kind, buffers.form_to_bet(b, facts))


def can_unpack_iterator(b: Builder) -> bool:
    """Whether to bet that the iterator of a loop that is already running can be taken apart."""
    seen = b.seen_types(0)
    if not b.feedback(0).flags & SAW_SOLE or any(each.op == "yield" for each in b.frame.bytecode.seen):
        return False
    return len(seen) == 1 and _is_unpackable(b, seen[0]) and not b.losses("unpacking") and not b.losses("range")


def take_iterator(b: Builder) -> None:
    iterator = b.peek()
    assert isinstance(iterator, Boxed)
    parts = _unpacked(b, iterator.value, b.seen_types(0)[0])
    b.state.kept -= 1
    b.kept_on_entry -= 1
    b.call(TRIM_STACK, b.frame.address, b.const(b.state.kept))
    b.stack[-1] = parts


def _unpacked(b: Builder, real: Value, facts: TypeFacts) -> Virtual:
    real = (
        require_types(b, Boxed(real), [facts]) if facts.version else as_type(b, Boxed(real), facts.symbol, "unpacking")
    )
    b.guard(b.compare("==", b.load(real, L.refcount, ITERATORS), 1), "unpacking")
    if facts.symbol == COUNTER_TYPE:
        start, stride, left = (
            b.load(real, field, ITERATORS) for field in (L.counter_next, L.counter_step, L.counter_left)
        )
        if facts.step in (1, -1) and not b.losses("value"):
            b.guard(b.compare("==", stride, facts.step), "value")
            stride = b.const(facts.step)
        stop = b.emit("add_checked", start, b.emit("mul_checked", left, stride, bet="range"), bet="range")
        if INDEXED_COUNTER:
            start = b.emit("add", start, b.emit("mul", b.load(real, L.counter_index, ITERATORS), stride))
        return _counter(b, start, stop, stride)
    if kind := (CURSOR_TYPES | buffers.ITERATED).get(facts.name or facts.symbol):
        sequence = b.emit(
            "guard_bound", b.load_ref(real, L.iterator_sequence.offset, ITERATORS, MAYBE), bet="unpacking"
        )
        index = b.load(real, L.iterator_index, ITERATORS)
        b.guard(b.compare(">=", index, 0), "unpacking")
        held = (
            b.typed(sequence, kind)
            if kind == ARRAY_TYPE
            else Boxed(as_type(b, Boxed(sequence), kind, "unpacking"), kind)
        )
        form = buffers.form_to_bet(b, facts)
        if form:
            buffers.open_view(b, held, form)  # An exit could not make the iterator of a released view.
        return Virtual("cursor", (held, b.integer(index)), buffer_form=form)
    assert facts.sources
    if facts.symbol == _ENUMERATE_TYPE:
        source = _unpacked(b, b.load_ref(real, L.enumerate_source.offset, ITERATORS), facts.sources[0])
        return Virtual(
            "enumerate",
            (holding(b, source, _last_item(b, real, 1)), bounded(b, b.load(real, L.enumerate_index, ITERATORS))),
        )
    sources = b.load_ref(real, L.zip_sources.offset, ITERATORS)
    sources = b.checked(sources, b.compare("==", b.load(sources, L.size), len(facts.sources)), "unpacking")
    parts = [b.load_ref(sources, L.tuple_items.offset + 8 * index, ITERATORS) for index in range(len(facts.sources))]
    cursors = [_unpacked(b, part, inner) for part, inner in zip(parts, facts.sources, strict=True)]
    sides = [holding(b, cursor, _last_item(b, real, place)) for place, cursor in enumerate(cursors)]
    return Virtual("zip", (b.integer(b.load(real, L.zip_strict)), *sides))


def _raws(iterator: Virtual) -> list[Value]:
    return [part.raw for part in iterator.parts if isinstance(part, Number)]


def _sequence(iterator: Virtual) -> tuple[Value, str]:
    sequence = iterator.parts[0]
    assert isinstance(sequence, Boxed) and sequence.type
    return sequence.value, sequence.type


def _view(b: Builder, cursor: Virtual) -> buffers.View:
    return buffers.open_view(b, cursor.parts[0], cursor.buffer_form)


def _sources(iterator: Virtual) -> list[Virtual]:
    return [part for part in iterator.parts if isinstance(part, Virtual)]


def _is_steppable(item: Item) -> bool:
    """Something else may have got hold of a source, and made it real."""
    if not isinstance(item, Virtual) or item.kind not in ("counter", "cursor", "enumerate", "zip"):
        return False
    sources = {"zip": item.parts[1:], "enumerate": item.parts[:1]}.get(item.kind, ())
    return all(map(_is_steppable, sources)) and len(set(sources)) == len(sources)


def _has_next(b: Builder, iterator: Virtual) -> Value:
    if iterator.kind == "counter":
        value, stop, stride = _raws(iterator)
        return b.select(b.compare(">", stride, 0), b.compare("<", value, stop), b.compare(">", value, stop))
    if iterator.kind == "cursor":
        length = _view(b, iterator).sizes[0] if iterator.buffer_form else length_of(b, *_sequence(iterator))
        return b.compare("<", _raws(iterator)[0], length)
    more = b.graph.true
    for source in _sources(iterator):
        more = b.emit("and", more, _has_next(b, source))
    return more


def _require_even_ends(b: Builder, iterator: Virtual) -> None:
    """The iterator has ended. If a strict `zip` in it would raise, that is left to the interpreter."""
    for part in within(iterator):
        if isinstance(part, Virtual) and part.kind == "zip" and (is_strict := _raws(part)[0]).constant != 0:
            some = reduce(partial(b.emit, "or"), [_has_next(b, source) for source in _sources(part)])
            b.guard(
                b.emit("or", b.compare("==", is_strict, 0), b.emit("or", _has_next(b, part), b.negate(some))), "range"
            )


def _advance(b: Builder, iterator: Virtual) -> Item:
    """The next item. The iterator is replaced wherever it is."""
    if iterator.kind == "zip":
        return Virtual("tuple", tuple(_advance(b, source) for source in _sources(iterator)))
    place = 0 if iterator.kind == "counter" else 1
    position = _raws(iterator)[0]
    if iterator.kind == "counter":
        item: Item = b.integer(position)
    elif iterator.buffer_form:
        item = buffers.item_in(b, _view(b, iterator), [b.emit("assume", position)])
    elif iterator.kind == "cursor":
        item = item_at(b, *_sequence(iterator), b.emit("assume", position))
    else:
        item = Virtual("tuple", (b.integer(position), _advance(b, _sources(iterator)[0])))
    current = b.state.latest(iterator)
    assert isinstance(current, Virtual)
    later = current.parts[place + 1 :]
    if iterator.kind == "cursor" and later and isinstance(item, Boxed):
        let_go(b, later[0])
        later = (Boxed(item.value),)
    following = b.integer(b.emit("add", position, _raws(iterator)[2] if iterator.kind == "counter" else b.const(1)))
    b.state.substitute(current, replace(current, parts=(*current.parts[:place], following, *later)))
    return item


@handles("for_iter")
def for_iter(b: Builder, arg: None) -> None:
    iterator = b.peek()

    def finish() -> None:
        if LOOP_POPS and len(b.stack) == b.state.kept:
            b.stack.pop()
            b.state.kept -= 1
        elif LOOP_POPS:
            complete(b, 1)

    is_refused = (b.losses("buffer") or b.losses("range")) and any(
        isinstance(part, Virtual) and part.buffer_form for part in within(iterator)
    )
    if isinstance(iterator, Virtual) and _is_steppable(iterator) and _is_private(b, iterator) and not is_refused:

        def end(spent: Virtual = iterator) -> None:
            _require_even_ends(b, spent)
            finish()

        fork(b, b.negate(_has_next(b, iterator)), end, lambda: b.stack.append(_advance(b, iterator)))
    types = [] if b.losses("iterator") or not isinstance(iterator, Boxed) else b.seen_types(0)
    if 0 < len(types) <= 3 and all(facts.symbol in STEPPED_TYPES for facts in types):
        dispatch(
            b,
            0,
            types,
            lambda facts: facts.symbol,
            lambda group: step(b, require_types(b, b.peek(), group), group[0].symbol, finish),
        )

    if len(types) == 1 and types[0].name == "combinations":
        step_combinations(b, require_types(b, iterator, types), finish)

    def returned(result: Item) -> None:
        let_go(b, result)
        finish()
        resume_after_foreign(b, offset=b.instruction.target)

    resuming.resume(b, None, returned)
    item = call_foreign(b, _NEXT, [b.thread, b.emit("bound", to_object(b, iterator))], 0)
    assert b.instruction.target is not None
    target = b.instruction.target

    def spent() -> None:
        exit_if_raised(b, b.compare("==", b.load(b.symbol("shared"), G.second, "second"), 0))
        finish()
        resume_after_foreign(b, offset=target)

    fork(
        b,
        b.compare("==", item, b.graph.null),
        spent,
        lambda: resume_after_foreign(b, Boxed(b.emit("bound", b.emit("assume", item)))),
    )


def _is_private(b: Builder, iterator: Virtual) -> bool:
    """A spent iterator stays spent, so one that can be used again must be real. A comprehension's `.0` cannot be."""
    slots = [frame.bytecode.code.slots for frame in b.frames]
    visible = [
        home.item
        for (depth, index), home in b.state.homes.items()
        if not isinstance(index, int) or slots[depth][index] != ".0"
    ]
    others = {part for item in visible + b.stack[:-1] for part in within(item)}
    return not any(isinstance(part, Virtual) and part in others for part in within(iterator))
