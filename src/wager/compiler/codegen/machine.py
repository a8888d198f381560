"""From LLVM text to position-independent machine code whose only loose ends are slots."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import llvmlite.binding as llvm

from wager.snapshot.artefact import PAGE, Artefact, Guard

DATA = "unit_data"
"""The symbol by which code reaches its own data."""

LONGEST_AT_ONCE = 60_000
_PC_RELATIVE, _CALL, _THROUGH_SLOT = (2,), (4,), (9, 41, 42)
_JUMP_THROUGH_SLOT = b"\xff\x25\0\0\0\0\xcc\xcc"


llvm.set_option("", "-disable-post-ra")  # A tenth of the time, for an order that the processor makes anyway.


@cache
def target_machine(level: int) -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    processor = {"cpu": llvm.get_host_cpu_name(), "features": llvm.get_host_cpu_features().flatten()}
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(opt=level, reloc="pic", codemodel="small", **processor)


class Assembly(NamedTuple):
    """LLVM's input, and all else that goes into an artefact."""

    text: str
    passes: Sequence[str]
    data: Sequence[int | str] = ()
    guards: Sequence[Guard] = ()
    inlined: Sequence[int] = ()
    notes: str = ""
    saving: float = 0.0
    is_for_tests: bool = False

    def assemble(self, polishes: bool = False) -> Artefact:
        """Optimising takes LLVM ten times as long, so a long text first gets a draft."""
        is_quick = self.is_for_tests or (not polishes and len(self.text) > LONGEST_AT_ONCE)
        artefact = assemble(self.text, () if is_quick else self.passes, self.data, level=0 if is_quick else 2)
        artefact.guards, artefact.inlined, artefact.notes = tuple(self.guards), list(self.inlined), self.notes
        artefact.saving, artefact.is_draft = self.saving, is_quick and not self.is_for_tests
        return artefact


def assemble(text: str, passes: Sequence[str], data: Sequence[int | str] = (), level: int = 2) -> Artefact:
    """`data` holds words and symbols. `level` is LLVM's effort in generating code."""
    machine = target_machine(level)
    with llvm.create_context() as context:
        module = llvm.parse_assembly(text, context)
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        if level or data:
            module.verify()
        if passes:
            manager = llvm.create_new_module_pass_manager()
            for name in passes:
                getattr(manager, f"add_{name}_pass")()
            manager.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
        image = machine.emit_object(module)
        module.close()
    return _link(llvm.ObjectFileRef.from_data(image), list(data))


def _link(image: Any, data: list[int | str]) -> Artefact:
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
    for _, kind, name, address, _ in list(relocations):
        if kind in _CALL and address is None and name not in thunks:
            thunks[name] = len(code)
            relocations.append((len(code) + 2, _THROUGH_SLOT[0], name, None, -4))
            code += _JUMP_THROUGH_SLOT
    data_start = -(-len(code) // PAGE) * PAGE
    slots: dict[str, int] = {}
    for offset, kind, name, address, addend in relocations:
        if kind in _THROUGH_SLOT:
            if name not in slots:
                slots[name] = data_start + 8 * len(data)
                data.append(name)
            address = slots[name]
        elif address is None and kind in _CALL:
            address = thunks[name]
        elif address is None or kind not in _PC_RELATIVE + _CALL:
            raise ValueError(f"relocation {kind} against {name!r}")
        struct.pack_into("<i", code, offset, address + addend - offset)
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
