"""Storing into lists, cells, instances and dicts."""

from __future__ import annotations

from wager.compiler.frontend.boxing import to_object
from wager.compiler.frontend.builder import Builder
from wager.compiler.frontend.kinds import INT_TYPE, NONE_TYPE
from wager.compiler.frontend.values import Number, is_inert
from wager.compiler.frontend.variables import put_number
from wager.compiler.ir.graph import Value
from wager.compiler.ir.rules import is_inert_type
from wager.compiler.ir.types import MAYBE, OBJECT, Place


def store_in(b: Builder, base: Value, place: Place, depth: int, may_be_empty: bool = False) -> None:
    """Store a stack entry, which the caller then pops without letting go of it. No guard may follow."""
    item, seen = b.peek(depth), b.seen_types(depth)
    looks_inert = is_inert(item) or (
        not item.type and bool(seen) and all(is_inert_type(facts.symbol) for facts in seen)
    )
    is_none = NONE_TYPE in ([item.type] if item.type else [facts.symbol for facts in seen])
    if not looks_inert or is_none or b.losses("replace") or (may_be_empty and b.losses("unbound")):
        b.dying.append(b.emit("swap", base, to_object(b, item), imm=place))
        return
    # What is replaced by a number was most likely a number.
    old = b.emit("load_ref", base, imm=place, result=MAYBE if may_be_empty else OBJECT)
    b.emit(
        "guard_inert",
        b.emit("guard_bound", old, bet="unbound"),
        imm=item.type or (seen[0].symbol if seen else INT_TYPE),
        bet="replace",
    )
    if isinstance(item, Number):
        put_number(b, base, place, item, b.graph.true)
    else:
        b.emit("put", base, b.graph.false, to_object(b, item), b.graph.true, imm=place, result=OBJECT)
