"""Control and data flow in neutral bytecode."""

from __future__ import annotations

from wager.cpython.bytecode import ENDS_FLOW, Instruction


def successors(instruction: Instruction) -> list[int]:
    following = [] if instruction.op in ENDS_FLOW else [instruction.next]
    return following if instruction.target is None else [*following, instruction.target]


def first_statement(instructions: list[Instruction]) -> int:
    """Where a function's own work starts: after its cells are set up and it has been resumed."""
    return next(instruction.next for instruction in instructions if instruction.op == "nop")


def loops(instructions: list[Instruction]) -> dict[int, int]:
    """Each loop's header and the offset just past its end, outermost first.

    Only jumps that are reached without an exception count, and a loop is stretched to hold any that starts inside it.
    """
    reached = {0}
    ends: dict[int, int] = {}
    for instruction in instructions:
        if instruction.start in reached:
            reached.update(successors(instruction))
            if instruction.target is not None and instruction.target <= instruction.start:
                ends[instruction.target] = instruction.next
    _add_loops_of_handlers(instructions, reached, ends)
    enclosing: list[int] = []
    for header in sorted(ends):
        enclosing = [outer for outer in enclosing if ends[outer] > header]
        for outer in enclosing:
            ends[outer] = max(ends[outer], ends[header])
        enclosing.append(header)
    return dict(sorted(ends.items()))


def _add_loops_of_handlers(instructions: list[Instruction], reached: set[int], ends: dict[int, int]) -> None:
    for instruction in instructions:
        target = instruction.target
        if target is not None and target <= instruction.start and target not in reached:
            ends[target] = instruction.next


def live_locals(instructions: list[Instruction], handlers: list[tuple[int, int, int]]) -> dict[int, int]:
    """For each offset, a bit for each local that the code may read before it overwrites it."""
    live = {instruction.start: 0 for instruction in instructions}
    handler_at = {offset: handler for start, end, handler in handlers for offset in range(start, end)}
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
