"""Times wager beside other ways of running Python. See `python -m benchmarks --help`."""
