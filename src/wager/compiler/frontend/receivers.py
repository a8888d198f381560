"""Guards on the types of an object, which may be several, and what is known after them."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import partial, reduce

from wager.compiler.frontend.boxing import as_type, to_object
from wager.compiler.frontend.builder import Builder
from wager.compiler.frontend.values import Boxed, Item, Virtual
from wager.compiler.ir.graph import Value
from wager.compiler.ir.types import SOLID
from wager.snapshot.request import TypeFacts


def _key(facts: TypeFacts) -> str:
    return facts.version or facts.symbol


def receivers(b: Builder, depth: int) -> list[TypeFacts]:
    """The logged types of a stack entry, less those that it is known not to have."""
    item, seen = b.peek(depth), b.seen_types(depth)
    if isinstance(item, Virtual) and item.layout:
        return [facts for facts in seen if facts.version == item.layout.version]
    if item.type or not isinstance(item, Boxed):
        return [facts for facts in seen if facts.symbol == item.type]
    known = b.state.versions.get(item.value.root)
    return (known and [facts for facts in seen if _key(facts) in known[1]]) or seen


def _has_any(b: Builder, value: Value, types: list[TypeFacts]) -> Value:
    return reduce(partial(b.emit, "or"), [b.has_type(value, facts) for facts in types])


def require_types(b: Builder, item: Item, types: list[TypeFacts]) -> Value:
    """The real object, guarded to have one of the types."""
    if len(types) == 1 and not types[0].version:
        return as_type(b, item, types[0].symbol)
    value, keys = b.emit("guard_bound", to_object(b, item), bet="type"), frozenset(map(_key, types))
    known = b.state.versions.get(value.root)
    if known and known[1] <= keys:
        return known[0]
    if len(types) == 1:
        value = b.emit("guard_version", value, imm=types[0].version, result=SOLID, bet="type")
    else:
        value = b.checked(value, _has_any(b, value, types), "type")
    b.state.versions[value.root] = value, keys
    return value


def by_type(b: Builder, instance: Value, types: list[TypeFacts], word: Callable[[TypeFacts], Value]) -> Value:
    """The word that goes with the type that the instance has."""
    chosen = word(types[-1])
    for facts in types[:-1]:
        chosen = b.select(b.has_type(instance, facts), word(facts), chosen)
    return chosen


def dispatch(
    b: Builder,
    depth: int,
    types: list[TypeFacts],
    sort: Callable[[TypeFacts], Hashable],
    act: Callable[[list[TypeFacts]], object],
) -> None:
    """Translate the instruction once for each group of types that `sort` finds alike."""
    groups: dict[Hashable, list[TypeFacts]] = {}
    for facts in types:
        groups.setdefault(sort(facts), []).append(facts)
    *others, last = groups.values()
    if others:
        value = b.emit("guard_bound", to_object(b, b.peek(depth)), bet="type")

        def known(group: list[TypeFacts]) -> None:
            b.state.versions[value.root] = b.emit("assume", value), frozenset(map(_key, group))
            act(group)

        b.cases([(_has_any(b, value, group), partial(known, group)) for group in others])
    act(last)


def container_kind(b: Builder, depth: int, method: str) -> str | None:
    """The built-in type whose special method a stack entry is known or expected to use."""
    if b.peek(depth).type:
        return b.peek(depth).type
    kinds = set()
    for facts in receivers(b, depth):
        found = (facts.attributes or {}).get(method)
        kinds.add(
            found.symbol
            if found and found.kind == "inherited"
            else facts.name or (None if facts.version else facts.symbol)
        )
    return kinds.pop() if len(kinds) == 1 else None


def as_container(b: Builder, depth: int, kind: str) -> Value:
    item = b.peek(depth)
    return as_type(b, item, kind) if item.type else require_types(b, item, receivers(b, depth))
