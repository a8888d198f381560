"""Turns the timesheet and the profiles into the plain data that every form of the report shows."""

from __future__ import annotations

import linecache
import sys
from collections import Counter, defaultdict
from time import monotonic
from typing import Any

from wager import __version__
from wager.cpython.bytecode import Instruction
from wager.report import causes
from wager.report.causes import Cause
from wager.report.sources import Source
from wager.runtime.profiles import ENTRY, Profile, Unit
from wager.runtime.timesheet import Timesheet
from wager.snapshot.artefact import ROUTINE_EXITS

COMPILED, INTERPRETER, C = KINDS = "compiled", "interpreter", "c"
MOST_LISTED, LEAST_SHARE = 8, 0.02


class Findings:
    def __init__(self, timesheet: Timesheet, profiles: list[Profile]) -> None:
        self.timesheet, self.profiles = timesheet, profiles
        self.units = [
            (profile, place, unit) for profile in profiles for place, unit in profile.history if isinstance(unit, Unit)
        ]
        self.totals: dict[str, float] = dict.fromkeys(KINDS, 0.0)
        self.by_place: dict[tuple[Profile, int], dict[str, float]] = defaultdict(lambda: dict.fromkeys(KINDS, 0.0))
        self.by_line: dict[tuple[str, int], float] = defaultdict(float)
        self.slow: dict[tuple[Profile, Cause], float] = defaultdict(float)
        self._sources: dict[Profile, Source | None] = {}
        self._known = {profile.code_address: profile for profile in profiles if profile.code()}
        self._interpreted: dict[Profile, dict[int, float]] = defaultdict(lambda: defaultdict(float))
        by_address = {unit.mapping.data: (profile, place, unit) for profile, place, unit in self.units}
        self._hosts = {
            callee: (profile, profile.line_at(max(place, 0)))
            for profile, place, unit in self.units
            for callee in unit.inlined
            if not callee.history and self.source(profile)
        }
        """For code that has been compiled only as part of its caller."""
        for (unit, code, offset), seconds in timesheet.seconds.items():
            if unit in by_address:
                self._add_compiled(*by_address[unit], seconds)
            else:
                self._add_other(code, offset, seconds)
        for profile, lines in self._interpreted.items():
            self._blame(profile, lines)

    def source(self, profile: Profile) -> Source | None:
        if profile not in self._sources:
            code = profile.code()
            self._sources[profile] = code and Source(profile, code)
        return self._sources[profile]

    def _add(self, kind: str, profile: Profile, place: int, seconds: float) -> None:
        self.totals[kind] += seconds
        self.by_place[profile, place][kind] += seconds

    def _add_compiled(self, profile: Profile, place: int, unit: Unit, seconds: float) -> None:
        """Machine code is not sampled by line, so its time is spread by the log's counts."""
        self._add(COMPILED, profile, place, seconds)
        parts = [(profile, profile.flow.inside(place) if place in profile.flow.loops else profile.instructions)]
        parts += [(callee, callee.instructions) for callee in unit.inlined if callee is not profile]
        counts = [
            (source, each, count)
            for owner, instructions in parts
            if (source := self.source(owner))
            for each in instructions
            if (count := source.count(each))
        ]
        total, most = sum(count for *_, count in counts), max((count for *_, count in counts), default=0)
        for source, each, count in counts:
            self.by_line[source.profile.filename, source.line_of(each)] += seconds * count / total
        costly = [
            (source.profile, cause)
            for source, each, count in counts
            if count * 8 > most and (cause := causes.costly_operation(source, each))
        ]
        for key in costly:
            self.slow[key] += seconds / len(costly)

    def _add_other(self, address: int, offset: int, seconds: float) -> None:
        if address not in self._known and address in self.timesheet.codes:
            self._known[address] = Profile(self.timesheet.codes[address], is_ours=False)
        profile = self._known.get(address)
        source = profile and self.source(profile)
        if not profile or not source:
            self.totals[INTERPRETER] += seconds
            return
        instruction = source.instruction_at(offset)
        cause = instruction and causes.time_in_c(source, instruction)
        line = source.line_of(instruction) if instruction else profile.line_at(offset)
        rank = profile.flow.rank.get(instruction.start, -1) if instruction else -1
        loop = next((header for header, ranks in profile.flow.loops.items() if rank in ranks), ENTRY)
        self._add(C if cause else INTERPRETER, profile, ENTRY if ENTRY in profile.units else loop, seconds)
        self.by_line[profile.filename, line] += seconds
        if cause and profile not in self._hosts:
            self.slow[profile, cause] += seconds
        else:
            host, line = self._hosts.get(profile, (profile, line))
            self._interpreted[host][line] += seconds

    def _blame(self, profile: Profile, lines: dict[int, float]) -> None:
        """A function's time in the interpreter has one cause, which may lie in code that it has taken in."""
        source, seconds, failures = self.source(profile), sum(lines.values()), causes.failures_of(profile)
        assert source
        for (owner, offset, reason), count in failures.most_common(1):
            guilty, compilations = self.source(owner), max(profile.attempts(place) for place, _ in profile.history)
            cause = guilty and causes.failed_guard(guilty, offset, reason, count, compilations)
            if cause and (count > causes.MANY_FAILURES or compilations > 1):
                is_cured = profile.units and not any(
                    unit.failures(causes.EVERYDAY).get((owner, offset, reason)) for unit in profile.units.values()
                )
                self.slow[owner, cause._replace(remedy=f"{cause.remedy} {causes.ADAPTED}") if is_cured else cause] += (
                    seconds
                )
                return
        self.slow[profile, causes.why_interpreted(source, max(lines, key=lines.__getitem__))] += seconds

    def summary(self) -> dict[str, Any]:
        total = sum(self.totals.values())
        hottest = sorted(self.by_place.items(), key=lambda entry: -sum(entry[1].values()))[:MOST_LISTED]
        alike: dict[tuple[Profile, int, str], tuple[Profile, Cause]] = {}
        merged: dict[tuple[Profile, Cause], float] = defaultdict(float)
        for (profile, cause), seconds in sorted(self.slow.items(), key=lambda entry: -entry[1]):
            merged[alike.setdefault((profile, cause.line, cause.remedy), (profile, cause))] += seconds
        slowest = sorted(merged.items(), key=lambda entry: -entry[1])[:MOST_LISTED]
        return {
            "wager": __version__,
            "python": sys.version.split()[0],
            "command": list(map(str, sys.orig_argv[1:])),
            "run_seconds": monotonic() - self.timesheet.started,
            "seconds": self.totals,
            "slow_lines": [
                {"file": profile.filename, "function": profile.name, "seconds": seconds, **cause._asdict()}
                for (profile, cause), seconds in slowest
                if seconds > LEAST_SHARE * total
            ],
            "hottest": [
                {"place": profile.title(place), "seconds": seconds}
                for (profile, place), seconds in hottest
                if sum(seconds.values()) > LEAST_SHARE * total
            ],
        }

    def details(self) -> dict[str, Any]:
        """What only the files have room for."""
        compilations = [
            {
                "place": profile.title(place),
                "at": unit.made_at - self.timesheet.started,
                "seconds": self.timesheet.seconds.get((unit.mapping.data, 0, 0), 0.0),
                "entries": unit.entries,
                "failures": unit.failure_count,
                "inlines": [callee.name for callee in unit.inlined],
                "is_draft": unit.is_draft,
                "order": unit.order and (unit.order.facts, unit.order.hints),
            }
            for profile, place, unit in sorted(self.units, key=lambda entry: entry[2].made_at)
        ]
        return {"compilations": compilations, "failures": self.timesheet.failures, "lines": self._lines()}

    def _lines(self) -> dict[str, list[dict[str, Any]]]:
        """For each file, the lines of the functions that have been compiled or have taken time."""
        guards: dict[tuple[str, int], Counter[str]] = defaultdict(Counter)
        for *_, unit in self.units:
            failed = unit.failures()
            for index, offset, reason in set(unit.guards):
                owner = unit.profiles[index]
                if reason not in ROUTINE_EXITS:
                    guards[owner.filename, owner.line_at(offset)][causes.explain(reason)] += failed.get(
                        (owner, offset, reason), 0
                    )
        shown = {owner for *_, unit in self.units for owner in (unit.profiles[0], *unit.inlined)} | {
            profile for profile, _ in self.by_place
        }
        files: dict[str, dict[int, list[str]]] = defaultdict(dict)
        for source in filter(None, map(self.source, shown)):
            for each in source.profile.instructions:
                lines = files[source.profile.filename]
                lines.setdefault(source.line_of(each), []).extend(_types_seen(source, each))
        heat = {name: sum(seconds for (other, _), seconds in self.by_line.items() if other == name) for name in files}
        return {
            name: [
                {
                    "line": number,
                    "text": linecache.getline(name, number).rstrip(),
                    "seconds": self.by_line.get((name, number), 0.0),
                    "types": list(dict.fromkeys(types)),
                    "guards": dict(guards.get((name, number), ())),
                }
                for number, types in sorted(files[name].items())
            ]
            for name in sorted(files, key=lambda name: -heat[name])
        }


def _types_seen(source: Source, instruction: Instruction) -> list[str]:
    name, operands = (
        source.stored_name(instruction),
        [" or ".join(names) for names, _ in source.operands(instruction) if names],
    )
    if name and operands:
        return [f"{name}: {operands[0]}"]
    is_operator = instruction.op in ("binary", "compare") and len(operands) == 2
    return [f"{operands[1]} {instruction.arg[0]} {operands[0]}"] if is_operator else []
