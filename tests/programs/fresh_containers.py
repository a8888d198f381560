"""An object that only compiled code holds lives for as long as what is in it is read."""


def first_letter(a, b):
    return ord((a + b)[len(a)])


def last_byte(data, start):
    return data[start:][-1]


def always_fails(a, b):
    xs = [a, 2, b, 4]
    return (a % 8) | xs[0]


for turn in range(9):
    print(first_letter("x" * 300_000 * turn, "yz"), last_byte(b"abc" * 100_000, turn))
    try:
        always_fails(2.5, turn)
    except TypeError as error:
        print(error)
