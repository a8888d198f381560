"""Instructions that have no fast path, as calls of CPython's own operations."""

from __future__ import annotations

from wager.compiler.frontend.boxing import known_parts, to_object
from wager.compiler.frontend.builder import Builder, handles
from wager.compiler.frontend.control import unsupported
from wager.compiler.frontend.effects import call_foreign, complete, generic, quietly, resume_after_foreign
from wager.compiler.frontend.kinds import STR_TYPE
from wager.compiler.frontend.routines import DICT_SET_ITEM, foreign, harmless, pure
from wager.compiler.frontend.values import DICT_TYPE, SET_TYPE, TUPLE_TYPE, Boxed, Item, Virtual
from wager.compiler.frontend.variables import publish, resolved
from wager.compiler.ir.graph import Value
from wager.compiler.ir.types import KEYS, OBJECT, SOLID, TYPES, Place
from wager.cpython.bytecode import callable_and_self, plain_call_pair
from wager.cpython.layout import L

_CONTAINS = foreign("PySequence_Contains", "oo>j")
_BUILD_SET, _BUILD_MAP = foreign("build_set", "*>M"), foreign("build_map", "o*>M")
_TO_TUPLE = foreign("PyList_AsTuple", "o>M")
_PLAIN_MAP = harmless("build_plain_map", "o*>M")
_SET_ADD = foreign("PySet_Add", "oo>j")
_EXTEND, _SET_UPDATE = foreign("_PyList_Extend", "oo>M"), foreign("_PySet_Update", "oo>j")
_DICT_UPDATE, _CALL_STAR = foreign("PyDict_Update", "oo>j"), foreign("call_star", "i+>M")
_FORMAT = foreign("format_value", "oio>M")
_CONVERT = foreign("convert_value", "oi>M")
_IS_ITERABLE = pure("is_iterable", "o>i", TYPES)
_SUPER = foreign("super_attribute", "oooo>M")
_IMPORT, _IMPORT_FROM = foreign("import_name", "iooo>M"), harmless("module_attribute", "oo>M")


def _top(b: Builder, count: int) -> list[Item]:
    return b.stack[len(b.stack) - count :]


def require_usual(b: Builder, condition: Value) -> None:
    """The unusual case is an error that only the interpreter can word."""
    if b.frame.bytecode.code.failures.get((b.instruction.start, "shape")):
        unsupported(b, None)
    b.guard(condition, "shape")


def _iterable(b: Builder, depth: int) -> Value:
    source = to_object(b, b.peek(depth))
    require_usual(b, b.compare("!=", b.call(_IS_ITERABLE, source), 0))
    return source


def _is_dict(b: Builder, value: Value) -> Value:
    return b.compare("==", b.load(value, L.type, TYPES), b.symbol(DICT_TYPE))


@handles("contains")
def contains(b: Builder, inverted: bool) -> None:
    generic(
        b,
        _CONTAINS,
        [b.peek(0), b.peek(1)],
        2,
        lambda found: b.boolean(b.compare("==" if inverted else "!=", found, 0)),
    )


@handles("build_set")
def build_set(b: Builder, count: int) -> None:
    generic(b, _BUILD_SET, _top(b, count), count, lambda made: Boxed(made, SET_TYPE))


def are_distinct(keys: list[Item]) -> bool:
    texts = {key.constant.value for key in keys if isinstance(key, Boxed) and key.constant and key.type == STR_TYPE}
    return len(texts) == len(keys)


def _build_plain_map(b: Builder, keys: Value, entries: int, consumed: int) -> None:
    made = b.call(_PLAIN_MAP, keys, *(to_object(b, item) for item in _top(b, consumed)[:entries]))
    made = b.emit("guard_bound", made, bet="memory")
    b.stack[-consumed:] = [b.typed(made, DICT_TYPE)]


@handles("build_map")
def build_map(b: Builder, count: int) -> None:
    if count and are_distinct(_top(b, 2 * count)[::2]):
        _build_plain_map(b, b.graph.null, 2 * count, 2 * count)
    elif count:
        generic(b, _BUILD_MAP, [b.null, *_top(b, 2 * count)], 2 * count, lambda made: Boxed(made, DICT_TYPE))
    else:
        b.stack.append(Virtual("dict", ()))


@handles("build_const_key_map")
def build_const_key_map(b: Builder, count: int) -> None:
    if (keys := known_parts(b, b.peek())) and are_distinct(keys):
        _build_plain_map(b, to_object(b, b.peek()), count, count + 1)
        return
    generic(b, _BUILD_MAP, [b.peek(), *_top(b, count + 1)[:-1]], count + 1, lambda made: Boxed(made, DICT_TYPE))


@handles("set_add")
def set_add(b: Builder, depth: int) -> None:
    generic(b, _SET_ADD, [b.peek(depth), b.peek()], 1)


@handles("map_add")
def map_add(b: Builder, depth: int) -> None:
    generic(b, DICT_SET_ITEM, [b.peek(depth + 1), b.peek(1), b.peek(0)], 2)


@handles("list_extend")
def list_extend(b: Builder, depth: int) -> None:
    call_foreign(b, _EXTEND, [b.peek(depth), _iterable(b, 0)], 1)
    resume_after_foreign(b)


@handles("set_update")
def set_update(b: Builder, depth: int) -> None:
    generic(b, _SET_UPDATE, [b.peek(depth), b.peek()], 1)


@handles("dict_update dict_merge")
def dict_update(b: Builder, depth: int) -> None:
    if isinstance(b.peek(), Virtual) and b.peek().type == DICT_TYPE:
        b.stack.pop()
        return
    target, source = to_object(b, b.peek(depth)), to_object(b, b.peek())
    require_usual(b, _is_dict(b, source))
    if b.instruction.op == "dict_merge":
        require_usual(b, b.compare("==", b.load(target, L.dict_size, KEYS), 0))
    generic(b, _DICT_UPDATE, [target, source], 1)


@handles("list_to_tuple")
def list_to_tuple(b: Builder, arg: None) -> None:
    if b.losses("range"):
        generic(b, _TO_TUPLE, [b.peek()], 1, lambda made: Boxed(made, TUPLE_TYPE))
    else:
        complete(b, 1, quietly(b, _TO_TUPLE.name, to_object(b, b.peek()), kind=TUPLE_TYPE))


@handles("call_star")
def call_star(b: Builder, has_keywords: bool) -> None:
    """The keywords, if any, are a dict that has just been built."""
    count = 3 + has_keywords
    args = _iterable(b, int(has_keywords))
    function, _ = callable_and_self(_top(b, count)[:2], b.null)
    generic(b, _CALL_STAR, [b.thread, function, args, b.peek() if has_keywords else b.null], count, polls=True)


@handles("convert")
def convert(b: Builder, conversion: int) -> None:
    generic(b, _CONVERT, [b.peek(), b.const(conversion)], 1)


@handles("format")
def format_value(b: Builder, arg: tuple[int, bool]) -> None:
    conversion, has_spec = arg
    generic(b, _FORMAT, [b.peek(has_spec), b.const(conversion), b.peek() if has_spec else b.null], 1 + has_spec)


_FUNCTION_PARTS = {8: L.function_closure, 4: L.function_annotations, 2: L.function_kwdefaults, 1: L.function_defaults}


@handles("make_function")
def make_function(b: Builder, flags: int) -> None:
    b.stack[-1] = Virtual("function", (b.peek(), b.integer(b.frame.globals), b.null))
    for flag in _FUNCTION_PARTS:
        if flags & flag:
            set_function_attribute(b, flag)


@handles("set_function_attribute")
def set_function_attribute(b: Builder, flag: int) -> None:
    function = b.peek()
    if isinstance(function, Virtual) and _FUNCTION_PARTS[flag] is L.function_closure:
        b.stack[-2:] = [Virtual("function", (*function.parts[:2], b.peek(1)))]
        return
    real, part = to_object(b, function), to_object(b, b.peek(1))
    b.emit("init", real, part, imm=Place(_FUNCTION_PARTS[flag].offset, 8, "new"))
    del b.stack[-2]


@handles("load_super")
def load_super(b: Builder, arg: tuple[int, bool, bool]) -> None:
    index, for_call, _ = arg
    require_usual(b, b.compare("==", to_object(b, b.peek(2)), b.symbol("PySuper_Type", SOLID)))
    found = Boxed(call_foreign(b, _SUPER, [*_top(b, 3), b.symbol(b.name(index).symbol, OBJECT)], 3))
    resume_after_foreign(b, *(plain_call_pair(found, b.null) if for_call else [found]))


@handles("import_name")
def import_name(b: Builder, index: int) -> None:
    generic(b, _IMPORT, [b.frame.address, b.symbol(b.name(index).symbol, OBJECT), b.peek(0), b.peek(1)], 2)


@handles("import_from")
def import_from(b: Builder, index: int) -> None:
    name = b.name(index)
    publish(b, name.value)
    found = b.call(_IMPORT_FROM, to_object(b, b.peek()), b.symbol(name.symbol, OBJECT))
    require_usual(b, b.compare("!=", found, b.graph.null))
    b.stack.append(resolved(b, Boxed(b.emit("bound", found)), "value"))
