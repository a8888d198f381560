"""Operations that are harmless because every operand is inert."""

from __future__ import annotations

from wager.compiler.frontend.boxing import expected_type, known_parts, to_object
from wager.compiler.frontend.builder import Builder
from wager.compiler.frontend.effects import complete, quietly
from wager.compiler.frontend.values import STR_TYPE, is_inert
from wager.compiler.ir.graph import Value
from wager.compiler.ir.rules import INERT_TYPES


def looks_inert(b: Builder, depth: int) -> bool:
    item, seen = b.peek(depth), b.seen_types(depth)
    if (parts := known_parts(b, item)) is not None:
        return all(is_inert(part) or not part.type for part in parts)
    return is_inert(item) or (not item.type and bool(seen) and all(facts.symbol in INERT_TYPES for facts in seen))


def inert_object(b: Builder, depth: int) -> Value:
    """An entry that is inert, or a tuple of such."""
    item = b.peek(depth)
    for part in known_parts(b, item) or [item]:
        if not is_inert(part):
            b.emit("guard_inert", to_object(b, part), imm=expected_type(b, depth) or STR_TYPE, bet="range")
    return to_object(b, item)


def operate_quietly(b: Builder, function: str, *extra: Value) -> bool:
    """Big ints, `%` on text, and comparisons of unlike inert objects."""
    if b.losses("quiet") or not (looks_inert(b, 0) and looks_inert(b, 1)) or known_parts(b, b.peek(1)) is not None:
        return False
    operands = inert_object(b, 1), inert_object(b, 0)
    complete(b, 2, quietly(b, function, *operands, *extra, reason="quiet"))
    return True
