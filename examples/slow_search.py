"""A program that wager cannot help, for trying `wager --report`."""

import random


def unique(words):
    seen = []
    for word in words:
        if word not in seen:
            seen.append(word)
    return seen


random.seed(1)
print(len(unique([f"word{random.randrange(20_000)}" for _ in range(30_000)])))
