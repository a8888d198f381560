"""A generator that only a `for` loop knows of is never made. Between its turns, its frame is a virtual object."""

from __future__ import annotations

from wager.compiler.frontend import entering, resuming
from wager.compiler.frontend.builder import Builder, PathEnded, tries
from wager.compiler.frontend.sequels import FUSE, Sequel
from wager.compiler.frontend.state import Bytecode
from wager.compiler.frontend.values import Boxed, Item, Pause, Virtual
from wager.compiler.frontend.variables import flush
from wager.cpython.bytecode import frame_release_order
from wager.cpython.layout import PAIRED_ITERATORS, RESUMES_AT_POSITION
from wager.snapshot.shared import FRAME_ROOM

LONGEST_LOOP = 150
"""In instructions. The loop's first turn is a copy of it."""


def can_fuse(b: Builder, bytecode: Bytecode) -> bool:
    is_simple = not any(each.op in ("push_handled", "send") for each in bytecode.instructions)
    return is_simple and bool(bytecode.calls) and entering.can_inline(b, bytecode)


def _is_private(b: Builder, generator: Item) -> bool:
    return generator in b.stack[b.state.kept :] and b.state.holders(generator) == 1


def can_start(b: Builder) -> bool:
    generator = b.peek(int(PAIRED_ITERATORS and b.frame.depth not in b.state.gaps))
    if not isinstance(generator, Virtual) or generator.code is None or generator.code in b.compilation.framed:
        return False
    bytecode, loop = b.bytecodes[generator.code], b.frame.bytecode.flow.loops.get(b.instruction.start, ())
    is_small = len(loop) <= LONGEST_LOOP and b.frame.room + bytecode.frame_length <= FRAME_ROOM
    is_small = is_small and sum(each.op == "yield" for each in bytecode.seen) <= 1
    return is_small and not b.losses("depth") and _is_private(b, generator) and can_fuse(b, bytecode)


@tries("for_iter")
def run_to_next_item(b: Builder, arg: None) -> bool:
    generator, sequel = b.peek(), Sequel(FUSE)
    if not isinstance(generator, Virtual) or not (can_start(b) or (generator.pause and _is_private(b, generator))):
        return False
    pause, function = generator.pause, generator.parts[0]
    bytecode = b.bytecodes[pause.code if pause else generator.code or 0]
    tables = entering.tables_of(b, function, bytecode, same_globals=True)
    entering.require_depth(b, sequel)
    b.stack.pop()
    slots = [item for _, item in sorted(dict(generator.last_items).items())] if pause else list(generator.parts[1:])
    frame = entering.open_frame(b, bytecode, function, tables, slots, sequel, bool(pause))
    b.stack.extend([b.none] * bool(pause))
    resuming.walk(b, frame, {pause.offset if pause else 0: b.state}, lambda: None)


def _require_no_frame(b: Builder) -> None:
    """Foreign code has seen the frame, so the graph is built again with a real generator."""
    if b.frame.depth < b.state.linked:
        b.compilation.framed.add(b.frame.bytecode.index)
        b.must_rebuild = True
        raise PathEnded


@tries("yield")
def suspend(b: Builder, delegates: bool) -> bool:
    frame, state = b.frame, b.state
    if frame.sequel.kind != FUSE:
        return False
    _require_no_frame(b)
    names = frame.bytecode.code.slots
    order = frame_release_order(list(range(len(names))))[::-1]
    for key in [(frame.depth, index) for index in order]:
        if state.homes[key].dirty.constant is None:
            flush(b, key)
    slots = {index: state.homes.pop((frame.depth, index)).item for index in order}
    function, *waiting, value = b.stack[frame.base - 1 :]
    is_twin = names[:1] == (".0",) and waiting[:1] == [slots[0]]
    if is_twin:
        del slots[0]
    iterator = 3 + len(slots) if is_twin else None
    slots |= dict(enumerate(waiting, len(names)))
    head = function, Boxed(b.code_object(frame)), b.integer(b.instruction.position + RESUMES_AT_POSITION)
    pause = Pause(frame.bytecode.index, b.instruction.next, tuple(slots), iterator)
    b.stack[frame.base - 1 :] = [Virtual("suspended", (*head, *slots.values()), pause=pause), value]
    frame.yields.append(state)
    raise PathEnded


@tries("return")
def end(b: Builder, arg: None) -> bool:
    if b.frame.sequel.kind == FUSE:
        _require_no_frame(b)
    return False
