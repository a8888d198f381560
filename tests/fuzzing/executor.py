"""Runs each program that arrives on a line of JSON, and answers with all that it did."""

import gc
import json
import math
import sys
import warnings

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


def numbers_in(frame):
    return sorted((name, repr(value)) for name, value in frame.f_locals.items() if type(value) in (int, float, Noisy))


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
            places.append((frame.f_code.co_name, entry.tb_lineno, frame.f_lineno, numbers_in(frame)))
        entry = entry.tb_next
    return type(error).__name__, str(error), places, repr(error.__context__)


def units_entered(space):
    """Zero under plain python."""
    runtime = sys.modules.get("wager.runtime.profiles")
    codes = {id(value.__code__) for value in space.values() if hasattr(value, "__code__")}
    units = filter(runtime.Unit.__instancecheck__, gc.get_objects()) if runtime else ()
    return sum(unit.entries > 0 and unit.profiles[0].code_address in codes for unit in units)


def run(source):
    space = {"note": note, "peek": peek, "describe": describe, "Noisy": Noisy, "math": math}
    space |= {"NAN": math.nan, "INF": math.inf}
    exec(compile(source, "program", "exec"), space)
    for turn, arguments in enumerate(space["ARGUMENTS"]):
        exec(space["CHANGES"].get(turn, "pass"), space)
        try:
            note(space["main"](*arguments))
        except Exception as error:
            note(describe(error))
        events.append(f"turn {turn} left G at {space['G']!r} and {Noisy.alive} alive")
    entered, ordered = units_entered({"main": space["main"]}), len(events)
    del space
    gc.collect()
    gc.collect()
    trace = [*events[:ordered], f"{Noisy.alive} leaked"]
    events.clear()
    Noisy.alive = 0
    return trace, entered


gc.disable()  # The moment of a collection may differ.
warnings.simplefilter("ignore")
sys.unraisablehook = lambda unraisable: note(("unraisable", unraisable.exc_type))
for line in sys.stdin:
    print(json.dumps(run(json.loads(line))), flush=True)
