"""Ints past 63 bits. A result that may not fit a word is left unworked, as a virtual object.

A mask takes its low word, and a shift, modulus or comparison its 128 bits. An exit has CPython work out all of it.
"""

from __future__ import annotations

from wager.compiler.frontend.boxing import any_kind, as_type, expected_kind, expected_type, number_at
from wager.compiler.frontend.builder import Builder, tries
from wager.compiler.frontend.effects import complete
from wager.compiler.frontend.kinds import INT_TYPE
from wager.compiler.frontend.numbers import ARITHMETIC, BITWISE, as_float, as_int, float_operation, steady
from wager.compiler.frontend.routines import pure
from wager.compiler.frontend.values import Boxed, Item, Number, Virtual, within
from wager.compiler.ir.graph import Value
from wager.compiler.ir.intervals import FULL, Interval, at_a_glance, of_arithmetic
from wager.compiler.ir.rules import NEGATED, wrap
from wager.compiler.ir.types import FIXED, INT, INT_MAX, WIDE, Type
from wager.snapshot.request import Constant
from wager.snapshot.shared import SAW_BIG, SAW_NEGATIVE, SAW_UNSIGNED, WIDE_OPERATORS

MOST_PARTS = 48
_OPERATORS, _OPS = list(WIDE_OPERATORS), ARITHMETIC | BITWISE
_UNSIGNED, _SIGNED_WIDE, _UNSIGNED_WIDE = (0, 2**64 - 1), (-(2**127), 2**127 - 1), (0, 2**128 - 1)
_POWER_OF_TWO = pure("power_of_two", "o>i", FIXED)
_WORDS = ("int", "unsigned")


def _value(term: Item) -> int | None:
    if isinstance(term, Number):
        known: int | None = term.raw.constant
        return known if known is None or term.kind == "int" else known % 2**64
    return term.constant.value if isinstance(term, Boxed) and term.constant and term.type == INT_TYPE else None


def _is_term(item: Item) -> bool:
    if isinstance(item, Virtual):
        return item.kind == "wide" and _value(item.parts[0]) is not None and all(map(_is_term, item.parts[1:]))
    return item.kind in _WORDS if isinstance(item, Number) else _value(item) is not None


def _split(term: Virtual) -> tuple[str, Item, Item]:
    return _OPERATORS[_value(term.parts[0]) or 0], term.parts[1], term.parts[2]


def bounds(term: Item) -> Interval:
    if (known := _value(term)) is not None:
        return known, known
    if isinstance(term, Number):
        glance = at_a_glance(term.raw)
        return _UNSIGNED if term.kind == "unsigned" and glance[0] < 0 else glance
    assert isinstance(term, Virtual)
    operator, left, right = _split(term)
    if operator in _OPS:
        return of_arithmetic(_OPS[operator], bounds(left), bounds(right))
    counts = [min(max(count, 0), 127) for count in bounds(right)]
    corners = [end << count if operator == "<<" else end >> count for end in bounds(left) for count in counts]
    return min(corners), max(corners)


def _inside(term: Item, limits: Interval) -> bool:
    low, high = bounds(term)
    return limits[0] <= low and high <= limits[1]


def _is_exact(term: Item) -> bool:
    """Whether its low 128 bits are all that there is to it."""
    return _inside(term, _SIGNED_WIDE) or _inside(term, _UNSIGNED_WIDE)


def low_bits(b: Builder, term: Item, width: Type = INT) -> Value:
    if (known := _value(term)) is not None:
        low = b.const(wrap(known))
        return low if width is INT else b.emit("join", low, b.const(wrap(known >> 64)))
    if width is WIDE and (_inside(term, _UNSIGNED) or _inside(term, FULL)):
        low = low_bits(b, term)
        return b.emit("join", low, b.const(0) if bounds(term)[0] >= 0 else b.emit("sar", low, b.const(63)))
    if isinstance(term, Number):
        return term.raw
    assert isinstance(term, Virtual)
    operator, left, right = _split(term)
    if operator in _OPS:
        return b.emit(_OPS[operator], low_bits(b, left, width), low_bits(b, right, width))
    shift = "shl" if operator == "<<" else "shr" if bounds(left)[0] >= 0 else "sar"
    if width is WIDE or (operator == ">>" and not _inside(left, _UNSIGNED) and not _inside(left, FULL)):
        shifted = b.emit(shift, low_bits(b, left, WIDE), low_bits(b, right, WIDE))
        return shifted if width is WIDE else b.emit("low", shifted)
    word, count = low_bits(b, left), low_bits(b, right)
    if _inside(right, (0, 63)):
        return b.emit(shift, word, count)
    rest = b.emit("sar", word, b.const(63)) if shift == "sar" else b.const(0)
    return b.select(b.compare("<", count, 64), b.emit(shift, word, b.emit("and", count, b.const(63))), rest)


def combine(b: Builder, operator: str, left: Item, right: Item) -> Item:
    """The count of a shift is from 0 to 127, and what is shifted right is exact."""
    term = Virtual("wide", (b.integer(_OPERATORS.index(operator)), left, right))
    kind = "int" if _inside(term, FULL) else "unsigned" if _inside(term, _UNSIGNED) else None
    return Number(kind, low_bits(b, term), b.graph.null) if kind else term


def narrowed(b: Builder, term: Item, kind: str, reason: str = "overflow") -> Number:
    """An exact term, guarded to be an `int` or an `unsigned`."""
    if _inside(term, FULL if kind == "int" else _UNSIGNED):
        return Number(kind, low_bits(b, term), b.graph.null)
    return _narrow(b, low_bits(b, term, WIDE), bounds(term)[0] < 0, kind, reason)


def _narrow(b: Builder, whole: Value, is_signed: bool, kind: str, reason: str) -> Number:
    low = b.emit("low", whole)
    high = b.emit("sar", low, b.const(63)) if kind == "int" else b.const(0)
    b.guard(b.compare("==", b.emit("join", low, high), whole), reason)
    if kind == "int" and not is_signed:
        b.guard(b.compare(">=", low, 0), reason)
    return Number(kind, low, b.graph.null)


def _big_power(b: Builder, depth: int) -> int | None:
    """The exponent of a big power of two that the entry has always been."""
    operand = b.feedback(depth)
    is_steady = operand.flags & SAW_BIG and isinstance(b.peek(depth), Boxed) and not b.losses("value")
    return (
        operand.value if is_steady and expected_type(b, depth) == INT_TYPE and 0 < (operand.value or 0) < 200 else None
    )


def has_term(b: Builder, depth: int) -> bool:
    item = b.peek(depth)
    if any_kind(b, depth):
        return any_kind(b, depth) in (*_WORDS, "bool")
    return (_is_term(item) and len(list(within(item))) < MOST_PARTS) or bool(_big_power(b, depth))


def term_at(b: Builder, depth: int, is_natural: bool = False) -> Item:
    """With `is_natural`, an int that has never been negative is bet to stay so."""
    item = b.peek(depth)
    if not any_kind(b, depth):
        if _is_term(item):
            return item
        exponent, big = _big_power(b, depth) or 0, as_type(b, item, INT_TYPE)
        b.guard(b.compare("==", b.call(_POWER_OF_TWO, big), exponent), "value")
        return Boxed(big, INT_TYPE, Constant("", INT_TYPE, 2**exponent))
    number = number_at(b, depth)
    raw, kind = as_int(b, number), "unsigned" if number.kind == "unsigned" else "int"
    if is_natural and kind == "int" and at_a_glance(raw)[0] < 0 and b.is_natural(depth) and not b.losses("sign"):
        raw = b.emit("guard_index", raw, b.const(INT_MAX), bet="sign")
    return Number(kind, raw, b.graph.null)


def _is_wide(b: Builder) -> bool:
    return not (expected_kind(b, 0) and expected_kind(b, 1))


def _result_kind(b: Builder, consumed: int) -> str | None:
    """What to bet that the result fits. None leaves it unworked."""
    operand, user = b.result_feedback(consumed)
    level = max(2 if operand.flags & SAW_BIG else bool(operand.flags & SAW_UNSIGNED), b.losses("overflow"))
    if level == 1 and user != "binary" and not operand.flags & SAW_NEGATIVE:
        return "unsigned"
    return None if level else "int"


def _finish(b: Builder, consumed: int, result: Item) -> bool:
    kind = _result_kind(b, consumed)
    is_narrowed = kind and isinstance(result, Virtual) and _is_exact(result)
    complete(b, consumed, narrowed(b, result, kind) if kind and is_narrowed else result)
    return True


def _shift(b: Builder, operator: str, left: Item, count: Item) -> Item | None:
    if not isinstance(count, Number) or (operator == ">>" and not _is_exact(left)):
        return None
    if not _inside(count, (0, 127)):
        if _value(count) is not None:
            return None
        count = b.integer(b.emit("guard_index", count.raw, b.const(128 if b.losses("wide") else 65), bet="wide"))
    return combine(b, operator, left, count)


def divide(b: Builder, operator: str, left: Item, right: Item) -> Item | None:
    """`//` or `%`, where the divisor is positive."""
    divisor = _value(right)
    if divisor is not None and divisor > 0 and divisor.bit_count() == 1:
        if operator == "//":
            return _shift(b, ">>", left, b.integer(divisor.bit_length() - 1))
        if divisor <= 2**64:
            return combine(b, "&", left, Number("unsigned", b.const(wrap(divisor - 1)), b.graph.null))
    if not isinstance(right, Number) or not _is_exact(left) or b.losses("range") or (divisor or 1) < 0:
        return None
    raw = b.checked(right.raw, b.compare("!=" if right.kind == "unsigned" else ">", right.raw, 0), "range")
    is_signed, is_word = bounds(left)[0] < 0, _inside(left, _UNSIGNED)
    op = {"//": ("udiv", "floor_div"), "%": ("urem", "floor_mod")}[operator][is_signed]
    result = (
        b.emit(op, low_bits(b, left), raw)
        if is_word
        else b.emit(op, low_bits(b, left, WIDE), b.emit("join", raw, b.const(0)))
    )
    if operator == "//" and not is_word:
        return (
            None
            if b.losses("overflow") > 1
            else _narrow(b, result, is_signed, _result_kind(b, 2) or "unsigned", "overflow")
        )
    most = bounds(right)[1] - 1 if operator == "%" else bounds(left)[1] // max(bounds(right)[0], 1)
    return Number("int" if most <= INT_MAX else "unsigned", result if is_word else b.emit("low", result), b.graph.null)


def _with_float(b: Builder, operator: str) -> Number | None:
    """An unsigned int meets a float, or is scaled by a power of two."""
    kinds = any_kind(b, 1), any_kind(b, 0)
    if b.losses("range"):
        return None
    if set(kinds) == {"unsigned", "float"}:
        return float_operation(b, operator, as_float(b, number_at(b, 1)), as_float(b, number_at(b, 0)))
    if operator == "/" and kinds[0] in _WORDS and has_term(b, 0):
        divisor = _value(_steady_term(b))
        if divisor and divisor > 0 and divisor.bit_count() == 1:
            return b.real(b.emit("fdiv", as_float(b, number_at(b, 1)), b.const(float(divisor))))
    return None


def _steady_term(b: Builder) -> Item:
    term = term_at(b, 0)
    return Number(term.kind, steady(b, term.raw, 0), b.graph.null) if isinstance(term, Number) else term


@tries("binary")
def binary(b: Builder, arg: tuple[str, bool]) -> bool:
    operator = arg[0]
    if b.losses("wide") > 1 or not (_is_wide(b) or (operator in WIDE_OPERATORS and _result_kind(b, 2) != "int")):
        return False
    if operator == "/" or not (has_term(b, 0) and has_term(b, 1)):
        result: Item | None = _with_float(b, operator)
    elif operator in ("//", "%"):
        result = divide(b, operator, term_at(b, 1, is_natural=True), _steady_term(b))
    elif operator in ("<<", ">>"):
        result = _shift(b, operator, term_at(b, 1, is_natural=True), term_at(b, 0))
    elif operator in _OPS and (any_kind(b, 1), any_kind(b, 0)) != ("bool", "bool"):
        result = combine(b, operator, term_at(b, 1, is_natural=True), term_at(b, 0, is_natural=True))
    else:
        return False
    return _finish(b, 2, result) if result else False


@tries("unary")
def unary(b: Builder, sign: str) -> bool:
    if sign == "+" or b.losses("wide") or expected_kind(b, 0) or not has_term(b, 0):
        return False
    return _finish(b, 1, combine(b, "-", b.integer(-(sign == "~")), term_at(b, 0)))


def compare_terms(b: Builder, relation: str, left: Item, right: Item) -> Value | None:
    ways = (FULL, INT), (_UNSIGNED, INT), (_SIGNED_WIDE, WIDE), (_UNSIGNED_WIDE, WIDE)
    for limits, width in ways:
        if _inside(left, limits) and _inside(right, limits):
            words = [low_bits(b, term, width) for term in (left, right)]
            if limits[0] or relation in ("==", "!="):
                return b.compare(relation, *words)
            strict = NEGATED[relation] if "=" in relation else relation
            truth = b.compare("u<", *words[:: 1 if strict == "<" else -1])
            return truth if strict == relation else b.negate(truth)
    return None


@tries("compare")
def compare(b: Builder, arg: tuple[str, bool]) -> bool:
    if not _is_wide(b) or b.losses("wide") or not (has_term(b, 0) and has_term(b, 1)):
        return False
    truth = compare_terms(b, arg[0], term_at(b, 1), term_at(b, 0))
    if truth:
        complete(b, 2, b.boolean(truth))
    return bool(truth)
