"""Strings."""

from wager.compiler.ir.types import INT_MIN
from wager.compiler.native.language import below, c, c_int, scratch, stub
from wager.compiler.native.objects import let_go, magnitude_of, retain
from wager.cpython.layout import ASCII_STATE, L
from wager.cpython.memory import BYTE, WORD

MINUS, ZERO = b"-0"
SHORT_TEXT = 16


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
    first = L.str_length[left]
    second = L.str_length[right]
    are_ascii = L.str_state[left] & L.str_state[right] & ASCII_STATE == ASCII_STATE
    if are_ascii and first and second and first + second <= SHORT_TEXT:
        made: int = c.PyUnicode_New(first + second, 127)
        for index in range(first + second if made else 0):
            L.ascii_items[made + index] = L.ascii_items[left + index if index < first else right + index - first]
        let_go(left)
        return made
    holder = scratch(8)
    WORD[holder] = left
    c.PyUnicode_Append(holder, right)
    return WORD[holder]


@stub
def parse_digits(text: int) -> int:
    """INT_MIN unless it is just a few ASCII digits, perhaps after a minus."""
    length = L.str_length[text]
    if L.str_state[text] & ASCII_STATE != ASCII_STATE or not 0 < length <= 18:
        return INT_MIN
    is_negative = length > 1 and L.ascii_items[text] == MINUS
    value = 0
    for index in range(is_negative, length):
        digit = L.ascii_items[text + index] - ZERO
        if not below(digit, 10):
            return INT_MIN
        value = 10 * value + digit
    return -value if is_negative else value


@stub
def decimal_text(value: int) -> int:
    """Null, with no error, if there is no memory."""
    rest = magnitude_of(value)
    end = scratch(24) + 24
    start = end
    while rest or start == end:
        start -= 1
        BYTE[start] = ZERO + rest % 10
        rest //= 10
    if value < 0:
        start -= 1
        BYTE[start] = MINUS
    if end - start == 1:
        return box_char(BYTE[start])
    made: int = c.PyUnicode_New(end - start, 127)
    if not made:
        c.PyErr_Clear()
    for index in range(end - start if made else 0):
        L.ascii_items[made + index] = BYTE[start + index]
    return made
