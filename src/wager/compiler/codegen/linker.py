"""Links one object file into position-independent code whose only loose ends are slots."""

from __future__ import annotations

import struct
from collections.abc import Callable
from typing import Any, NamedTuple

from wager.cpython.support import MACHINE
from wager.snapshot.artefact import PAGE, Artefact

DATA = "unit_data"
"""The symbol by which code reaches its own data."""

Patch = Callable[[int, int], int]
"""Gives the bits to set in four bytes of code, from the target's address and their own."""


def _distance(target: int, place: int) -> int:
    return (target - place) % 2**32


def _branch(target: int, place: int) -> int:
    return (target - place >> 2) % 2**26


def _page(target: int, place: int) -> int:
    pages = (target >> 12) - (place >> 12)
    return pages % 4 << 29 | (pages >> 2) % 2**19 << 5


def _in_page(scale: int) -> Patch:
    return lambda target, place: target % 4096 >> scale << 10


class Architecture(NamedTuple):
    """Relocations are known by their numbers in ELF."""

    direct: dict[int, Patch]
    calls: dict[int, Patch]
    through_slot: dict[int, Patch]
    thunk: bytes
    """Jumps through a slot."""
    thunk_relocations: list[tuple[int, int, int]]
    """The place, kind and addend of each."""


ARCHITECTURES = {
    "x86_64": Architecture(
        {2: _distance},
        {4: _distance},
        dict.fromkeys((9, 41, 42), _distance),
        b"\xff\x25\0\0\0\0\xcc\xcc",
        [(2, 9, -4)],
    ),
    "aarch64": Architecture(
        {275: _page, 277: _in_page(0)}
        | {kind: _in_page(scale) for scale, kind in enumerate((278, 284, 285, 286, 299))},
        dict.fromkeys((282, 283), _branch),
        {311: _page, 312: _in_page(3)},
        struct.pack("<3I", 0x90000010, 0xF9400210, 0xD61F0200),  # adrp x16; ldr x16; br x16
        [(0, 311, 0), (4, 312, 0)],
    ),
}


def link(image: Any, data: list[int | str]) -> Artefact:
    sections = [((section.name() or b"").decode(), section.data() or b"") for section in image.sections()]
    contents = dict(sections)
    code = bytearray()
    starts: dict[str, int] = {}
    for name, content in sections:
        if name.startswith((".text", ".rodata")):
            code += bytes(-len(code) % 64)
            starts[name] = len(code)
            code += content
    symbols: list[tuple[str, int | None]] = []
    for name_at, _, _, section, value, _ in struct.iter_unpack("<IBBHQQ", contents[".symtab"]):
        name = contents[".strtab"][name_at:].partition(b"\0")[0].decode()
        home = starts.get(sections[section][0]) if 0 < section < len(sections) else None
        symbols.append((name, None if home is None else home + value))
    relocations = [
        (start + offset, kind, *symbols[index], addend)
        for name, start in starts.items()
        for offset, kind, index, addend in struct.iter_unpack("<QIIq", contents.get(".rela" + name, b""))
    ]
    thunks: dict[str, int] = {}
    direct, calls, through_slot, thunk, thunk_relocations = ARCHITECTURES[MACHINE]
    code += bytes(-len(code) % 8)
    for _, kind, name, address, _ in list(relocations):
        if kind in calls and address is None and name not in thunks:
            thunks[name] = len(code)
            relocations += [(len(code) + place, sort, name, None, addend) for place, sort, addend in thunk_relocations]
            code += thunk
    data_start = -(-len(code) // PAGE) * PAGE
    slots: dict[str, int] = {}
    for offset, kind, name, address, addend in relocations:
        if kind in through_slot:
            if name not in slots:
                slots[name] = data_start + 8 * len(data)
                data.append(name)
            address = slots[name]
        elif address is None and kind in calls:
            address = thunks[name]
        elif address is None or kind not in direct | calls:
            raise ValueError(f"relocation {kind} against {name!r}")
        patch = through_slot.get(kind) or calls.get(kind) or direct[kind]
        struct.pack_into(
            "<I", code, offset, struct.unpack_from("<I", code, offset)[0] | patch(address + addend, offset)
        )
    words = struct.pack(f"<{len(data)}q", *(0 if isinstance(word, str) else word for word in data))
    places: dict[str, list[int]] = {}
    for index, word in enumerate(data):
        if isinstance(word, str):
            places.setdefault(word, []).append(index)
    wanted = {symbol: tuple(indexes) for symbol, indexes in places.items()}
    exports = {name: address for name, address in symbols if name.isidentifier() and address is not None} | {
        DATA: data_start
    }
    return Artefact(bytes(code), words, wanted, exports, (), tuple(slots), [])
