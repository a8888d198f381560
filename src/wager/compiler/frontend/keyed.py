"""`min` and `max` with a key function that changes nothing.

The function is inlined into a loop that has no bytecode. Since nothing has changed, any failed guard in it can leave
the whole call to the interpreter.
"""

from __future__ import annotations

from wager.compiler.frontend import builtins, entering
from wager.compiler.frontend.boxing import as_type, expected_type, to_object, unbox
from wager.compiler.frontend.builder import Builder
from wager.compiler.frontend.containers import ORDER
from wager.compiler.frontend.effects import complete, quietly
from wager.compiler.frontend.kinds import STR_TYPE
from wager.compiler.frontend.sequels import Sequel
from wager.compiler.frontend.sequences import item_at, length_of
from wager.compiler.frontend.subroutines import result_form
from wager.compiler.frontend.values import (
    DICT_TYPE,
    FROZENSET_TYPE,
    LIST_TYPE,
    RANGE_TYPE,
    SET_TYPE,
    TUPLE_TYPE,
    Item,
    Virtual,
)
from wager.compiler.frontend.variables import let_go, publish_all
from wager.compiler.ir.graph import Value
from wager.compiler.ir.ops import OPS
from wager.compiler.ir.types import OBJECT
from wager.snapshot.request import Callee

_COPIED = (SET_TYPE, FROZENSET_TYPE, DICT_TYPE, RANGE_TYPE, STR_TYPE)


def call_with_key(b: Builder, callee: Callee, function: Item, keys: list[Callee], consumed: int) -> bool:
    depth, site = consumed - 4, (b.frame.bytecode.index, b.instruction.start)
    kind = expected_type(b, depth + 1)
    if (
        len(keys) != 1
        or keys[0].kind != "function"
        or keys[0].code is None
        or kind not in (LIST_TYPE, TUPLE_TYPE, *_COPIED)
    ):
        return False
    bytecode = b.bytecodes[keys[0].code]
    if (
        site in b.compilation.impure
        or b.pinned
        or b.losses("range")
        or not entering.can_enter(b, keys[0], 1)
        or not entering.can_inline(b, bytecode)
    ):
        return False
    builtins.require_callee(b, callee, function)
    publish_all(b)
    sequence = as_type(b, b.peek(depth + 1), kind)
    copy = quietly(b, "PySequence_List", sequence, kind=LIST_TYPE) if kind in _COPIED else None
    sequence, kind = (copy.value, LIST_TYPE) if copy else (sequence, kind)
    length = length_of(b, sequence, kind)
    length = b.checked(length, b.compare(">", length, 0), "range")
    before, b.pinned, b.has_changed = b.state, b.resume(), False
    try:
        place = _search(b, keys[0], b.peek(depth), sequence, kind, length, callee.name == "min")
    finally:
        b.pinned, b.frame.offset = None, b.instruction.start
        if b.has_changed:
            b.compilation.impure.add(site)
            b.must_rebuild = True
    b.state = before.fork(b.state.block)
    best = item_at(b, sequence, kind, b.emit("assume", place))
    if copy:
        let_go(b, copy)
    complete(b, consumed, best)
    return True


def _search(
    b: Builder, key: Callee, function: Item, sequence: Value, kind: str, length: Value, wants_least: bool
) -> Value:
    """Gives the index of the first item with the best key."""
    assert key.code is not None
    bytecode = b.bytecodes[key.code]
    form = result_form(bytecode, Sequel())
    b.emit("anchor", bet="hoist")
    header = b.graph.new_block()
    start = {"int": b.const(0), "float": b.const(0.0)}.get(form if isinstance(form, str) else "", b.none.value)
    index, place, best = phis = [
        b.graph.new_value(OPS["phi"], first.type, [first]) for first in (b.const(0), b.const(0), start)
    ]
    for phi in phis:
        phi.block = header
    header.phis += phis
    b.emit("jump")
    b.state.block.connect(header)
    b.state = b.state.fork(header)

    item = item_at(b, sequence, kind, b.emit("assume", index))
    function, tables, parameters = entering.prepare(b, function, key, [item])
    entering.require_depth(b, Sequel())
    frame = entering.open_frame(b, bytecode, function, tables, parameters, Sequel())
    try:
        entering.inline(b, frame)
    finally:
        del b.frames[frame.depth :]
    is_first = b.compare("==", index, 0)
    if start.type is OBJECT:
        value = to_object(b, b.peek())
        order = b.call(ORDER, value, b.select(is_first, value, best))
        b.guard(b.compare(">=", order, 0), "range")
        is_better = b.compare("<" if wants_least else ">", order, 1)
    else:
        assert isinstance(form, str)
        number = None if isinstance(b.peek(), Virtual) else unbox(b, b.peek(), form, wide=True, reason="range")
        value = number.raw if number and number.kind == form else b.leave("range")
        is_better = b.emit("cmp" if form == "int" else "fcmp", value, best, imm="<" if wants_least else ">")
    is_better = b.emit("or", is_first, is_better)
    following = b.emit("add", index, b.const(1)), b.select(is_better, index, place), b.select(is_better, value, best)

    again, done = b.branch(b.compare("<", following[0], length), 90)
    assert again and done
    b.state = again
    for phi, value in zip(phis, following, strict=True):
        phi.args.append(value)
    b.emit("jump")
    again.block.connect(header)
    b.state = done
    return following[1]
