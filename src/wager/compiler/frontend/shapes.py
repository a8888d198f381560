"""Shapes: how an item is carried by phis where paths meet."""

from __future__ import annotations

from typing import NamedTuple

from wager.compiler.frontend.kinds import SINGLETONS, common_kind
from wager.compiler.frontend.values import Boxed, Form, Item, Virtual, is_cached_int, object_root
from wager.compiler.ir.types import MAYBE, OBJECT, Type


class NumberShape(NamedTuple):
    kind: str
    box: Type | None
    shared: bool


class BoxedShape(NamedTuple):
    type: str | None
    reference: Type


class VirtualShape(NamedTuple):
    form: Form
    parts: tuple[Shape, ...]


class Twin(NamedTuple):
    """The same virtual object as an earlier place holds."""

    place: object


Shape = NumberShape | BoxedShape | VirtualShape | Twin | None
"""None: every path brings the same item, which needs no phi."""


class HomeShape(NamedTuple):
    """What the paths bring for a variable."""

    item: Shape = None
    """For a variable in a real frame, only its numbers count."""
    dirty: bool = False
    other: bool = False
    """Some path does not bring a number."""
    partial: bool = False
    """Some path is known not to, or may leave the variable unbound."""
    objects: bool = False
    """Some path brings something other than a number that is not in memory."""
    stirred: bool = False
    """Some path has it in memory, after running foreign code."""

    def __or__(self, other: HomeShape) -> HomeShape:
        return HomeShape(join(self.item, other.item), *map(bool.__or__, self[1:], other[1:]))


def shape_of(item: Item) -> Shape:
    if isinstance(item, Virtual):
        return VirtualShape(item.form, tuple(map(shape_of, item.parts)))
    if isinstance(item, Boxed):
        return BoxedShape(item.type, item.value.type)
    is_cached = item.kind == "int" and is_cached_int(item.raw)
    has_box = item.box.constant is None and item.kind not in SINGLETONS and not is_cached
    return NumberShape(item.kind, item.box.type if has_box else None, item.shared)


def difference(item: Item, first: Item, first_dominates: bool) -> Shape:
    """The shape of an item, wherever it differs from the one that the first path brings."""
    if item is first or (
        first_dominates and object_root(first) is not None and object_root(first) is object_root(item)
    ):
        return None
    if isinstance(item, Virtual) and isinstance(first, Virtual) and item.form == first.form:
        parts = zip(item.parts, first.parts, strict=True)
        return VirtualShape(item.form, tuple(difference(part, other, first_dominates) for part, other in parts))
    return shape_of(item)


def including(shape: Shape, first: Item) -> Shape:
    """Widen a difference, so that it covers the first path's item too."""
    if isinstance(shape, VirtualShape) and isinstance(first, Virtual) and shape.form == first.form:
        return VirtualShape(shape.form, tuple(map(including, shape.parts, first.parts)))
    return shape and join(shape, shape_of(first))


def join(left: Shape, right: Shape) -> Shape:
    if left is None or right is None or left == right:
        return left or right
    if isinstance(left, NumberShape) and isinstance(right, NumberShape):
        kind, box = common_kind((left.kind, right.kind)), left.box if left.box is right.box else MAYBE
        if kind:
            return NumberShape(kind, box, left.kind == right.kind and (left.shared or right.shared))
    if isinstance(left, VirtualShape) and isinstance(right, VirtualShape) and left.form == right.form:
        parts = tuple(map(join, left.parts, right.parts))
        # An iterator's parts say how it is stepped, so they may not lose their types.
        if left.form[0] in ("tuple", "slice", "instance", "cell", "offset", "suspended", "wide") or all(
            map(_keeps_type, parts, left.parts)
        ):
            return VirtualShape(left.form, parts)
    first, second = _as_boxed(left), _as_boxed(right)
    references = {first.reference, second.reference}
    reference = MAYBE if MAYBE in references else first.reference if len(references) == 1 else OBJECT
    return BoxedShape(first.type if first.type == second.type else None, reference)


def _keeps_type(joined: Shape, original: Shape) -> bool:
    return not isinstance(joined, BoxedShape) or original is None or joined.type == _as_boxed(original).type


def _as_boxed(shape: Shape) -> BoxedShape:
    return shape if isinstance(shape, BoxedShape) else BoxedShape(None, OBJECT)
