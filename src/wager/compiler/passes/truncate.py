"""Work in machine words where a mask or a modulus makes the high bits of a result unimportant."""

from __future__ import annotations

from collections import defaultdict

from wager.compiler.ir.graph import Graph, Value
from wager.compiler.ir.ops import WIDE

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
    fused: dict[Value, Value] = {}
    for block in reversed(graph.blocks):
        for value in reversed(block.body):
            if value.op.name == "floor_mod":
                _fuse_product(graph, value, users, fused)
            elif value.op.name in (*_WRAPS, "and", "or", "xor") and all(
                user and _ignores_high_bits(user, value, low_bits_only) for user in users[value] or [None]
            ):
                low_bits_only.add(value)
    for value in low_bits_only:
        value.become(value.op.name.removesuffix("_checked"), value.args)
    graph.replace(fused)


def _ignores_high_bits(user: Value, value: Value, low_bits_only: set[Value]) -> bool:
    if user.op.name == "and" and (user.args[1].constant or -1) >= 0:
        return True
    return user in low_bits_only and not (user.op.name == "shl_checked" and user.args[1] is value)


def _fuse_product(
    graph: Graph, remainder: Value, users: dict[Value, list[Value | None]], fused: dict[Value, Value]
) -> None:
    total, modulus = remainder.args
    shapes = [(total, graph.const(0))]
    if total.op.name == "add_checked":
        shapes = [(total.args[0], total.args[1]), (total.args[1], total.args[0])]
    for product, addend in shapes:
        if product.op.name == "mul_checked" and product.imm == WIDE and len(users[product]) == len(users[total]) == 1:
            remainder.become("mul_mod", [*product.args, addend, modulus])
            fused[product] = fused[total] = graph.const(0)
            return
