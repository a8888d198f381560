"""Operations on whole lists, tuples, deques and heaps that run no foreign code."""

from __future__ import annotations

from functools import partial, reduce

from wager.compiler.frontend.boxing import as_type, expected_kind, expected_type, known_parts, number_at, to_object
from wager.compiler.frontend.builder import Builder, tries
from wager.compiler.frontend.builtins import Call, NoFastPath, fast_path
from wager.compiler.frontend.effects import complete, quietly
from wager.compiler.frontend.kinds import STR_TYPE
from wager.compiler.frontend.mappings import has_plain_key, tagged
from wager.compiler.frontend.numbers import compare_numbers
from wager.compiler.frontend.receivers import as_container, container_kind
from wager.compiler.frontend.routines import NEW_SET, harmless, pure
from wager.compiler.frontend.sequences import append_top, length_of
from wager.compiler.frontend.slices import join_windows
from wager.compiler.frontend.values import (
    BYTES_TYPE,
    DICT_TYPE,
    FROZENSET_TYPE,
    LIST_TYPE,
    RANGE_TYPE,
    SET_TYPE,
    TUPLE_TYPE,
    Boxed,
    Item,
    Number,
    Virtual,
)
from wager.compiler.frontend.variables import let_go
from wager.compiler.ir.graph import Value
from wager.compiler.ir.types import ITEMS, KEYS, SHAPE, SOLID
from wager.cpython.layout import L

_SEQUENCES = (LIST_TYPE, TUPLE_TYPE)
_POP, _INSERT = harmless("list_pop", "oi>O", SHAPE, ITEMS), harmless("list_insert", "oio>i", SHAPE, ITEMS)
_EXTEND, _REVERSE = harmless("list_extend", "oo>i", SHAPE), harmless("PyList_Reverse", "o>j", ITEMS)
_INDEX = pure("index_in", "oi>i", SHAPE, ITEMS)
EQUAL, ORDER = pure("plain_equal", "oo>i", SHAPE, ITEMS), pure("plain_order", "oo>i", SHAPE, ITEMS)
_SUM, _EXTREME = harmless("add_up", "oo>M"), pure("extreme_of", "oi>o", SHAPE, ITEMS, KEYS)
_HEAP_PUSH, _HEAP_POP = harmless("heap_push", "oo>i", SHAPE, ITEMS), harmless("heap_pop", "o>M", SHAPE, ITEMS)
_CHANGE_DEQUE = harmless("change_deque", "ioo>M", SHAPE)
_BISECT = pure("bisect_in", "ooiii>i", SHAPE, ITEMS)
_IS_SUBSET = pure("is_subset", "oo>i", KEYS)


@fast_path("list.append")
def _append(b: Builder, site: Call) -> Item:
    append_top(b, site.receiver(LIST_TYPE, 1))
    b.stack[-1] = b.none
    return b.none


@fast_path("list.pop")
def _pop(b: Builder, site: Call) -> Item:
    target = site.receiver(LIST_TYPE, 0, 1)
    length = length_of(b, target, LIST_TYPE)
    (index,) = site.ints(0, 1) or [b.const(-1)]
    index = b.select(b.compare("<", index, 0), b.emit("add", index, length), index)
    popped = b.call(_POP, target, b.emit("guard_index", index, length, bet="range"))
    b.state.safe.clear()
    return Boxed(popped)


@fast_path("list.insert")
def _insert(b: Builder, site: Call) -> Item:
    target = site.receiver(LIST_TYPE, 2)
    if expected_kind(b, 1) != "int":
        raise NoFastPath
    b.require_memory(b.call(_INSERT, target, number_at(b, 1).raw, to_object(b, b.peek())))
    b.stack[-1] = b.none
    return b.none


@fast_path("list.extend")
def _extend(b: Builder, site: Call) -> Item:
    target, kind = site.receiver(LIST_TYPE, 1), expected_type(b, 0)
    if kind not in _SEQUENCES:
        raise NoFastPath
    b.require_memory(b.call(_EXTEND, target, as_type(b, b.peek(), kind)))
    return b.none


@tries("list_extend binary")
def extend_in_place(b: Builder, arg: int | tuple[str, bool]) -> bool:
    """`[*items]`, and `+=`."""
    is_extension = isinstance(arg, int) or (arg == ("+", True) and expected_type(b, 1) == LIST_TYPE)
    if not is_extension or (kind := expected_type(b, 0)) not in _SEQUENCES or b.losses("memory"):
        return False
    target = as_type(b, b.peek(arg if isinstance(arg, int) else 1), LIST_TYPE)
    b.require_memory(b.call(_EXTEND, target, as_type(b, b.peek(), kind)))
    complete(b, 1)
    return True


@fast_path("list.reverse")
def _reverse(b: Builder, site: Call) -> Item:
    b.call(_REVERSE, site.receiver(LIST_TYPE, 0))
    return b.none


def _index(b: Builder, sequence: Value, depth: int) -> Value:
    """-1 if the item is not there."""
    if expected_kind(b, depth) == "int":
        number_at(b, depth)
    index = b.call(_INDEX, sequence, tagged(b, b.peek(depth)))
    b.guard(b.compare(">=", index, -1), "key")
    return index


@fast_path("list.index list.remove")
def _find(b: Builder, site: Call) -> Item:
    target = site.receiver(LIST_TYPE, 1)
    if not has_plain_key(b, 0):
        raise NoFastPath
    index = _index(b, target, 0)
    index = b.checked(index, b.compare(">=", index, 0), "range")
    if site.callee.name == "list.index":
        return b.integer(index)
    b.state.safe.clear()
    let_go(b, Boxed(b.call(_POP, target, index)))
    return b.none


@tries("contains")
def contains(b: Builder, inverted: bool) -> bool:
    kind, parts = container_kind(b, 0, "__contains__"), known_parts(b, b.peek())
    if (
        parts
        and expected_kind(b, 1) == "int"
        and all(isinstance(part, Number) and part.kind == "int" for part in parts)
    ):
        tests = [compare_numbers(b, "==", number_at(b, 1), part) for part in parts if isinstance(part, Number)]
        found = reduce(partial(b.emit, "or"), tests)
    elif kind in _SEQUENCES and has_plain_key(b, 1):
        found = b.compare(">=", _index(b, as_container(b, 0, kind), 1), 0)
    else:
        return False
    complete(b, 2, b.boolean(b.negate(found) if inverted else found))
    return True


@tries("compare")
def compare(b: Builder, arg: tuple[str, bool]) -> bool:
    relation, kind = arg[0], expected_type(b, 0)
    if kind not in _SEQUENCES or expected_type(b, 1) != kind or b.losses("key"):
        return False
    pairs = list(zip(known_parts(b, b.peek(1)) or (), known_parts(b, b.peek(0)) or (), strict=False))
    ints = [
        (x.raw, y.raw)
        for x, y in pairs
        if isinstance(x, Number) and isinstance(y, Number) and x.kind == y.kind == "int"
    ]
    is_equality = relation in ("==", "!=")
    if is_equality and ints and all(len(known_parts(b, b.peek(depth)) or ()) == len(ints) for depth in (0, 1)):
        same = reduce(partial(b.emit, "and"), [b.compare("==", *pair) for pair in ints])
        truth = same if relation == "==" else b.negate(same)
    else:
        outcome = b.call(EQUAL if is_equality else ORDER, *(as_type(b, b.peek(depth), kind) for depth in (1, 0)))
        b.guard(b.compare(">=", outcome, 0), "key")
        truth = b.compare(relation, outcome, 1)
    complete(b, 2, b.boolean(truth))
    return True


@tries("compare")
def compare_sets(b: Builder, arg: tuple[str, bool]) -> bool:
    kinds = [expected_type(b, depth) or "" for depth in (1, 0)]
    if arg[0] not in ("<=", ">=") or not {*kinds} <= {SET_TYPE, FROZENSET_TYPE} or b.losses("key"):
        return False
    sets = [as_type(b, b.peek(depth), kind) for depth, kind in zip((1, 0), kinds, strict=True)]
    outcome = b.call(_IS_SUBSET, *sets[:: 1 if arg[0] == "<=" else -1])
    b.guard(b.compare(">=", outcome, 0), "key")
    complete(b, 2, b.boolean(b.compare("!=", outcome, 0)))
    return True


@tries("binary")
def join_or_repeat(b: Builder, arg: tuple[str, bool]) -> bool:
    operator, in_place = arg
    kinds = [expected_type(b, depth) for depth in (1, 0)]
    if b.losses("range") or (in_place and kinds[0] == LIST_TYPE):
        return False
    kind = next((kind for kind in kinds if kind in (*_SEQUENCES, STR_TYPE, BYTES_TYPE)), None)
    joins = operator == "+" and kinds[0] == kinds[1] != STR_TYPE
    if not kind or not (joins or (operator == "*" and "PyLong_Type" in kinds)):
        return False
    if joins and join_windows(b):
        return True
    operands = [as_type(b, b.peek(depth), symbol or "") for depth, symbol in zip((1, 0), kinds, strict=True)]
    complete(b, 2, quietly(b, "PySequence_Concat" if joins else "PyNumber_Multiply", *operands, kind=kind))
    return True


@fast_path("list tuple")
def _copy(b: Builder, site: Call) -> Item:
    kind = expected_type(b, 0) if site.count == 1 else None
    if kind not in (*_SEQUENCES, RANGE_TYPE, STR_TYPE, SET_TYPE):
        raise NoFastPath
    name = site.callee.name.title()
    return quietly(b, f"PySequence_{name}", as_type(b, b.peek(), kind), kind=f"Py{name}_Type")


@fast_path("set dict")
def _empty(b: Builder, site: Call) -> Item:
    site.ints(0)
    return (
        Virtual("dict", ())
        if site.callee.name == "dict"
        else Boxed(b.emit("call", imm=NEW_SET, result=SOLID), SET_TYPE)
    )


@fast_path("list.copy dict.keys dict.values dict.items")
def _view(b: Builder, site: Call) -> Item:
    is_list = site.callee.name == "list.copy"
    target = site.receiver(LIST_TYPE if is_list else DICT_TYPE, 0)
    function = b.load(b.symbol(site.callee.symbol), L.definition_function)
    return quietly(b, function, target, kind=LIST_TYPE if is_list else None)


@fast_path("sum")
def _sum(b: Builder, site: Call) -> Item:
    kind = expected_type(b, 0) if site.count == 1 else None
    if kind not in _SEQUENCES:
        raise NoFastPath
    return Boxed(
        b.emit("guard_bound", b.call(_SUM, to_object(b, site.function), as_type(b, b.peek(), kind)), bet="range")
    )


@fast_path("min max")
def _extreme(b: Builder, site: Call) -> Item:
    kind = expected_type(b, 0) if site.count == 1 else None
    if kind not in (*_SEQUENCES, SET_TYPE, FROZENSET_TYPE):
        raise NoFastPath
    best = b.call(_EXTREME, as_type(b, b.peek(), kind), b.const(0 if site.callee.name == "min" else 2))
    return Boxed(b.emit("guard_bound", best, bet="range"))


@fast_path("bisect.bisect_left bisect.bisect_right")
def _bisect(b: Builder, site: Call) -> Item:
    kind = expected_type(b, site.depth(0)) if 2 <= site.count <= 4 else None
    if kind not in _SEQUENCES or not has_plain_key(b, site.depth(1)) or any(each != "int" for each in site.kinds()[2:]):
        raise NoFastPath
    sequence = as_type(b, site.item(0), kind)
    given = [number_at(b, site.depth(index)).raw for index in range(2, site.count)]
    bounds = [*given, *[b.const(0), length_of(b, sequence, kind)][len(given) :]]
    least_after = b.const(2 if site.callee.name.endswith("left") else 1)
    place = b.call(_BISECT, sequence, to_object(b, site.item(1)), *bounds, least_after)
    return b.integer(b.checked(place, b.compare(">=", place, 0), "range"))


@fast_path("heapq.heappush heapq.heappop")
def _heap(b: Builder, site: Call) -> Item:
    pushes = site.callee.name == "heapq.heappush"
    following = b.frame.bytecode.code.sites.get(b.instruction.next)
    items = b.feedback(0).types if pushes else following.operands[0].types if following and following.operands else []
    is_plain = bool(items) and all(facts.is_plain_key and not facts.equal_by_identity for facts in items)
    if site.count != 1 + pushes or expected_type(b, pushes) != LIST_TYPE or not is_plain:
        raise NoFastPath
    heap = as_type(b, b.peek(pushes), LIST_TYPE)
    if pushes:
        item = to_object(b, b.peek())
        b.attempt(lambda: b.call(_HEAP_PUSH, heap, item), "range")
        b.stack[-1] = b.none
        return b.none
    b.state.safe.clear()
    return Boxed(b.attempt(lambda: b.call(_HEAP_POP, heap), "range"))


@fast_path("deque.append deque.appendleft deque.pop deque.popleft")
def _deque(b: Builder, site: Call) -> Item:
    adds = "append" in site.callee.name
    target = site.receiver(None, int(adds))
    if adds:
        b.guard(b.compare("<", b.load(target, L.deque_limit, SHAPE), 0), "range")
    item = to_object(b, b.peek()) if adds else b.graph.null
    result = b.attempt(lambda: b.call(_CHANGE_DEQUE, b.symbol(site.callee.symbol), target, item), "range")
    if not adds:
        return Boxed(result)
    b.stack[-1] = b.none
    return b.none
