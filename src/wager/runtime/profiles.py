"""What is known of one code object: its log, in memory that the stubs write, and its compiled units."""

from __future__ import annotations

from _weakref import ref
from time import monotonic

from wager.cpython import flow
from wager.cpython.bytecode import SUBSCRIPT_STARTS, Instruction, call_depth, decode, protected_ranges, stack_depths
from wager.cpython.layout import LOGS_STACK_TOP, PAIRED_ITERATORS
from wager.cpython.memory import WORD, view
from wager.runtime.loader import Mapping
from wager.runtime.system import allocate, c
from wager.snapshot.artefact import ROUTINE_EXITS, Artefact
from wager.snapshot.shared import CHOICE_LIMIT, IS_CALLED, MOST_SOURCES, OPERAND, PROFILE, SITE, SOURCE, UNIT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType

    from wager.snapshot.request import Order

ENTRY = -1
"""A place is a loop's header, a point at which a generator is resumed, or this for the start of the function."""
MOST_CODE_UNITS = 12000

_OPERAND_COUNTS = {
    op: count
    for count, ops in (
        (1, "unary not to_bool branch branch_or_pop get_iter unpack_sequence load_attr load_method"),
        (1, "store_global store_name store_deref set_add list_extend unpack_ex return yield convert"),
        (1, "get_delegate before_with load_special get_len"),
        (2, "binary compare contains get_item delete_item store_attr map_add"),
        (3, "set_item get_slice"),
        (4, "set_slice"),
    )
    for op in ops.split()
}


def _logged(instruction: Instruction, following: Instruction, uses_super: bool) -> list[tuple[int, int]]:
    """The place and first flags of each operand that the compiler will ask about."""
    if instruction.op in ("call", "call_keywords"):
        depth = call_depth(instruction)
        second = (0, 2) if instruction.op == "call" else (1, 3)  # The class of `isinstance`, or the key of `min`.
        return [(place, IS_CALLED * (place >= depth or (place, depth) == second)) for place in range(depth + 2)]
    if instruction.op == "move":
        stores = instruction.arg[0]
        return [(place, 0) for place in (*range(len(stores)), *(~index for index in stores))]
    if instruction.op == "for_iter":
        return [(int(PAIRED_ITERATORS), IS_CALLED), *((SOURCE + index, 0) for index in range(MOST_SOURCES))]
    if instruction.op in ("send", "call_exit"):
        return [(instruction.arg or 1 + PAIRED_ITERATORS, IS_CALLED)]
    if instruction.op == "return" and instruction.arg is not None:
        return []
    if instruction.op == "call_star":
        return [(place, IS_CALLED) for place in range(3 + instruction.arg)]
    if instruction.op == "load_super":
        return [(0, 0), (1, IS_CALLED), (2, 0)]
    if instruction.op in ("load_attr", "load_method"):
        return [(0, IS_CALLED), *[(SOURCE, IS_CALLED), (SOURCE + 1, 0)] * uses_super]
    if instruction.op == "format" or (
        instruction.op == "build_tuple" and following.op in ("return", *SUBSCRIPT_STARTS) and instruction.arg < 5
    ):
        return [
            (place, 0) for place in range(1 + instruction.arg[1] if instruction.op == "format" else instruction.arg)
        ]
    return [(place, 0) for place in range(_OPERAND_COUNTS.get(instruction.op, 0))]


def operands_of(site: int) -> range:
    first = site + SITE.operands.offset
    return range(first, first + SITE.operand_count[site] * OPERAND.length, OPERAND.length)


def choices_at(first: int) -> list[int]:
    """The addresses of the words in use, in one of an operand's short lists."""
    return [slot for slot in range(first, first + 8 * CHOICE_LIMIT, 8) if WORD[slot]]


class Unit:
    def __init__(
        self,
        artefact: Artefact,
        mapping: Mapping,
        profiles: list[Profile],
        losses_known: dict[Profile, dict[tuple[int, str], int]],
        kept: list[CodeType],
    ) -> None:
        self.mapping, self.guards = mapping, artefact.guards
        self.profiles = profiles
        """Those of the snapshot's codes."""
        self.inlined = list(dict.fromkeys(profiles[index] for index in artefact.inlined))
        self.losses_known, self._kept = losses_known, kept
        self.is_draft, self.replaces_draft = artefact.is_draft, False
        self.is_skimped = False
        """Funds ran out before all of its callees had been looked into."""
        self.failures_seen, self.made_at = 0, monotonic()
        self.order: Order | None = None
        """Kept only for a report."""
        self.saving = artefact.saving
        UNIT.saving[mapping.data] = int(100 * self.saving)
        self.is_closed = False
        """Entering it from the interpreter costs more than it saves. Other units still call it."""
        self._counts = view(mapping.data + UNIT.counters.offset, 8 * len(self.guards)).cast("q")
        UNIT.function[mapping.data], UNIT.profile[mapping.data] = mapping.exports["unit"], profiles[0].address

    @property
    def entries(self) -> int:
        return UNIT.entries[self.mapping.data]

    @property
    def crossings(self) -> int:
        """Entries from the interpreter."""
        return UNIT.crossings[self.mapping.data]

    @property
    def seconds(self) -> float:
        """Spent in its own code, by sampling."""
        return UNIT.nanoseconds[self.mapping.data] / 1e9

    @property
    def failure_count(self) -> int:
        return UNIT.failures[self.mapping.data]

    def forced_exits(self) -> list[int]:
        """For each exit that `--force-exits` can take, how often it did."""
        return [count for count, guard in zip(self._counts, self.guards, strict=True) if guard[2] == "forced"]

    def failures(self, leaving_out: tuple[str, ...] = ROUTINE_EXITS) -> dict[tuple[Profile, int, str], int]:
        counts: dict[tuple[Profile, int, str], int] = {}
        for count, (code, offset, reason) in zip(self._counts, self.guards, strict=True):
            if count and reason not in leaving_out:
                key = self.profiles[code], offset, reason
                counts[key] = counts.get(key, 0) + count
        return counts


class Profile:
    def __init__(self, code: CodeType, is_ours: bool) -> None:
        self.code, self.code_address = ref(code), id(code)
        self.name, self.filename, self.first_line = code.co_qualname, code.co_filename, code.co_firstlineno
        self.flags = code.co_flags
        length = len(code.co_code) // 2
        self.is_too_long = length > MOST_CODE_UNITS
        self.instructions = [] if is_ours or self.is_too_long else decode(code)
        self.flow = flow.Flow(self.instructions, protected_ranges(code))
        self.resumptions = [place for place in flow.resumptions(self.instructions) if place not in self.flow.loops]
        self.address = allocate(PROFILE.sites.offset + 8 * length)
        self.sites: dict[int, int] = {}
        self._add_sites(code.co_names)
        if not LOGS_STACK_TOP:
            for offset, depth in stack_depths(code, self.instructions).items():
                if offset in self.sites:
                    SITE.depth[self.sites[offset]] = depth
        self.units: dict[int, Unit] = {}
        self.history: list[tuple[int, Unit | str]] = []
        """For each compilation, its place and its unit or the reason why there is none."""
        self.refused: set[int] = set()
        self.failures: dict[tuple[int, str], int] = {}
        self.counts_seen: dict[int, int] = {}
        self.is_asked_for = False
        self.idle_logs = self.slow_logs = 0
        self._log_started, self._budget = 0.0, 0

    def _add_sites(self, names: tuple[str, ...]) -> None:
        if not self.instructions:
            return
        first, uses_super = flow.first_statement(self.instructions), "super" in names
        leaders = {first, *self.resumptions, *self.flow.loops, *self.flow.handler_at.values()}
        for instruction in self.instructions:
            if instruction.target is not None:
                leaders |= {instruction.target, instruction.next}
        wanted: dict[int, list[tuple[int, int]]] = {ENTRY: []} | {
            instruction.start: operands
            for instruction in self.instructions
            if instruction.start >= first
            and (
                (operands := _logged(instruction, self.flow.at.get(instruction.next, instruction), uses_super))
                or instruction.start in leaders
                or instruction.op in ("unsupported", "return")
            )
        }
        site = allocate(sum(SITE.operands.offset + len(operands) * OPERAND.length for operands in wanted.values()))
        for offset, operands in wanted.items():
            self.sites[offset] = site
            (PROFILE.entry if offset == ENTRY else PROFILE.sites)[self.address + 8 * max(offset, 0)] = site
            SITE.operand_count[site], SITE.is_loop[site] = len(operands), offset in self.flow.loops
            site += SITE.operands.offset
            if operands and self.flow.at[offset].op == "store_attr":
                OPERAND.name[site] = id(names[self.flow.at[offset].arg])
            for place, flags in operands:
                OPERAND.place[site], OPERAND.flags[site] = place, flags
                site += OPERAND.length

    @property
    def is_logging(self) -> bool:
        return PROFILE.budget[self.address] > 0

    def begin_log(self, budget: int) -> None:
        PROFILE.budget[self.address] = self._budget = budget
        self._log_started = monotonic()

    def end_log(self) -> float:
        """Gives the instructions that were logged in a second."""
        spent, PROFILE.budget[self.address] = self._budget - max(PROFILE.budget[self.address], 0), 0
        return spent / (monotonic() - self._log_started) if 4 * spent > self._budget else 0

    def count(self, place: int) -> int:
        return SITE.count[self.sites[place]]

    @property
    def entrance_count(self) -> int:
        """How often the log has seen it called or resumed."""
        return sum(map(self.count, flow.entrances(self.instructions)))

    def line_at(self, offset: int) -> int:
        code = self.code()
        lines = (line for start, end, line in code.co_lines() if start <= 2 * offset < end) if code else iter(())
        return next(lines, None) or self.first_line

    def title(self, place: int) -> str:
        kind = "" if place == ENTRY else "loop in " if place in self.flow.loops else "resumption of "
        return f"{self.filename}:{self.line_at(place)}: {kind}{self.name}"

    def attempts(self, place: int) -> int:
        return sum(other == place and not getattr(unit, "replaces_draft", False) for other, unit in self.history)

    def refuse(self, place: int, reason: str) -> None:
        self.refused.add(place)
        self.history.append((place, reason))

    def install(self, place: int, unit: Unit | None) -> None:
        SITE.unit[self.sites[place]] = unit.mapping.data if unit else 0
        self.units.pop(place, None)
        if unit:
            self.units[place] = unit

    def free(self) -> None:
        """The code object has died, so none of its units can be running."""
        for site in self.sites.values():
            for operand in operands_of(site):
                for slot in choices_at(operand + OPERAND.types.offset) + choices_at(operand + OPERAND.callees.offset):
                    if not WORD[slot] & 1:
                        c.Py_DecRef(WORD[slot])
        for _, unit in self.history:
            if isinstance(unit, Unit):
                unit.mapping.close()
        self.history.clear()
        self.units.clear()
        c.free(self.sites.get(ENTRY, 0))
        c.free(self.address)
