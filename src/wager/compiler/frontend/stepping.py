"""Stepping a real iterator in place."""

from __future__ import annotations

from collections.abc import Callable

from wager.compiler.frontend.builder import Builder
from wager.compiler.frontend.control import fork
from wager.compiler.frontend.kinds import STR_TYPE
from wager.compiler.frontend.routines import harmless
from wager.compiler.frontend.sequences import item_at, length_of
from wager.compiler.frontend.values import BYTEARRAY_TYPE, BYTES_TYPE, LIST_TYPE, TUPLE_TYPE, Virtual
from wager.compiler.frontend.variables import keep_globals_apart
from wager.compiler.ir.graph import Value
from wager.compiler.ir.types import ANY_NAME, FIXED, KEYS, MAYBE, SOLID, Place
from wager.cpython.layout import ASCII_ITERATOR, INDEXED_COUNTER, L
from wager.cpython.memory import Field

ITERATORS = "iterators"
COUNTER_TYPE, _REVERSED_TYPE, _SET_ITERATOR = "PyRangeIter_Type", "PyListRevIter_Type", "PySetIter_Type"
CURSOR_TYPES = {"PyListIter_Type": LIST_TYPE, "PyTupleIter_Type": TUPLE_TYPE, ASCII_ITERATOR: STR_TYPE}
CURSOR_TYPES |= {"PyBytesIter_Type": BYTES_TYPE, "PyByteArrayIter_Type": BYTEARRAY_TYPE}
_TABLE_PARTS = {
    "PyDictIterKey_Type": (0,),
    "PyDictIterValue_Type": (8,),
    "PyDictIterItem_Type": (0, 8),
    _SET_ITERATOR: (0,),
}
STEPPED_TYPES = (COUNTER_TYPE, _REVERSED_TYPE, *CURSOR_TYPES, *_TABLE_PARTS)
_NEXT_ENTRY, _NEXT_MEMBER = harmless("next_entry", "o>i", ITERATORS), harmless("next_member", "o>i", ITERATORS)
_NEXT_COMBINATION = harmless("next_combination", "o>M", ITERATORS)
_REUSED_PAIR, _RETAIN = harmless("reused_pair", "o>o", ITERATORS), harmless("retain", "o>O", ITERATORS)


def step(b: Builder, iterator: Value, kind: str, finish: Callable[[], None]) -> None:
    """End a `for_iter` on both of its ways out."""
    if kind == COUNTER_TYPE:
        _step_counter(b, iterator, finish)
    is_table = kind in _TABLE_PARTS
    source_field = L.table_iterator_source if is_table else L.iterator_sequence
    source = b.emit("guard_bound", b.load_ref(iterator, source_field.offset, "sources", MAYBE), bet="iterator")

    def spent() -> None:
        b.dying.append(b.emit("swap", iterator, b.graph.null, imm=Place(source_field.offset, 8, "sources")))
        if kind in ("PyListIter_Type", _REVERSED_TYPE):
            b.store(iterator, L.iterator_index, b.const(-1), ITERATORS)
        finish()

    if is_table:
        keep_globals_apart(b, source)
        entry = b.attempt(lambda: b.call(_NEXT_MEMBER if kind == _SET_ITERATOR else _NEXT_ENTRY, iterator), "iterator")
        fork(b, b.compare("==", entry, 1), spent, lambda: _push_entry(b, iterator, b.emit("assume", entry), kind))
    sequence_kind, index = CURSOR_TYPES.get(kind, LIST_TYPE), b.load(iterator, L.iterator_index, ITERATORS)
    sequence = b.emit("assume", source, result=SOLID if sequence_kind != STR_TYPE else None)

    def advance() -> None:
        b.stack.append(item_at(b, sequence, sequence_kind, b.emit("assume", index)))
        _add(b, iterator, L.iterator_index, index, b.const(-1 if kind == _REVERSED_TYPE else 1))

    fork(b, b.negate(b.compare("u<", index, length_of(b, sequence, sequence_kind))), spent, advance)


def step_combinations(b: Builder, iterator: Value, finish: Callable[[], None]) -> None:
    """These iterators of `itertools` hold all their items, and only make tuples of them. None stands for the end."""
    found = b.attempt(lambda: b.call(_NEXT_COMBINATION, iterator), "iterator")
    fork(
        b,
        b.compare("==", found, b.none.value),
        finish,
        lambda: b.stack.append(b.typed(b.emit("assume", found), TUPLE_TYPE)),
    )


def _push_entry(b: Builder, iterator: Value, entry: Value, kind: str) -> None:
    parts = [b.borrow(entry, offset, ANY_NAME if offset else KEYS) for offset in _TABLE_PARTS[kind]]
    if len(parts) == 1:
        b.stack.append(parts[0])
        return
    pair = b.call(_REUSED_PAIR, iterator)
    b.cases([(b.compare("==", pair, b.graph.null), lambda: b.stack.append(Virtual("tuple", tuple(parts))))], 1)
    # The iterator's own tuple keeps the key and value alive until the next turn.
    pair = b.emit("bound", b.emit("assume", pair))
    for index, part in enumerate(parts):
        b.dying.append(b.emit("swap", pair, part.value, imm=Place(L.tuple_items.offset + 8 * index, 8, ITERATORS)))
    is_unpacked = b.frame.bytecode.at[b.instruction.next].op == "unpack_sequence"
    b.stack.append(Virtual("tuple", tuple(parts)) if is_unpacked else b.typed(b.call(_RETAIN, pair), TUPLE_TYPE))


def _add(b: Builder, iterator: Value, field: Field, old: Value, amount: Value) -> None:
    b.store(iterator, field, b.emit("add", old, amount), ITERATORS)


def _step_counter(b: Builder, iterator: Value, finish: Callable[[], None]) -> None:
    start, left = (b.load(iterator, field, ITERATORS) for field in (L.counter_next, L.counter_left))
    stride = b.load(iterator, L.counter_step, FIXED)
    index = b.load(iterator, L.counter_index, ITERATORS) if INDEXED_COUNTER else b.const(0)

    def advance() -> None:
        b.stack.append(b.integer(b.emit("add", start, b.emit("mul", index, stride)) if INDEXED_COUNTER else start))
        if INDEXED_COUNTER:
            _add(b, iterator, L.counter_index, index, b.const(1))
        else:
            _add(b, iterator, L.counter_next, start, stride)
            _add(b, iterator, L.counter_left, left, b.const(-1))

    fork(b, b.compare(">=", index, left), finish, advance)
