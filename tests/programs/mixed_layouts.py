"""Instances that have a dict beside slots, or beside the fields of a built-in base."""
import random

from _probing import repeat


class Both:
    __slots__ = ("first", "__dict__")

    def __init__(self, turn):
        self.first = turn
        self.second = turn + 0.5
        self.third = [turn]


class Counting(random.Random):
    def count(self):
        self.calls = getattr(self, "calls", 0) + 1
        return self.calls


class Row(list):
    def __init__(self, turn):
        self.label = turn


generator = Counting(1)


@repeat
def attributes_follow_other_fields(turn):
    both, row = Both(turn), Row(turn)
    both.second += 1
    row.append(both.first)
    row.label += 1
    return both.first, both.second, vars(both), row, row.label, generator.count(), generator.gauss(0, 1)
