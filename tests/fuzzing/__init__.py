"""A differential fuzzer: generated programs must do the same under wager as under python."""
