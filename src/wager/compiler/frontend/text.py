"""Strings. A character of an ASCII string stays unboxed."""

from __future__ import annotations

from wager.compiler.frontend.boxing import as_type, expected_type
from wager.compiler.frontend.builder import Builder
from wager.compiler.frontend.effects import complete, exit_if_raised
from wager.compiler.frontend.kinds import STR_TYPE
from wager.compiler.frontend.routines import harmless, pure
from wager.compiler.frontend.values import Boxed, Item, Number, object_root
from wager.compiler.frontend.variables import write
from wager.compiler.ir.graph import Value
from wager.compiler.ir.types import FIXED, INT, Place
from wager.cpython.layout import ASCII_STATE, L

_APPEND = harmless("append_text", "so>M", "appended")
_EQUAL, _ORDER, _CODE = pure("text_equal", "oo>i"), pure("PyUnicode_Compare", "oo>j"), pure("sole_character", "o>i")


def as_ascii(b: Builder, text: Value) -> Value:
    state = b.emit("and", b.load(text, L.str_state), b.const(ASCII_STATE))
    return b.checked(text, b.compare("==", state, ASCII_STATE), "shape")


def character_at(b: Builder, text: Value, index: Value) -> Number:
    address = b.emit("element", text, index, imm=1)
    return Number("char", b.emit("load", address, imm=Place(L.ascii_items.offset, 1, FIXED), result=INT), b.graph.null)


def _known_code(b: Builder, item: Item) -> Value | None:
    if isinstance(item, Number):
        return item.raw
    text = item.constant.value if isinstance(item, Boxed) and item.constant else None
    return b.const(ord(text)) if isinstance(text, str) and len(text) == 1 else None


def code_of(b: Builder, item: Item) -> Value:
    """The code point of a string of one character, else -1."""
    return _known_code(b, item) or b.call(_CODE, as_type(b, item, STR_TYPE))


def _both_text(b: Builder) -> bool:
    return expected_type(b, 0) == expected_type(b, 1) == STR_TYPE


def compare(b: Builder, relation: str) -> Value | None:
    if not _both_text(b):
        return None
    known = [_known_code(b, b.peek(depth)) for depth in (1, 0)]
    if all(known) or (any(known) and relation in ("==", "!=")):
        return b.compare(relation, code_of(b, b.peek(1)), code_of(b, b.peek(0)))
    left, right = (as_type(b, b.peek(depth), STR_TYPE) for depth in (1, 0))
    if relation in ("==", "!="):
        return b.compare(relation, b.call(_EQUAL, left, right), 1)
    return b.compare(relation, b.call(_ORDER, left, right), 0)


def concatenate(b: Builder) -> bool:
    if not _both_text(b):
        return False
    left, right = (as_type(b, b.peek(depth), STR_TYPE) for depth in (1, 0))
    following = b.frame.bytecode.at[b.instruction.next]
    if following.op == "move" and following.arg[0]:
        # As in the interpreter, `text += more` lets go of the variable first, so that the text can grow in place.
        key = b.frame.depth, following.arg[0][0]
        home = b.state.homes.get(key)
        if home and object_root(home.item) is left.root:
            write(b, key, b.null, deferred=key[0] >= b.state.linked)
    result = b.call(_APPEND, left, right)
    complete(b, 2)
    result = exit_if_raised(b, b.graph.true, result)
    b.stack.append(Boxed(result, STR_TYPE))
    return True
