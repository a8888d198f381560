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
    """The interpreter can resume at `start`; while the instruction runs, the frame shows `position`.

    The `arg` of a `return`, if it has one, is the constant that it returns.
    """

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

_CONDITIONS = {"TRUE": "true", "FALSE": "false", "NONE": "none", "NOT_NONE": "not_none"}

_311: dict[str, Translation] = {name.upper(): _named(name) for name in _SAME_NAME.split()} | {
    "NOP": ("nop", None),
    "RESUME": ("nop", None),
    "POP_TOP": ("pop", 1),
    "PUSH_NULL": ("push_null", None),
    "LOAD_FAST": _named("load_local"),
    "LOAD_CLOSURE": lambda arg: _moves((), (arg,)),
    "STORE_FAST": lambda arg: _moves((arg,), ()),
    "DELETE_FAST": _named("delete_local"),
    "LOAD_GLOBAL": lambda arg: ("load_global", (arg >> 1, bool(arg & 1))),
    "LOAD_ATTR": _named("load_attr"),
    "LOAD_METHOD": _named("load_method"),
    "LOAD_ASSERTION_ERROR": ("load_const", ~0),
    "BINARY_OP": _binary,
    "BINARY_SUBSCR": ("get_item", None),
    "STORE_SUBSCR": ("set_item", None),
    "DELETE_SUBSCR": ("delete_item", None),
    "UNARY_POSITIVE": ("unary", "+"),
    "UNARY_NEGATIVE": ("unary", "-"),
    "UNARY_INVERT": ("unary", "~"),
    "UNARY_NOT": ("not", None),
    "COMPARE_OP": lambda arg: ("compare", (COMPARISONS[arg], False)),
    "IS_OP": lambda arg: ("is", bool(arg)),
    "CONTAINS_OP": lambda arg: ("contains", bool(arg)),
    "CALL": lambda arg: ("call", (arg, None)),
    "CALL_FUNCTION_EX": lambda arg: ("call_star", bool(arg & 1)),
    "JUMP_FORWARD": ("jump", None),
    "JUMP_BACKWARD": ("jump", None),
    "JUMP_BACKWARD_NO_INTERRUPT": ("jump", None),
    "JUMP_IF_FALSE_OR_POP": ("branch_or_pop", "false"),
    "JUMP_IF_TRUE_OR_POP": ("branch_or_pop", "true"),
    "FOR_ITER": ("for_iter", None),
    "RETURN_VALUE": ("return", None),
    "LIST_TO_TUPLE": ("list_to_tuple", None),
    "FORMAT_VALUE": lambda arg: ("format", (arg & 3, bool(arg & 4))),
    "MAKE_FUNCTION": _named("make_function"),
    "BUILD_CONST_KEY_MAP": _named("build_const_key_map"),
    "RAISE_VARARGS": _named("raise"),
    "RERAISE": _named("reraise"),
    "BEFORE_WITH": ("before_with", None),
    "WITH_EXCEPT_START": ("call_exit", 3),
    "PUSH_EXC_INFO": ("push_handled", None),
    "POP_EXCEPT": ("pop_handled", None),
    "CHECK_EXC_MATCH": ("match_exception", None),
    "RETURN_GENERATOR": ("generator", None),
    "YIELD_VALUE": lambda arg: ("yield", bool(arg)),
    "SEND": ("send", None),
    "GET_AWAITABLE": ("get_awaitable", None),
    "GET_YIELD_FROM_ITER": ("get_delegate", None),
}
_311 |= {
    f"POP_JUMP{direction}_IF_{name}": ("branch", condition)
    for direction in ("_FORWARD", "_BACKWARD", "")
    for name, condition in _CONDITIONS.items()
}

_312: dict[str, Translation] = {
    "END_FOR": ("nop", None),  # Jumped over when a loop ends.
    "END_SEND": ("end_send", None),
    "RETURN_CONST": _named("return"),
    "LOAD_FAST": lambda arg: _moves((), (arg,)),
    "LOAD_FAST_CHECK": _named("load_local"),
    "LOAD_FAST_AND_CLEAR": _named("take_local"),
    "COMPARE_OP": lambda arg: ("compare", (COMPARISONS[arg >> 4], False)),
    "LOAD_ATTR": lambda arg: ("load_method" if arg & 1 else "load_attr", arg >> 1),
    "LOAD_SUPER_ATTR": lambda arg: ("load_super", (arg >> 2, bool(arg & 1), bool(arg & 2))),
    "BINARY_SLICE": ("get_slice", None),
    "STORE_SLICE": ("set_slice", None),
    "CALL_INTRINSIC_1": lambda arg: {5: ("unary", "+"), 6: ("list_to_tuple", None)}.get(
        arg, ("unsupported", "CALL_INTRINSIC_1")
    ),
}

_313: dict[str, Translation] = {
    "LOAD_FAST_LOAD_FAST": lambda arg: _moves((), divmod(arg, 16)),
    "STORE_FAST_LOAD_FAST": lambda arg: _moves((arg >> 4,), (arg & 15,)),
    "STORE_FAST_STORE_FAST": lambda arg: _moves(divmod(arg, 16), ()),
    "TO_BOOL": ("to_bool", None),
    "COMPARE_OP": lambda arg: ("compare", (COMPARISONS[arg >> 5], bool(arg & 16))),
    "CALL_KW": _named("call_keywords"),
    "CONVERT_VALUE": _named("convert"),
    "FORMAT_SIMPLE": ("format", (0, False)),
    "FORMAT_WITH_SPEC": ("format", (0, True)),
    "MAKE_FUNCTION": ("make_function", 0),
    "SET_FUNCTION_ATTRIBUTE": _named("set_function_attribute"),
}

_314: dict[str, Translation] = {
    "NOT_TAKEN": ("nop", None),
    "POP_ITER": ("pop", 1),
    "LOAD_FAST_BORROW": _312["LOAD_FAST"],
    "LOAD_FAST_BORROW_LOAD_FAST_BORROW": _313["LOAD_FAST_LOAD_FAST"],
    "LOAD_SMALL_INT": _named("load_int"),
    "LOAD_COMMON_CONSTANT": lambda arg: ("load_const", ~arg),
    "LOAD_SPECIAL": lambda arg: ("load_special", arg) if arg < 2 else ("unsupported", "LOAD_SPECIAL"),
    "WITH_EXCEPT_START": ("call_exit", 4),
    "CALL_FUNCTION_EX": ("call_star", True),
    "SET_FUNCTION_ATTRIBUTE": lambda arg: (
        ("set_function_attribute", arg) if arg < 16 else ("unsupported", "SET_FUNCTION_ATTRIBUTE")
    ),
}

_315: dict[str, Translation] = {
    "RESUME": lambda arg: ("begin_expression" if arg == 4 else "nop", None),
    "POP_ITER": ("pop", 2),
    "GET_ITER": lambda arg: ("get_delegate" if arg else "get_iter", None),
    "IMPORT_NAME": lambda arg: ("import_name", arg >> 2) if arg & 2 else ("unsupported", "IMPORT_NAME"),
}

_CHANGES = {(3, 11): _311, (3, 12): _312, (3, 13): _313, (3, 14): _314, (3, 15): _315}
_TRANSLATIONS = {
    name: how for version, changes in _CHANGES.items() if version <= VERSION for name, how in changes.items()
}
_SKIPPED_AT_LOOP_END = {(3, 11): 0, (3, 13): 2}.get(VERSION, 1)
_NAMES = list(opcode.opname)
_JUMPS = frozenset(opcode.hasjrel)
_CACHES = vars(opcode)["_inline_cache_entries"]
if VERSION >= (3, 13):
    _CACHES = [_CACHES.get(name, 0) for name in _NAMES]
_COMMON_CONSTANTS: tuple[object, ...] = tuple(vars(opcode).get("_common_constants", [AssertionError]))


RESUME_LENGTH, SEND_LENGTH = (1 + _CACHES[opcode.opmap[name]] for name in ("RESUME", "SEND"))
_ENDINGS = ("JUMP_FORWARD", "JUMP_BACKWARD", "RETURN_VALUE", "RAISE", "RERAISE")


def _as_bits(numbers: list[int]) -> tuple[int, int]:
    return min(numbers), sum(1 << number - min(numbers) for number in numbers)


class RawOpcodes:
    """For stubs that read bytecode. A set of opcodes is the lowest, and a bit for each from there."""

    CALL, EXTENDED_ARG = opcode.opmap["CALL"], opcode.EXTENDED_ARG
    BACKWARD_FROM, BACKWARD = _as_bits([number for number in _JUMPS if "BACKWARD" in _NAMES[number]])
    FORWARD_FROM, FORWARD = _as_bits([number for number in _JUMPS if "BACKWARD" not in _NAMES[number]])
    ENDING_FROM, ENDING = _as_bits([number for name, number in opcode.opmap.items() if name.startswith(_ENDINGS)])


def decode(code: CodeType) -> list[Instruction]:
    """Prefixes (`EXTENDED_ARG`, `KW_NAMES`, `PRECALL`) become part of the instruction that they lead to."""
    units = code.co_code
    instructions: list[Instruction] = []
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
                target += _SKIPPED_AT_LOOP_END * (op == "for_iter")
            if instructions and instructions[-1].op == "begin_expression" and op != "generator":
                op = "begin_expression"  # It takes its iterator before it becomes a generator.
            instructions.append(Instruction(op, operand, start, position, following, target))
            start = following
        position = following
    return instructions


def constants_of(code: CodeType, instructions: list[Instruction]) -> tuple[object, ...]:
    """What `load_const` indexes. The constants that the interpreter supplies are counted from the end."""
    lowest = min((each.arg for each in instructions if each.op == "load_const"), default=0)
    return (*code.co_consts, *reversed(_COMMON_CONSTANTS[: max(-lowest, 0)]))


def stack_depths(code: CodeType, instructions: list[Instruction]) -> dict[int, int]:
    """Before each instruction."""
    at, units = {instruction.start: instruction for instruction in instructions}, code.co_code
    pending = [(0, 0), *((handler, (flags >> 1) + (flags & 1) + 1) for _, _, handler, flags in protected_ranges(code))]
    depths: dict[int, int] = {}
    while pending:
        offset, depth = pending.pop()
        while offset not in depths and (instruction := at.get(offset)):
            depths[offset], arg = depth, 0
            for prefix in range(offset, instruction.position):
                arg = (arg | units[2 * prefix + 1]) << 8 if units[2 * prefix] == opcode.EXTENDED_ARG else 0
            number, arg = units[2 * instruction.position], arg | units[2 * instruction.position + 1]
            effect = (
                1
                if instruction.op == "generator"
                else opcode.stack_effect(number, arg if number >= opcode.HAVE_ARGUMENT else None)
            )
            if instruction.target is not None:
                pending.append((instruction.target, depth - 1 if instruction.op == "for_iter" else depth + effect))
            offset, depth = -1 if instruction.op in ENDS_FLOW else instruction.next, depth + effect
    return depths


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
    if op in ("get_slice", "set_slice") and VERSION < (3, 14):
        return [count - 1, *range(count - 1)]
    return list(range(count))[:: -1 if (VERSION >= (3, 14)) != (op in _RELEASED_AGAINST_HABIT) else 1]


_BUILT_FROM_ROWS = "build_map build_const_key_map build_string" + " build_slice" * (VERSION < (3, 12))
_RELEASED_AGAINST_HABIT = (_BUILT_FROM_ROWS if VERSION < (3, 14) else "binary get_item" * (VERSION < (3, 15))).split()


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
