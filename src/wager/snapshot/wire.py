"""Plain records, and their form as bytes. `marshal` is used because it costs the program no imports."""

from __future__ import annotations

from marshal import dumps, loads

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, ClassVar, Self, dataclass_transform
else:

    def dataclass_transform():
        return lambda cls: cls


_RECORDS: dict[str, type[Record]] = {}
HEADER_LENGTH = 8
_CANONICAL = 2
"""Later versions of `marshal` write equal values differently, depending on what else refers to them."""
_LEAVES = frozenset([int, str, bool, float, complex, bytes, tuple, type(None)])


@dataclass_transform()
class Record:
    """Subclasses list their fields as annotations, as dataclasses do. Records may lie in lists and dicts."""

    HINTS: ClassVar[tuple[str, ...]] = ()
    """Fields that only guide bets. Code that was compiled with other values in them is still correct."""
    RECURS: ClassVar[bool] = False
    """One record lies in many places of a message. It holds no hints."""
    _FIELDS: ClassVar[tuple[str, ...]]

    def __init_subclass__(cls) -> None:
        _RECORDS[cls.__name__], cls._FIELDS = cls, tuple(cls.__annotations__)

    def __init__(self, *values: object, **named: object) -> None:
        vars(self).update(zip(self._FIELDS, values), **named)  # noqa: B905

    def but(self, **changes: object) -> Self:
        return type(self)(**vars(self) | changes)

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other) and vars(self) == vars(other)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({vars(self)})"


def _flatten(value: Any, hints: list[Any], earlier: dict[int, dict[Any, int]]) -> Any:
    kind = type(value)
    if kind is list:
        return [item if type(item) in _LEAVES else _flatten(item, hints, earlier) for item in value]
    if id(value) in earlier:
        return earlier[id(value)]
    flat = value.copy() if kind is dict else {...: kind.__name__, **vars(value)}
    for key, item in flat.items():
        if item and type(item) not in _LEAVES:
            flat[key] = _flatten(item, hints, earlier)
    if kind is not dict:
        for name in kind.HINTS:
            hints.append(flat.pop(name, None))
        if kind.RECURS:
            earlier[id(value)] = {...: len(earlier)}
    return flat


def _revive(value: Any, hints: Iterator[Any], earlier: list[Record]) -> Any:
    if type(value) is list:
        return [item if type(item) in _LEAVES else _revive(item, hints, earlier) for item in value]
    name = value.pop(..., None)
    if type(name) is int:
        return earlier[name]
    items = {key: item if type(item) in _LEAVES else _revive(item, hints, earlier) for key, item in value.items()}
    if not name:
        return items
    record = _RECORDS[name](**items, **{hint: next(hints) for hint in _RECORDS[name].HINTS})
    if record.RECURS:
        earlier.append(record)
    return record


def pack(message: Any) -> tuple[bytes, bytes]:
    """A message's facts, and its hints."""
    hints: list[Any] = []
    return dumps(_flatten([message], hints, {}), _CANONICAL), dumps(hints)


def unpack(facts: bytes, hints: bytes) -> Any:
    return _revive(loads(facts), iter(loads(hints)), [])[0]


def encode(message: Any) -> bytes:
    """The message, after its length."""
    body = dumps(pack(message))
    return len(body).to_bytes(HEADER_LENGTH, "little") + body


def body_length(header: bytes) -> int:
    return int.from_bytes(header[:HEADER_LENGTH], "little")


def decode(body: bytes) -> Any:
    return unpack(*loads(body))
