"""Why a line is slow, in its author's terms, and what to do about it."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from wager.cpython.bytecode import ASYNC_GENERATOR, Instruction
from wager.report.sources import Source
from wager.runtime.policy import MOST_ATTEMPTS
from wager.runtime.profiles import MOST_CODE_UNITS, Profile, Unit
from wager.snapshot.artefact import REASONS, ROUTINE_EXITS
from wager.snapshot.shared import MANY_TYPES, SAW_BIG

MANY_FAILURES = 200
_COMPILED_TYPES = ("collections.", "numpy.int", "numpy.uint", "numpy.float", "numpy.bool")
ADAPTED = "wager has since adapted, so this matters less in a longer run."
_LESS_OFTEN = "Do it less often or on less data, or keep its result."
_REMEDIES = dict.fromkeys(("type", "merge", "replace", "result", "mixed", "consume"), "Keep it to one type.")
_REMEDIES |= dict.fromkeys(("overflow", "size", "wide"), "If only the low bits matter, mask them at each step.")
_REMEDIES |= dict.fromkeys(("raise", "exception", "missing"), "Test for the case first, instead of catching it.")
_REMEDIES |= dict.fromkeys(("attribute", "fresh"), "Set every attribute in `__init__`, and leave the class unchanged.")
_REMEDIES |= {
    "unsupported": "Move that statement out of the hot code.",
    "callee": "Make the function or class once, outside the hot code.",
    "release": "Reuse the object, or free it outside the hot code.",
    "finite": "Keep NaNs and infinities out of the loop.",
    "buffer": "Pass arrays of one dtype and number of dimensions.",
}
EVERYDAY = (*(reason for reason in ROUTINE_EXITS if reason != "raise"), "tracer")


class Cause(NamedTuple):
    line: int
    reason: str
    remedy: str


def times(count: int) -> str:
    return "once" if count == 1 else f"{count:,} times"


def explain(reason: str) -> str:
    return REASONS[reason.removesuffix("/hoist").partition(":")[0]]


def costly_operation(source: Source, instruction: Instruction) -> Cause | None:
    """One whose time is in C, and is more than a moment."""
    op, quoted, line = instruction.op, source.quote(instruction), source.line_of(instruction)
    operands = source.operands(instruction)
    types = [set(names) for names, _ in operands] + [set(), set()]
    if op.startswith("call") and (".pop(0)" in quoted or ".insert(0," in quoted):
        return Cause(line, f"{quoted} moves every item of a list", "Use `collections.deque`.")
    if (
        op.startswith("call")
        and any(f".{name}(" in quoted for name in ("index", "count", "remove"))
        and "list" in set().union(*types)
    ):
        return Cause(line, f"{quoted} searches a list, item by item", "Use a dict or a set.")
    if op == "contains" and "list" in types[0]:
        return Cause(line, f"{quoted} searches a list, item by item", "Use a set.")
    if op in ("binary", "compare") and any(flags & SAW_BIG for _, flags in operands):
        return Cause(
            line,
            f"{quoted} works on ints of more than 64 bits",
            "Reduce them at each step, if a remainder is all that is wanted.",
        )
    if op == "binary" and (copied := types[1] & {"str", "bytes", "tuple", *["list"] * (not instruction.arg[1])}):
        remedy = "Collect the parts in a list, and join them once." if instruction.arg[0] == "+" else _LESS_OFTEN
        return Cause(line, f"{quoted} makes a new {copied.pop()} each time", remedy)
    foreign = sorted(name for name in types[0] | types[1] if "." in name and not name.startswith(_COMPILED_TYPES))
    if foreign and (op in ("binary", "unary", "compare", "contains") or (op.endswith("_item") and "slice" in types[0])):
        return Cause(
            line,
            f"{quoted} is done by the C code of `{foreign[0]}`",
            "Use plain numbers here, or work on more data in each step.",
        )
    return None


def time_in_c(source: Source, instruction: Instruction) -> Cause | None:
    """For the instruction that was running, with no Python frame over it."""
    cause = costly_operation(source, instruction)
    if cause or not instruction.op.startswith(("call", "import")):
        return cause
    reason = f"{source.quote(instruction)} runs C code or waits, which wager cannot speed up"
    return Cause(source.line_of(instruction), reason, _LESS_OFTEN)


def _changed_type(source: Source, instruction: Instruction) -> str | None:
    line = source.line_of(instruction)
    others = [each for each in source.profile.instructions if source.line_of(each) == line]
    for each in sorted(others, key=lambda each: (not source.stored_name(each), each is not instruction)):
        name = source.stored_name(each)
        for names, flags in source.operands(each)[: 1 if name else 2]:
            if flags & MANY_TYPES:
                return f"{f'`{name}`' if name else source.quote(each)} meets more than {len(names)} types here"
            if len(set(names)) > 1:
                later = " to ".join(dict.fromkeys(names))
                return (
                    f"`{name}` changed from {later} here"
                    if name
                    else f"{source.quote(each)} met a value that changed from {later}"
                )
    return None


def failed_guard(source: Source, offset: int, reason: str, count: int, compilations: int) -> Cause | None:
    instruction, kind = source.instruction_at(offset), reason.removesuffix("/hoist").partition(":")[0]
    if not instruction:
        return None
    remedy = _REMEDIES.get(kind, "Make this case rare, or handle it in a loop of its own.")
    text = _changed_type(source, instruction) if remedy == _REMEDIES["type"] else None
    text = text or f"at {source.quote(instruction)}, {explain(reason)}"
    again = f", {compilations - 1} recompilation{'s' * (compilations > 2)}" * (compilations > 1)
    return Cause(source.line_of(instruction), f"{text}{again}; compiled code was left {times(count)}", remedy)


def failures_of(profile: Profile) -> Counter[tuple[Profile, int, str]]:
    total: Counter[tuple[Profile, int, str]] = Counter()
    for _, unit in profile.history:
        total.update(unit.failures(EVERYDAY) if isinstance(unit, Unit) else {})
    return total


def why_interpreted(source: Source, line: int) -> Cause:
    """For a function whose guards have not failed much. The line is its busiest."""
    profile = source.profile
    unsupported = [each for each in profile.instructions if each.op == "unsupported" and source.count(each) > 1]
    if profile.is_too_long:
        return Cause(line, f"the function is longer than {MOST_CODE_UNITS:,} code units", "Split it.")
    if profile.flags & ASYNC_GENERATOR:
        return Cause(line, "asynchronous generators are not compiled", "Move the work into a plain function.")
    if unsupported:
        worst = max(unsupported, key=source.count)
        return Cause(
            source.line_of(worst),
            f"{source.quote(worst)} is a construct that is not compiled",
            _REMEDIES["unsupported"],
        )
    raising = [
        each
        for each in profile.instructions
        if each.op in ("raise", "push_handled") and source.count(each) > MANY_FAILURES // 10
    ]
    if raising:
        return Cause(source.line_of(raising[0]), "exceptions are often raised or caught here", _REMEDIES["raise"])
    if refusal := next((outcome for _, outcome in profile.history[::-1] if isinstance(outcome, str)), None):
        return Cause(line, f"it was not compiled: {refusal}", "Move the busy part into a smaller function.")
    units = [unit for _, unit in profile.history if isinstance(unit, Unit)]
    if units and (units[-1].is_closed or len(units) >= MOST_ATTEMPTS):
        return Cause(
            line, "its compiled code did not pay, since each call does little", "Move the loop inside the function."
        )
    if units and not units[-1].saving:
        return Cause(
            line,
            "it is compiled, but mostly makes, frees and passes on objects",
            "Make fewer objects, or keep to numbers, lists and dicts.",
        )
    if units:
        return Cause(
            line,
            "it ran while it was being compiled",
            "Nothing: a longer run, or the next one, spends less of its time so.",
        )
    return Cause(
        line,
        "it was not compiled, since that did not promise to pay in this run",
        "Mark it with `@wager.jit` to compile it anyway.",
    )
