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
    if left == right or L.str_length[left] != L.str_length[right]:
        return left == right
    if L.str_state[left] & L.str_state[right] & ASCII_STATE != ASCII_STATE:
        return not c_int(c.PyUnicode_Compare(left, right))
    index = L.str_length[left]
    if index > 16:
        return not c_int(c.memcmp(left + L.ascii_items.offset, right + L.ascii_items.offset, index))
    while index and L.ascii_items[left + index - 1] == L.ascii_items[right + index - 1]:
        index -= 1
    return not index


@stub
def append_text(left: int, right: int) -> int:
    """Steals the left string, which grows in place if nothing else owns it."""
    holder = scratch(8)
    WORD[holder] = left
    c.PyUnicode_Append(holder, right)
    return WORD[holder]
