"""The instructions of `match`. Where a pattern would run foreign code or raise, the interpreter takes over."""

from __future__ import annotations

from typing import NoReturn

from wager.compiler.frontend.boxing import as_type, known_parts, to_object
from wager.compiler.frontend.builder import Builder, PathEnded, handles
from wager.compiler.frontend.control import unsupported
from wager.compiler.frontend.effects import complete, generic
from wager.compiler.frontend.generic import are_distinct, require_usual
from wager.compiler.frontend.mappings import found_in, probe_for
from wager.compiler.frontend.receivers import as_container, container_kind
from wager.compiler.frontend.reflection import INSTANCE_OF
from wager.compiler.frontend.routines import COUNTED, NEW_TUPLE, foreign, harmless, pure
from wager.compiler.frontend.sequences import SIZED, length_of
from wager.compiler.frontend.values import DICT_TYPE, TUPLE_TYPE, TYPE_TYPE, Boxed, Item, Virtual
from wager.compiler.ir.types import SOLID, TYPES
from wager.cpython.layout import MAPPING_FLAG, SEQUENCE_FLAG, L

_LENGTH = foreign("PyObject_Size", "o>i")
_PART, _FITS = harmless("pattern_part", "ooiio>m"), pure("pattern_fits", "oio>i", TYPES)


@handles("get_len")
def get_len(b: Builder, arg: None) -> None:
    kind, parts = container_kind(b, 0, "__len__"), known_parts(b, b.peek())
    if kind in SIZED:
        b.stack.append(b.integer(len(parts) if parts else length_of(b, as_container(b, 0, kind), kind)))
    else:
        generic(b, _LENGTH, [b.peek()], 0, b.integer)


@handles("match_sequence match_mapping")
def match_kind(b: Builder, arg: None) -> None:
    known = b.peek().type
    kind = b.symbol(known) if known else b.load(to_object(b, b.peek()), L.type, TYPES)
    flags = b.load(kind, L.type_flags, TYPES)
    flag = SEQUENCE_FLAG if b.instruction.op == "match_sequence" else MAPPING_FLAG
    b.stack.append(b.boolean(b.compare("!=", b.emit("and", flags, b.const(flag)), 0)))


def _conclude(b: Builder, consumed: int, parts: list[Item] | None) -> NoReturn:
    """The test for None that follows is made here, so that the paths do not meet and the tuple need not be made."""
    at = b.frame.bytecode.at
    copy = at[b.instruction.next]
    test = at[copy.next]
    complete(b, consumed, b.none if parts is None else Virtual("tuple", tuple(parts)))
    if parts is not None and not 0 < len(parts) <= COUNTED["tuple"]:
        made = b.emit("call", *(to_object(b, part) for part in parts), imm=NEW_TUPLE, result=SOLID)
        b.stack[-1] = Boxed(made, TUPLE_TYPE)
    if (copy.op, copy.arg, test.op, test.arg) == ("copy", 1, "branch", "none") and test.target is not None:
        b.go_to(test.target if parts is None else test.next)
    else:
        b.go_to(b.instruction.next)
    raise PathEnded


@handles("match_class")
def match_class(b: Builder, count: int) -> None:
    keywords = known_parts(b, b.peek())
    if keywords is None:
        b.leave("unsupported")
    subject, kind, names = (to_object(b, b.peek(depth)) for depth in (2, 1, 0))
    require_usual(b, b.compare("==", b.load(kind, L.type, TYPES), b.symbol(TYPE_TYPE)))
    is_instance = b.call(INSTANCE_OF, subject, kind)
    require_usual(b, b.compare(">=", is_instance, 0))
    b.cases([(b.compare("==", is_instance, 0), lambda: _conclude(b, 3, None))])
    require_usual(b, b.compare("!=", b.call(_FITS, kind, b.const(count), names), 0))
    parts: list[Item] = []
    for index in range(count + len(keywords)):
        part = b.call(_PART, subject, kind, b.const(index), b.const(count), names)
        parts.append(Boxed(b.emit("guard_bound", part, bet="shape")))
    _conclude(b, 3, parts)


@handles("match_keys")
def match_keys(b: Builder, arg: None) -> None:
    keys = known_parts(b, b.peek())
    if not keys or not are_distinct(keys) or b.losses("key"):
        unsupported(b, "a mapping pattern whose keys are not strings")
        return
    table = to_object(b, b.peek(1))
    require_usual(b, b.compare("==", b.load(table, L.type, TYPES), b.symbol(DICT_TYPE)))
    table, parts = as_type(b, b.peek(1), DICT_TYPE, "shape"), list[Item]()
    for key in keys:
        value, is_there = found_in(b, *probe_for(b, table, key))
        b.cases([(b.negate(is_there), lambda: _conclude(b, 0, None))])
        parts.append(Boxed(b.emit("bound", b.emit("assume", value))))
    _conclude(b, 0, parts)
