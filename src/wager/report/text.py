"""`--report`: what was compiled, what was not and why, and which guards failed."""

from __future__ import annotations

import os
from collections import Counter

from wager.runtime.policy import MOST_ATTEMPTS
from wager.runtime.profiles import ENTRY, MOST_CODE_UNITS, Profile, Unit
from wager.snapshot.artefact import REASONS

TITLE = "wager report"


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def _position(profile: Profile, offset: int) -> str:
    code = profile.code()
    lines = (line for start, end, line in code.co_lines() if start <= 2 * offset < end) if code else iter(())
    return f"{profile.filename}:{next(lines, None) or profile.first_line}"


def _place(profile: Profile, place: int) -> str:
    kind = "" if place == ENTRY else "loop in " if place in profile.flow.loops else "resumption of "
    return f"{_position(profile, place)}: {kind}{profile.name}"


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count:,} times"


def _explain(reason: str) -> str:
    return REASONS[reason.removesuffix("/hoist").partition(":")[0]]


def report_lines(profiles: list[Profile], trouble: str | None) -> list[str]:
    compiled, refused = [], [f"anything more: {trouble}"] if trouble else []
    failures: Counter[tuple[str, str]] = Counter()
    for profile in profiles:
        if profile.is_too_long:
            refused.append(f"{_place(profile, ENTRY)}: it is longer than {MOST_CODE_UNITS:,} code units")
        for place in dict.fromkeys(place for place, _ in profile.history):
            outcomes = [outcome for other, outcome in profile.history if other == place]
            units = [outcome for outcome in outcomes if isinstance(outcome, Unit)]
            if units:
                entries = sum(unit.entries for unit in units)
                inlined = ", ".join(callee.name for callee in units[-1].inlined)
                forced = units[-1].forced_exits()
                summary = (
                    f"compiled {_times(sum(not unit.replaces_draft for unit in units))}, entered {_times(entries)}"
                    + f", forced {sum(map(bool, forced))} of {len(forced)} exits" * bool(forced)
                    + ", taken out since it did not pay" * units[-1].is_closed
                    + f", inlines {inlined}" * bool(inlined)
                )
                compiled.append(f"{_place(profile, place)}: {summary}")
            if units and units[-1].is_closed and profile.attempts(place) >= MOST_ATTEMPTS:
                refused.append(f"{_place(profile, place)}: the limit of {MOST_ATTEMPTS} compilations was reached")
            if isinstance(outcomes[-1], str):
                refused.append(f"{_place(profile, place)}: {outcomes[-1]}")
            for unit in units:
                for (owner, offset, reason), count in unit.failures().items():
                    failures[f"{_position(owner, offset)}: {owner.name}", _explain(reason)] += count
    failed = [f"{where}: {why}, {_times(count)}" for (where, why), count in failures.most_common()]
    lines = [TITLE]
    for heading, entries_here in (("Compiled", compiled), ("Not compiled", refused), ("Failed guards", failed)):
        lines += [f"{heading}:", *(f"  {_printable(entry)}" for entry in entries_here or ["none"])]
    return lines


def print_report(profiles: list[Profile], trouble: str | None) -> None:
    """Straight to the descriptor, since the program may have replaced or closed `sys.stderr`."""
    os.write(2, "\n".join([*report_lines(profiles, trouble), ""]).encode())
