"""An integer loop: which start below a limit has the longest Collatz chain?"""


def chain_length(n):
    length = 1
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        length += 1
    return length


longest, best_start = 0, 0
for start in range(1, 500_000):
    length = chain_length(start)
    if length > longest:
        longest, best_start = length, start
print(f"{best_start} takes {longest} terms to reach 1")
