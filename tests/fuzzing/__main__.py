"""python -m tests.fuzzing --count 1000 --seed 7 [wager's options]"""

import argparse
import sys

from .campaign import GRAMMARS, fuzz

BATCH = 1000

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--count", type=int, default=1000)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--no-shrink", action="store_true", help="stop at the first program that differs")
parser.add_argument("--grammar", choices=GRAMMARS, help="default: all")
ours, options = parser.parse_known_args()
totals = [0, 0]
for batch, start in enumerate(range(0, ours.count, BATCH)):
    grammars = [ours.grammar] if ours.grammar else GRAMMARS
    try:
        counts = fuzz(min(BATCH, ours.count - start), ours.seed * BATCH + batch, options, not ours.no_shrink, grammars)
    except AssertionError as difference:
        sys.exit(str(difference))
    totals = [total + count for total, count in zip(totals, counts, strict=True)]
    print("{} programs passed; in {}, compiled code ran".format(*totals), flush=True)
