"""No path through compiled code, or out of it, gains or loses a reference."""
import sys


class Thing:
    shared = None

    def __init__(self, value=None):
        self.value = value

    def method(self, other, default=None):
        return other

    @property
    def field(self):
        return self.value

    def __add__(self, other):
        return other


def identity(value, *rest, **named):
    return value


def produce(value):
    for i in range(4):
        yield value


def variables(x, turn):
    a = b = x
    for i in range(5):
        a, b = (b, i) if (i + turn) % 3 else (x, a)
    return a


def sequences(x, turn):
    row = [x, x, turn]
    for i in range(5):
        row[i % 3] = row[(i + turn) % 3]
        row.append(x)
        a, *b = row[1:] + [row.pop()]
    return (x, row)[turn & 1], x in row


def tables(x, turn):
    table = {x: x, 1: x}
    for i in range(5):
        table[i] = table.get(x)
        table.setdefault((x, i), x)
    for key, value in table.items():
        pass
    del table[x]
    return {x, turn}


def iteration(x, turn):
    for i, (a, b) in enumerate(zip([x] * 6, (x,) * 5)):
        if i == turn % 7:
            return [a for _ in reversed([b, b])]


def objects(x, turn):
    global latest
    thing = Thing(x)
    for i in range(5):
        thing.value = latest = Thing(thing.field).method(x) if i != turn % 9 else i * 0.5
        thing + x
    latest = None


def calls(x, turn):
    inner = lambda y=x: identity(x, y, k=x)
    return identity(inner()), identity(*(x, x)), isinstance(x, Thing), f"{x}", max(x, x, key=id)


def exits(x, turn):
    return x, (x, Thing(x), identity((x, turn * 2**58))[1] + (0.5 if turn % 5 == 4 else 1))


def errors(x, turn):
    for i in range(5):
        try:
            [x, identity(x, Thing(x), 1 // ((turn + i) % 4))]
            raise KeyError(x)
        except KeyError:
            pass


def generators(x, turn):
    for i, value in enumerate(produce(x)):
        if i == turn % 6:
            break
    return list(produce(x)), any(item is x for item in produce(x))


def counts(watched):
    return list(map(sys.getrefcount, watched))


def exercise(function, subject):
    for turn in range(70):
        try:
            function(subject, turn)
        except ZeroDivisionError:
            pass


def drift(function, subject):
    """The first round lets compiled code take what references it keeps."""
    watched = [subject, Thing, identity, Thing.method]
    exercise(function, subject)
    before = counts(watched)
    for _ in range(3):
        exercise(function, subject)
    # A recompilation may keep or give up a few references; a leak would cost one in most of the 210 calls.
    return [abs(after - earlier) > 8 * bool(index) for index, (earlier, after) in enumerate(zip(before, counts(watched)))]


for function in (variables, sequences, tables, iteration, objects, calls, exits, errors, generators):
    for subject in (Thing(), float("1.5"), int("1000")):
        print(function.__name__, type(subject).__name__, drift(function, subject))
