"""Decides from a log what to compile, and from failed guards what to bet on no more."""

from __future__ import annotations

from wager.cpython.bytecode import PLAIN_FUNCTION, runs_when_called
from wager.runtime.ledger import FAILURE
from wager.runtime.profiles import ENTRY, Profile, Unit

SECONDS_PER_INSTRUCTION = 2.5e-9
LEAST_SHARE, LEAST_SHARE_WHEN_RICH, LEAST_SHARE_AGAIN = 0.003, 0.0005, 0.0025
MOST_ATTEMPTS = 8
"""The last compilation of a place makes no bet that can be avoided."""
FEWEST_CALLS, FEWEST_TURNS, FEWEST_FAILURES = 8, 4, 20
DEAR, DEAR_SHARE = 0.0003, 0.002
"""Failures that cost this many seconds, and this share of a unit's time, call for a new unit."""
SHORTEST_CALL, LONG_CALL = 7, 2000
"""In sites logged. Entering a shorter call costs more than it saves; the loops of a longer one are worth entering."""


def logging_budget(profile: Profile, is_thorough: bool) -> int:
    return min((24000 if profile.flow.loops or is_thorough else 4000) + 200 * len(profile.instructions), 150000)


def is_failing(unit: Unit) -> bool:
    """A larger unit costs more to compile again."""
    return unit.failure_count >= FEWEST_FAILURES + len(unit.guards)


def is_failing_dearly(unit: Unit) -> bool:
    return is_failing(unit) and FAILURE * unit.failure_count > max(DEAR, DEAR_SHARE * unit.seconds)


def _failing(profile: Profile) -> list[int]:
    return [place for place, unit in profile.units.items() if is_failing(unit)]


def is_worth_compiling(profile: Profile, instructions_per_second: float, is_rich: bool) -> bool:
    """Only the time of its own instructions counts, not that in C."""
    share = instructions_per_second * SECONDS_PER_INSTRUCTION
    least = LEAST_SHARE_WHEN_RICH if is_rich else LEAST_SHARE
    return share > (max(least, LEAST_SHARE_AGAIN) if profile.units and not _failing(profile) else least)


def is_open(profile: Profile, place: int) -> bool:
    return place not in profile.refused and profile.attempts(place) < MOST_ATTEMPTS


def places_to_compile(profile: Profile) -> list[int]:
    """Looks at what has been logged since it was last asked."""
    counts = {place: profile.count(place) for place in profile.sites}
    fresh = {place: count - profile.counts_seen.get(place, 0) for place, count in counts.items()}
    profile.counts_seen = counts
    failing = [place for place in _failing(profile) if is_open(profile, place)]
    entrances = [ENTRY, *profile.resumptions] if profile.flags & PLAIN_FUNCTION else []
    places = failing + _hot_entrances(profile, entrances, fresh)
    calls = sum(fresh[place] + (profile.units[place].failure_count if place in failing else 0) for place in entrances)
    if any(place in entrances for place in places) and sum(fresh.values()) < LONG_CALL * calls:
        return places
    return places + _hot_loops(profile, fresh, failing)


def consumes_generator(profile: Profile) -> bool:
    """Whether it has often been called, has never been compiled, and makes a generator expression."""
    code = profile.code()
    if not code or not runs_when_called(profile.flags) or profile.history or profile.entrance_count < FEWEST_TURNS:
        return False
    return any(type(each) is type(code) and each.co_name == "<genexpr>" for each in code.co_consts)


def _is_new(profile: Profile, place: int) -> bool:
    return place not in profile.units and is_open(profile, place)


def _hot_entrances(profile: Profile, entrances: list[int], fresh: dict[int, int]) -> list[int]:
    calls = sum(fresh[place] for place in entrances)
    makes_calls = any(each.op.startswith("call") and fresh.get(each.start) for each in profile.instructions)
    if not (makes_calls or profile.resumptions or sum(fresh.values()) > SHORTEST_CALL * calls):
        return []
    return [place for place in entrances if fresh[place] >= max(FEWEST_CALLS, calls // 200) and _is_new(profile, place)]


def _hot_loops(profile: Profile, fresh: dict[int, int], chosen: list[int]) -> list[int]:
    """The outermost ones, that are not inside one that has been chosen."""
    total, covered, loops = sum(fresh.values()), 0, []
    for header, ranks in profile.flow.loops.items():
        body = profile.flow.inside(header)
        inside = sum(fresh.get(each.start, 0) for each in body)
        yields = sum(fresh[each.start] for each in body if each.op == "yield")
        is_hot = fresh.get(header, 0) >= FEWEST_TURNS and inside * 8 > total and inside > 50 * yields
        if ranks.start >= covered and (header in chosen or (is_hot and _is_new(profile, header))):
            loops += [header] * (header not in chosen)
            covered = ranks.stop
    return loops


def learn_from_failures(unit: Unit) -> None:
    """Guards that failed far less often than the worst are given another chance."""
    failures = unit.failures()
    worst = max(failures.values(), default=0)
    for (profile, offset, reason), count in failures.items():
        if count * 16 >= worst:
            lost = unit.losses_known.get(profile, {}).get((offset, reason), 0) + 1
            profile.failures[offset, reason] = max(lost, profile.failures.get((offset, reason), 0))
