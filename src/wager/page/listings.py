"""Compiles a snapshot again, to show its IR, its control flow and its machine code."""

from __future__ import annotations

import re
from typing import Any

import capstone

from wager.compiler.ir.graph import Graph
from wager.compiler.ir.text import show
from wager.compiler.pipeline import translate_snapshot
from wager.cpython.support import MACHINE
from wager.snapshot.artefact import PAGE, Artefact, Refusal
from wager.snapshot.wire import unpack

_MODES = {"x86_64": (capstone.CS_ARCH_X86, capstone.CS_MODE_64), "aarch64": (capstone.CS_ARCH_ARM64, 0)}


def listings(facts: bytes, hints: bytes) -> dict[str, Any]:
    stages: dict[Graph, list[tuple[str, str]]] = {}

    def observe(stage: str, graph: Graph) -> None:
        stages.setdefault(graph, []).append((stage, show(graph)))

    assembly = translate_snapshot(unpack(facts, hints), observe)
    if isinstance(assembly, Refusal):
        return {}
    graphs = [
        {"name": str(graph.summary or "unit"), "stages": texts, "blocks": _blocks(graph)}
        for graph, texts in stages.items()
    ]
    return {
        "graphs": graphs,
        "disassembly": _disassemble(assembly._replace(is_for_tests=False).assemble(polishes=True)),
    }


def _blocks(graph: Graph) -> list[dict[str, Any]]:
    index = {block: number for number, block in enumerate(graph.blocks)}
    return [
        {
            "successors": [index[other] for other in block.successors],
            "ops": sum(not value.recovered for value in block.body),
            "guards": sum(bool(value.resume) for value in block.body[:-1]),
            "end": block.body[-1].op.name,
        }
        for block in graph.blocks
    ]


def _disassemble(artefact: Artefact) -> str:
    data = -(-len(artefact.code) // PAGE) * PAGE
    slots = {data + 8 * index: symbol for symbol, indexes in artefact.slots.items() for index in indexes}
    labels, lines = {address: name for name, address in artefact.exports.items()}, []
    for address, size, mnemonic, operands in capstone.Cs(*_MODES[MACHINE]).disasm_lite(artefact.code, 0):
        relative = re.search(r"rip \+ (0x[0-9a-f]+)", operands)
        symbol = relative and slots.get(address + size + int(relative[1], 16))
        lines += [f"{labels[address]}:"] if address in labels else []
        lines.append(f"{address:6x}  {mnemonic} {operands}".rstrip() + f"  ; {symbol}" * bool(symbol))
    return "\n".join(lines)
