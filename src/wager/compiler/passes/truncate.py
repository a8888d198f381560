"""Work in machine words where a mask makes the high bits of a result unimportant."""

from __future__ import annotations

from collections import defaultdict

from wager.compiler.ir.graph import Graph, Value

_WRAPS = ("add_checked", "sub_checked", "mul_checked", "shl_checked")


def truncate(graph: Graph) -> None:
    users: dict[Value, list[Value | None]] = defaultdict(list)
    for value in graph.values():
        for arg in value.args:
            users[arg].append(value)
        for arg in value.resume.args if value.resume else ():
            users[arg].append(None)
    # The low 64 bits of these ops depend only on the low 64 bits of their operands.
    low_bits_only: set[Value] = set()
    for block in reversed(graph.blocks):
        for value in reversed(block.body):
            if value.imm == "warns":  # NumPy reports the overflow.
                continue
            if value.op.name in (*_WRAPS, "and", "or", "xor") and all(
                user and _ignores_high_bits(user, value, low_bits_only) for user in users[value] or [None]
            ):
                low_bits_only.add(value)
    for value in low_bits_only:
        value.become(value.op.name.removesuffix("_checked"), value.args)


def _ignores_high_bits(user: Value, value: Value, low_bits_only: set[Value]) -> bool:
    if user.op.name == "and" and (user.args[1].constant or -1) >= 0:
        return True
    return user in low_bits_only and not (user.op.name == "shl_checked" and user.args[1] is value)
