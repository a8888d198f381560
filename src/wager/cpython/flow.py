"""Control and data flow in neutral bytecode."""

from __future__ import annotations

from wager.cpython.bytecode import ENDS_FLOW, Instruction


def successors(instruction: Instruction) -> list[int]:
    following = [] if instruction.op in ENDS_FLOW else [instruction.next]
    return following if instruction.target is None else [*following, instruction.target]


def first_statement(instructions: list[Instruction]) -> int:
    """Where a function's own work starts: after its cells are set up and it has been resumed."""
    return next(instruction.next for instruction in instructions if instruction.op == "nop")


class Flow:
    """The reachable instructions, in an order in which each loop is unbroken and only its back edges go backwards."""

    def __init__(self, instructions: list[Instruction], handlers: list[tuple[int, int, int, int]]) -> None:
        self.at = at = {instruction.start: instruction for instruction in instructions}
        self.handler_at = {offset: handler for start, end, handler, _ in handlers for offset in range(start, end)}
        sources: dict[int, list[int]] = {0: []}
        finished, stack = [], [(0, self._exits(at[0]))] if at else []
        while stack:
            offset, exits = stack[-1]
            if not exits:
                finished.append(stack.pop()[0])
            elif (following := exits.pop()) in sources:
                sources[following].append(offset)
            elif following in at:
                sources[following] = [offset]
                stack.append((following, self._exits(at[following])))
        rank = {offset: index for index, offset in enumerate(reversed(finished))}
        nesting: dict[int, tuple[int, ...]] = dict.fromkeys(rank, ())
        sizes = {}
        for header in rank:
            body, pending = {header}, [source for source in sources[header] if rank[source] >= rank[header]]
            if pending:
                while pending:
                    if (offset := pending.pop()) not in body and rank[offset] > rank[header]:
                        body.add(offset)
                        pending += sources[offset]
                sizes[header] = len(body)
                nesting.update({offset: (*nesting[offset], rank[header]) for offset in body})
        self.order = [at[offset] for offset in sorted(rank, key=lambda offset: (*nesting[offset], rank[offset]))]
        self.rank = {instruction.start: index for index, instruction in enumerate(self.order)}
        self.loops = {header: range(self.rank[header], self.rank[header] + size) for header, size in sizes.items()}
        """For each loop's header, outer loops first, the ranks of its instructions."""

    def _exits(self, instruction: Instruction) -> list[int]:
        handler = self.handler_at.get(instruction.position)
        return successors(instruction) + ([] if handler is None else [handler])

    def inside(self, header: int) -> list[Instruction]:
        return self.order[self.loops[header].start : self.loops[header].stop]


def entrances(instructions: list[Instruction]) -> list[int]:
    """Instructions that run once, between them, for each call or resumption."""
    return [first_statement(instructions), *(each.start for each in instructions if each.op == "yield")]


def resumptions(instructions: list[Instruction]) -> list[int]:
    """Where a generator carries on: after each `yield`, or after what it delegated to has ended."""
    return [
        instructions[index + 1 + (instructions[index - 1].op == "send")].next
        for index, instruction in enumerate(instructions)
        if instruction.op == "yield"
    ]


def live_locals(instructions: list[Instruction], handlers: list[tuple[int, int, int, int]]) -> dict[int, int]:
    """For each offset, a bit for each local that the code may read before it overwrites it."""
    live = {instruction.start: 0 for instruction in instructions}
    handler_at = {offset: handler for start, end, handler, _ in handlers for offset in range(start, end)}
    changed = True
    while changed:
        changed = False
        for instruction in reversed(instructions):
            bits = 0
            for offset in successors(instruction):
                bits |= live.get(offset, 0)
            if instruction.op == "move":
                stores, loads = instruction.arg
                for index in loads:
                    bits |= 1 << index
                for index in stores:
                    bits &= ~(1 << index)
            elif instruction.op in ("load_local", "take_local", "make_cell", "load_deref", "store_deref"):
                bits |= 1 << instruction.arg
            if instruction.position in handler_at:
                bits |= live[handler_at[instruction.position]]
            if bits != live[instruction.start]:
                live[instruction.start] = bits
                changed = True
    return live


def handling(instructions: list[Instruction]) -> set[int]:
    """The offsets that only an exception can lead to."""
    at, pending = {instruction.start: instruction for instruction in instructions}, [0]
    while pending:
        if instruction := at.pop(pending.pop(), None):
            pending += successors(instruction)
    return set(at)
