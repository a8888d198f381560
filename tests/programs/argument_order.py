"""Temporary arguments die with the callee's frame, in the order of its parameters."""
from _probing import Noisy, note, repeat


def take(a, b, c=None):
    note("take")


def take_any(*args, **kwargs):
    note("take_any")


N = Noisy
repeat(lambda turn: (take(N("a"), N("b")), take(b=N("c"), c=N("d"), a=N("e")), note(1)), 30)
repeat(lambda turn: (take_any(N("a"), N("b"), k=N("c")), take(*[N("d"), N("e")], **{"c": N("f")}), note(1)), 30)
