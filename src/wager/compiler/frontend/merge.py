"""Where paths meet. Numbers and virtual objects cross unboxed, as phis of their parts.

A loop header is planned from what its back edges brought in earlier builds. If one now brings more, the graph is
built again.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from wager.compiler.frontend.boxing import share, singleton, to_object, unbox
from wager.compiler.frontend.builder import Builder
from wager.compiler.frontend.conversions import convert
from wager.compiler.frontend.kinds import EXTRA_TYPES, LOOSER, NUMBER_TYPES, RAW_TYPES, SINGLETONS, UNIONS, common_kind
from wager.compiler.frontend.shapes import (
    BoxedShape,
    HomeShape,
    NumberShape,
    Shape,
    Twin,
    VirtualShape,
    difference,
    including,
    join,
    shape_of,
)
from wager.compiler.frontend.state import GLOBAL, Home, Key, State
from wager.compiler.frontend.values import Boxed, Item, Number, Virtual, within
from wager.compiler.frontend.variables import empty_slot, flush, link_frames, read, require_inert
from wager.compiler.ir.graph import Block, Value
from wager.compiler.ir.ops import OPS
from wager.compiler.ir.types import BOOL, FLOAT, INT, Type

Place = Key | int
"""A variable, or an index in the stack."""
_IN_MEMORY, _ALWAYS, _SOMETIMES = "in memory", "always in phis", "in phis when dirty"
_MOST_ROUNDS = 12


@dataclass
class Arrivals:
    """How the later paths differ from the first."""

    shapes: dict[Place, HomeShape] = field(default_factory=dict)
    linked: int = 0
    stored: set[Place] = field(default_factory=set)
    """Variables that have been given up on. That is never taken back, so planning ends."""

    def note(self, b: Builder, state: State, first: State, first_dominates: bool) -> bool:
        """True if this path brings something new."""
        before = dict(self.shapes), self.linked
        self.linked = max(self.linked, state.linked)
        for place in _places(state, first):
            home, reference = _home(b, state, place), _home(b, first, place)
            if reference is None and home and home.dirty is b.graph.false and place not in self.shapes:
                continue
            shape = _home_shape(b, state, place, home, reference, first_dominates)
            if shape is not None:
                self.shapes[place] = self.shapes.get(place, HomeShape()) | shape
        return before != (self.shapes, self.linked)


def _places(*states: State) -> list[Place]:
    return [*dict.fromkeys(key for state in states for key in state.homes), *range(len(states[0].stack))]


def _home(b: Builder, state: State, place: Place) -> Home | None:
    return Home(state.stack[place], b.graph.true) if isinstance(place, int) else state.homes.get(place)


def _has_memory(state: State, place: Place) -> bool:
    return not isinstance(place, int) and place[0] < state.linked


def _twin(b: Builder, state: State, place: Place, item: Item) -> Twin | None:
    if isinstance(place, int) and isinstance(item, Virtual):
        return next((Twin(key) for key, home in state.homes.items() if home.item is item), None)
    return None


def _home_shape(
    b: Builder, state: State, place: Place, home: Home | None, first: Home | None, dominates: bool
) -> HomeShape | None:
    """None if it is as on the first path."""
    if home is None:
        return first and HomeShape(other=True, stirred=not state.calm)
    shape = difference(home.item, first.item, dominates) if first else shape_of(home.item)
    if first and shape is None and home.dirty is first.dirty:
        return None
    if home.item is b.null and not isinstance(place, int):
        return HomeShape(other=True, partial=True)
    is_object = not isinstance(home.item, Number)
    if _has_memory(state, place) and is_object and home.dirty is b.graph.false:
        return HomeShape(other=True, partial=home.item.type is not None, stirred=not state.calm)
    sometimes = home.dirty.constant is None
    shape = _twin(b, state, place, home.item) or shape or shape_of(home.item)
    return HomeShape(shape, home.dirty is not b.graph.false, sometimes, sometimes, is_object)


class Meeting:
    """A block where paths meet, and the plan that each must conform to."""

    def __init__(self, b: Builder, first: State, arrivals: Arrivals, is_loop: bool) -> None:
        self.b, self.linked = b, max(first.linked, arrivals.linked)
        self.plan: dict[Place, tuple[str, Shape]] = {}
        self.block: Block
        self.state: State
        for place, later in arrivals.shapes.items():
            if not isinstance(place, int) and place[0] >= len(b.frames):
                continue
            home = _home(b, first, place)
            own = _home_shape(b, first, place, home, None, False) or HomeShape(other=True, stirred=not first.calm)
            own = own._replace(stirred=own.stirred and not is_loop)
            if isinstance(own.item, Twin) or isinstance(later.item, Twin) or not home or own.item is None:
                shape = (own | later).item
            else:
                shape = including(later.item, home.item) or own.item
            if (own | later).other and not isinstance(shape, Twin):
                shape = join(shape, own.item)
            both = (own | later)._replace(item=shape, dirty=later.dirty or (own.dirty and not is_loop))
            self.plan[place] = (_IN_MEMORY, None) if place in arrivals.stored else self._choose(first, place, both)
            if self.plan[place][0] == _IN_MEMORY and isinstance(shape, NumberShape) and both.dirty and not both.objects:
                arrivals.stored.add(place)

    def _choose(self, first: State, place: Place, brought: HomeShape) -> tuple[str, Shape]:
        b, shape = self.b, brought.item
        if (
            isinstance(shape, NumberShape)
            and shape.kind in UNIONS
            and not _has_memory(first, place)
            and b.losses(_reason(place))
        ):
            shape = BoxedShape(None, Type.OBJECT)
        if isinstance(place, int):
            return _ALWAYS, shape
        live = b.is_live(place)
        if isinstance(shape, NumberShape) and not live:
            shape = shape._replace(box=None, shared=False)
        if isinstance(shape, VirtualShape) and brought.other and not live and not brought.stirred and _has_dummy(shape):
            return _SOMETIMES, _without_boxes(shape)
        if not _has_memory(first, place) or (brought.objects and not brought.stirred and place[0] != GLOBAL):
            if brought.other and not isinstance(shape, NumberShape):
                shape = including(shape or BoxedShape(None, Type.MAYBE), b.null)
            if brought.other and isinstance(shape, NumberShape):
                return _SOMETIMES, shape._replace(box=shape.box and Type.MAYBE)
            return _ALWAYS, shape
        losses = b.losses(_reason(place))
        if not isinstance(shape, NumberShape) or not brought.dirty or losses > 2:
            return _IN_MEMORY, None
        if not brought.other:
            return (_ALWAYS, shape) if shape.kind not in UNIONS or not losses else (_IN_MEMORY, None)
        if live and not brought.partial and shape.kind != "char" and losses < 1 + (shape.kind in LOOSER):
            kind = LOOSER[shape.kind] if losses else shape.kind
            return _ALWAYS, NumberShape(kind, None if kind in SINGLETONS else Type.MAYBE, shape.shared and not losses)
        return _SOMETIMES, shape._replace(box=shape.box and Type.MAYBE)

    def conform(self, state: State) -> bool:
        """Emit, on one path, what the plan needs. True if that changed its state."""
        b = self.b
        b.state = state
        before = dict(state.homes), list(state.stack), state.linked
        link_frames(b, self.linked)
        for place, (mode, shape) in self.plan.items():
            if isinstance(place, int):
                state.stack[place] = self._conformed(state.stack[place], shape, _reason(place))
            elif mode == _IN_MEMORY:
                if place in state.homes:
                    flush(b, place)
                    state.homes.pop(place, None)
            else:
                self._conform_variable(place, mode, shape)
        self._separate_aliases(state)
        return before != (state.homes, state.stack, state.linked)

    def _conform_variable(self, key: Key, mode: str, shape: Shape) -> None:
        b, state, reason = self.b, self.b.state, _reason(key)
        home = state.homes.get(key)
        if isinstance(shape, VirtualShape) and mode == _SOMETIMES:
            if home and isinstance(home.item, Virtual):
                self._conformed(home.item, shape, reason)
            elif home:
                flush(b, key)
            return
        if isinstance(shape, BoxedShape) and _has_memory(state, key) and not (home and home.dirty is b.graph.true):
            item = read(b, key, checked=False)
            if item is not b.null:
                empty_slot(b, key)
            state.homes[key] = Home(item, b.graph.true)
        elif isinstance(shape, NumberShape) and _has_memory(state, key):
            if mode == _ALWAYS and not (home and isinstance(home.item, Number)):
                unbox(b, read(b, key, checked=False), shape.kind, wide=True, reason=reason)
            require_inert(b, key, NUMBER_TYPES.get(shape.kind), reason)
        elif home and home.dirty.constant is None and mode == _ALWAYS:
            flush(b, key)
        home = state.homes.get(key)
        if home and (mode == _ALWAYS or isinstance(home.item, Number)):
            state.homes[key] = Home(self._conformed(home.item, shape, reason), home.dirty)

    def _conformed(self, item: Item, shape: Shape, reason: str) -> Item:
        b = self.b
        item = b.state.latest(item)
        if isinstance(shape, BoxedShape) and (
            isinstance(item, Virtual) or (isinstance(item, Number) and item.needs_box)
        ):
            to_object(b, item)
        elif isinstance(shape, NumberShape) and isinstance(item, Number) and shape.kind != item.kind:
            if common_kind((item.kind, shape.kind)) == shape.kind:
                if item.needs_box and (item.shared or self._count(b.state)[item] > 1):
                    to_object(b, item)
                    return self._conformed(item, shape, reason)
                return convert(b, item, shape.kind, reason)
        elif isinstance(shape, VirtualShape) and isinstance(item, Virtual) and len(shape.parts) == len(item.parts):
            parts = tuple(
                self._conformed(part, inner, reason) for part, inner in zip(item.parts, shape.parts, strict=True)
            )
            if any(new is not b.state.latest(old) for new, old in zip(parts, item.parts, strict=True)):
                b.state.substitute(b.state.latest(item), replace(item, parts=parts))
        return b.state.latest(item)

    def _count(self, state: State) -> Counter[Item]:
        """How many live places hold each item."""
        tops = [home.item for key, home in state.homes.items() if self.b.is_live(key) or isinstance(home.item, Virtual)]
        tops += [
            item for place, item in enumerate(state.stack) if not isinstance(self.plan.get(place, ("", None))[1], Twin)
        ]
        return Counter(part for item in tops for part in within(item))

    def _separate_aliases(self, state: State) -> None:
        """Phis would make one object that is in two places look like two objects."""
        b, counts = self.b, self._count(state)
        for place, (mode, shape) in self.plan.items():
            home = _home(b, state, place)
            if (
                home
                and mode != _IN_MEMORY
                and (isinstance(place, int) or b.is_live(place) or isinstance(home.item, Virtual))
            ):
                for item in _in_phis(home.item, shape):
                    if counts[item] > 1 and item is state.latest(item):
                        if isinstance(item, Virtual):
                            to_object(b, item)
                        elif isinstance(item, Number):
                            share(b, item)

    def open(self, first: State) -> None:
        """Make the block, and its state from that of the first path."""
        b = self.b
        self.block = b.graph.new_block()
        state = self.state = first.fork(self.block)
        twins = []
        for place, (mode, shape) in self.plan.items():
            home = _home(b, first, place)
            if isinstance(shape, Twin):
                twins.append((place, shape.place))
            elif isinstance(place, int):
                state.stack[place] = self._instance(first.stack[place], shape)
            elif mode == _IN_MEMORY:
                state.homes.pop(place, None)
            else:
                item = self._instance(home.item if home else b.null, shape)
                state.homes[place] = Home(item, self._phi(BOOL) if mode == _SOMETIMES else b.graph.true)
        for index, key in twins:
            assert isinstance(index, int) and isinstance(key, tuple)
            state.stack[index] = state.homes[key].item

    def _phi(self, result: Type) -> Value:
        phi = self.b.graph.new_value(OPS["phi"], result, [])
        phi.block = self.block
        self.block.phis.append(phi)
        return phi

    def _instance(self, first: Item, shape: Shape) -> Item:
        if isinstance(shape, BoxedShape):
            return Boxed(self._phi(shape.reference), shape.type)
        if isinstance(shape, NumberShape):
            raw = self._phi(RAW_TYPES[shape.kind])
            box = self._phi(shape.box) if shape.box else self.b.graph.null
            extra = self._phi(EXTRA_TYPES[shape.kind]) if shape.kind in EXTRA_TYPES else None
            return Number(shape.kind, raw, box, extra, shape.shared)
        if isinstance(shape, VirtualShape):
            kind, *details, count = shape.form
            parts = first.parts if isinstance(first, Virtual) else [first] * count
            return Virtual(kind, tuple(map(self._instance, parts, shape.parts)), *details)  # type: ignore[arg-type]
        return first

    def connect(self, state: State) -> None:
        b = self.b
        b.state = state
        operands: list[Value] = []
        for place, (mode, shape) in self.plan.items():
            home = _home(b, state, place)
            if mode == _SOMETIMES:
                kind = shape.kind if isinstance(shape, NumberShape) else None
                is_number = home and isinstance(home.item, Number) and home.item.kind == kind
                if not home or (home.dirty is b.graph.false and not is_number) or home.item is b.null:
                    home = Home(_dummy(b, shape), b.graph.false)
                operands += [*self._operands(home.item, shape), home.dirty]
            elif mode == _ALWAYS:
                assert home
                if isinstance(shape, BoxedShape) and isinstance(home.item, Number) and _has_memory(state, place):
                    assert not isinstance(place, int)
                    empty_slot(b, place)
                operands += self._operands(home.item, shape)
        for phi, operand in zip(self.block.phis, operands, strict=True):
            phi.args.append(operand)
        b.emit("jump")
        state.block.connect(self.block)

    def _operands(self, item: Item, shape: Shape) -> list[Value]:
        if isinstance(shape, BoxedShape):
            assert not isinstance(item, Virtual)
            return [item.value if isinstance(item, Boxed) else singleton(self.b, item)]
        if isinstance(shape, NumberShape):
            assert isinstance(item, Number) and item.kind == shape.kind
            return [item.raw, *([item.box] if shape.box else []), *filter(None, [item.extra])]
        if isinstance(shape, VirtualShape):
            assert isinstance(item, Virtual)
            return [
                value
                for part, inner in zip(item.parts, shape.parts, strict=True)
                for value in self._operands(part, inner)
            ]
        return []


def _has_dummy(shape: Shape) -> bool:
    """Whether an object of this shape can be made from zeros and None, on a path that has none."""
    if isinstance(shape, VirtualShape):
        return shape.form[0] in ("tuple", "instance", "wide") and all(map(_has_dummy, shape.parts))
    return isinstance(shape, NumberShape | BoxedShape)


def _without_boxes(shape: Shape) -> Shape:
    if isinstance(shape, VirtualShape):
        return shape._replace(parts=tuple(map(_without_boxes, shape.parts)))
    return shape._replace(box=None, shared=False) if isinstance(shape, NumberShape) else shape


def _dummy(b: Builder, shape: Shape) -> Item:
    if isinstance(shape, VirtualShape):
        return Virtual(shape.form[0], tuple(_dummy(b, part) for part in shape.parts))
    if isinstance(shape, NumberShape):
        zeros = {INT: b.const(0), FLOAT: b.const(0.0), BOOL: b.graph.false}
        extra = zeros[EXTRA_TYPES[shape.kind]] if shape.kind in EXTRA_TYPES else None
        return Number(shape.kind, zeros[RAW_TYPES[shape.kind]], b.graph.null, extra)
    return b.none


def _reason(place: Place) -> str:
    return "merge" if isinstance(place, int) else f"merge:{place[1]}"


def _in_phis(item: Item, shape: Shape) -> Iterator[Item]:
    if isinstance(shape, NumberShape | VirtualShape):
        yield item
    if isinstance(shape, VirtualShape) and isinstance(item, Virtual):
        for part, inner in zip(item.parts, shape.parts, strict=False):
            yield from _in_phis(part, inner)


def merge(b: Builder, states: list[State]) -> State:
    """Join paths that all come from earlier code."""
    first, *others = states
    if not others:
        return first
    stored: set[Place] = set()
    for _ in range(_MOST_ROUNDS):
        linked = max(state.linked for state in states)
        for state in states:
            b.state = state
            link_frames(b, linked)
        arrivals = Arrivals(stored=stored)
        while any([arrivals.note(b, state, first, first_dominates=False) for state in others]):
            pass
        meeting = Meeting(b, first, arrivals, is_loop=False)
        if not any([meeting.conform(state) for state in states]):
            break
    else:
        raise AssertionError("paths could not be made to agree")
    meeting.open(first)
    merged = meeting.state
    for state in states:
        meeting.connect(state)
        merged.safe &= state.safe
        merged.calm &= state.calm
        merged.versions = dict(merged.versions.items() & state.versions.items())
        merged.positions = dict(merged.positions.items() & state.positions.items())
        merged.resume = merged.resume if merged.resume is state.resume else None
    return merged


class Loop:
    def __init__(self, b: Builder, arrivals: Arrivals) -> None:
        """Enter the loop from the current state."""
        self.b, self.arrivals = b, arrivals
        self.is_stale = False
        entry = b.state
        link_frames(b, arrivals.linked)
        for key, (item, _) in list(entry.homes.items()):
            later = arrivals.shapes.get(key)
            if later and not later.objects and _has_memory(entry, key) and not isinstance(item, Number):
                flush(b, key)
        for _ in range(_MOST_ROUNDS):
            self.meeting = Meeting(b, entry, arrivals, is_loop=True)
            if not self.meeting.conform(entry):
                break
        else:
            raise AssertionError("a loop's entry could not be made to conform")
        b.emit("anchor", bet="hoist")
        self.meeting.open(entry)
        self.meeting.connect(entry)
        self.header = self.meeting.state
        self.header.resume, self.header.safe, self.header.positions = None, set(), {}
        self.header.versions, self.header.calm = {}, True
        b.state = self.header.fork(self.header.block)

    def close(self) -> bool:
        """Take the back edge from the current state. False if the header must be planned again."""
        b, state = self.b, self.b.state
        for _ in range(_MOST_ROUNDS):
            self.is_stale |= self.arrivals.note(b, state, self.header, first_dominates=True)
            if self.is_stale:
                return False
            if not self.meeting.conform(state):
                break
        self.meeting.connect(state)
        return True
