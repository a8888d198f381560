"""`with`, `finally` and re-raising, with handlers that run often enough to be compiled."""
import sys
import threading
from contextlib import contextmanager

from _probing import Noisy, note, repeat


class Manager:
    def __init__(self, turn):
        self.turn, self.held = turn, Noisy(f"manager {turn}")

    def __enter__(self):
        return 10 // (self.turn % 17 != 16)

    def __exit__(self, kind, error, traceback):
        note((kind, error, traceback and traceback.tb_lineno, sys._getframe(1).f_lineno, sys.exception()))
        if self.turn % 13 == 12:
            raise KeyError("leaving")
        return self.turn % 3 == 0


class Silent:
    def __enter__(self):
        return self

    def __exit__(self, *details):
        self.count = len(details)


@contextmanager
def logged(name):
    try:
        yield name
    finally:
        note(name)


def risky(turn):
    if turn % 2:
        raise ValueError(turn)
    return turn


def wrapped(turn):
    with Silent() as silent, Manager(turn) as ten:
        return risky(turn) + ten
    return silent.count


def cleaning(turn):
    try:
        return risky(turn)
    finally:
        note("cleaned")


def passing_on(turn):
    try:
        return risky(turn)
    except KeyError:
        return None
    except ValueError as error:
        if turn % 4 == 1:
            raise
        raise TypeError(turn) from error


def lines(error):
    entry, found = error.__traceback__, []
    while entry:
        found.append((entry.tb_frame.f_code.co_name, entry.tb_lineno, entry.tb_frame.f_lineno, list(entry.tb_frame.f_code.co_positions())[entry.tb_lasti // 2]))
        entry = entry.tb_next
    return found[1:], repr(error.__context__), sys.exception() is error


repeat(wrapped)
repeat(cleaning)
repeat(passing_on)


@repeat
def caught_by_the_caller(turn):
    for i in range(turn, turn + 4):
        try:
            note(wrapped(i))
        except (ValueError, KeyError, ZeroDivisionError) as error:
            note(lines(error))
        try:
            note(cleaning(i))
        except ValueError as error:
            note(lines(error))
        try:
            note(passing_on(i))
        except (ValueError, TypeError) as error:
            note(lines(error))
    return sys.exception()


@repeat
def managers_in_c_and_from_generators(turn):
    lock = threading.Lock()
    for i in range(4):
        try:
            with lock, logged(i):
                risky(turn + i)
        except ValueError as error:
            note(lines(error)[1:])
    return lock.locked()


@repeat
def methods_change(turn):
    if turn == 30:
        Silent.__exit__ = lambda self, *details: True
    if turn == 50:
        del Silent.__enter__
    with Silent():
        assert turn % 5, f"turn {turn}"
    return turn


@repeat
def nothing_to_raise_again(turn):
    try:
        raise
    except RuntimeError as error:
        return error
