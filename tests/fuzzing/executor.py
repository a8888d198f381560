"""Runs each program that arrives on a line of JSON, and answers with all that it did."""

import gc
import json
import math
import os
import sys
import warnings
from array import array

import numpy as np

events = []


def note(value):
    events.append(ascii(value))


class Noisy:
    alive = 0

    def __init__(self, name):
        self.name = name
        Noisy.alive += 1

    def __del__(self):
        Noisy.alive -= 1
        events.append(f"~{self.name}")

    def __repr__(self):
        return f"<{self.name}>"


SHOWN = (int, float, complex, np.generic, Noisy)


def numbers_in(frame):
    return sorted(
        (name, hex(value) if type(value) is int else repr(value))
        for name, value in frame.f_locals.items()
        if isinstance(value, SHOWN)
    )


def peek(value):
    frame = sys._getframe(1)
    while frame.f_code.co_filename == "program":
        note((frame.f_code.co_name, frame.f_lineno, numbers_in(frame)))
        frame = frame.f_back
    return value


def describe(error):
    places, entry = [], error.__traceback__
    while entry:
        frame = entry.tb_frame
        if frame.f_code.co_filename == "program":
            # Once 3.11 has joined two instructions, it blames the first one's line for the second's unbound variable.
            lines = (
                ()
                if type(error) is UnboundLocalError and sys.version_info < (3, 12)
                else (entry.tb_lineno, frame.f_lineno)
            )
            places.append((frame.f_code.co_name, *lines, numbers_in(frame)))
        entry = entry.tb_next
    return type(error).__name__, str(error), places, repr(error.__context__)


def units_entered(function):
    """Zero under plain python."""
    profiles = [planner.profiles.get(id(function.__code__)) for planner in PLANNERS]
    return sum(getattr(unit, "entries", 0) > 0 for profile in filter(None, profiles) for _, unit in profile.history)


def run(source):
    space = {"note": note, "peek": peek, "describe": describe, "Noisy": Noisy, "math": math}
    space |= {"NAN": math.nan, "INF": math.inf, "np": np, "array": array}
    np.seterr(all="warn", under="ignore")
    exec(compile(source, "program", "exec"), space)
    for turn, arguments in enumerate(space["ARGUMENTS"]):
        exec(space["CHANGES"].get(turn, "pass"), space)
        try:
            note(space["main"](*arguments))
        except Exception as error:
            note(describe(error))
        events.append(f"turn {turn} left G at {space['G']!r} and {Noisy.alive} alive")
    entered, ordered = units_entered(space["main"]), len(events)
    del space
    gc.collect()
    gc.collect()
    trace = [*events[:ordered], f"{Noisy.alive} leaked"]
    events.clear()
    Noisy.alive = 0
    return trace, entered


if "WAGER_OPTIONS" in os.environ:  # Only now, so that importing NumPy is not compiled.
    __import__("wager").enable()
PLANNERS = [each for each in gc.get_objects() if type(each).__module__ == "wager.runtime.planner"]
gc.freeze()
gc.disable()  # The moment of a collection may differ.
warnings.simplefilter("always")
warnings.simplefilter("ignore", SyntaxWarning)
warnings.showwarning = lambda message, kind, filename, line, *rest: note((str(message), line))
sys.unraisablehook = lambda unraisable: note(("unraisable", unraisable.exc_type))
for line in sys.stdin:
    print(json.dumps(run(json.loads(line))), flush=True)
