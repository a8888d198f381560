"""C functions, called with words. Only those made by `blocking` give up the GIL."""

from __future__ import annotations

import ctypes
from itertools import repeat, starmap

from wager.cpython.memory import WORD, Fields, view
from wager.snapshot.shared import G

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

STATUS = Fields({"owner": (20, 4), "mode": (28, 2), "inode": (32, 8), "size": (40, 8)})
"""What `statx` gives."""
STATUS_LENGTH, OF_DESCRIPTOR, BASIC_FIELDS = 256, 0x1000, 0x7FF
_Word = ctypes.c_ssize_t
_HOLDING, _RELEASING = ctypes.PYFUNCTYPE(_Word, *[_Word] * 7), ctypes.CFUNCTYPE(_Word, *[_Word] * 7)
_dlsym = ctypes.PYFUNCTYPE(_Word, _Word, ctypes.c_char_p)(("dlsym", ctypes.pythonapi))
_object_in = ctypes.py_object.from_address
_BYTES_START = bytes.__basicsize__ - 1
Routine = ctypes.CFUNCTYPE(_Word, _Word)


def address_of(name: str, library: int = 0) -> int:
    address: int = _dlsym(library, name.encode())
    return address


def function_at(address: int, blocking: bool = False) -> Callable[..., int]:
    """Bytes are passed by address."""
    function = (_RELEASING if blocking else _HOLDING)(address)

    def call(*arguments: int | bytes) -> int:
        words = [word if isinstance(word, int) else id(word) + _BYTES_START for word in arguments]
        result: int = function(*words, *[0] * (7 - len(words)))
        return result

    return call


def repeated_blocking_call(name: str, *arguments: int) -> Iterator[int]:
    return starmap(_RELEASING(address_of(name)), repeat((*arguments, *[0] * (7 - len(arguments)))))


class _Library:
    def __init__(self, blocking: bool) -> None:
        self._blocking = blocking

    def __getattr__(self, name: str) -> Callable[..., int]:
        address = address_of(name)
        if not address:
            raise AttributeError(f"no C function named {name}")
        function = vars(self)[name] = function_at(address, self._blocking)
        return function


c, blocking = _Library(blocking=False), _Library(blocking=True)


def as_int(word: int) -> int:
    """The C int in a result's low half."""
    return (word + 2**31) % 2**32 - 2**31


def allocate(length: int) -> int:
    address = c.calloc(1, length)
    if not address:
        raise MemoryError
    return address


def words(values: list[int]) -> int:
    address = allocate(8 * len(values))
    for index, value in enumerate(values):
        WORD[address + 8 * index] = value
    return address


def write(address: int, data: bytes) -> None:
    view(address, len(data))[:] = data


def object_in(slot: int) -> Any:
    """The object whose address this word holds."""
    return _object_in(slot).value


def c_string(address: int) -> bytes:
    return bytes(view(address, c.strlen(address)))


SHARED = allocate(G.length)
