"""Checks, on real objects, that this build is laid out as the tables say."""

from __future__ import annotations

import sys

from wager.cpython.layout import INT_OBJECT_SIZE, L
from wager.cpython.memory import Field
from wager.runtime.system import c


def young_generation() -> int:
    """A new container is the last on a circular list, whose head this is."""
    container: list[object] = []
    return L.gc_next[id(container)]


def mismatch() -> str | None:
    thread, frame = c.PyThreadState_Get(), sys._getframe()
    if c.PyInterpreterState_Get() != c.PyInterpreterState_Main():
        return "this is a subinterpreter"
    items, text = [1.5, 2.5], "probe"
    span, cursor, code = range(1000, 2000, 7), iter(items), mismatch.__code__
    counter, numbered, pairs = iter(span), enumerate(cursor, 5), zip(items, items, strict=True)
    next(numbered)
    expected: list[tuple[Field, int, int]] = [
        (L.frame_object, L.frame_object_frame[id(frame)], id(frame)),
        (L.thread_id, thread, c.PyThreadState_GetID(thread)),
        (L.code_handlers, id(code), id(code.co_exceptiontable)),
        (L.code_stack_size, id(code), code.co_stacksize),
        (L.function_code, id(mismatch), id(code)),
        (L.type_flags, id(list), list.__flags__),
        (L.str_hash, id(text), hash(text)),
        (L.int_digits, id(0) + 7 * INT_OBJECT_SIZE, 7),
        (L.range_step, id(span), id(span.step)),
        (L.range_length, id(span), id(len(span))),
        (L.counter_next, id(counter), 1000),
        (L.counter_left, id(counter), len(span)),
        (L.iterator_index, id(cursor), 1),
        (L.iterator_sequence, id(cursor), id(items)),
        (L.enumerate_index, id(numbered), 6),
        (L.enumerate_source, id(numbered), id(cursor)),
        (L.zip_strict, id(pairs), 1),
    ]
    del frame
    wrong = [field.name for field, address, value in expected if field[address] != value]
    if sys.int_info.bits_per_digit != 30:
        wrong.append("int_digits")
    return f"this build of CPython has an unexpected layout ({wrong[0]})" if wrong else None
