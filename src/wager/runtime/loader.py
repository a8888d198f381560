"""Maps linked code into memory, and fills its slots."""

from __future__ import annotations

import os

from wager.cpython.memory import view
from wager.cpython.support import MACHINE
from wager.runtime.system import address_of, as_int, c, function_at, write
from wager.snapshot.artefact import PAGE, Artefact

_READ_WRITE, _READ_EXECUTE, _PRIVATE_ANONYMOUS, _BIND_NOW = 3, 5, 0x22, 2


_FIRST_ADDRESSES = {"trace_function": "on_trace", "frame_hook": "on_frame"}
"""Hooks are known by their addresses, so those stay when the stubs are replaced."""
_LONGEST_JUMP = 2**26 if MACHINE == "aarch64" else 2**30


def _jump(distance: int) -> bytes:
    if MACHINE == "aarch64":
        return (0x14000000 | distance // 4 % 2**26).to_bytes(4, "little")
    return b"\xe9" + (distance - 5).to_bytes(4, "little", signed=True)


def _publish(start: int, length: int) -> bool:
    """Make new code executable, and visible to the processor's instruction cache."""
    if MACHINE == "aarch64":
        function_at(_c_symbol("__clear_cache"))(start, start + length)
    return not as_int(c.mprotect(start, length, _READ_EXECUTE))


class Mapping:
    total_length = 0

    def __init__(self, artefact: Artefact, *tables: dict[str, int]) -> None:
        """A symbol is the artefact's own, or in one of the tables, or a name in C."""
        data_start = -(-len(artefact.code) // PAGE) * PAGE
        self.length = max(data_start + len(artefact.data), PAGE)  # A batch of stubs may turn out to be empty.
        self.start = c.mmap(0, self.length, _READ_WRITE, _PRIVATE_ANONYMOUS, -1, 0)
        if self.start == -1:
            raise MemoryError
        Mapping.total_length += self.length
        self.data, self.imports = self.start + data_start, artefact.calls
        self.exports = {name: self.start + offset for name, offset in artefact.exports.items()}
        self.exports |= {
            alias: self.exports[name]
            for alias, name in _FIRST_ADDRESSES.items()
            if name in self.exports and alias not in tables[0]
        }
        write(self.start, artefact.code)
        write(self.data, artefact.data)
        words, known = view(self.data, len(artefact.data)).cast("q"), dict[str, int]()
        for table in (*reversed(tables), self.exports):
            known |= table
        for symbol, indexes in artefact.slots.items():
            value = known[symbol] if symbol in known else _c_symbol(symbol)
            for index in indexes:
                words[index] = value
        if not _publish(self.start, data_start):
            raise PermissionError("the system does not allow new machine code")

    def redirect(self, better: Mapping) -> None:
        """Make each function jump to its namesake. Calls that are under way finish as they began."""
        length = self.data - self.start
        if abs(better.start - self.start) > _LONGEST_JUMP or as_int(
            c.mprotect(self.start, length, _READ_WRITE | _READ_EXECUTE)
        ):
            return
        for name, address in self.exports.items():
            if address < self.data and name in better.exports:
                write(address, _jump(better.exports[name] - address))
        _publish(self.start, length)

    def name_for_perf(self, title: str) -> None:
        """Without a title, these are stubs. The file's name and form are perf's."""
        starts = sorted((address, name) for name, address in self.exports.items() if address <= self.data)
        names = {
            name: f"wager stub {name}" if not title else title if name == "unit" else f"callee of {title}"
            for _, name in starts
        }
        lines = [
            f"{start:x} {end - start:x} {' '.join(names[name].splitlines())}\n"
            for (start, name), (end, _) in zip(starts, starts[1:])  # noqa: B905, RUF007
        ]
        flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW | os.O_CLOEXEC | os.O_NONBLOCK
        if (descriptor := as_int(c.open(b"/tmp/perf-%d.map" % os.getpid(), flags, 0o600))) >= 0:
            text = "".join(lines).encode(errors="replace")
            c.write(descriptor, text, len(text))
            c.close(descriptor)

    def close(self) -> None:
        Mapping.total_length -= self.length
        c.munmap(self.start, self.length)


def _c_symbol(name: str) -> int:
    # Division in 128 bits and clearing the instruction cache are left to the C compiler's own library.
    address = address_of(name) or address_of(name, c.dlopen(b"libgcc_s.so.1", _BIND_NOW))
    if not address:
        raise LookupError(f"this build of CPython does not export {name}")
    return address
