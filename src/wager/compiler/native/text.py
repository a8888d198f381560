"""Strings."""

from wager.compiler.native.language import c, c_int, scratch, stub
from wager.compiler.native.objects import retain
from wager.cpython.layout import ASCII_STATE, L
from wager.cpython.memory import WORD


@stub
def box_char(code: int) -> int:
    return retain(WORD[c.characters + 8 * code])


@stub
def sole_character(text: int) -> int:
    if L.str_length[text] != 1:
        return -1
    return (
        L.ascii_items[text] if L.str_state[text] & ASCII_STATE == ASCII_STATE else c_int(c.PyUnicode_ReadChar(text, 0))
    )


@stub
def text_equal(left: int, right: int) -> int:
    return left == right or (L.str_length[left] == L.str_length[right] and not c_int(c.PyUnicode_Compare(left, right)))


@stub
def append_text(left: int, right: int) -> int:
    """Steals the left string, which grows in place if nothing else owns it."""
    holder = scratch(8)
    WORD[holder] = left
    c.PyUnicode_Append(holder, right)
    return WORD[holder]
