"""Nothing but calls: the naive recursive Fibonacci."""

N = 30


def fibonacci(n):
    if n < 2:
        return n
    return fibonacci(n - 1) + fibonacci(n - 2)


if __name__ == "__main__":
    print(fibonacci(N))
