"""Remove what nothing uses, and leave to the exits what only they use."""

from __future__ import annotations

from collections.abc import Iterable

from wager.compiler.ir.graph import Graph, Value
from wager.compiler.ir.ops import EFFECT, FLOATING, GUARD, PURE, TERMINATOR
from wager.compiler.ir.types import REFERENCES

_NEVER_RECOVERED = (
    "load",
    "length",
    "unbox_float",
    "call",
    "name_cell",
    "name_absent",
    "floor_div",
    "floor_mod",
)


def remove_dead_code(graph: Graph) -> None:
    for block in graph.blocks:
        block.body = [value for value in block.body if value.op.name != "anchor"]
    needed = _closure((value for value in graph.values() if _stays(value)), follow_resumes=True)
    for block in graph.blocks:
        block.phis = [phi for phi in block.phis if phi in needed]
        block.body = [value for value in block.body if value in needed]


def recover_in_exits(graph: Graph) -> None:
    """Uses by exits keep a value recoverable without keeping its instruction."""
    really_used = _closure((value for value in graph.values() if not _recoverable(value)), follow_resumes=False)
    for value in graph.values():
        value.recovered = value not in really_used


def _stays(value: Value) -> bool:
    if value.op.name == "call" and not value.imm.writes and value.imm.signature.endswith(("O", "M")):
        return False  # It only allocates.
    return value.kind in (GUARD, EFFECT, TERMINATOR)


def _recoverable(value: Value) -> bool:
    return (
        value.op.kind is PURE
        and value.op.name not in _NEVER_RECOVERED
        and not any(part.type in REFERENCES for part in (value, *value.args))
    )


def _closure(roots: Iterable[Value], follow_resumes: bool) -> set[Value]:
    pending = list(roots)
    reached = set(pending)
    while pending:
        value = pending.pop()
        for arg in value.uses if follow_resumes else value.args:
            if arg not in reached and arg.op.kind is not FLOATING:
                reached.add(arg)
                pending.append(arg)
    return reached
