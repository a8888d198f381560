"""Methods of strings, formatting, and all else that is harmless when every operand is inert."""

from __future__ import annotations

from functools import partial, reduce

from wager.compiler.frontend import text
from wager.compiler.frontend.boxing import as_type, expected_kind, expected_type, known_parts, number_at, to_object
from wager.compiler.frontend.builder import Builder, handles, tries
from wager.compiler.frontend.builtins import Call, NoFastPath, fast_path
from wager.compiler.frontend.effects import complete, quietly
from wager.compiler.frontend.kinds import STR_TYPE
from wager.compiler.frontend.plain import looks_plain, plain_object
from wager.compiler.frontend.routines import QUIET_CALL, harmless, pure
from wager.compiler.frontend.values import LIST_TYPE, TUPLE_TYPE, Boxed, Item, Number
from wager.compiler.ir.graph import Value
from wager.compiler.ir.types import INT_MIN, ITEMS, SHAPE

_ARE_TEXT, _JOIN = pure("are_text", "o>i", SHAPE, ITEMS), harmless("join_text", "*>M")
_CONTAINS, _PARSE = pure("PyUnicode_Contains", "oo>j"), pure("parse_digits", "o>i")
_DECIMAL = harmless("decimal_text", "i>M")
_PREDICATES = "isalpha isdigit isalnum isspace isupper islower isdecimal isnumeric isidentifier isascii"
_METHODS = """lower upper strip lstrip rstrip split rsplit splitlines startswith endswith find rfind index count replace
    partition rpartition zfill ljust rjust center title capitalize swapcase casefold removeprefix removesuffix format"""


def among(b: Builder, code: Value, characters: set[int]) -> Value:
    """Whether an ASCII code is one of these."""
    low, high = (sum(1 << each - base for each in characters if base <= each < base + 64) for base in (0, 64))
    halves = [b.const(half - (half >> 63 << 64)) for half in (low, high)]
    bits = b.emit("sar", b.select(b.compare("<", code, 64), *halves), b.emit("and", code, b.const(63)))
    return b.compare("!=", b.emit("and", bits, b.const(1)), 0)


@fast_path(" ".join("str." + name for name in (_PREDICATES + " " + _METHODS).split()))
def _method(b: Builder, site: Call) -> Item:
    name, count = site.callee.name.removeprefix("str."), site.count
    if (
        site.callee.kind == "descriptor"
        and count == 1
        and isinstance(character := b.peek(), Number)
        and name in _PREDICATES.split()
    ):
        return b.boolean(among(b, character.raw, {code for code in range(128) if getattr(chr(code), name)()}))
    if site.callee.kind == "builtin":
        as_type(b, Boxed(site.receiver(None, count)), STR_TYPE, "range")
    return _call_quietly(b, site)


@fast_path("int")
def _parse(b: Builder, site: Call) -> Item:
    if site.count != 1 or expected_type(b, 0) != STR_TYPE or b.losses("size"):
        raise NoFastPath
    if isinstance(character := b.peek(), Number):
        digit = b.emit("sub", character.raw, b.const(ord("0")))
        return b.integer(b.checked(digit, b.compare("u<", digit, 10), "size"))
    value = b.call(_PARSE, as_type(b, b.peek(), STR_TYPE))
    return b.integer(b.checked(value, b.compare("!=", value, INT_MIN), "size"))


def _decimal(b: Builder) -> Boxed:
    return b.typed(b.emit("guard_bound", b.call(_DECIMAL, number_at(b, 0).raw), bet="range"), STR_TYPE)


@fast_path("str repr")
def _int_as_text(b: Builder, site: Call) -> Item:
    site.numbers(1, kinds=("int",))
    return _decimal(b)


@fast_path("str repr int float round hash bin hex abs pow divmod ord chr min max bool int.bit_count int.bit_length")
def _call_quietly(b: Builder, site: Call) -> Item:
    if not site.count or not all(looks_plain(b, depth) for depth in range(site.count)):
        raise NoFastPath
    args = [plain_object(b, depth) for depth in reversed(range(site.count))]
    return Boxed(b.emit("guard_bound", b.call(QUIET_CALL, to_object(b, site.function), *args), bet="range"))


@fast_path("str.join")
def _join(b: Builder, site: Call) -> Item:
    separator, kind = site.receiver(STR_TYPE, 1), expected_type(b, 0)
    if kind not in (LIST_TYPE, TUPLE_TYPE):
        raise NoFastPath
    parts = as_type(b, b.peek(), kind)
    b.guard(b.compare("!=", b.call(_ARE_TEXT, parts), 0), "range")
    return quietly(b, "PyUnicode_Join", as_type(b, Boxed(separator), STR_TYPE, "range"), parts, kind=STR_TYPE)


@tries("contains")
def contains(b: Builder, inverted: bool) -> bool:
    needle, whole = b.peek(1), b.peek(0)
    choices = [part.constant.value for part in known_parts(b, whole) or () if isinstance(part, Boxed) and part.constant]
    if isinstance(whole, Boxed) and whole.constant and whole.type == STR_TYPE:
        choices = list(whole.constant.value)
    elif len(choices) != len(known_parts(b, whole) or ()) or not all(isinstance(choice, str) for choice in choices):
        choices = []
    if choices and isinstance(needle, Number) and needle.kind == "char":
        found = among(b, needle.raw, {ord(choice) for choice in choices if len(choice) == 1})
    elif choices and whole.type == TUPLE_TYPE and expected_type(b, 1) == STR_TYPE and all(len(c) == 1 for c in choices):
        found = reduce(partial(b.emit, "or"), [b.compare("==", text.code_of(b, needle), ord(c)) for c in choices])
    elif expected_type(b, 0) == expected_type(b, 1) == STR_TYPE:
        if choices:
            code = text.code_of(b, needle)
            is_among = among(b, code, set(map(ord, choices)))
            answer = b.boolean(b.negate(is_among) if inverted else is_among)
            b.cases([(b.compare("u<", code, 128), lambda: complete(b, 2, answer))], 90)
        found = b.compare(">", b.call(_CONTAINS, as_type(b, whole, STR_TYPE), as_type(b, needle, STR_TYPE)), 0)
    else:
        return False
    complete(b, 2, b.boolean(b.negate(found) if inverted else found))
    return True


@tries("format")
def format_value(b: Builder, arg: tuple[int, bool]) -> bool:
    conversion, has_spec = arg
    if b.losses("range") or not looks_plain(b, has_spec):
        return False
    if not has_spec and expected_kind(b, 0) == "int":
        complete(b, 1, _decimal(b))
        return True
    if not has_spec and not conversion and expected_type(b, 0) == STR_TYPE:
        as_type(b, b.peek(), STR_TYPE)
        return True
    value, specification = plain_object(b, has_spec), to_object(b, b.peek()) if has_spec else b.graph.null
    complete(b, 1 + has_spec, quietly(b, "format_value", value, b.const(conversion), specification, kind=STR_TYPE))
    return True


@tries("convert")
def convert(b: Builder, conversion: int) -> bool:
    if b.losses("range") or not looks_plain(b, 0):
        return False
    complete(b, 1, quietly(b, "convert_value", plain_object(b, 0), b.const(conversion), kind=STR_TYPE))
    return True


@handles("build_string")
def build_string(b: Builder, count: int) -> None:
    parts = [to_object(b, b.peek(depth)) for depth in reversed(range(count))]
    made = b.emit("guard_bound", b.call(_JOIN, *parts), bet="memory")
    complete(b, count, b.typed(made, STR_TYPE))
