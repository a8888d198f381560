"""Calls of the C functions and types that the compiler understands. None of these is foreign."""

from __future__ import annotations

from collections.abc import Callable

from wager.compiler.frontend import buffers, iteration, numbers, scalars, sequences, text
from wager.compiler.frontend.boxing import any_kind, as_type, expected_type, known_parts, number_at, share, to_object
from wager.compiler.frontend.builder import Builder
from wager.compiler.frontend.control import quick_truth
from wager.compiler.frontend.conversions import convert
from wager.compiler.frontend.effects import complete
from wager.compiler.frontend.kinds import CLASSIC, DTYPES, FLOAT64, INDEX_SCALARS, SINGLETONS, STR_TYPE, common_kind
from wager.compiler.frontend.numbers import as_float, as_int, float_to_int
from wager.compiler.frontend.operators import call_special
from wager.compiler.frontend.receivers import as_container, container_kind
from wager.compiler.frontend.routines import COUNTED, QUIET_CALL, pure
from wager.compiler.frontend.sequels import LENGTH, Sequel
from wager.compiler.frontend.values import LIST_TYPE, Boxed, Item, Number, Virtual
from wager.compiler.ir.graph import Value
from wager.compiler.ir.types import FIXED, INT_MIN, SOLID
from wager.cpython.layout import L
from wager.snapshot.request import Callee


class Call:
    """One call site. Asking for an argument in a particular form guards it."""

    def __init__(self, b: Builder, callee: Callee, function: Item, count: int, consumed: int) -> None:
        self.b, self.callee, self.function, self.count, self.consumed = b, callee, function, count, consumed

    def depth(self, index: int) -> int:
        return self.count - 1 - index

    def item(self, index: int) -> Item:
        return self.b.peek(self.depth(index))

    def kinds(self) -> list[str | None]:
        return [any_kind(self.b, self.depth(index)) for index in range(self.count)]

    def numbers(self, *counts: int, kinds: tuple[str, ...] = CLASSIC) -> list[Number]:
        if self.count not in counts or any(kind not in kinds for kind in self.kinds()):
            raise NoFastPath
        return [number_at(self.b, self.depth(index)) for index in range(self.count)]

    def ints(self, *counts: int) -> list[Value]:
        return [as_int(self.b, number) for number in self.numbers(*counts, kinds=("int", "bool"))]

    def floats(self, *counts: int) -> list[Value]:
        return [as_float(self.b, number) for number in self.numbers(*counts, kinds=scalars.REAL_KINDS)]

    def receiver(self, symbol: str | None, *counts: int) -> Value:
        """`self`, which is then no longer an argument. It is of the given type, or of one derived from it."""
        b, function = self.b, self.function
        is_bound = self.callee.kind == "builtin"
        if self.count - (not is_bound) not in counts:
            raise NoFastPath
        if isinstance(function, Virtual):
            return to_object(b, function.parts[1])
        if is_bound:
            return b.borrow(as_type(b, function, "PyCFunction_Type", "callee"), L.builtin_self.offset, FIXED).value
        is_checked = isinstance(function, Boxed) and function.callees
        if not is_checked and not symbol:
            raise NoFastPath
        self.count -= 1
        return (
            as_type(b, b.peek(self.count), symbol, "callee")
            if symbol and not is_checked
            else to_object(b, b.peek(self.count))
        )

    def finish(self, result: Item) -> None:
        complete(self.b, self.consumed, result)


class NoFastPath(Exception):
    pass


class Finished(Exception):
    """The fast path has completed the instruction itself."""


FastPath = Callable[[Builder, Call], Item]
FAST_PATHS: dict[str, list[FastPath]] = {}


def fast_path(names: str) -> Callable[[FastPath], FastPath]:
    def register(function: FastPath) -> FastPath:
        for name in names.split():
            FAST_PATHS.setdefault(name, []).append(function)
        return function

    return register


def require_callee(b: Builder, callee: Callee, function: Item) -> None:
    source = function.parts[0] if isinstance(function, Virtual) and function.kind == "builtin" else function
    if callee.kind == "type":
        b.guard(b.compare("==", to_object(b, function), b.symbol(callee.symbol, SOLID)), "callee")
    elif not (isinstance(source, Boxed) and [known.symbol for known in source.callees] == [callee.symbol]):
        is_bound = callee.kind == "builtin"
        real = as_type(b, function, "PyCFunction_Type" if is_bound else "PyMethodDescr_Type", "callee")
        definition = b.load(real, L.builtin_definition if is_bound else L.descriptor_definition)
        b.guard(b.compare("==", definition, b.symbol(callee.symbol)), "callee")


def call(b: Builder, callee: Callee, function: Item, args: list[Item], consumed: int) -> bool:
    paths = FAST_PATHS.get(callee.name)
    if not paths or b.losses("range"):
        return False
    require_callee(b, callee, function)
    for path in paths[bool(b.losses("overflow")) :]:
        site = Call(b, callee, b.state.latest(function), len(args), consumed)
        try:
            site.finish(path(b, site))
            return True
        except NoFastPath:
            pass
        except Finished:
            return True
    return False


@fast_path("len")
def _len(b: Builder, site: Call) -> Item:
    kind = container_kind(b, 0, "__len__")
    if site.count == 1 and call_special(b, "__len__", (0,), Sequel(LENGTH), site.consumed):
        raise Finished
    if site.count == 1 and (view := buffers.view_at(b, 0)):
        return b.integer(view.sizes[0])
    if site.count != 1 or kind not in sequences.SIZED:
        raise NoFastPath
    parts = known_parts(b, b.peek())
    return b.integer(len(parts) if parts else sequences.length_of(b, as_container(b, 0, kind), kind))


@fast_path("abs")
def _abs(b: Builder, site: Call) -> Item:
    (number,) = site.numbers(1)
    if number.kind in ("float", "either"):
        return Number(number.kind, b.emit("fexact", number.raw, imm="fabs"), b.graph.null, number.is_int)
    raw = as_int(b, number)
    b.guard(b.compare("!=", raw, INT_MIN), "overflow")
    negative = b.compare("<", raw, 0)
    magnitude = b.select(negative, b.emit("sub", b.const(0), raw), raw)
    if number.kind == "bool":
        return b.integer(magnitude)
    # An int that is not negative is its own magnitude: the same object.
    if number.needs_box and b.state.holders(number) > 1:
        share(b, number)
    number = site.numbers(1)[0]
    return Number("int", magnitude, b.select(negative, b.graph.null, number.box), shared=number.shared)


@fast_path("min max")
def _extreme(b: Builder, site: Call) -> Item:
    kinds = set(site.kinds())
    kind = common_kind(kinds)
    if not kind or kind in (*SINGLETONS, "complex") or (kind in DTYPES and not scalars.can_cast(b, kind)):
        raise NoFastPath
    site.numbers(2, 3, 4, 5, kinds=scalars.REAL_KINDS)
    for index in range(site.count):
        # The result is one of the arguments, which may live on under another name.
        number = site.item(index)
        assert isinstance(number, Number)
        if sum(
            other is number
            for key, (other, _) in b.state.homes.items()
            if b.is_live(key) and not b.is_overwritten_next(key)
        ) or b.state.holders(number) > 1 + sum(home.item is number for home in b.state.homes.values()):
            share(b, number) if len(kinds) == 1 else to_object(b, number)
    best, *others = [convert(b, number, kind) for number in site.numbers(site.count, kinds=scalars.REAL_KINDS)]
    for other in others:
        better = scalars.compare_alike(b, "<" if site.callee.name == "min" else ">", other, best)
        extra = b.select(better, other.extra, best.extra) if other.extra and best.extra else None
        raw, box = b.select(better, other.raw, best.raw), b.select(better, other.box, best.box)
        best = Number(best.kind, raw, box, extra, best.shared or other.shared)
    return best


@fast_path("int math.trunc math.floor math.ceil round")
def _to_int(b: Builder, site: Call) -> Item:
    (number,) = site.numbers(1, kinds=(*CLASSIC, FLOAT64.kind, FLOAT64.kind + "?"))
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


POWER_MOD = pure("power_mod", "iii>i")


@fast_path("pow")
def _pow(b: Builder, site: Call) -> Item:
    if site.count == 3:
        base, exponent, modulus = site.ints(3)
        modulus = b.checked(modulus, b.emit("and", b.compare(">=", exponent, 0), b.compare(">", modulus, 0)), "range")
        return b.integer(b.call(POWER_MOD, b.emit("floor_mod", base, modulus), exponent, modulus))
    result = numbers.operate(b, "**", *site.numbers(2, kinds=("int", "float")))
    assert result
    return result


@fast_path("range")
def _range(b: Builder, site: Call) -> Item:
    bounds = site.numbers(1, 2, 3, kinds=("int", *INDEX_SCALARS))
    bounds = [number if number.kind == "int" else b.integer(number.raw) for number in bounds]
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
    return Virtual("enumerate", (iteration.holding(b, iteration.iterator_over(b, site.depth(0))), start))


def _zip_of(b: Builder, depths: range, is_strict: bool) -> Item:
    if not 0 < len(depths) < COUNTED["zip"] or not all(iteration.can_iterate(b, depth) for depth in depths):
        raise NoFastPath
    sources = [iteration.holding(b, iteration.iterator_over(b, depth)) for depth in reversed(depths)]
    return Virtual("zip", (b.integer(int(is_strict)), *sources))


@fast_path("zip")
def _zip(b: Builder, site: Call) -> Item:
    return _zip_of(b, range(site.count), is_strict=False)


def call_zip(b: Builder, callee: Callee, function: Item, count: int, consumed: int) -> bool:
    """With `strict`, after this many sources."""
    depth = consumed - 3 - count
    strict = b.peek(depth)
    if not isinstance(strict, Number) or strict.kind != "bool" or strict.raw.constant is None:
        return False
    require_callee(b, callee, function)
    try:
        complete(b, consumed, _zip_of(b, range(depth + 1, depth + 1 + count), strict.raw.constant))
    except NoFastPath:
        return False
    return True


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


@fast_path("operator.index")
def _index(b: Builder, site: Call) -> Item:
    return site.numbers(1, kinds=("int",))[0]


@fast_path("reversed")
def _reversed(b: Builder, site: Call) -> Item:
    span = b.peek()
    if site.count == 1 and isinstance(span, Virtual) and span.kind == "range":
        start, stop, step = (part.raw for part in span.parts if isinstance(part, Number))
        if step.constant == 1:
            ends = [b.emit("sub_checked", end, b.const(1), bet="range") for end in (stop, start)]
            return Virtual("counter", (b.integer(ends[0]), b.integer(ends[1]), b.integer(-1)))
    if site.count != 1 or expected_type(b, 0) != LIST_TYPE:
        raise NoFastPath
    return Boxed(
        b.emit("guard_bound", b.call(QUIET_CALL, to_object(b, site.function), as_type(b, span, LIST_TYPE)), bet="range")
    )


@fast_path("object.__init__")
def _initialise_object(b: Builder, site: Call) -> Item:
    if site.count != 1:
        raise NoFastPath
    return b.none
