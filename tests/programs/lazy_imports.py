"""From 3.15, a global may stand for an import that has not been done."""
import sys

from _probing import repeat

LAZY = "lazy " * (sys.version_info >= (3, 15))
thing = sys


@repeat
def global_becomes_lazy(turn):
    if turn % 20 == 19:
        exec(f"{LAZY}import {['colorsys', 'bisect', 'keyword'][turn // 20]} as thing", globals())
    return type(thing).__name__, type(sys.modules["__main__"].thing).__name__


@repeat
def sequences_stand_in_for_iterators(turn):
    def items(source):
        for first in source:
            for second in "ab":
                yield first, second
        yield from source

    made = items([1, 2] if turn < 40 else (3, 4))
    head = next(made)
    return head, [*made], list(x for x in b"ab"), [*items("é")]
