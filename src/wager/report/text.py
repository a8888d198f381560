"""`--report` in the terminal."""

from __future__ import annotations

from collections import Counter
from typing import Any

from wager.report.causes import explain, times
from wager.runtime.policy import MOST_ATTEMPTS
from wager.runtime.profiles import ENTRY, MOST_CODE_UNITS, Profile, Unit

TITLE = "wager report"
_KINDS = {"compiled": "compiled code", "interpreter": "the interpreter", "c": "C or waiting"}


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def compilation_sections(profiles: list[Profile], trouble: str | None) -> dict[str, list[str]]:
    compiled, refused = [], [f"anything more: {trouble}"] if trouble else []
    failures: Counter[tuple[str, str]] = Counter()
    for profile in profiles:
        if profile.is_too_long:
            refused.append(f"{profile.title(ENTRY)}: it is longer than {MOST_CODE_UNITS:,} code units")
        for place in dict.fromkeys(place for place, _ in profile.history):
            outcomes = [outcome for other, outcome in profile.history if other == place]
            units = [outcome for outcome in outcomes if isinstance(outcome, Unit)]
            if units:
                entries = sum(unit.entries for unit in units)
                inlined = ", ".join(callee.name for callee in units[-1].inlined)
                forced = units[-1].forced_exits()
                summary = (
                    f"compiled {times(sum(not unit.replaces_draft for unit in units))}, entered {times(entries)}"
                    + f", forced {sum(map(bool, forced))} of {len(forced)} exits" * bool(forced)
                    + ", taken out since it did not pay" * units[-1].is_closed
                    + f", inlines {inlined}" * bool(inlined)
                )
                compiled.append(f"{profile.title(place)}: {summary}")
            if units and units[-1].is_closed and profile.attempts(place) >= MOST_ATTEMPTS:
                refused.append(f"{profile.title(place)}: the limit of {MOST_ATTEMPTS} compilations was reached")
            if isinstance(outcomes[-1], str):
                refused.append(f"{profile.title(place)}: {outcomes[-1]}")
            for unit in units:
                for (owner, offset, reason), count in unit.failures().items():
                    failures[f"{owner.filename}:{owner.line_at(offset)}: {owner.name}", explain(reason)] += count
    failed = [f"{where}: {why}, {times(count)}" for (where, why), count in failures.most_common()]
    return {"Compiled": compiled, "Not compiled": refused, "Failed guards": failed}


def _shares(seconds: dict[str, float]) -> str:
    total = sum(seconds.values())
    return ", ".join(
        f"{seconds[kind] / total:.0%} in {name}" for kind, name in _KINDS.items() if seconds[kind] > total / 200
    )


def report_lines(report: dict[str, Any]) -> list[str]:
    total = sum(report["seconds"].values())
    slow = [
        line
        for each in report["slow_lines"]
        for line in (
            f"{each['seconds'] / total:4.0%}  {each['file']}:{each['line']}: {each['function']}: {each['reason']}.",
            f"      {each['remedy']}",
        )
    ]
    hottest = [
        f"{sum(each['seconds'].values()) / total:4.0%}  {each['place']}: {_shares(each['seconds'])}"
        for each in report["hottest"]
    ]
    timing = f"{total:.2f} s sampled: {_shares(report['seconds'])}" if total else "ended before it could be sampled"
    lines = [TITLE, f"Time: {report['run_seconds']:.2f} s, {timing}"]
    for heading, entries in {"Slow lines": slow, "Hottest": hottest, **report["sections"]}.items():
        lines += [f"{heading}:", *(f"  {printable(entry)}" for entry in entries or ["none"])]
    return lines
