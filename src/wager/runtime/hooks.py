"""Turns the interpreter's hooks on and off. They differ before and after `sys.monitoring`."""

from __future__ import annotations

import sys

from wager.cpython.layout import MONITORING, THREAD_BREAKER, L
from wager.cpython.memory import view
from wager.runtime.profiles import Profile
from wager.runtime.stubs import Stubs
from wager.runtime.system import SHARED, allocate, c, function_at, object_in, words, write
from wager.snapshot.shared import PROFILE, G

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_DEFINITION_LENGTH, _FAST_CALL = 32, 0x80
_CALLBACKS = {"PY_START": "on_start", "PY_RESUME": "on_resume", "JUMP": "on_jump", "INSTRUCTION": "on_instruction"}
_monitoring: Any = vars(sys).get("monitoring")
_intercepted = _monitoring.set_local_events if MONITORING else sys.settrace


def _intercept(stub: int) -> int:
    """Make a built-in function call the stub instead. Gives the C function that it called before."""
    original, copy = L.builtin_definition[id(_intercepted)], allocate(_DEFINITION_LENGTH)
    write(copy, bytes(view(original, _DEFINITION_LENGTH)))
    L.definition_function[copy] = stub
    L.builtin_definition[id(_intercepted)] = copy
    return original


class TracingHooks:
    def __init__(self, stubs: Stubs, eager: bool) -> None:
        self._interpreter, self._hook = stubs.symbols["interpreter"], stubs.symbols["frame_hook"]
        self._trace_threads = function_at(stubs.symbols["trace_threads"])
        G.real_settrace[SHARED] = L.definition_function[_intercept(stubs.symbols["on_settrace"])]
        self.set_global_hook(eager)

    @property
    def has_global_hook(self) -> bool:
        return bool(G.hook_wanted[SHARED])

    def set_global_hook(self, wanted: bool) -> None:
        """The frame hook slows every call of a Python function."""
        G.hook_wanted[SHARED] = wanted
        if L.interpreter_hook[self._interpreter] in (0, self._hook):
            L.interpreter_hook[self._interpreter] = self._hook if wanted and not G.hook_pauses[SHARED] else 0

    def watch(self, profile: Profile) -> None:
        """The stubs read the profile themselves, and trace a frame for the sake of its loops."""
        loops = [unit for place, unit in profile.units.items() if place in profile.flow.loops]
        PROFILE.loop_units[profile.address] = sum(not unit.is_closed for unit in loops)

    def refresh(self) -> None:
        self._trace_threads()

    def remove(self) -> None:
        G.patience[SHARED] = 0
        self.set_global_hook(False)


class MonitoringHooks:
    def __init__(self, stubs: Stubs, eager: bool) -> None:
        self._tool, self._events = _monitoring.OPTIMIZER_ID, _monitoring.events
        self._get_tool, self._all_events = _monitoring.get_tool, _monitoring._all_events
        _monitoring.use_tool_id(self._tool, "wager")
        original = _intercept(stubs.symbols["on_set_local_events"])
        G.real_set_local_events[SHARED] = L.definition_function[original]
        G.disable[SHARED] = id(_monitoring.DISABLE)
        self._set_local_events = _builtin(original)
        for event, stub in _CALLBACKS.items():
            definition = words([c.strdup(b"wager"), stubs.symbols[stub], _FAST_CALL, 0])
            _monitoring.register_callback(self._tool, getattr(self._events, event), _builtin(definition))
        if eager:
            _monitoring.set_events(self._tool, self._events.PY_START)
        self.refresh()

    has_global_hook = False

    def set_global_hook(self, wanted: bool) -> None:
        """Each code object has hooks of its own."""

    def watch(self, profile: Profile) -> None:
        """Follow a change in the log or the units. Clearing the events brings back those that a callback disabled."""
        events, code = self._events, profile.code()
        wanted = sum(getattr(events, name) for name in _CALLBACKS) if profile.is_logging else 0
        for place in (place for place, unit in profile.units.items() if not unit.is_closed):
            wanted |= events.PY_START if place < 0 else events.JUMP if place in profile.flow.loops else events.PY_RESUME
        if code:
            self._set_local_events(self._tool, code, 0)
            self._set_local_events(self._tool, code, wanted)

    def refresh(self) -> None:
        """Compiled code runs only under a version of the instrumentation in which wager is the one tool."""
        thread = c.PyThreadState_Get()
        version = L.breaker[thread] >> 8 if THREAD_BREAKER else L.interpreter_monitoring[L.thread_interpreter[thread]]
        if version != G.approved_version[SHARED] and self._is_alone():
            G.approved_version[SHARED] = version
            if not self._is_alone():
                self.remove()

    def _is_alone(self) -> bool:
        others = any(self._get_tool(tool) for tool in range(self._tool))
        return not others and not any(tools & ~(1 << self._tool) for tools in self._all_events().values())

    def remove(self) -> None:
        G.approved_version[SHARED] = -1


def _builtin(definition: int) -> Any:
    return object_in(words([c.PyCMethod_New(definition, 0, 0, 0)]))


def install_hooks(stubs: Stubs, eager: bool) -> TracingHooks | MonitoringHooks:
    return (MonitoringHooks if MONITORING else TracingHooks)(stubs, eager)
