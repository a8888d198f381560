"""What the compiler answers."""

from __future__ import annotations

from os import sysconf

from wager.snapshot.wire import Record

Guard = tuple[int, int, str]
"""A way out of compiled code: the index of a code, an offset in it, and a reason."""


class Artefact(Record):
    """Linked machine code. Its data starts at the first page boundary after the code."""

    code: bytes
    data: bytes
    slots: dict[str, tuple[int, ...]]
    """For each symbol, the words of the data that are to hold its value."""
    exports: dict[str, int]
    guards: tuple[Guard, ...]
    calls: tuple[str, ...]
    """The symbols that its code calls or refers to."""
    inlined: list[int]
    notes: str = ""
    saving: float = 0.0
    """An estimate of the seconds that each second in this code saves."""
    is_draft: bool = False
    """LLVM did not optimise it, so that it came sooner."""


class Refusal(Record):
    reason: str
    is_fault: bool = False
    notes: str = ""


PAGE = sysconf("SC_PAGE_SIZE")

ROUTINE_EXITS = ("loop end", "poll", "frame object", "entry", "raise", "forced")
"""Exits that are part of normal running, and are no reason to compile again."""

REASONS = {
    "type": "a value had a new type",
    "merge": "a variable had a new type",
    "replace": "a variable or item that was replaced was not a number",
    "size": "an int was larger than before",
    "overflow": "an int outgrew 64 bits",
    "wide": "an int outgrew 128 bits, or a shift was long",
    "finite": "a NumPy float was infinite or NaN",
    "errstate": "NumPy was set to report overflow or underflow",
    "buffer": "an array had a new dtype, shape or layout",
    "range": "a number was outside the range of the fast path",
    "value": "a value that had been constant changed",
    "index": "an index was negative or out of range",
    "shape": "a container had a new size or form",
    "length": "a tuple of arguments had another length",
    "unbound": "a variable was unbound",
    "global": "a global was missing",
    "attribute": "an attribute was stored in a new way",
    "callee": "a different function was called",
    "release": "an object was freed",
    "nan": "a float was NaN",
    "hoist": "a check moved out of the loop failed",
    "sign": "a number that had been positive was not",
    "mixed": "a number had the type that its variable began with",
    "iterator": "the loop's iterator was spent, or its source had changed",
    "unpacking": "the running loop's iterator was of a new kind, or shared",
    "globals": "a function from another module was called",
    "memory": "memory ran out",
    "result": "a function returned a new type",
    "fresh": "an attribute was sometimes new and sometimes not",
    "key": "a key or item was not one that is hashed and compared without running code",
    "missing": "a key was missing",
    "quiet": "an operation on plain values raised",
    "resume": "a generator was of a new kind, or was resumed at a new point",
    "consume": "a generator yielded a new type",
    "shadow": "a global had the name of a builtin",
    "depth": "the recursion limit was near",
    "unseen": "code that had not run before was reached",
    "unsupported": "the interpreter runs this instruction",
    "exception": "an exception was raised",
    "raise": "an exception was raised",
    "tracer": "a tracer or profiler was started",
}
