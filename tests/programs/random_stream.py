"""The random module gives the same stream, and is left in the same state."""
import random
from _probing import each, note, probe, repeat

random.seed(1)
own = random.Random(2)


class Rigged(random.Random):
    def random(self):
        return 0.25


GENERATORS = [own, Rigged(3), random]

repeat(lambda turn: [random.random() for _ in range(20)])
repeat(lambda turn: (random.uniform(-1, turn), random.gauss(0, 1), random.expovariate(2), own.choice("abcde")))
probe(lambda n: (random.randrange(n), random.randint(-n, n)), each(10), each(1, 2, 2**31, 2**32, 2**32 + 1, 2**63, 2**70, 0, -1))
probe(lambda n: own.getrandbits(n), each(8), each(0, 1, 31, 32, 33, 63, 64, 65, -1, 1.0))
probe(lambda which: (GENERATORS[which].random(), GENERATORS[which].randrange(10)), each(0), each(0, 1, 2))


@repeat
def unused_draws_still_count(turn):
    for i in range(5):
        random.random()
    return random.random() == random.random()


@repeat
def no_draw_is_repeated_after_an_exit(turn):
    total = 0
    for i in range(6):
        total += int(random.random() * 100) * (2**60 if turn % 5 == 4 else 1)
    return total


@repeat
def reseeded_and_restored(turn):
    for i in range(5):
        if i == 3:
            state = random.getstate()
            random.seed(turn)
        note(random.random())
    random.setstate(state)
    row = list(range(8))
    random.shuffle(row)
    return row


print(hash(random.getstate()[1]), hash(own.getstate()[1]))


@repeat
def wide_draws(turn):
    return [random.getrandbits(bits) for bits in (1, 31, 32, 33, 40, 62, 63, 63 + turn // 50)]


print(random.random())
