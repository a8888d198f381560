"""Calls of the C functions and types that the compiler understands. None of these is foreign."""

from __future__ import annotations

import math
from collections.abc import Callable

from wager.compiler.frontend import iteration, numbers, sequences, text
from wager.compiler.frontend.boxing import as_type, expected_kind, expected_type, number_at, share, to_object
from wager.compiler.frontend.builder import Builder
from wager.compiler.frontend.control import quick_truth
from wager.compiler.frontend.effects import complete
from wager.compiler.frontend.numbers import as_float, as_int, float_to_int, require_finite
from wager.compiler.frontend.routines import COUNTED, harmless, pure
from wager.compiler.frontend.values import LIST_TYPE, STR_TYPE, Boxed, Item, Number, Virtual
from wager.compiler.ir.graph import Value
from wager.compiler.ir.types import INT_MIN, ITEMS, OBJECT, SHAPE, SOLID, TYPES
from wager.cpython.layout import L
from wager.snapshot.request import Callee


class Call:
    """One call site. Asking for an argument in a particular form guards it."""

    def __init__(self, b: Builder, callee: Callee, function: Item, count: int) -> None:
        self.b, self.callee, self.function, self.count = b, callee, function, count
        self.stored: int | None = None

    def depth(self, index: int) -> int:
        return self.count - 1 - index

    def item(self, index: int) -> Item:
        return self.b.peek(self.depth(index))

    def kinds(self) -> list[str | None]:
        return [expected_kind(self.b, self.depth(index)) for index in range(self.count)]

    def numbers(self, *counts: int, kinds: tuple[str, ...] = ("int", "bool", "float", "either")) -> list[Number]:
        if self.count not in counts or any(kind not in kinds for kind in self.kinds()):
            raise NoFastPath
        return [number_at(self.b, self.depth(index)) for index in range(self.count)]

    def ints(self, *counts: int) -> list[Value]:
        return [as_int(self.b, number) for number in self.numbers(*counts, kinds=("int", "bool"))]

    def floats(self, *counts: int) -> list[Value]:
        return [as_float(self.b, number) for number in self.numbers(*counts)]

    def receiver(self, symbol: str | None) -> Value:
        """`self`, which is then no longer an argument. Without a type, any that the method accepts will do."""
        b = self.b
        if self.callee.kind == "builtin":
            instance: Item = b.borrow(
                as_type(b, self.function, "PyCFunction_Type", "callee"), L.builtin_self.offset, "fixed"
            )
        elif self.count and (symbol or (isinstance(self.function, Boxed) and self.function.callee)):
            instance = self.item(0)
            self.count -= 1
        else:
            raise NoFastPath
        return as_type(b, instance, symbol, "callee") if symbol else to_object(b, instance)


class NoFastPath(Exception):
    pass


FastPath = Callable[[Builder, Call], Item]
FAST_PATHS: dict[str, FastPath] = {}


def fast_path(names: str) -> Callable[[FastPath], FastPath]:
    def register(function: FastPath) -> FastPath:
        FAST_PATHS.update(dict.fromkeys(names.split(), function))
        return function

    return register


def call(b: Builder, callee: Callee, function: Item, args: list[Item], consumed: int) -> bool:
    path = FAST_PATHS.get(callee.name)
    if not path or b.losses("range") or b.losses("overflow"):
        return False
    if callee.kind == "type":
        b.guard(b.compare("==", to_object(b, function), b.symbol(callee.symbol, SOLID)), "callee")
    elif not (isinstance(function, Boxed) and function.callee):
        kind, field = (
            ("PyCFunction_Type", L.builtin_definition)
            if callee.kind == "builtin"
            else ("PyMethodDescr_Type", L.descriptor_definition)
        )
        b.guard(b.compare("==", b.load(as_type(b, function, kind, "callee"), field), b.symbol(callee.symbol)), "callee")
    site = Call(b, callee, function, len(args))
    try:
        result = path(b, site)
    except NoFastPath:
        return False
    if site.stored is not None:
        b.stack[-1 - site.stored] = b.none
    complete(b, consumed, result)
    return True


@fast_path("len")
def _len(b: Builder, site: Call) -> Item:
    kind = expected_type(b, 0)
    if site.count != 1 or kind not in sequences.SIZED:
        raise NoFastPath
    parts = sequences.known_parts(b, b.peek())
    return b.integer(len(parts) if parts else sequences.length_of(b, as_type(b, b.peek(), kind), kind))


@fast_path("abs")
def _abs(b: Builder, site: Call) -> Item:
    (number,) = site.numbers(1)
    if number.kind in ("float", "either"):
        return Number(number.kind, b.emit("fexact", number.raw, imm="fabs"), b.graph.null, number.is_int)
    raw = as_int(b, number)
    b.guard(b.compare("!=", raw, INT_MIN), "overflow")
    negative = b.compare("<", raw, 0)
    magnitude = b.integer(b.select(negative, b.emit("sub", b.const(0), raw), raw))
    return magnitude


@fast_path("min max")
def _extreme(b: Builder, site: Call) -> Item:
    site.numbers(2, 3, 4, 5, kinds=("int", "float", "either"))
    kinds = set(site.kinds())
    for index in range(site.count):
        # The result is one of the arguments, which may live on under another name.
        number = site.item(index)
        assert isinstance(number, Number)
        if sum(
            other is number
            for key, (other, _) in b.state.homes.items()
            if b.is_live(key) and not b.is_overwritten_next(key)
        ) or sum(other is number for other in b.state.items()) > 1 + sum(
            home.item is number for home in b.state.homes.values()
        ):
            share(b, number) if len(kinds) == 1 else to_object(b, number)
    best, *others = [number if len(kinds) == 1 else numbers.widened(b, number) for number in site.numbers(site.count)]
    for other in others:
        better = numbers.compare_numbers(b, "<" if site.callee.name == "min" else ">", other, best)
        is_int = b.select(better, other.is_int, best.is_int) if other.is_int and best.is_int else None
        raw, box = b.select(better, other.raw, best.raw), b.select(better, other.box, best.box)
        best = Number(best.kind, raw, box, is_int, best.shared or other.shared)
    return best


@fast_path("int math.trunc math.floor math.ceil round")
def _to_int(b: Builder, site: Call) -> Item:
    (number,) = site.numbers(1)
    if number.kind in ("int", "bool"):
        return number if number.kind == "int" else b.integer(as_int(b, number))
    rounding = {"math.floor": "floor", "math.ceil": "ceil", "round": "rint"}.get(site.callee.name)
    return b.integer(float_to_int(b, b.emit("fexact", number.raw, imm=rounding) if rounding else number.raw))


@fast_path("float")
def _float(b: Builder, site: Call) -> Item:
    item = b.peek()
    if site.count == 1 and isinstance(item, Boxed) and item.constant and item.constant.value in ("inf", "-inf"):
        return b.real(b.const(float(item.constant.value)))
    (number,) = site.numbers(1)
    if number.is_int:
        return Number(
            "float",
            number.raw,
            b.select(number.is_int, b.graph.null, to_object(b, number) if b.losses("nan") else _unless_nan(b, number)),
        )
    return number if number.kind == "float" else b.real(as_float(b, number))


def _unless_nan(b: Builder, number: Number) -> Value:
    b.guard(b.emit("fcmp", number.raw, number.raw, imm="=="), "nan")
    return number.box


@fast_path("bool")
def _bool(b: Builder, site: Call) -> Item:
    truth = quick_truth(b, 0) if site.count == 1 else None
    if not truth:
        raise NoFastPath
    return b.boolean(truth)


@fast_path("divmod")
def _divmod(b: Builder, site: Call) -> Item:
    left, right = site.numbers(2, kinds=("int", "float"))
    parts = [numbers.operate(b, operator, left, right) for operator in ("//", "%")]
    return Virtual("tuple", tuple(part for part in parts if part))


_POWER_MOD, _GCD, _ISQRT = pure("power_mod", "iii>i"), pure("gcd", "ii>i"), pure("isqrt", "i>i")


@fast_path("pow")
def _pow(b: Builder, site: Call) -> Item:
    if site.count == 3:
        base, exponent, modulus = site.ints(3)
        modulus = b.checked(modulus, b.emit("and", b.compare(">=", exponent, 0), b.compare(">", modulus, 0)), "range")
        return b.integer(b.call(_POWER_MOD, b.emit("floor_mod", base, modulus), exponent, modulus))
    result = numbers.operate(b, "**", *site.numbers(2, kinds=("int", "float")))
    assert result
    return result


@fast_path("math.gcd")
def _gcd(b: Builder, site: Call) -> Item:
    result = b.call(_GCD, *site.ints(2))
    b.guard(b.compare(">=", result, 0), "overflow")
    return b.integer(result)


@fast_path("math.isqrt")
def _isqrt(b: Builder, site: Call) -> Item:
    (raw,) = site.ints(1)
    return b.integer(b.call(_ISQRT, b.checked(raw, b.compare(">=", raw, 0), "range")))


@fast_path("range")
def _range(b: Builder, site: Call) -> Item:
    bounds = site.numbers(1, 2, 3, kinds=("int",))
    if len(bounds) == 3:
        b.guard(b.compare("!=", bounds[2].raw, 0), "range")
        if bounds[2].raw.constant is None and b.is_natural(0) and not b.losses("sign"):
            b.guard(b.compare(">", bounds[2].raw, 0), "sign")
    return Virtual("range", (*[b.integer(0)] * (len(bounds) == 1), *bounds, *[b.integer(1)] * (len(bounds) < 3)))


@fast_path("enumerate")
def _enumerate(b: Builder, site: Call) -> Item:
    if site.count not in (1, 2) or not iteration.can_iterate(b, site.depth(0)) or site.kinds()[1:] not in ([], ["int"]):
        raise NoFastPath
    start = iteration.bounded(b, number_at(b, 0).raw) if site.count == 2 else b.integer(0)
    return Virtual("enumerate", (iteration.iterator_over(b, site.depth(0)), start))


@fast_path("zip")
def _zip(b: Builder, site: Call) -> Item:
    if not 0 < site.count <= COUNTED["zip"] or not all(iteration.can_iterate(b, depth) for depth in range(site.count)):
        raise NoFastPath
    return Virtual("zip", tuple(iteration.iterator_over(b, site.depth(index)) for index in range(site.count)))


@fast_path("ord")
def _ord(b: Builder, site: Call) -> Item:
    if site.count != 1 or expected_type(b, 0) != STR_TYPE:
        raise NoFastPath
    code = text.code_of(b, b.peek())
    b.guard(b.compare(">=", code, 0), "range")
    return b.integer(code)


@fast_path("chr")
def _chr(b: Builder, site: Call) -> Item:
    (code,) = site.ints(1)
    return Number("char", b.checked(code, b.compare("u<", code, 128), "range"), b.graph.null)


_LIBM_NAMES = "sin cos tan asin acos atan sinh cosh tanh exp log log2 log10 expm1"
_LIBM = {name: pure(name, "f>f") for name in _LIBM_NAMES.split()}
_ATAN2 = pure("atan2", "ff>f")


@fast_path(" ".join("math." + name for name in _LIBM))
def _libm(b: Builder, site: Call) -> Item:
    """Wherever CPython raises, C gives an infinity or a NaN."""
    return b.real(require_finite(b, b.call(_LIBM[site.callee.name.removeprefix("math.")], *site.floats(1))))


@fast_path("math.pow math.atan2")
def _libm_pair(b: Builder, site: Call) -> Item:
    left, right = (require_finite(b, raw) for raw in site.floats(2))
    return b.real(require_finite(b, b.call(numbers.POW if site.callee.name == "math.pow" else _ATAN2, left, right)))


@fast_path("math.sqrt")
def _sqrt(b: Builder, site: Call) -> Item:
    (raw,) = site.floats(1)
    b.guard(b.emit("fcmp", raw, b.const(0.0), imm=">="), "range")
    return b.real(b.emit("fexact", raw, imm="sqrt"))


@fast_path("math.fabs math.copysign")
def _sign(b: Builder, site: Call) -> Item:
    name = site.callee.name.removeprefix("math.")
    return b.real(b.emit("fexact", *site.floats(1 if name == "fabs" else 2), imm=name))


@fast_path("math.radians math.degrees")
def _angle(b: Builder, site: Call) -> Item:
    factor = math.pi / 180 if site.callee.name == "math.radians" else 180 / math.pi
    return b.real(b.emit("fmul", *site.floats(1), b.const(factor)))


@fast_path("math.isnan math.isinf math.isfinite")
def _classify(b: Builder, site: Call) -> Item:
    (raw,) = site.floats(1)
    if site.callee.name == "math.isnan":
        return b.boolean(b.emit("fcmp", raw, raw, imm="!="))
    relation = "==" if site.callee.name == "math.isinf" else "<"
    return b.boolean(b.emit("fcmp", b.emit("fexact", raw, imm="fabs"), b.const(math.inf), imm=relation))


_CALL_ON_NUMBERS = harmless("call_on_numbers", "o*>M")


@fast_path("math.hypot math.fmod math.log1p math.erf math.erfc math.gamma math.lgamma math.cbrt")
@fast_path("math.asinh math.acosh math.atanh")
def _harmless_math(b: Builder, site: Call) -> Item:
    site.numbers(1, 2, 3)
    args = [to_object(b, site.item(index)) for index in range(site.count)]
    result = b.call(_CALL_ON_NUMBERS, to_object(b, site.function), *args)
    return b.real(b.emit("unbox_float", b.emit("guard_bound", result, bet="range")))


_POP = harmless("list_pop", "oi>O", SHAPE, ITEMS)


@fast_path("list.append")
def _append(b: Builder, site: Call) -> Item:
    target = site.receiver(LIST_TYPE)
    if site.count != 1:
        raise NoFastPath
    sequences.append_top(b, target)
    site.stored = 0
    return b.none


@fast_path("list.pop")
def _pop(b: Builder, site: Call) -> Item:
    target = site.receiver(LIST_TYPE)
    length = sequences.length_of(b, target, LIST_TYPE)
    (index,) = site.ints(0, 1) or [b.const(-1)]
    index = b.select(b.compare("<", index, 0), b.emit("add", index, length), index)
    popped = b.call(_POP, target, b.emit("guard_index", index, length, bet="range"))
    b.state.safe.clear()
    return Boxed(popped)


@fast_path("int.bit_length")
def _bit_length(b: Builder, site: Call) -> Item:
    if site.callee.kind != "descriptor":
        raise NoFastPath
    return b.integer(b.emit("bit_length", *site.ints(1)))


_RANDOM_WORD, _RANDOM_FRACTION = harmless("random_word", "o>i", "random"), harmless("random_fraction", "o>i", "random")


@fast_path("Random.random")
def _random(b: Builder, site: Call) -> Item:
    generator = site.receiver(None)
    site.ints(0)
    return b.real(b.emit("fmul", b.emit("to_float", b.call(_RANDOM_FRACTION, generator)), b.const(2.0**-53)))


@fast_path("Random.getrandbits")
def _getrandbits(b: Builder, site: Call) -> Item:
    generator = site.receiver(None)
    (count,) = site.ints(1)
    b.guard(b.compare("u<", b.emit("sub", count, b.const(1)), 32), "range")
    word = b.emit("and", b.call(_RANDOM_WORD, generator), b.const(2**32 - 1))
    return b.integer(b.emit("sar", word, b.emit("sub", b.const(32), count)))


@fast_path("operator.index")
def _index(b: Builder, site: Call) -> Item:
    return site.numbers(1, kinds=("int",))[0]


@fast_path("isinstance")
def _isinstance(b: Builder, site: Call) -> Item:
    seen, classes = b.seen_types(1), b.feedback(0).callees
    if site.count != 2 or len(seen) != 1 or not classes or len(classes) != 1 or b.losses("value"):
        raise NoFastPath
    (facts,), (wanted,) = seen, classes
    answer = (facts.subclass_of or {}).get(wanted.symbol)
    if answer is None or (site.item(0).type or facts.symbol) != facts.symbol:
        raise NoFastPath
    kind = to_object(b, site.item(1))
    if wanted.kind == "type":
        b.guard(b.compare("==", kind, b.symbol(wanted.symbol, SOLID)), "value")
    else:
        kind = as_type(b, site.item(1), "PyType_Type", "value")
        b.guard(b.compare("==", b.load(kind, L.type_version, TYPES), b.symbol(wanted.symbol)), "value")
    if not site.item(0).type:
        b.guard(b.has_type(to_object(b, site.item(0)), facts), "type")
    return b.boolean(answer)


@fast_path("type")
def _type(b: Builder, site: Call) -> Item:
    if site.count != 1:
        raise NoFastPath
    item = site.item(0)
    if item.type:
        return Boxed(b.symbol(item.type, SOLID))
    return Boxed(b.load_ref(to_object(b, item), L.type.offset, TYPES, OBJECT))
