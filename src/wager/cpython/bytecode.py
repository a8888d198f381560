"""Bytecode in one neutral form. Offsets count code units."""

from __future__ import annotations

import opcode

from wager.cpython.layout import NULL_UNDER_CALLABLE
from wager.cpython.support import VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType
    from typing import Any

    Translation = tuple[str, Any] | Callable[[int], tuple[str, Any]]


class Instruction:
    """The interpreter can resume at `start`; while the instruction runs, the frame shows `position`."""

    __slots__ = ("op", "arg", "start", "position", "next", "target")

    def __init__(self, op: str, arg: Any, start: int, position: int, next: int, target: int | None) -> None:
        self.op, self.arg, self.start, self.position, self.next, self.target = op, arg, start, position, next, target

    def fields(self) -> tuple[Any, ...]:
        return self.op, self.arg, self.start, self.position, self.next, self.target


OPERATORS = ("+", "&", "//", "<<", "@", "*", "%", "|", "**", ">>", "-", "/", "^")
COMPARISONS = ("<", "<=", "==", "!=", ">", ">=")
_OPERATOR_NAMES = "add and floordiv lshift matmul mul mod or pow rshift sub truediv xor"
OPERATOR_METHODS = dict(zip(OPERATORS, _OPERATOR_NAMES.split(), strict=True))
COMPARISON_METHODS = dict(zip(COMPARISONS, "__lt__ __le__ __eq__ __ne__ __gt__ __ge__".split(), strict=True))
UNARY_METHODS = {"-": "__neg__", "+": "__pos__", "~": "__invert__"}
SUBSCRIPT_STARTS = ("get_item", "set_item", "copy")
"""What follows the index of a subscript, be it read, assigned or augmented."""
ENDS_FLOW = ("jump", "return", "raise", "reraise")


def _binary(arg: int) -> tuple[str, Any]:
    in_place, index = divmod(arg, len(OPERATORS))
    return ("get_item", None) if in_place == 2 else ("binary", (OPERATORS[index], bool(in_place)))


def _named(op: str) -> Translation:
    return lambda arg: (op, arg)


def _moves(stores: tuple[int, ...], loads: tuple[int, ...]) -> tuple[str, Any]:
    return "move", (stores, loads)


_SAME_NAME = """copy swap load_const load_name store_name store_global store_attr delete_attr
    build_tuple build_list build_set build_map build_slice build_string list_append list_extend set_add set_update
    map_add dict_update dict_merge unpack_sequence unpack_ex get_iter make_cell copy_free_vars load_deref store_deref
    get_len match_sequence match_mapping match_class match_keys import_name import_from"""

_COMMON: dict[str, Translation] = {name.upper(): _named(name) for name in _SAME_NAME.split()} | {
    "NOP": ("nop", None),
    "RESUME": ("nop", None),
    "POP_TOP": ("pop", None),
    "PUSH_NULL": ("push_null", None),
    "STORE_FAST": lambda arg: _moves((arg,), ()),
    "DELETE_FAST": _named("delete_local"),
    "LOAD_GLOBAL": lambda arg: ("load_global", (arg >> 1, bool(arg & 1))),
    "BINARY_OP": _binary,
    "STORE_SUBSCR": ("set_item", None),
    "DELETE_SUBSCR": ("delete_item", None),
    "UNARY_NEGATIVE": ("unary", "-"),
    "UNARY_INVERT": ("unary", "~"),
    "UNARY_NOT": ("not", None),
    "IS_OP": lambda arg: ("is", bool(arg)),
    "CONTAINS_OP": lambda arg: ("contains", bool(arg)),
    "JUMP_FORWARD": ("jump", None),
    "JUMP_BACKWARD": ("jump", None),
    "JUMP_BACKWARD_NO_INTERRUPT": ("jump", None),
    "RETURN_VALUE": ("return", None),
    "RAISE_VARARGS": _named("raise"),
    "RERAISE": _named("reraise"),
    "WITH_EXCEPT_START": ("call_exit", 4 if VERSION >= (3, 12) else 3),
    "PUSH_EXC_INFO": ("push_handled", None),
    "POP_EXCEPT": ("pop_handled", None),
    "CHECK_EXC_MATCH": ("match_exception", None),
    "RETURN_GENERATOR": ("generator", None),
    "YIELD_VALUE": lambda arg: ("yield", bool(arg)),
    "SEND": ("send", None),
    "GET_AWAITABLE": ("get_awaitable", None),
    "GET_YIELD_FROM_ITER": ("get_delegate", None),
}

_CONDITIONS = {"TRUE": "true", "FALSE": "false", "NONE": "none", "NOT_NONE": "not_none"}

_311: dict[str, Translation] = {
    "LOAD_FAST": _named("load_local"),
    "LOAD_CLOSURE": lambda arg: _moves((), (arg,)),
    "BINARY_SUBSCR": ("get_item", None),
    "UNARY_POSITIVE": ("unary", "+"),
    "COMPARE_OP": lambda arg: ("compare", (COMPARISONS[arg], False)),
    "LOAD_ATTR": _named("load_attr"),
    "LOAD_METHOD": _named("load_method"),
    "CALL": lambda arg: ("call", (arg, None)),
    "CALL_FUNCTION_EX": lambda arg: ("call_star", bool(arg & 1)),
    "FOR_ITER": ("for_iter", True),
    "JUMP_IF_FALSE_OR_POP": ("branch_or_pop", "false"),
    "JUMP_IF_TRUE_OR_POP": ("branch_or_pop", "true"),
    "LIST_TO_TUPLE": ("list_to_tuple", None),
    "FORMAT_VALUE": lambda arg: ("format", (arg & 3, bool(arg & 4))),
    "MAKE_FUNCTION": _named("make_function"),
    "BUILD_CONST_KEY_MAP": _named("build_const_key_map"),
    "BEFORE_WITH": ("before_with", None),
    "LOAD_ASSERTION_ERROR": ("load_common", 0),
} | {
    f"POP_JUMP_{direction}_IF_{name}": ("branch", condition)
    for direction in ("FORWARD", "BACKWARD")
    for name, condition in _CONDITIONS.items()
}

_314: dict[str, Translation] = {
    "NOT_TAKEN": ("nop", None),
    "END_FOR": ("nop", None),  # Jumped over when a loop ends.
    "END_SEND": ("end_send", None),
    "POP_ITER": ("pop", None),
    "LOAD_FAST": lambda arg: _moves((), (arg,)),
    "LOAD_FAST_BORROW": lambda arg: _moves((), (arg,)),
    "LOAD_FAST_LOAD_FAST": lambda arg: _moves((), divmod(arg, 16)),
    "LOAD_FAST_BORROW_LOAD_FAST_BORROW": lambda arg: _moves((), divmod(arg, 16)),
    "STORE_FAST_LOAD_FAST": lambda arg: _moves((arg >> 4,), (arg & 15,)),
    "STORE_FAST_STORE_FAST": lambda arg: _moves(divmod(arg, 16), ()),
    "LOAD_FAST_CHECK": _named("load_local"),
    "LOAD_FAST_AND_CLEAR": _named("take_local"),
    "LOAD_SMALL_INT": _named("load_int"),
    "LOAD_COMMON_CONSTANT": _named("load_common"),
    "TO_BOOL": ("to_bool", None),
    "COMPARE_OP": lambda arg: ("compare", (COMPARISONS[arg >> 5], bool(arg & 16))),
    "LOAD_ATTR": lambda arg: ("load_method" if arg & 1 else "load_attr", arg >> 1),
    "LOAD_SUPER_ATTR": lambda arg: ("load_super", (arg >> 2, bool(arg & 1), bool(arg & 2))),
    "LOAD_SPECIAL": lambda arg: ("load_special", arg) if arg < 2 else ("unsupported", "LOAD_SPECIAL"),
    "BINARY_SLICE": ("get_slice", None),
    "STORE_SLICE": ("set_slice", None),
    "CALL": lambda arg: ("call", (arg, None)),
    "CALL_KW": _named("call_keywords"),
    "CALL_FUNCTION_EX": ("call_star", True),
    "CALL_INTRINSIC_1": lambda arg: {5: ("unary", "+"), 6: ("list_to_tuple", None)}.get(
        arg, ("unsupported", "CALL_INTRINSIC_1")
    ),
    "FOR_ITER": ("for_iter", False),
    "CONVERT_VALUE": _named("convert"),
    "FORMAT_SIMPLE": ("format", (0, False)),
    "FORMAT_WITH_SPEC": ("format", (0, True)),
    "MAKE_FUNCTION": ("make_function", 0),
    "SET_FUNCTION_ATTRIBUTE": lambda arg: (
        ("set_function_attribute", arg) if arg in (1, 2, 8) else ("unsupported", "SET_FUNCTION_ATTRIBUTE")
    ),
}
_314 |= {f"POP_JUMP_IF_{name}": ("branch", condition) for name, condition in _CONDITIONS.items()}

_TRANSLATIONS = _COMMON | (_314 if VERSION >= (3, 14) else _311)
_NAMES = list(opcode.opname)
_JUMPS = frozenset(opcode.hasjrel)
_CACHES = vars(opcode)["_inline_cache_entries"]
if VERSION >= (3, 13):
    _CACHES = [_CACHES.get(name, 0) for name in _NAMES]
COMMON_CONSTANTS: tuple[object, ...] = tuple(vars(opcode).get("_common_constants", [AssertionError]))


def _as_bits(numbers: list[int]) -> tuple[int, int]:
    return min(numbers), sum(1 << number - min(numbers) for number in numbers)


class RawOpcodes:
    """For stubs that read bytecode. A set of opcodes is the lowest, and a bit for each from there."""

    CALL, EXTENDED_ARG = opcode.opmap["CALL"], opcode.EXTENDED_ARG
    BACKWARD_FROM, BACKWARD = _as_bits([number for number in _JUMPS if "BACKWARD" in _NAMES[number]])
    FORWARD_FROM, FORWARD = _as_bits([number for number in _JUMPS if "BACKWARD" not in _NAMES[number]])
    ENDING_FROM, ENDING = _as_bits(
        [_NAMES.index(name) for name in _COMMON if name.startswith(("JUMP", "RETURN_VALUE", "RAISE", "RERAISE"))]
    )


def decode(code: CodeType) -> list[Instruction]:
    """Prefixes (`EXTENDED_ARG`, `KW_NAMES`, `PRECALL`) become part of the instruction that they lead to."""
    units = code.co_code
    instructions = []
    start = position = extension = 0
    keywords = None
    while position * 2 < len(units):
        number = units[position * 2]
        name, arg = _NAMES[number], units[position * 2 + 1] | extension
        following = position + 1 + _CACHES[number]
        extension = arg << 8 if name == "EXTENDED_ARG" else 0
        if name == "KW_NAMES":
            keywords = arg
        elif name not in ("EXTENDED_ARG", "PRECALL"):
            translation = _TRANSLATIONS.get(name, ("unsupported", name))
            op, operand = translation if isinstance(translation, tuple) else translation(arg)
            if keywords is not None:
                operand, keywords = (arg, keywords), None
            target = None
            if number in _JUMPS and name != "END_ASYNC_FOR":
                target = following - arg if "BACKWARD" in name else following + arg
                if op == "for_iter" and not operand:
                    target += 1
            instructions.append(Instruction(op, operand, start, position, following, target))
            start = following
        position = following
    return instructions


def call_depth(instruction: Instruction) -> int:
    """How many stack entries lie over the two that say what is called."""
    count: int = instruction.arg[0] if instruction.op == "call" else instruction.arg + 1
    return count


def callable_and_self(pair: list[Any], null: object) -> tuple[Any, Any]:
    """Read a call's two lowest stack entries."""
    lower, upper = pair
    return (upper, null) if lower is null else (lower, upper)


def plain_call_pair(function: Any, null: object) -> list[Any]:
    return [null, function] if NULL_UNDER_CALLABLE else [function, null]


def release_order(op: str, count: int) -> list[int]:
    """The order in which an instruction gives up its operands, counted from the deepest. Destructors can tell."""
    if op in _RELEASE_ORDERS and len(_RELEASE_ORDERS[op]) == count:
        return _RELEASE_ORDERS[op]
    return list(range(count))[:: -1 if (VERSION >= (3, 14)) != (op in _RELEASED_AGAINST_HABIT) else 1]


if VERSION >= (3, 14):
    _RELEASED_AGAINST_HABIT = ("binary", "get_item")
    _RELEASE_ORDERS: dict[str, list[int]] = {}
else:
    _RELEASED_AGAINST_HABIT = ("build_map", "build_const_key_map", "build_string", "build_slice")  # type: ignore[assignment]
    _RELEASE_ORDERS = {}


def frame_release_order(slots: list[Any]) -> list[Any]:
    return slots[::-1] if VERSION >= (3, 14) else slots


PLAIN_FUNCTION, STAR_ARGS, STAR_KEYWORDS, COROUTINE, ASYNC_GENERATOR, SUSPENDS = 0x1, 0x4, 0x8, 0x80, 0x200, 0x2A0
SIGNATURE_FLAGS = PLAIN_FUNCTION | STAR_ARGS | STAR_KEYWORDS | SUSPENDS


def runs_when_called(flags: int) -> bool:
    """Not a generator, a coroutine, a class body or a module."""
    return flags & (PLAIN_FUNCTION | SUSPENDS) == PLAIN_FUNCTION


def argument_count(arguments: tuple[int, int, int], flags: int) -> int:
    return arguments[0] + arguments[2] + bool(flags & STAR_ARGS) + bool(flags & STAR_KEYWORDS)


def slot_names(code: CodeType) -> tuple[str, ...]:
    cells = tuple(name for name in code.co_cellvars if name not in code.co_varnames)
    return code.co_varnames + cells + code.co_freevars


def protected_ranges(code: CodeType) -> list[tuple[int, int, int, int]]:
    """Each entry's start, end and handler; and twice its stack depth, plus one if it is given the raising offset."""
    numbers = []
    number = 0
    for byte in code.co_exceptiontable:
        number = number << 6 | byte & 63
        if not byte & 64:
            numbers.append(number)
            number = 0
    return [
        (numbers[i], numbers[i] + numbers[i + 1], numbers[i + 2], numbers[i + 3]) for i in range(0, len(numbers), 4)
    ]
