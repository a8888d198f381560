"""Plain records, and their form as bytes. `marshal` is used because it costs the program no imports."""

from __future__ import annotations

from marshal import dumps, loads

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, dataclass_transform
else:

    def dataclass_transform():
        return lambda cls: cls


_RECORDS: dict[str, type[Record]] = {}
HEADER_LENGTH = 8
_CANONICAL = 2
"""Later versions of `marshal` write equal values differently, depending on what else refers to them."""


@dataclass_transform()
class Record:
    """Subclasses list their fields as annotations, as dataclasses do. Records may lie in lists and dicts."""

    def __init_subclass__(cls) -> None:
        _RECORDS[cls.__name__] = cls

    def __init__(self, *values: object, **named: object) -> None:
        vars(self).update(zip(type(self).__annotations__, values, strict=False), **named)

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other) and vars(self) == vars(other)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({vars(self)})"


def _flatten(value: Any) -> Any:
    if isinstance(value, Record):
        return {...: type(value).__name__} | _flatten(vars(value))
    if type(value) is list:
        return [_flatten(item) for item in value]
    if type(value) is dict:
        return {key: _flatten(item) for key, item in value.items()}
    return value


def _revive(value: Any) -> Any:
    if type(value) is list:
        return [_revive(item) for item in value]
    if type(value) is dict:
        name = value.pop(..., None)
        items = {key: _revive(item) for key, item in value.items()}
        return _RECORDS[name](**items) if name else items
    return value


def encode(message: Any) -> bytes:
    """The message, after its length."""
    body = dumps(_flatten(message), _CANONICAL)
    return len(body).to_bytes(HEADER_LENGTH, "little") + body


def body_length(header: bytes) -> int:
    return int.from_bytes(header[:HEADER_LENGTH], "little")


def decode(body: bytes) -> Any:
    return _revive(loads(body))
