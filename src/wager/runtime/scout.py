"""Finds what is worth compiling: samples lead to logs, and logs to places. Takes out what does not pay."""

from __future__ import annotations

from time import monotonic

from wager.runtime import policy
from wager.runtime.heat import Heat
from wager.runtime.ledger import unit_profit
from wager.runtime.profiles import ENTRY, Profile, Unit
from wager.runtime.stubs import Stubs
from wager.runtime.system import SHARED, c
from wager.snapshot.shared import G

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType

    from wager.runtime.planner import Planner

MOST_TICKS_BETWEEN_SAMPLES = 100
HOT, HOT_WHEN_RICH = 2.9, 0.6
"""The heat at which code is logged. Each fruitless log doubles it."""
LOG_TIME = 0.005
"""How long a log may keep a hook on that costs all calls."""
BEARABLE_LOSS, UNBEARABLE_LOSS, MOST_REMEMBERED_PROFIT = -0.001, -0.02, 0.05
AUDIT_PERIOD, PLENTY = 0.1, 0.015


class Scout:
    def __init__(self, planner: Planner) -> None:
        self._planner, self._ledger = planner, planner.ledger
        self.heat = Heat()
        self._ticks_between_samples = 1.0
        self._logging: set[Profile] = set()
        self._hook_needed_until = self._next_audit = 0.0
        self._last_profit = self._hook_profit = 0.0
        self._sightings = self._sightings_wanted = 0
        self._failures_seen = 0
        self._asked_for: list[CodeType] = []

    def ask_for(self, code: CodeType) -> None:
        """Called on the program's thread."""
        self._asked_for.append(code)
        G.attention[SHARED] = 1
        c.sem_post(G.wake[SHARED])

    def _take_requests(self) -> None:
        while self._asked_for:
            code = self._asked_for.pop()
            profile = self._planner.profile_for(code)
            if not profile.is_asked_for:
                self._asked_for += [constant for constant in code.co_consts if type(constant) is type(code)]
                profile.is_asked_for, self._ticks_between_samples = True, 1
                self._ledger.grant()
                self.start_log(profile)

    def end_logs(self) -> None:
        for profile in list(self._logging):
            profile.end_log()
            self._planner.hooks.watch(profile)

    def start_log(self, profile: Profile) -> None:
        if profile.sites:
            profile.begin_log(policy.logging_budget(profile, self._ledger.is_thriving))
            self._logging.add(profile)
            self._planner.hooks.watch(profile)
            self._want_hook()

    def _want_hook(self) -> None:
        self._hook_needed_until = monotonic() + LOG_TIME
        self._planner.hooks.set_global_hook(not self._planner.is_disabled)

    def forget(self, profile: Profile) -> None:
        self._logging.discard(profile)

    def give_another_chance(self) -> None:
        """There is new machine code."""
        self._hook_profit = max(self._hook_profit, 0)
        self._planner.hooks.set_global_hook(not self._planner.is_disabled)

    def look(self, stubs: Stubs) -> None:
        self._take_requests()
        self._sample(stubs)
        self._review_logs()
        self._review_hook()
        if monotonic() > self._next_audit:
            self._next_audit = monotonic() + AUDIT_PERIOD
            self._audit()
            self._request_consumers()

    @property
    def ticks_to_next_look(self) -> int:
        """A hook that may be making a loss is not left on for long."""
        is_on_trial = self._planner.hooks.has_global_hook and self._hook_profit < -BEARABLE_LOSS
        is_on_trial = is_on_trial and not self._ledger.is_promising
        return int(min(self._ticks_between_samples, 3) if is_on_trial else self._ticks_between_samples)

    def _sample(self, stubs: Stubs) -> None:
        planner, ledger = self._planner, self._ledger
        codes = self.heat.sample(stubs)
        ledger.focus, funds, is_rich = self.heat.focus, ledger.funds, ledger.is_rich
        knowns = list(map(planner.known_profile, codes))
        if planner.timesheet:
            planner.timesheet.remember(codes)
        if not planner.is_for_all:  # What has been asked for, and what that is calling.
            count = max((index + 1 for index, known in enumerate(knowns) if known and known.is_asked_for), default=0)
            codes, knowns = codes[:count], knowns[:count]
        self._sightings += funds > 0 and any(known and known.units for known in knowns)
        # Until compiled code pays, only one bet at a time is made.
        if ledger.is_thriving or (
            funds > 0 and not planner.compilations.is_busy and monotonic() > self._hook_needed_until
        ):
            for code, known in zip(codes, knowns, strict=True):
                hot = (HOT_WHEN_RICH if is_rich else HOT) * 2 ** min(known.idle_logs if known else 0, 6)
                is_waiting = known and known.is_asked_for and not known.history and not known.idle_logs
                if known and is_waiting and known.is_logging:
                    self._want_hook()
                elif (is_waiting or self.heat.of(id(code)) >= hot) and known not in self._logging:
                    self._log_sampled(planner.profile_for(code))
        slower = min(self._ticks_between_samples + (0.15 if funds > 0 else 3), MOST_TICKS_BETWEEN_SAMPLES)
        is_new_phase = not all(knowns) and (is_rich or funds > PLENTY)
        self._ticks_between_samples = min(slower, 1 if is_rich else 6) if is_new_phase else slower

    def _log_sampled(self, profile: Profile) -> None:
        if not self._planner.compilations.concerns(profile):
            self.start_log(profile)
            self.heat.cool(profile.code_address, 0.6)

    def _review_logs(self) -> None:
        is_rich, is_in_debt = self._ledger.is_rich, self._ledger.funds < -self._ledger.overdraft
        for profile in [profile for profile in self._logging if is_in_debt or not profile.is_logging]:
            self._logging.remove(profile)
            pace = profile.end_log()
            self._planner.hooks.watch(profile)
            if not policy.is_worth_compiling(profile, pace, is_rich) and not (profile.is_asked_for and pace):
                # It may have become hot only just now. A second slow log says that it has not.
                profile.slow_logs += 1
                if profile.slow_logs % 2 and is_rich:
                    self.start_log(profile)
                continue
            profile.slow_logs = 0
            places = policy.places_to_compile(profile)
            profile.idle_logs += not places
            for place in places:
                self._planner.compilations.request(profile, place)

    def _request_consumers(self) -> None:
        """A function that spends its time in one generator expression logs too little to be found hot by its log."""
        for profile in self._logging if self._ledger.is_rich else ():
            if self.heat.of(profile.code_address) >= HOT_WHEN_RICH and policy.consumes_generator(profile):
                self._planner.compilations.request(profile, ENTRY)

    def _review_hook(self) -> None:
        """After each time that the hook has not paid, twice as many samples must find compiled code's source."""
        hooks, profit = self._planner.hooks, self._ledger.running_profit
        self._hook_profit = min(self._hook_profit + profit - self._last_profit, MOST_REMEMBERED_PROFIT)
        self._last_profit = profit
        is_losing = self._hook_profit < BEARABLE_LOSS and not self._ledger.is_promising
        if not hooks.has_global_hook:
            if self._sightings > self._sightings_wanted:
                self.give_another_chance()
        elif monotonic() > self._hook_needed_until and (is_losing or not self._planner.units):
            hooks.set_global_hook(False)
            self._sightings, self._sightings_wanted = 0, min(2 * self._sightings_wanted + 1, 30)

    def _audit(self) -> None:
        has_new_failures, self._failures_seen = G.failures[SHARED] > self._failures_seen, G.failures[SHARED]
        for (profile, place), unit in list(self._planner.units.items()):
            if has_new_failures and unit.failure_count > unit.failures_seen and self._ledger.funds > 0:
                self._log_failures(profile, unit)
            if policy.is_failing_dearly(unit) and policy.is_open(profile, place) and self._ledger.funds > 0:
                self._planner.compilations.request(profile, place)
            if unit.is_skimped and self._ledger.funds > PLENTY and policy.is_open(profile, place):
                unit.is_skimped = False
                self._planner.compilations.request(profile, place)
            if (profit := unit_profit(unit)) < 2 * BEARABLE_LOSS:
                may_improve = unit.is_draft or self._planner.compilations.concerns(profile)
                if policy.is_failing(unit):
                    policy.learn_from_failures(unit)
                    self._planner.install(profile, place, None)
                    unit.is_closed = True
                elif not unit.is_closed and (not may_improve or profit < UNBEARABLE_LOSS):
                    unit.is_closed = True
                    self._planner.hooks.watch(profile)

    def _log_failures(self, profile: Profile, unit: Unit) -> None:
        """The log must see what the guards did not expect."""
        unit.failures_seen = 2 * unit.failure_count
        for owner in dict.fromkeys([profile, *(owner for owner, _, _ in unit.failures())]):
            if owner not in self._logging:
                self.start_log(owner)
