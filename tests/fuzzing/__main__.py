"""python -m tests.fuzzing --count 1000 --seed 7 [wager's options]"""

import argparse
import sys

from .campaign import GRAMMARS, fuzz

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--count", type=int, default=1000)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--no-shrink", action="store_true", help="stop at the first program that differs")
parser.add_argument("--grammar", choices=GRAMMARS, help="default: all")
ours, options = parser.parse_known_args()
try:
    passed, compiled = fuzz(
        ours.count, ours.seed, options, not ours.no_shrink, [ours.grammar] if ours.grammar else GRAMMARS
    )
except AssertionError as difference:
    sys.exit(str(difference))
print(f"{passed} programs passed; in {compiled}, compiled code ran")
