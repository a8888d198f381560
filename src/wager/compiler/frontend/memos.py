"""Calls of a function under `functools.cache`, or an `lru_cache` with no limit."""

from __future__ import annotations

from functools import partial

from wager.compiler.frontend.boxing import as_type, expected_kind, expected_type, number_at, to_object
from wager.compiler.frontend.builder import Builder
from wager.compiler.frontend.effects import complete
from wager.compiler.frontend.entering import call_function, can_enter
from wager.compiler.frontend.kinds import INT_TYPE, STR_TYPE
from wager.compiler.frontend.mappings import found_in, has_plain_key, probe_for
from wager.compiler.frontend.routines import COUNTED
from wager.compiler.frontend.sequels import MEMOISE, Sequel
from wager.compiler.frontend.values import TUPLE_TYPE, Boxed, Item, Virtual
from wager.compiler.ir.graph import Value
from wager.compiler.ir.rules import PLAIN_TYPES
from wager.compiler.ir.types import FIXED, SOLID, TYPES
from wager.cpython.layout import L
from wager.cpython.memory import Field
from wager.snapshot.request import Callee
from wager.snapshot.shared import G

_COUNTS = "memos"


def call_memoised(b: Builder, callee: Callee, count: int, consumed: int) -> bool:
    """With this many arguments, which are on top of the stack."""
    depths = range(count - 1, -1, -1)
    if not 0 < count <= COUNTED["tuple"] or not can_enter(b, callee, count) or b.instruction.op != "call":
        return False
    if not all(has_plain_key(b, depth) for depth in depths) or (
        count == 1 and expected_type(b, 0) not in (*PLAIN_TYPES, TUPLE_TYPE)
    ):
        return False
    memo = _as_memo(b, next(item for item in b.stack[-consumed:] if item is not b.null))
    for depth in depths:
        if expected_kind(b, depth) == "int":
            number_at(b, depth)
    if count == 1 and not b.peek().type:
        as_type(b, b.peek(), expected_type(b, 0) or "")

    def key() -> Item:
        return (
            b.peek()
            if count == 1 and b.peek().type in (INT_TYPE, STR_TYPE)
            else Virtual("tuple", tuple(b.stack[-count:]))
        )

    value, is_there = found_in(b, *probe_for(b, b.load_ref(memo, L.memo_table.offset, FIXED, SOLID), key()))

    def hit() -> None:
        _count(b, memo, L.memo_hits)
        complete(b, consumed, Boxed(b.emit("bound", b.emit("assume", value))))

    b.cases([(is_there, hit)])
    function, counting = b.borrow(memo, L.memo_function.offset, FIXED), partial(_count, b, memo, L.memo_misses)
    call_function(b, function, callee, b.stack[-count:], consumed, (), Sequel(MEMOISE), [Boxed(memo), key()], counting)
    return True


def _as_memo(b: Builder, item: Item) -> Value:
    memo = b.emit("guard_bound", to_object(b, item), bet="callee")
    calls = b.load(b.load(memo, L.type, TYPES), L.type_call, TYPES), b.load(b.symbol("shared"), G.memo_call)
    memo = b.checked(memo, b.compare("==", *calls), "callee")
    is_plain = b.emit(
        "and", b.compare("<", b.load(memo, L.memo_limit), 0), b.compare("==", b.load(memo, L.memo_is_typed), 0)
    )
    return b.checked(memo, is_plain, "callee")


def _count(b: Builder, memo: Value, field: Field) -> None:
    b.store(memo, field, b.emit("add", b.load(memo, field, _COUNTS), b.const(1)), _COUNTS)
