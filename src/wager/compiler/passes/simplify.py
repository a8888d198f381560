"""Remove phis that choose nothing, and apply the rules that this makes possible."""

from __future__ import annotations

from wager.compiler.ir import rules
from wager.compiler.ir.graph import Graph, Value, forward


def simplify(graph: Graph) -> None:
    replacements: dict[Value, Value] = {}
    changed = True
    while changed:
        changed = False
        for block in graph.blocks:
            for phi in block.phis:
                if phi not in replacements:
                    forward(phi.args, replacements)
                    choices = set(phi.args) - {phi}
                    if len(choices) == 1:
                        replacements[phi] = choices.pop()
                        changed = True
    for block in graph.blocks:
        for value in block.body:
            forward(value.args, replacements)
            simpler = rules.simplify(graph, value)
            if simpler is not value:
                replacements[value] = simpler
    graph.replace(replacements)
