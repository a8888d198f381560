"""Inline machine code for reference counts and for the boxes of numbers."""

from __future__ import annotations

from collections.abc import Callable

from wager.compiler.codegen.module import LIKELY, UNLIKELY, Function
from wager.compiler.ir.types import BOOL, FLOAT, INT, UNSIGNED, Type
from wager.cpython.layout import (
    DIGIT_BITS,
    IMMORTALS,
    INT_OBJECT_SIZE,
    LARGEST_CACHED_INT,
    SMALLEST_CACHED_INT,
    TAGGED_INT_SIZE,
    TAGGED_SLOTS,
    L,
)
from wager.cpython.memory import Field

KINDS = {INT: "int", BOOL: "int", UNSIGNED: "unsigned", FLOAT: "float"}
"""For the names of the stubs that box and store each type of number."""
_THREE_DIGITS = 24 if TAGGED_INT_SIZE else 3


def field(f: Function, base: str, member: Field) -> str:
    return f.load(base, member.offset, member.size)


def has_type(f: Function, target: str, symbol: str) -> str:
    return f.compare("eq", field(f, target, L.type), f.module.symbol(symbol))


def adjust_count(f: Function, target: str, count: str, op: str) -> None:
    done = f.fresh()
    if IMMORTALS:
        f.only_if(f.compare("sge", count, 0), done)
    f.store(target, L.refcount.offset, f.emit(f"{op} i64 {count}, 1"), L.refcount.size)
    if IMMORTALS:
        f.jump(done)
        f.start(done)


def incref(f: Function, target: str) -> None:
    adjust_count(f, target, field(f, target, L.refcount), "add")


def decref_unless_last(f: Function, target: str, done: str) -> None:
    """Goes to `done`, or carries on here if the reference is the last."""
    count, shared, last = field(f, target, L.refcount), f.fresh(), f.fresh()
    f.branch(f.compare("eq", count, 1), last, shared, UNLIKELY)
    f.start(shared)
    adjust_count(f, target, count, "sub")
    f.jump(done)
    f.start(last)


def decref(f: Function, target: str, may_be_null: bool) -> None:
    done = f.fresh()
    if may_be_null:
        f.only_if(f.compare("ne", target, 0), done)
    decref_unless_last(f, target, done)
    f.call("release", target)
    f.jump(done)
    f.start(done)


def as_slot(f: Function, target: str, may_be_null: bool) -> str:
    """The bits that a frame holds for a new reference."""
    if not TAGGED_SLOTS:
        return target
    readable = target
    if may_be_null:
        readable = f.emit(
            f"select i1 {f.compare('eq', target, 0)}, i64 {f.module.symbol('_Py_NoneStruct')}, i64 {target}"
        )
    return f.emit(f"or i64 {target}, {f.emit(f'and i64 {field(f, readable, L.object_flags)}, 1')}")


def _weights() -> str:
    """For each size of an int of up to two digits, what its digits are to be multiplied by."""
    sizes = [(1 - tag % 4) * (tag >> 3) for tag in range(24)] if TAGGED_INT_SIZE else range(-2, 3)
    pairs = [(sign := (size > 0) - (size < 0), sign * (abs(size) == 2) << DIGIT_BITS) for size in sizes]
    return f"[{2 * len(pairs)} x i64] [{', '.join(f'i64 {weight}' for pair in pairs for weight in pair)}]"


_WEIGHTS = _weights()


def _digit(f: Function, target: str, index: int) -> str:
    return f.emit(f"zext i32 {f.emit(f'load i32, ptr {f.pointer(target, L.int_digits.offset + 4 * index)}')} to i64")


def unbox_small_int(f: Function, target: str, require: Callable[[str], None]) -> str:
    """Of at most one digit."""
    size = field(f, target, L.int_size)
    if TAGGED_INT_SIZE:
        sign, fits = f.emit(f"sub i64 1, {f.emit(f'and i64 {size}, 3')}"), f.compare("ult", size, 16)
    else:
        sign, fits = size, f.compare("ult", f.emit(f"add i64 {size}, 1"), 3)
    require(fits)
    return f.emit(f"mul i64 {sign}, {_digit(f, target, 0)}")


def unbox_wide_int(f: Function, target: str, require: Callable[[str], None]) -> str:
    slow, done = f.fresh(), f.fresh()
    row = f.emit(f"add i64 {field(f, target, L.int_size)}, {0 if TAGGED_INT_SIZE else 2}")
    f.only_if(f.compare("ult", row, 24 if TAGGED_INT_SIZE else 5), slow, LIKELY)
    weights = f.emit(f"getelementptr [2 x i64], ptr {f.module.constant('digit.weights', _WEIGHTS)}, i64 {row}")
    weights = f.emit(f"ptrtoint ptr {weights} to i64")
    low, high = (f.emit(f"mul i64 {f.load(weights, 8 * index)}, {_digit(f, target, index)}") for index in (0, 1))
    arrivals = [(f.emit(f"add i64 {low}, {high}"), f.label)]
    f.jump(done)
    f.start(slow)
    value = f.call("int_value", target)
    require(f.compare("ne", value, -(2**63)))
    arrivals.append((value, f.label))
    f.jump(done)
    f.start(done)
    return f.phi(arrivals)


def unbox_unsigned(f: Function, target: str, require: Callable[[str], None]) -> str:
    """Most 64-bit patterns have three digits."""
    slow, done = f.fresh(), f.fresh()
    f.only_if(f.compare("eq", field(f, target, L.int_size), _THREE_DIGITS), slow, f.module.weights(90))
    f.only_if(f.compare("ult", word := _digit(f, target, 2), 16), slow, LIKELY)
    for index in (1, 0):
        word = f.emit(f"or i64 {f.emit(f'shl i64 {word}, {DIGIT_BITS}')}, {_digit(f, target, index)}")
    arrivals = [(word, f.label)]
    f.jump(done)
    f.start(slow)
    word = f.call("unsigned_value", target, fits := f.scratch(8))
    require(f.compare("ne", f.load(fits, 0), 0))
    arrivals.append((word, f.label))
    f.jump(done)
    f.start(done)
    return f.phi(arrivals)


def put_number(f: Function, address: str, raw: str, kind: Type, box: str | None, sure_box: bool) -> str:
    """The heap's `put`, over an object that is inert and not null."""
    old, done, replace, is_float = f.load(address, 0), f.fresh(), f.fresh(), kind is FLOAT
    results, replacements = [], []
    if box:
        replacements.append((box, f.label))
        if sure_box:
            f.jump(replace)
        else:
            f.only_if(f.compare("eq", box, 0), replace)
    if not sure_box:
        slow = f.fresh()
        if kind is UNSIGNED:
            f.only_if(f.compare("uge", raw, 2 ** (2 * DIGIT_BITS)), slow, f.module.weights(90))
        elif not is_float:
            cached = f.emit(f"add i64 {f.module.symbol('small_ints')}, {f.emit(f'mul i64 {raw}, {INT_OBJECT_SIZE}')}")
            replacements.append((cached, f.label))
            rank = f.emit(f"sub i64 {raw}, {SMALLEST_CACHED_INT}")
            f.only_if(f.compare("ugt", rank, LARGEST_CACHED_INT - SMALLEST_CACHED_INT), replace)
        f.only_if(f.compare("eq", field(f, old, L.refcount), 1), slow, f.module.weights(97))
        f.only_if(has_type(f, old, "PyFloat_Type" if is_float else "PyLong_Type"), slow, LIKELY)
        if is_float:
            f.lines.append(f"store double {raw}, ptr {f.pointer(old, L.float_value.offset)}")
        elif kind is UNSIGNED:
            f.only_if(f.compare("eq", field(f, old, L.int_size), _THREE_DIGITS), slow, f.module.weights(90))
            for index in range(3):
                digit = f.emit(f"and i64 {f.emit(f'lshr i64 {raw}, {DIGIT_BITS * index}')}, {2**DIGIT_BITS - 1}")
                f.store(old, L.int_digits.offset + 4 * index, digit, 4)
        else:
            f.only_if(f.compare("ult", raw, 2**DIGIT_BITS), slow, f.module.weights(90))
            f.store(old, L.int_size.offset, "8" if TAGGED_INT_SIZE else "1")
            f.store(old, L.int_digits.offset, raw, 4)
        results.append((old, f.label))
        f.jump(done)
        f.start(slow)
        word = f.emit(f"bitcast double {raw} to i64") if is_float else raw
        results.append((f.call(f"put_{KINDS[kind]}", address, word, "0", "0"), slow))
        f.jump(done)
    if replacements:
        f.start(replace)
        new = f.phi(replacements)
        if sure_box:
            results.append((new, f.label))
            f.only_if(f.compare("ne", new, old), done)
        incref(f, new)
        f.store(address, 0, new)
        decref(f, old, may_be_null=False)
        results.append((new, f.label))
        f.jump(done)
    f.start(done)
    return f.phi(results)
