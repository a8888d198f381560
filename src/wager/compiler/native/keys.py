"""Hashing and comparing keys whose types run no code of their own.

A key is a word: an object, or an int as twice its value and one. A tuple that was never made is an array of those.
"""

from wager.compiler.ir.types import INT_MAX, INT_MIN
from wager.compiler.native.containers import items_of
from wager.compiler.native.language import below, c, c_int, call, inlined, stub
from wager.compiler.native.objects import (
    digit_value,
    is_one_digit,
    is_plain,
    release,
    small_value,
)
from wager.compiler.native.text import text_equal
from wager.cpython.layout import HASHED_TUPLES, L
from wager.cpython.memory import WORD

UNKNOWN, WHOLE = -1, -1
LESS, SAME, MORE = 0, 1, 2
_EQUAL, _LESS = 2, 0
MODULUS = 2**61 - 1
PRIME_1, PRIME_2, PRIME_5 = 11400714785074694791 - 2**64, 14029467366897019727 - 2**64, 2870177450012600261
DEEPEST, INFINITY = 20, 0x7FF << 52


@inlined
def hash_int(value: int) -> int:
    if not below(value + MODULUS - 1, 2 * MODULUS - 1):
        value = -(-value % MODULUS) if value < 0 else value % MODULUS
    return -2 if value == -1 else value


@inlined
def hash_word(word: int, depth: int) -> int:
    if word & 1:
        return hash_int(word >> 1)
    if is_one_digit(word):
        return digit_value(word) - (digit_value(word) == -1)
    if L.type[word] == c.PyUnicode_Type and L.str_hash[word] != UNKNOWN:
        return L.str_hash[word]
    return hash_object(word, depth)


@stub
def hash_object(key: int, depth: int) -> int:
    kind = L.type[key]
    if kind == c.PyLong_Type and small_value(key) != INT_MIN:
        return hash_int(small_value(key))
    if L.type_hash[kind] == L.type_hash[c.PyTuple_Type]:
        if HASHED_TUPLES and L.tuple_hash[key] != UNKNOWN:
            return L.tuple_hash[key]
        return hash_parts(key + L.tuple_items.offset, L.size[key], depth + 1) if depth < DEEPEST else UNKNOWN
    is_simple = (
        is_plain(key)
        or kind in (c.PyFrozenSet_Type, c.PyBytes_Type)
        or L.type_hash[kind] == L.type_hash[c.PyBaseObject_Type]
    )
    result: int = call(L.type_hash[kind], key) if is_simple else UNKNOWN
    return result


@inlined
def hash_parts(parts: int, count: int, depth: int) -> int:
    total = PRIME_5
    for index in range(count):
        lane = hash_word(WORD[parts + 8 * index], depth)
        if lane == UNKNOWN:
            return UNKNOWN
        total += lane * PRIME_2
        total = (total << 31 | total >> 33 & 0x7FFFFFFF) * PRIME_1
    total += count ^ PRIME_5 ^ 3527539
    return 1546275796 if total == UNKNOWN else total


@inlined
def equals_word(stored: int, word: int) -> int:
    if not word & 1:
        if stored == word or are_one_digit(stored, word):
            return stored == word or digit_value(stored) == digit_value(word)
        if L.type[stored] == L.type[word] == c.PyUnicode_Type:
            return L.str_length[stored] == L.str_length[word] and text_equal(stored, word)
        return compare_equal(stored, word, 0)
    if L.type[stored] == c.PyLong_Type:
        return small_value(stored) == word >> 1
    return 0 if L.type[stored] == c.PyUnicode_Type or stored == c._Py_NoneStruct else UNKNOWN


@stub
def plain_equal(left: int, right: int) -> int:
    return compare_equal(left, right, 0)


@stub
def compare_equal(left: int, right: int, depth: int) -> int:
    kind = L.type[left]
    other = L.type[right]
    if kind == other == c.PyTuple_Type and depth < DEEPEST:
        index = first_difference(left, right, depth)
        return UNKNOWN if index < 0 else index == L.size[left] == L.size[right]
    if kind == other == c.PyUnicode_Type:
        return text_equal(left, right)
    if kind == other == c.PyLong_Type and small_value(left) != INT_MIN:
        return small_value(left) == small_value(right)
    if kind == other == c.PyBytes_Type:
        start = L.bytes_items.offset
        return L.size[left] == L.size[right] and not c_int(c.memcmp(left + start, right + start, L.size[left]))
    if is_plain(left) and is_plain(right):
        same: int = c_int(c.PyObject_RichCompareBool(left, right, _EQUAL))
        return same
    if are_like_sequences(left, right) and depth < DEEPEST:
        if kind == c.PyList_Type and L.size[left] != L.size[right]:
            return 0
        index = first_difference(left, right, depth)
        return UNKNOWN if index < 0 else index == L.size[left] == L.size[right]
    by_identity = L.type_compare[c.PyBaseObject_Type]
    is_simple = is_plain(left) or L.type_compare[kind] == by_identity or kind == c.PyTuple_Type
    is_simple = is_simple and (is_plain(right) or L.type_compare[other] == by_identity or other == c.PyTuple_Type)
    return left == right if is_simple and (kind != other or kind != c.PyTuple_Type) else UNKNOWN


@inlined
def are_like_sequences(left: int, right: int) -> int:
    if L.type[left] == L.type[right] == c.PyList_Type:
        return 1
    return L.type_compare[L.type[left]] == L.type_compare[L.type[right]] == L.type_compare[c.PyTuple_Type]


@inlined
def are_one_digit(one: int, other: int) -> int:
    return is_one_digit(one) and is_one_digit(other)


@inlined
def first_difference(left: int, right: int, depth: int) -> int:
    count = L.size[left] if L.size[left] < L.size[right] else L.size[right]
    lefts = items_of(left)
    rights = items_of(right)
    for index in range(count):
        one = WORD[lefts + 8 * index]
        other = WORD[rights + 8 * index]
        if one != other:
            if are_one_digit(one, other):
                same: int = digit_value(one) == digit_value(other)
            else:
                same = compare_equal(one, other, depth + 1)
            if same != 1:
                return UNKNOWN if same else index
    return count


@inlined
def plain_order(left: int, right: int) -> int:
    """LESS, SAME or MORE. UNKNOWN also stands for unordered."""
    first = left
    second = right
    if L.type[left] == L.type[right] == c.PyTuple_Type and L.size[left] and L.size[right]:
        first = L.tuple_items[left]
        second = L.tuple_items[right]
    if are_one_digit(first, second) and (first == left or digit_value(first) != digit_value(second)):
        return (digit_value(first) >= digit_value(second)) + (digit_value(first) > digit_value(second))
    return order_in_full(left, right)


@inlined
def rank_of(bits: int) -> int:
    """Doubles, but for NaNs, are ordered as these are."""
    return (bits & INT_MAX ^ bits >> 63) - (bits >> 63)


@stub
def order_in_full(left: int, right: int) -> int:
    kind = L.type[left]
    if kind == L.type[right] == c.PyLong_Type and small_value(left) != INT_MIN != small_value(right):
        return (small_value(left) >= small_value(right)) + (small_value(left) > small_value(right))
    if kind == L.type[right] == c.PyFloat_Type:
        first = rank_of(L.float_value[left])
        second = rank_of(L.float_value[right])
        is_ordered = -INFINITY <= first <= INFINITY and -INFINITY <= second <= INFINITY
        return (first >= second) + (first > second) if is_ordered else UNKNOWN
    if kind == L.type[right] == c.PyUnicode_Type:
        order: int = c_int(c.PyUnicode_Compare(left, right)) + 1
        return order
    if are_like_sequences(left, right):
        index = first_difference(left, right, 0)
        if index < 0:
            return UNKNOWN
        if index == L.size[left] or index == L.size[right]:
            return (L.size[left] >= L.size[right]) + (L.size[left] > L.size[right])
        return order_in_full(WORD[items_of(left) + 8 * index], WORD[items_of(right) + 8 * index])
    if not (is_number(left) and is_number(right)):
        return UNKNOWN
    if c_int(c.PyObject_RichCompareBool(left, right, _LESS)):
        return LESS
    if c_int(c.PyObject_RichCompareBool(right, left, _LESS)):
        return MORE
    return SAME if left != right and c_int(c.PyObject_RichCompareBool(left, right, _EQUAL)) else UNKNOWN


@inlined
def is_number(target: int) -> int:
    return L.type[target] in (c.PyLong_Type, c.PyFloat_Type, c.PyBool_Type)


@inlined
def matches(stored: int, key: int, count: int) -> int:
    if count == WHOLE and (key & 1 or stored == key or L.type[key] != c.PyTuple_Type):
        return equals_word(stored, key)
    if count == WHOLE:
        count = L.size[key]
        key += L.tuple_items.offset
    if L.type_compare[L.type[stored]] != L.type_compare[c.PyTuple_Type] or L.size[stored] != count:
        return UNKNOWN
    for index in range(count):
        same = equals_word(L.tuple_items[stored + 8 * index], WORD[key + 8 * index])
        if same != 1:
            return same
    return 1


@stub
def find_wide(table: int, value: int, find: object) -> int:
    key = c.box_int(value, 0)
    found: int = call(find, table, key)
    release(key)
    return found
