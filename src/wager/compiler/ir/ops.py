"""The op table. The printer, parser, verifier and passes learn all that they know of an op from here."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto

from wager.compiler.ir.types import BOOL, FLOAT, INT, MAYBE, OBJECT, UNSIGNED, VOID, WIDE, Type


class Kind(Enum):
    FLOATING = auto()
    """Belongs to no block."""
    PURE = auto()
    """May be merged, moved and removed. If it has a place, it reads that."""
    GUARD = auto()
    """Pure, but may exit, so it stays even if its result is unused."""
    ALLOCATES = auto()
    """May be removed, but never merged."""
    PINNED = auto()
    """May be removed, but never moved."""
    EFFECT = auto()
    TERMINATOR = auto()


class Ownership(Enum):
    """What kind of reference the result is, when it is one."""

    STATIC = auto()
    OWNED = auto()
    BORROWED = auto()
    """From the place or region that the op names."""
    ALIAS = auto()
    """The first operand again, with something more known of it."""
    CHOICE = auto()
    """One of the operands."""


@dataclass(frozen=True, eq=False)
class Op:
    name: str
    operands: tuple[Type | None, ...] | None
    """`None` in place of a type accepts any, and in place of the tuple, any number."""
    result: Type | None
    kind: Kind
    doc: str
    ownership: Ownership = Ownership.STATIC
    steals: int | None = None
    writes_place: bool = False

    def __repr__(self) -> str:
        return self.name


_II, _FF = (INT, INT), (FLOAT, FLOAT)
_ALIKE = (None, None)
"""Two words, or two wide integers."""
FLOATING, PURE, GUARD, ALLOCATES, PINNED, EFFECT, TERMINATOR = Kind
STATIC, OWNED, BORROWED, ALIAS, CHOICE = Ownership

_TABLE = (
    Op("const", (), None, FLOATING, "A number, a truth value, or null."),
    Op("symbol", (), None, FLOATING, "A word or a long-lived object that the loader supplies."),
    Op("param", (), None, FLOATING, "The frame, the thread state, or an argument of a subroutine."),
    Op("phi", None, None, PINNED, "The operand that belongs to the edge taken.", CHOICE),
    Op("select", (BOOL, None, None), None, PURE, "The second operand if the first is true, else the third.", CHOICE),
    Op("add", _ALIKE, None, PURE, "The low bits of the sum."),
    Op("sub", _ALIKE, None, PURE, "The low bits of the difference."),
    Op("mul", _ALIKE, None, PURE, "The low bits of the product."),
    Op("shl", _ALIKE, None, PURE, "The low bits of a shift by less than the width."),
    Op("sar", _ALIKE, None, PURE, "An arithmetic shift by less than the width."),
    Op("shr", _ALIKE, None, PURE, "A shift without sign, by less than the width."),
    Op("and", _ALIKE, None, PURE, "Of two integers or two truth values."),
    Op("or", _ALIKE, None, PURE, "Of two integers or two truth values."),
    Op("xor", _ALIKE, None, PURE, "Of two integers or two truth values."),
    Op("add_checked", _II, INT, GUARD, "The sum, if it fits."),
    Op("sub_checked", _II, INT, GUARD, "The difference, if it fits."),
    Op("mul_checked", _II, INT, GUARD, "The product, if it fits."),
    Op("shl_checked", _II, INT, GUARD, "A shift by 0 to 63, if it fits."),
    Op("floor_div", _ALIKE, None, PURE, "Python's //. The divisor is not zero and the result fits."),
    Op("floor_mod", _ALIKE, None, PURE, "Python's %. The divisor is not zero and the quotient fits."),
    Op("udiv", _ALIKE, None, PINNED, "The quotient, without sign."),
    Op("urem", _ALIKE, None, PINNED, "The remainder, without sign."),
    Op("join", _II, WIDE, PURE, "A low word and a high word."),
    Op("low", (WIDE,), INT, PURE, "The low word."),
    Op("unsigned", (INT,), UNSIGNED, PURE, "The same bits."),
    Op("cmp", (None, None), BOOL, PURE, "Compare two ints or addresses: <, <=, ==, !=, >, >= or u<."),
    Op("fadd", _FF, FLOAT, PURE, "IEEE addition."),
    Op("fsub", _FF, FLOAT, PURE, "IEEE subtraction."),
    Op("fmul", _FF, FLOAT, PURE, "IEEE multiplication."),
    Op("fdiv", _FF, FLOAT, PURE, "IEEE division."),
    Op("fneg", (FLOAT,), FLOAT, PURE, "The sign flipped."),
    Op("fexact", None, FLOAT, PURE, "A function with one right answer: fabs, sqrt, floor, ceil, rint, copysign."),
    Op("fcmp", _FF, BOOL, PURE, "Compare as Python does: only != holds for a NaN."),
    Op("to_float", (INT,), FLOAT, PURE, "The nearest double. The word may be marked `unsigned`."),
    Op("to_single", (FLOAT,), FLOAT, PURE, "The nearest 32-bit float, as a double."),
    Op("to_int", (FLOAT,), INT, PURE, "Truncate. The result is arbitrary if it does not fit."),
    Op("widen", (BOOL,), INT, PURE, "0 or 1."),
    Op("bit_length", (INT,), INT, PURE, "Of a word without sign."),
    Op("bit_count", (INT,), INT, PURE, "Of a word without sign."),
    Op("float_bits", (FLOAT,), INT, PURE, "The bits of a double."),
    Op("single_bits", (FLOAT,), INT, PURE, "The bits of the nearest 32-bit float."),
    Op("element", (None, INT), INT, PURE, "The address of an element, for elements of the given size."),
    Op("load", (None,), None, PURE, "A number or an address."),
    Op("length", (None,), INT, PURE, "A load of a count, which is never negative."),
    Op("load_ref", (None,), None, PURE, "An object.", BORROWED),
    Op("held", (MAYBE,), None, PINNED, "The operand, which has just been stored in the given place.", BORROWED),
    Op(
        "member", (OBJECT, None), OBJECT, PURE, "A class attribute, alive while the instance's version holds.", BORROWED
    ),
    Op("store", (None, None), VOID, EFFECT, "Store a number or an address.", writes_place=True),
    Op("init", (None, MAYBE), VOID, EFFECT, "Store an object in an empty place.", steals=1, writes_place=True),
    Op("swap", (None, MAYBE), MAYBE, EFFECT, "Store an object; give the old one.", OWNED, 1, True),
    Op(
        "put",
        (None, None, MAYBE, BOOL),
        MAYBE,
        EFFECT,
        "If the last operand is true, store a number over an inert object: its box if it has one, "
        "else in the old box if nothing else owns that, else in a new one. Gives the box. "
        "With a truth value for a number, it stores any object.",
        BORROWED,
        writes_place=True,
    ),
    Op("box", (None, MAYBE), OBJECT, ALLOCATES, "The number's box if it has one, else a new one.", OWNED),
    Op("unbox_int", (OBJECT,), INT, GUARD, "An int's value, if it fits the given number of bits: 30 or 63."),
    Op("unbox_unsigned", (OBJECT,), INT, GUARD, "An int's value, if it is from 0 up to 2**64."),
    Op("unbox_float", (OBJECT,), FLOAT, PURE, "A float's value."),
    Op("unbox_either", (OBJECT,), FLOAT, GUARD, "A float's value, or that of an int that a double holds exactly."),
    Op("guard", (BOOL,), VOID, GUARD, "Exit unless the condition holds."),
    Op("guard_value", (None, BOOL), None, GUARD, "The value, once the condition holds.", ALIAS),
    Op("guard_type", (OBJECT,), None, GUARD, "The object, of exactly the built-in type named.", ALIAS),
    Op("guard_version", (OBJECT,), None, GUARD, "The object, whose type has the version named.", ALIAS),
    Op("guard_bound", (MAYBE,), OBJECT, GUARD, "The object, which is not null.", ALIAS),
    Op("guard_inert", (MAYBE,), VOID, GUARD, "Exit unless it is null or inert. The type named is tried first."),
    Op("guard_plain", (MAYBE,), VOID, GUARD, "As `guard_inert`, but NumPy's numbers fail, since they can warn."),
    Op("guard_index", _II, INT, GUARD, "The index, which is from zero up to the length.", ALIAS),
    Op("assume", (None,), None, PINNED, "The value, as the branch into this block has checked it.", ALIAS),
    Op(
        "assume_after",
        (INT, None),
        INT,
        PURE,
        "The address, which may not be used until the second operand is checked.",
    ),
    Op("bound", (MAYBE,), OBJECT, PURE, "The object, which is known not to be null.", ALIAS),
    Op("poll", (), VOID, EFFECT, "Exit if a signal or another thread is waiting."),
    Op("anchor", (), VOID, EFFECT, "Holds the resume point for guards hoisted out of the loop that follows."),
    Op("call", None, None, EFFECT, "Call a routine, which states its own effects.", OWNED),
    Op(
        "drop",
        (MAYBE,),
        VOID,
        EFFECT,
        "Here CPython gives up a reference. If it is the last: `shared` exits; "
        "`plain` frees the object if no one could tell, else exits; `foreign` frees it.",
    ),
    Op("invoke", None, VOID, EFFECT, "Call a subroutine. If that exits, this call's resume point is used too."),
    Op("result", (), None, EFFECT, "One of the values that the subroutine has just handed back.", OWNED),
    Op("claim", (MAYBE,), None, EFFECT, "The object, with a reference that something else has passed on.", OWNED),
    Op(
        "name_cell",
        (INT, INT, INT, OBJECT),
        INT,
        PURE,
        "Where a dict, with these entries and count, keeps a name's value.",
    ),
    Op("key_cell", (None, INT, INT, OBJECT), INT, PURE, "As `name_cell`, for any dict. Zero if only CPython can tell."),
    Op("name_absent", (INT, INT, OBJECT), BOOL, PURE, "Whether a dict, whose keys have this version, lacks a name."),
    Op("incref", (MAYBE,), VOID, EFFECT, "Add a reference."),
    Op("decref", (MAYBE,), VOID, EFFECT, "Give up a reference that is not the last, unless the object is inert."),
    Op("jump", (), VOID, TERMINATOR, "Go to the one successor."),
    Op("branch", (BOOL,), VOID, TERMINATOR, "Go to the first successor if true. Carries the percentage of true."),
    Op("exit", None, VOID, TERMINATOR, "Return to the interpreter. The operands live until then."),
    Op("hand_back", None, VOID, TERMINATOR, "Return from a subroutine."),
    Op("return", (OBJECT,), VOID, TERMINATOR, "Return from the function.", steals=0),
)

OPS = {op.name: op for op in _TABLE}
