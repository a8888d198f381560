"""What the log says of who calls whom."""

from __future__ import annotations

from wager.compiler.frontend.state import Bytecode
from wager.snapshot.request import Site


def _targets(site: Site) -> list[int]:
    callees = []
    for operand in site.operands:
        attributes = [attribute for facts in operand.types for attribute in (facts.attributes or {}).values()]
        callees += [attribute.callee for attribute in attributes if attribute.kind != "method"]
        callees += [callee.initialiser.callee if callee.initialiser else callee for callee in operand.callees or ()]
    return [callee.code for callee in callees if callee and callee.code is not None]


class CallGraph:
    def __init__(self, bytecodes: list[Bytecode]) -> None:
        self._bytecodes = bytecodes
        self._work: dict[int, float] = {}
        self._reached: dict[int, set[int]] = {}

    def calls(self, caller: int, callee: int) -> bool:
        """Directly or not."""
        if caller not in self._reached:
            reached = self._reached[caller] = set()
            pending = [caller]
            while pending:
                sites = self._bytecodes[pending.pop()].code.sites.values()
                found = {target for site in sites for target in _targets(site)} - reached
                reached |= found
                pending += found
        return callee in self._reached[caller]

    def work_per_call(self, index: int) -> float:
        """How many logged sites a call passes, in its callees too. Recursion is not counted."""
        if index not in self._work:
            self._work[index], bytecode = 0.0, self._bytecodes[index]
            total = 0.0
            for site in bytecode.code.sites.values():
                works = [self.work_per_call(target) for target in _targets(site)]
                total += site.count * (1 + sum(works) / max(len(works), 1))
            self._work[index] = total / max(bytecode.entrances, 1)
        return self._work[index]
