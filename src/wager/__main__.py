"""`python -m wager`, which keeps the options that were given to python."""

import sys

from wager.cli import main

_ours = sys.orig_argv[1 : len(sys.orig_argv) - len(sys.argv) + 1] if hasattr(sys, "orig_argv") else []
main(_ours[: -2 if _ours[-2:-1] == ["-m"] else -1])
