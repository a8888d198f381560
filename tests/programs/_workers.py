"""For test programs that watch wager from inside: its workers, and how much it has compiled."""
import os
import sys
import time

PATIENCE = 40


def _read(process, name):
    try:
        with open(f"/proc/{process}/{name}", "rb") as file:
            return file.read()
    except OSError:
        return b""


def workers(mark=None):
    """Those that have inherited this test's mark. A worker's own children, which polish, are in its process group."""
    mark = b"TEST_MARK=" + (mark or os.environ["TEST_MARK"]).encode() + b"\0"
    ours = [name for name in os.listdir("/proc") if name.isdigit() and mark in _read(name, "environ")]
    ours = [int(name) for name in ours if b"\0-ISc\0" in _read(name, "cmdline")]
    return [process for process in ours if _read(process, "stat").rpartition(b")")[2].split()[2:3] == [b"%d" % process]]


def runtime(name):
    return sys.modules[f"wager.runtime.{name}"]


def planner():
    import gc

    return next(each for each in gc.get_objects() if type(each) is runtime("planner").Planner)


def new_loop(step=1):
    """A function that wager has not seen."""
    space = {}
    exec(f"def loop():\n    total = 0\n    for i in range(30000):\n        total += i * {step} % 7\n    return total", space)
    return space.pop("loop")


def is_compiled(function, known):
    profile = known.profiles.get(id(function.__code__))
    return bool(profile and profile.code() is function.__code__ and any(unit.entries for unit in list(profile.units.values())))


def _state(function):
    known = planner()
    profile = known.known_profile(function.__code__)
    logs = profile and (profile.history, profile.is_logging, profile.idle_logs, profile.slow_logs)
    return known.trouble, bool(known.stubs), known.ledger.funds, known.compilations.is_busy, logs


def run_until(function, condition):
    """Gives the one result that all the calls had."""
    results, deadline = {function()}, time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting: {_state(function)}"
        for _ in range(20):
            results.add(function())
    (result,) = results
    return result


def run_until_compiled(function):
    known = planner()
    return run_until(function, lambda: is_compiled(function, known))
