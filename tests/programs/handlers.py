"""try, except, finally and with in hot loops, where raising is rare and where it is usual."""
import sys
from _probing import Noisy, each, note, probed, repeat


class Failure(Exception):
    pass


class Manager:
    def __init__(self, swallow):
        self.swallow = swallow

    def __enter__(self):
        note("enter")
        return self.swallow

    def __exit__(self, kind, error, traceback):
        note((kind, traceback and traceback.tb_lineno, repr(sys.exception())))
        return self.swallow


def fail_if(condition, error):
    if condition:
        raise error


def fail_with(condition, payload):
    if condition:
        raise Failure(payload)


@probed(each(99, 1), each(1, 2, 5, 7))
def every_clause(period):
    total = 0.0
    for i in range(1, 9):
        try:
            total += 1
            total += 1 / (i % period)
        except ZeroDivisionError:
            total *= 2
        else:
            total += 100
        finally:
            total -= 0.25
    return total, sys.exception()


ERRORS = [Failure, Failure("x"), KeyError(1), IndexError, StopIteration(3), KeyboardInterrupt, OSError(2, "gone"), int, 5]


@probed(each(0, 2), each(*range(len(ERRORS))))
def matching(which):
    for i in range(6):
        try:
            fail_if(i % 2, ERRORS[which])
        except Failure as error:
            note(error.args)
            error.__traceback__ = None
        except (LookupError, StopIteration):
            note(repr(sys.exception()))
    return error


@repeat
def builtin_errors(turn):
    table, row = {1: 1, (2,): 2}, [1, 2]
    for key in (0, 1, 2, (1,), "x", None):
        try:
            note(table[key] if turn % 3 == 0 else row[key] if turn % 3 == 1 else int(key))
        except (LookupError, TypeError, ValueError) as error:
            note((repr(error), error.__traceback__.tb_lineno))


@repeat
def leaving_through_finally(turn):
    for i in range(7):
        try:
            try:
                if i == turn % 11:
                    continue
                if i == turn % 13:
                    break
                if i == turn % 17:
                    return i
                fail_if(i == turn % 19, Failure(i))
            finally:
                note(i)
                i = "changed"
        finally:
            fail_if(turn % 23 == 22, KeyError(turn))


@repeat
def chains(turn):
    for i in range(5):
        try:
            try:
                raise Failure(i)
            except Failure as first:
                if turn % 4 == 0:
                    raise
                if turn % 4 == 1:
                    raise KeyError(i) from first
                if turn % 4 == 2:
                    raise KeyError(i) from None
                [][i]
        except Exception as error:
            note((repr(error), repr(error.__cause__), repr(error.__context__), error.__suppress_context__))
    raise


@probed(each(True), each(False, None, 1, [], "yes"))
def with_blocks(swallow):
    for i in range(7):
        with Manager(swallow) as value, Manager(False):
            if i == 1:
                continue
            fail_if(i in (3, 4), Failure(i))
            if i == 5:
                return value


@repeat
def exception_dies_with_its_handler(turn):
    for i in range(4):
        try:
            [Noisy("operand"), fail_with((turn + i) % 2, Noisy("payload"))]
        except Failure:
            note("handler")
        note("next")


@repeat
def groups(turn):
    for i in range(4):
        try:
            fail_if(i, ExceptionGroup("group", [KeyError(i), Failure(turn) if turn % 5 < 4 else OSError()]))
        except* KeyError as group:
            note(repr(group))
        except* Failure:
            note("failure")


@repeat
def handler_is_not_a_class(turn):
    try:
        raise Failure
    except (Failure if turn % 5 < 4 else 5):
        return "caught"


class Quiet:
    def __enter__(self):
        return self

    def __exit__(self, *details):
        return False


@repeat
def with_inside_a_hot_try(turn):
    try:
        with Quiet():
            value = turn
        return (1, 2)[turn % 4]
    except IndexError:
        return value
