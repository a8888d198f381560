"""Fields of C structures. One `Field` serves the runtime, the native stubs and the compiler."""

from __future__ import annotations

import ctypes

_BASE = 8
_MEMORY = memoryview((ctypes.c_char * (2**62)).from_address(_BASE)).cast("B")
_WORDS = _MEMORY.cast("q")
_VIEWS = {1: _MEMORY, 2: _MEMORY.cast("H"), 4: _MEMORY.cast("i"), 8: _WORDS}


class Field:
    """`field[address]` reads it from the structure at that address. Fields under four bytes are unsigned."""

    __slots__ = ("name", "offset", "size")

    def __init__(self, name: str, offset: int, size: int = 8) -> None:
        self.name, self.offset, self.size = name, offset, size

    def __getitem__(self, address: int) -> int:
        return _VIEWS[self.size][(address + self.offset - _BASE) // self.size]

    def __setitem__(self, address: int, value: int) -> None:
        _VIEWS[self.size][(address + self.offset - _BASE) // self.size] = value

    def __repr__(self) -> str:
        return self.name


class Fields:
    """A set of fields, reached as attributes."""

    def __init__(self, table: dict[str, tuple[int, int]]) -> None:
        vars(self).update({name: Field(name, *place) for name, place in table.items()})

    def __getattr__(self, name: str) -> Field:
        raise AttributeError(f"no field named {name}")


class Structure(Fields):
    """One of wager's own structures: a word for each name."""

    def __init__(self, names: str) -> None:
        super().__init__({name: (8 * index, 8) for index, name in enumerate(names.split())})
        self.length = 8 * len(names.split())


BYTE, HALF, INT, WORD = (Field(name, 0, size) for name, size in (("byte", 1), ("half", 2), ("int", 4), ("word", 8)))


def view(address: int, length: int) -> memoryview:
    return _MEMORY[address - _BASE : address - _BASE + length]
