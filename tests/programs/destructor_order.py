"""Each kind of instruction releases its operands at CPython's moment and in CPython's order."""
from _probing import Noisy, note, repeat


class N(Noisy):
    def __add__(self, other):
        return N("sum")

    __iadd__ = __getitem__ = __call__ = __add__

    def __neg__(self):
        return N("negative")

    def __lt__(self, other):
        return N("less")

    def __bool__(self):
        return self.name != "no"

    def __contains__(self, item):
        return True

    def __setitem__(self, key, value):
        note("set")

    def __delitem__(self, key):
        note("del")

    def __hash__(self):
        return 1

    def __eq__(self, other):
        return True

    def __iter__(self):
        return iter((N("first"), N("second")))

    def __enter__(self):
        return N("entered")

    def __exit__(self, *details):
        return N("no")

    def method(self, a, b=None):
        note("method")


def take(a, b, c=None):
    note("take")


def take_any(*args, **kwargs):
    note("take_any")


def assignments(turn):
    a = b = N("a")
    a = N("b")
    b = note(1)
    a, b = N("c"), N("d")
    a, b = b, a
    a, b = N("e"), N("f")
    a += N("g")
    del b
    note(2)


def subscripts(turn):
    N("box")[N("key")] = N("value")
    del N("box")[N("key")]
    N("box")[N("key")] += N("value")
    N("box")[N("from") : N("to")] = N("value")


def attributes(turn):
    N("owner").field = N("value")
    owner = N("owner")
    owner.field = N("old")
    owner.field = N("new")
    note(1)
    del owner.field
    note(N("temporary").name)


def unpacking(turn):
    a, b = N("source")
    a, a = [N("x"), N("y")]
    _, *b = N("p"), N("q"), N("r")
    note(1)
    a, b = (N("one"), N("two"), N("three"))[: 2 + (turn % 9 == 8)]


def frame_exit(turn):
    z, y = N("z"), N("y")
    cell = N("cell")
    a = lambda: cell
    for item in [N("i"), N("j"), N("k"), N("l"), N("m")]:
        if item.name == "l":
            return N("result").name


def items(turn):
    row, table = [N(0), N(1), N(2), N(3)], {1: N("old")}
    row[0] = table[1] = turn
    note(1)
    row.pop()
    del row[1]
    note(2)
    row[:] = [N(4), N(5)]
    table[N("key")] = N("first")
    table[N("same key")] = N("second")
    note(3)


def with_block(turn):
    with N("manager"):
        note(1)
    with N("manager") as entered:
        1 // (turn % 9 - 8)


# With two temporaries, the order for `a[b]` changes when CPython 3.14 specialises it.
LASTING = N("lasting")

for function in (
    lambda turn: (N("a") + N("b") + N("c"), note(1), -N("d"), note(2)),
    lambda turn: (N("a") < N("b") < N("c"), note(1), N("a") is N("b"), N("c") is None, note(2)),
    lambda turn: (N("a")[N("b"):], note(1)),
    lambda turn: (N("a") in N("b"), note(1), N("a") in [N("b"), N("c")], N("d") not in (N("e"),), note(2)),
    lambda turn: (N("a") and N("no") or N("b"), not N("c"), 1 if N("d") else 2, note(1)),
    lambda turn: (N("a")[0], LASTING[N("b")], [N("c"), N("d")][turn & 1], (N("e"), N("f"), N("g"))[1], note(1)),
    lambda turn: (len([N("a"), N("b")]), isinstance(N("c"), N), type(N("d")), max(N("e"), N("f")), {}.get(N("g"), N("h")), note(1)),
    lambda turn: (f"{N('a')}{note(1)}{N('b')!r:>5}", "%s%s" % (N("c"), N("d")), note(2)),
    lambda turn: (len({N("a"): N("b"), N("c"): N("d")}), len({N("e"), N("f")}), len({"k": N("g"), "l": N("h")}), note(1)),
    lambda turn: (len([*N("a"), N("b")]), len((N("c"), N("d"))), len([N(i) and i for i in N("e")]), note(1)),
    lambda turn: (N("a"), [N("b"), take(N("c"), 1 // (turn % 5 - 4))], N("d")),
    lambda turn: (take(N("a"), N("b")), N("f").method(N("g"), N("h")), N("i")(N("j")), note(1)),
    assignments,
    subscripts,
    attributes,
    unpacking,
    frame_exit,
    items,
    with_block,
):
    repeat(function, 30)


@repeat
def a_dict_iterator_keeps_its_last_item(turn):
    table = {key: Noisy(key) for key in range(4)}
    for key, value in table.items():
        del value
        table[key] = None
        note(key)
    table = {key: Noisy(key) for key in range(5)}
    for pair in table.items():
        table[pair[0]] = None
        note(pair)
