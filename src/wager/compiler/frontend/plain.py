"""Operations that are harmless because every operand is a number, a str or None."""

from __future__ import annotations

from wager.compiler.frontend.boxing import expected_type, known_parts, to_object
from wager.compiler.frontend.builder import Builder
from wager.compiler.frontend.effects import complete, quietly
from wager.compiler.frontend.kinds import DTYPES, STR_TYPE
from wager.compiler.frontend.values import Item, Number
from wager.compiler.ir.graph import Value
from wager.compiler.ir.rules import PLAIN_TYPES


def _is_plain(item: Item) -> bool:
    return item.kind not in DTYPES if isinstance(item, Number) else item.type in PLAIN_TYPES


def _is_unknown(item: Item) -> bool:
    return not item.type and not isinstance(item, Number)


def looks_plain(b: Builder, depth: int) -> bool:
    item, seen = b.peek(depth), b.seen_types(depth)
    if (parts := known_parts(b, item)) is not None:
        return all(_is_plain(part) or _is_unknown(part) for part in parts)
    return _is_plain(item) or (_is_unknown(item) and bool(seen) and all(facts.symbol in PLAIN_TYPES for facts in seen))


def plain_object(b: Builder, depth: int) -> Value:
    """An entry that is plain, or a tuple of such."""
    item = b.peek(depth)
    for part in known_parts(b, item) or [item]:
        if not _is_plain(part):
            b.emit("guard_plain", to_object(b, part), imm=expected_type(b, depth) or STR_TYPE, bet="range")
    return to_object(b, item)


def operate_quietly(b: Builder, function: str, *extra: Value) -> bool:
    """Big ints, `%` on text, and comparisons of unlike plain objects."""
    if b.losses("quiet") or not (looks_plain(b, 0) and looks_plain(b, 1)) or known_parts(b, b.peek(1)) is not None:
        return False
    operands = plain_object(b, 1), plain_object(b, 0)
    complete(b, 2, quietly(b, function, *operands, *extra, reason="quiet"))
    return True
