"""The loop on wager's thread: samples the program, starts logs, and keeps the worker busy."""

from __future__ import annotations

import os
import sys

from wager.cpython.bytecode import PLAIN_FUNCTION
from wager.runtime import collector, policy
from wager.runtime.compilations import Compilations
from wager.runtime.hooks import MonitoringHooks, TracingHooks, install_hooks
from wager.runtime.ledger import Ledger
from wager.runtime.libraries import learn_libraries
from wager.runtime.loader import Mapping
from wager.runtime.polishing import Polishing
from wager.runtime.profiles import ENTRY, Profile, Unit
from wager.runtime.scout import Scout
from wager.runtime.stubs import Stubs
from wager.runtime.supplier import NoWorker, Supplier
from wager.runtime.system import SHARED, blocking, c, object_in
from wager.runtime.timesheet import Timesheet
from wager.snapshot.artefact import Artefact, Refusal
from wager.snapshot.options import Options
from wager.snapshot.request import ALL_STUBS
from wager.snapshot.shared import MOST_NOTES, QUESTION, SITE, G

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType

QUIET_START = 0.002
TICK = 0.001
LOOK_WHEN_TIMING = 20
EAGER_CALLS, EAGER_TURNS = 2, 3
EAGER_TICKS = 1000
"""Between looks that nothing has asked for. Each interrupts the program, and so makes runs differ."""
_OUR_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep


class Planner:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.stopping = False
        self.is_for_all, self.is_disabled = True, False
        """Unless for all, only what `wager.jit` names is compiled, with its callees."""
        self.timesheet = Timesheet() if options.report else None
        self.stubs: Stubs | None = None
        self.hooks: TracingHooks | MonitoringHooks
        self.profiles: dict[int, Profile] = {}
        self.units: dict[tuple[Profile, int], Unit] = {}
        self.ledger = Ledger()
        self.scout = Scout(self)
        self.supplier = Supplier(options)
        self.compilations, self.polishing = Compilations(self), Polishing(self)
        self.trouble: str | None = None
        """Why wager has stopped compiling."""
        self._retired: list[Profile] = []
        self._questions: list[tuple[int, Profile, int]] = []
        self._sweep_at = 64

    def begin(self) -> None:
        collector.hold()
        while self.options.eager and not self.stubs:
            self._guarded_tick()
            collector.nap(TICK)
        collector.let_go()

    def serve_questions(self, is_serving: bool) -> None:
        G.eager[SHARED] = self.options.eager and is_serving

    def stop(self) -> None:
        self.stopping = True
        G.attention[SHARED] = 1
        c.sem_post(G.wake[SHARED])

    def follow_switch(self) -> None:
        if self.stubs:
            self.stubs.stand_aside(self.is_disabled)
            if self.is_disabled:
                self.hooks.set_global_hook(False)
                self.scout.end_logs()

    def become_child(self) -> None:
        self.supplier.disconnect()
        self.options.become_child()
        self.timesheet = None
        G.questions[SHARED], self._questions = 0, []  # The threads that asked are gone.
        for (profile, place), unit in self.units.items():
            self.name_for_perf(unit.mapping, profile.title(place))

    def name_for_perf(self, mapping: Mapping, title: str) -> None:
        if self.options.perf:
            mapping.name_for_perf(title)

    def end(self) -> None:
        self.trouble = self.trouble or ""
        if self.stubs:
            self.hooks.remove()
        self.supplier.disconnect()
        if self.timesheet and self.options.report:
            from wager.report.delivery import deliver

            self.timesheet.collect()
            deliver(self.timesheet, [*self._retired, *self.profiles.values()], self.trouble, self.options.report_path)

    def run(self) -> None:
        if not self.options.eager:
            collector.nap(QUIET_START)
        while not self.stopping and self.trouble is None:
            while sys.is_finalizing():  # As in `doze`, if that began while this thread waited for the GIL.
                blocking.pause()
            self._guarded_tick()
            if not self.stubs:
                collector.nap(10 * TICK)
            elif self.compilations.is_waiting_for_logs or self.supplier.is_sending:
                self.stubs.doze(int(TICK * 1e9), 3)
            else:
                # Even a wake-up without the GIL may take the program's core.
                ticks = EAGER_TICKS if self.options.eager else self.scout.ticks_to_next_look
                stride = max(min(ticks // 4, 2 if self.compilations.is_busy else 8), 1)
                if self.timesheet:
                    stride, ticks = 1, min(ticks, MOST_NOTES // 2 if self.options.eager else LOOK_WHEN_TIMING)
                self.stubs.doze(int(stride * TICK * 1e9), ticks // stride)

    def _guarded_tick(self) -> None:
        try:
            G.attention[SHARED] = self.stopping
            self.ledger.begin_tick()
            self._tick()
            self.ledger.end_tick(self.supplier.worker_time)
        except NoWorker as error:
            self.give_up(str(error))
        except Exception as error:
            self.give_up(f"{type(error).__name__}: {error}", _where(error))

    def give_up(self, reason: str, notes: str = "") -> None:
        self.trouble = reason
        if self.stubs and not self.ledger.is_rich:
            self.hooks.set_global_hook(False)
        if self.options.eager:
            os.write(2, f"{notes}wager: {reason}\n".encode(errors="replace"))
            os._exit(os.EX_SOFTWARE)

    def _tick(self) -> None:
        if self.stubs:
            learn_libraries(self.stubs.symbols)
            self.stubs.stand_aside(self.is_disabled)
            self.stubs.follow_collector()
            if self.timesheet:
                self.timesheet.collect()
            if self.options.eager:
                self._take_questions()
            elif not self.is_disabled:
                self.scout.look(self.stubs)
        elif self.supplier.is_free():
            self.supplier.place(self.supplier.prepare(ALL_STUBS), self._adopt_stubs)
        self.supplier.advance()
        self.polishing.advance()
        self.compilations.advance()
        if self.stubs:
            self.hooks.refresh()
        self._answer_questions()
        if len(self.profiles) > self._sweep_at:
            self._sweep()

    def _adopt_stubs(self, answer: Artefact | Refusal) -> None:
        if isinstance(answer, Artefact):
            stubs = Stubs(answer, is_new=self.supplier.worker_time > 0)
            self.hooks, self.stubs = install_hooks(stubs, self.options.eager), stubs
            self.name_for_perf(stubs.mapping, "")

    def known_profile(self, code: CodeType) -> Profile | None:
        """Other code may have had its address before."""
        profile = self.profiles.get(id(code))
        return profile if profile and profile.code() is code else None

    def profile_for(self, code: CodeType) -> Profile:
        if profile := self.known_profile(code):
            return profile
        if id(code) in self.profiles:
            self._retire(self.profiles[id(code)])
        profile = self.profiles[id(code)] = Profile(code, code.co_filename.startswith(_OUR_FOLDER))
        assert self.stubs
        self.stubs.attach(id(code), G.extra_index[SHARED], profile.address)
        if self.options.eager and profile.sites:
            SITE.threshold[profile.sites[ENTRY]] = EAGER_CALLS * (profile.flags & PLAIN_FUNCTION)
            for place in (*profile.flow.loops, *profile.resumptions):
                SITE.threshold[profile.sites[place]] = EAGER_TURNS
            self.scout.start_log(profile)
        return profile

    def _sweep(self) -> None:
        for address, profile in list(self.profiles.items()):
            if not profile.code():
                self._retire(self.profiles.pop(address))
        self._sweep_at = 2 * len(self.profiles) + 64

    def _retire(self, profile: Profile) -> None:
        self.scout.forget(profile)
        for place in profile.units:
            del self.units[profile, place]
        if self.options.report and profile.history:
            self._retired.append(profile)
        else:
            profile.free()

    def install(self, profile: Profile, place: int, unit: Unit | None) -> None:
        profile.install(place, unit)
        self.hooks.watch(profile)
        if unit:
            self.units[profile, place] = unit
            self.name_for_perf(unit.mapping, profile.title(place))
            self.scout.give_another_chance()
        else:
            self.units.pop((profile, place), None)

    def _take_questions(self) -> None:
        while question := G.questions[SHARED]:
            G.questions[SHARED] = QUESTION.next[question]
            profile, place = self.profile_for(object_in(question + QUESTION.code.offset)), QUESTION.offset[question]
            self._questions.append((question, profile, place))
            if place in profile.sites and profile.count(place):
                SITE.threshold[profile.sites[place]] = 0
                self.compilations.request(profile, place)

    def _answer_questions(self) -> None:
        if self._questions and not self.compilations.is_busy:
            for question, profile, place in self._questions:
                if place in profile.units and policy.is_open(profile, place):
                    SITE.threshold[profile.sites[place]] = 3 * 4 ** profile.attempts(place)
                c.sem_post(question + QUESTION.answered.offset)
            self._questions.clear()


def _where(error: Exception) -> str:
    lines, entry = "", error.__traceback__
    while entry:
        lines += f"{entry.tb_frame.f_code.co_filename}:{entry.tb_lineno}\n"
        entry = entry.tb_next
    return lines
