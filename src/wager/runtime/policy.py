"""Decides from a log what to compile, and from failed guards what to bet on no more."""

from __future__ import annotations

from wager.cpython.bytecode import PLAIN_FUNCTION
from wager.runtime.profiles import ENTRY, Profile, Unit

SECONDS_PER_INSTRUCTION, LEAST_SHARE, LEAST_SHARE_AGAIN = 1e-8, 0.002, 0.01
MOST_ATTEMPTS = 8
"""The last compilation of a place makes no bet that can be avoided."""
FEWEST_CALLS, FEWEST_TURNS, FEWEST_FAILURES = 8, 4, 20
SHORTEST_CALL, LONG_CALL = 7, 2000
"""In sites logged. Entering a shorter call costs more than it saves; the loops of a longer one are worth entering."""


def logging_budget(profile: Profile) -> int:
    return min(24000 + 240 * len(profile.instructions), 150000)


def is_failing(unit: Unit) -> bool:
    """A larger unit costs more to compile again."""
    return unit.failure_count >= FEWEST_FAILURES + len(unit.guards)


def _failing(profile: Profile) -> list[int]:
    return [place for place, unit in profile.units.items() if is_failing(unit)]


def was_busy(profile: Profile, seconds: float) -> bool:
    """Whether code that took this long to use up its budget has enough of the program's time to be worth compiling."""
    share = logging_budget(profile) * SECONDS_PER_INSTRUCTION / seconds
    return share > (LEAST_SHARE_AGAIN if profile.units and not _failing(profile) else LEAST_SHARE)


def is_open(profile: Profile, place: int) -> bool:
    return place not in profile.refused and profile.attempts(place) < MOST_ATTEMPTS


def places_to_compile(profile: Profile) -> list[int]:
    """Looks at what has been logged since it was last asked."""
    counts = {place: profile.count(place) for place in profile.sites}
    fresh = {place: count - profile.counts_seen.get(place, 0) for place, count in counts.items()}
    profile.counts_seen = counts
    total = sum(fresh.values())
    failing = _failing(profile)
    places = [place for place in failing if is_open(profile, place)]
    entrances = [ENTRY, *profile.resumptions] if profile.flags & PLAIN_FUNCTION else []
    calls = sum(fresh[place] for place in entrances)
    makes_calls = any(each.op.startswith("call") and fresh.get(each.start) for each in profile.instructions)
    is_worth_entering = makes_calls or profile.resumptions or total > SHORTEST_CALL * calls
    for place in entrances if is_worth_entering else ():
        if fresh[place] >= max(FEWEST_CALLS, calls // 200) and place not in profile.units and is_open(profile, place):
            places.append(place)
    calls += sum(profile.units[place].failure_count for place in failing if place in entrances)
    if any(place in entrances for place in places) and total < LONG_CALL * calls:
        return places
    covered = 0
    for header, ranks in profile.flow.loops.items():
        body = profile.flow.inside(header)
        inside = sum(fresh.get(each.start, 0) for each in body)
        yields = sum(fresh[each.start] for each in body if each.op == "yield")
        is_hot = header in fresh and fresh[header] >= FEWEST_TURNS and inside * 8 > total and inside > 50 * yields
        if ranks.start >= covered and (
            header in places or (is_hot and header not in profile.units and is_open(profile, header))
        ):
            places += [header] * (header not in places)
            covered = ranks.stop
    return places


def learn_from_failures(unit: Unit) -> None:
    """Guards that failed far less often than the worst are given another chance."""
    failures = unit.failures()
    worst = max(failures.values(), default=0)
    for (profile, offset, reason), count in failures.items():
        if count * 16 >= worst:
            lost = unit.losses_known.get(profile, {}).get((offset, reason), 0) + 1
            profile.failures[offset, reason] = max(lost, profile.failures.get((offset, reason), 0))
