"""The IR as text, in both directions, so that a pass can be read and tested alone."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from typing import Any

from wager.compiler.ir.graph import Bet, Block, Graph, Resume, Value
from wager.compiler.ir.ops import FLOATING, OPS, TERMINATOR
from wager.compiler.ir.types import INT, ROUTINES, SOLID, VOID, Place, Type


def show(graph: Graph) -> str:
    """Values and blocks are numbered afresh, so that equal graphs print alike."""
    results = [value for value in graph.values() if value.type is not VOID]
    names: dict[object, str] = {value: f"v{index}" for index, value in enumerate(results)}
    names |= {block: f"b{index}" for index, block in enumerate(graph.blocks)}

    def name(value: Value) -> str:
        if value.op.kind is not FLOATING:
            return names.get(value, "?")
        if value.op.name == "const":
            return "null" if value is graph.null else repr(value.imm)
        return ("%" if value.op.name == "param" else "$" if value.type is INT else "@") + str(value.imm)

    def listed(values: Any) -> str:
        return ", ".join(map(name, values))

    lines = []
    for block in graph.blocks:
        sources = " ".join(names[other] for other in block.predecessors)
        lines.append(f"{names[block]}:" + (f" from {sources}" if len(block.predecessors) > 1 else ""))
        for value in block.phis + block.body:
            parts = [
                f"{names[value]}: {value.type.value} =" if value.type is not VOID else "",
                value.op.name + (f"[{value.imm}]" if value.imm is not None else ""),
                listed(value.args),
                f"resume({listed(value.resume.args)})" if value.resume else "",
                f"release({listed(value.releases)})" if value.releases else "",
                "recovered" if value.recovered else "",
            ]
            if value.op.kind is TERMINATOR and block.successors:
                parts.append("-> " + " ".join(names[other] for other in block.successors))
            lines.append("  " + " ".join(filter(None, parts)))
    return "\n".join(lines) + "\n"


_LINE = re.compile(
    r"(?:(?P<name>v\d+): (?P<type>\w+) = )?(?P<op>\w+)(?:\[(?P<imm>[^]]*)\])?(?P<args>.*?)"
    r"(?: resume\((?P<resume>[^)]*)\))?(?: release\((?P<release>[^)]*)\))?(?P<recovered> recovered)?(?: -> (?P<to>.*))?"
)


def parse(text: str) -> Graph:
    """Resume points keep their operands, but not their steps."""
    graph = Graph()
    blocks: dict[str, Block] = defaultdict(graph.new_block, b0=graph.blocks[0])
    values: dict[str, Value] = {}
    parsed = []
    stated: dict[Block, list[Block]] = {}
    block = graph.blocks[0]
    for line in filter(None, map(str.strip, text.splitlines())):
        if label := re.fullmatch(r"(b\d+):(?: from (.*))?", line):
            block = blocks[label[1]]
            if label[2]:
                stated[block] = [blocks[source] for source in label[2].split()]
            continue
        match = _LINE.fullmatch(line)
        if not match or match["op"] not in OPS:
            raise ValueError(f"not an instruction: {line}")
        value = graph.new_value(
            OPS[match["op"]], Type(match["type"] or "Void"), [], _immediate(match["op"], match["imm"])
        )
        value.block, value.recovered = block, bool(match["recovered"])
        (block.phis if match["op"] == "phi" else block.body).append(value)
        values[match["name"]] = value
        parsed.append((value, match))
        for target in (match["to"] or "").split():
            block.connect(blocks[target])
    for block, sources in stated.items():
        block.predecessors = sources
    for value, match in parsed:
        value.args = _operands(graph, values, match["args"])
        value.releases = tuple(_operands(graph, values, match["release"] or ""))
        if match["resume"] is not None:
            value.resume, value.bet = Resume(_operands(graph, values, match["resume"])), Bet(0, 0, "type")
    graph.order()
    return graph


def _immediate(op: str, text: str | None) -> Any:
    if text is None or op == "call":
        return text and ROUTINES[text]
    if place := re.fullmatch(r"(-?\d+)/(\d+)/(.*)", text):
        return Place(int(place[1]), int(place[2]), place[3])
    return int(text) if text.isdigit() else text


def _operands(graph: Graph, values: dict[str, Value], text: str) -> list[Value]:
    def operand(word: str) -> Value:
        if word[0] in "%$@":
            return graph.floating("param" if word[0] == "%" else "symbol", SOLID if word[0] == "@" else INT, word[1:])
        if word[0] == "v" or word == "null":
            return graph.null if word == "null" else values[word]
        return graph.const(float(word) if word.lstrip("-") in ("inf", "nan") else ast.literal_eval(word))

    return [operand(word) for word in text.replace(",", " ").split()]
