"""A speculative optimising JIT for stock CPython."""

__version__ = "0.1.0"
