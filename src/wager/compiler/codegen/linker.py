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
"""Gives four bytes of code, from what they were and the distance that they are to span."""


def _bits(shift: int, width: int, place: int) -> Patch:
    def patch(old: int, distance: int) -> int:
        if not -(1 << width - 1) <= distance >> shift < 1 << width - 1:
            raise ValueError("the code is too long")
        return old | (distance >> shift) % (1 << width) << place

    return patch


def _address(old: int, distance: int) -> int:
    return _bits(2, 19, 5)(old, distance) | distance % 4 << 29


class Architecture(NamedTuple):
    """Relocations are known by their numbers in ELF."""

    code_model: str
    direct: dict[int, Patch]
    calls: dict[int, Patch]
    through_slot: dict[int, Patch]
    thunk: bytes
    """Jumps through a slot."""
    thunk_relocation: tuple[int, int, int]
    """Its place, kind and addend."""


_WHOLE, _LITERAL = _bits(0, 32, 0), _bits(2, 19, 5)
ARCHITECTURE = {
    "x86_64": Architecture(
        "small", {2: _WHOLE}, {4: _WHOLE}, dict.fromkeys((9, 41, 42), _WHOLE), b"\xff\x25\0\0\0\0\xcc\xcc", (2, 9, -4)
    ),
    "aarch64": Architecture(
        "tiny",
        {273: _LITERAL, 274: _address, 279: _bits(2, 14, 5), 280: _LITERAL},
        dict.fromkeys((282, 283), _bits(2, 26, 0)),
        {309: _LITERAL},
        struct.pack("<II", 0x58000010, 0xD61F0200),  # ldr x16, slot; br x16
        (0, 309, 0),
    ),
}[MACHINE]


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
    _, direct, calls, through_slot, thunk, (thunk_place, thunk_kind, thunk_addend) = ARCHITECTURE
    code += bytes(-len(code) % 8)
    for _, kind, name, address, _ in list(relocations):
        if kind in calls and address is None and name not in thunks:
            thunks[name] = len(code)
            relocations.append((len(code) + thunk_place, thunk_kind, name, None, thunk_addend))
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
            "<I", code, offset, patch(struct.unpack_from("<I", code, offset)[0], address + addend - offset)
        )
    words = struct.pack(f"<{len(data)}q", *(0 if isinstance(word, str) else word for word in data))
    places: dict[str, list[int]] = {}
    for index, word in enumerate(data):
        if isinstance(word, str):
            places.setdefault(word, []).append(index)
    wanted = {symbol: tuple(indexes) for symbol, indexes in places.items()}
    exports = {name: address for name, address in symbols if name and "." not in name and address is not None} | {
        DATA: data_start
    }
    return Artefact(bytes(code), words, wanted, exports, (), tuple(thunks), [])
