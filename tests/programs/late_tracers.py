"""A tracer or profiler that begins under compiled frames sees an exception pass through them."""
import sys

from _probing import note, repeat


def watch(frame, event, argument):
    if frame.f_code.co_name in ("middle", "outer"):
        note((frame.f_code.co_name, event, frame.f_lineno, argument and event == "exception" and argument[0]))
    return watch


def inner(turn):
    if turn % 9 == 8:
        frame = sys._getframe(1)
        frame.f_trace = frame.f_back.f_trace = watch
        (sys.settrace if turn % 2 else sys.setprofile)(watch)
    if turn % 2 or turn % 3 == 2:
        raise KeyError(turn)


def middle(turn):
    inner(turn)
    return turn


def outer(turn):
    try:
        middle(turn)
    except KeyError:
        turn = -turn
    return turn


@repeat
def watched(turn):
    result = outer(turn)
    sys.settrace(None)
    sys.setprofile(None)
    return result
