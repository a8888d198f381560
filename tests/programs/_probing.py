"""Drives functions under --eager, which compiles at the 2nd call and again after 12, then 48, failed guards."""
from _operator import call

events = []
note = events.append
CASES_PER_COPY = 10
INF, NAN = float("inf"), float("nan")
_Function = type(lambda: None)


class Noisy:
    """Notes its own death."""

    def __init__(self, name):
        self.name = name

    def __del__(self):
        note(f"~{self.name}")

    def __repr__(self):
        return f"<{self.name}>"


def each(*values):
    return [(value,) for value in values]


def pairs(lefts, rights=None):
    return [(left, right) for left in lefts for right in rights or lefts]


def fresh(function):
    """A copy that wager knows nothing of. Warmed alike, copies share one cached compilation."""
    copy = _Function(function.__code__.replace(), function.__globals__, None, function.__defaults__, function.__closure__)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def _describe(error):
    text, entry = f"{type(error).__name__}: {error}", error.__traceback__.tb_next
    while entry:
        text += f" @{entry.tb_frame.f_code.co_name}:{entry.tb_lineno}"
        entry = entry.tb_next
    return text + (f" after {error.__context__!r}" if error.__context__ else "")


def show(function, arguments):
    """Mutable containers are copied before the call, and printed after it."""
    arguments = [part.copy() if type(part) in (list, dict, set, bytearray) else part for part in arguments]
    try:
        result = ascii(call(function, *arguments))
    except BaseException as error:
        result = _describe(error)
    print(f"line {function.__code__.co_firstlineno}", ascii(arguments), "->", result, *events)
    events.clear()


def probe(function, warm_ups, cases):
    """Each case meets the code compiled for each warm-up, and then code that has been recompiled after failures."""
    for warm_up in warm_ups:
        for start in range(0, len(cases), CASES_PER_COPY):
            copy = fresh(function)
            for arguments in [warm_up] * 3 + cases[start : start + CASES_PER_COPY]:
                show(copy, arguments)
    for arguments in warm_ups[:1] * 3 + cases * (2 if len(cases) > 20 else 4):
        show(function, arguments)


def probed(warm_ups, cases):
    return lambda function: probe(function, warm_ups, cases)


def repeat(function, times=70):
    """Calls it with 0, 1, 2 and so on, often enough for three compilations."""
    for turn in range(times):
        show(function, (turn,))
    return function
