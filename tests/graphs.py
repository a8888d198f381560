"""Helpers for tests that are written in the IR's text format."""

import re

from wager.compiler.ir.text import parse, show
from wager.compiler.ir.verify import verify

INPUTS = """
b0:
  v90: Int = load[0/8/fixed] %frame
  v91: Int = load[8/8/fixed] %frame
  v92: Float = load[16/8/fixed] %frame
  v93: Object = load_ref[24/8/kept] %frame
  v94: Bool = cmp[<] v90, v91
"""
_NAMES = {"X": "v90", "Y": "v91", "F": "v92", "O": "v93", "C": "v94"}


def graph_of(text):
    """The text continues the first block, and may use two ints X and Y, a float F, an object O and a truth C."""
    text = re.sub(r"\b[XYFOC]\b", lambda match: _NAMES[match[0]], text.replace(";", "\n"))
    graph = parse(INPUTS + text)
    verify(graph)
    return graph


def after(step, text):
    graph = graph_of(text)
    step(graph)
    verify(graph)
    return show(graph)


def unchanged(text):
    return show(graph_of(text))
