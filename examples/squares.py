"""The function that docs/architecture.md follows from bytecode to machine code."""


def squares(count):
    total = 0
    for i in range(count):
        total += i * i
    return total


print(sum(squares(1000) for _ in range(50_000)), squares(4_000_000))
