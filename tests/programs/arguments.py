"""Defaults, keywords, *args and **kwargs, bound as CPython binds them."""
from _probing import Noisy, each, note, probe, probed, repeat


def plain(a, b=2, c=3.5):
    return a, b, c


def strict(a, /, b, *, c=3, d):
    return a, b, c, d


def loose(a=0, /, *args, key=None, **kwargs):
    return a, args, key, kwargs


def forward(*args, **kwargs):
    return plain(*args, **kwargs)


def spoil(*args, **kwargs):
    kwargs["spoiled"] = True
    return args


def collect(item, into=[]):
    into.append(item)
    return len(into)


def logged(value):
    note(value)
    return value


class Thing:
    def method(self, a, b=2):
        return a, b

    def __call__(self, *args, **kwargs):
        return args, kwargs


THING = Thing()
repeat(lambda n: (plain(n), plain(n, 1), plain(n, c=1), plain(c=logged(1), a=logged(n), b=logged(2))), 20)
repeat(lambda n: (strict(n, 1, d=4), strict(n, d=1, c=2, b=3)), 20)
repeat(lambda n: (loose(), loose(n), loose(n, 1, 2), loose(n, a=1, key=2, z=3, y=4)), 20)
repeat(lambda n: (forward(n), forward(n, c=1), forward(*(n, 1), **{"c": 2}), collect(n), collect(n, [])), 20)
repeat(lambda n: (THING.method(n), THING.method(b=n, a=1), Thing.method(THING, n), THING(n, k=1)), 20)

CALLS = [((), {}), ((1, 2, 3, 4), {}), ((1,), {"a": 2}), ((1,), {"z": 2}), ([1, 2], {"c": 0}), ("ab", {}), ((1,), {1: 2}), (5, {}), ((1,), None), ((), {"".join(["a", ""]): 1})]
probe(lambda args, kwargs: forward(*args, **kwargs), [((1,), {"b": 2})], CALLS)
probe(lambda args, kwargs: (spoil(*args, **kwargs) is args, plain(*args, b=1, **kwargs)), [((1,), {})], CALLS + [((1,), {"b": 2})])

CALLEES = [plain, strict, loose, forward, THING, THING.method, lambda: 0, lambda a: a, lambda a, b, c: c, lambda b, a: (a, b), max, complex, None]
probe(lambda which: CALLEES[which](1, 2), each(0, 5), each(*range(len(CALLEES))))
probe(lambda which: CALLEES[which](1, b=2), each(0), each(*range(len(CALLEES))))


@repeat
def defaults_and_code_are_replaced(turn):
    if turn == 10:
        plain.__defaults__ = (7, 8, 9)
    if turn == 20:
        strict.__kwdefaults__["c"] = "changed"
    if turn == 30:
        plain.__code__ = (lambda c, a, b: (a, b, c, "new")).__code__
    if turn == 50:
        strict.__kwdefaults__ = {"c": 0, "d": 0}
    if turn == 60:
        plain.__defaults__ = None
    return strict(1, 2, d=turn), plain(turn), plain(turn, b=0)


@repeat
def functions_made_in_a_loop(turn):
    for i in range(4):
        def made(a: int, b=i, *, c=turn) -> int:
            return a + b + c

        note(made(1))
    return made.__defaults__, made.__kwdefaults__, made.__annotations__, made.__qualname__


def spread_into(first, second=2):
    first = None
    note("called")
    return second


@probed([((1, 2),)], [((1, 2),), ((1,),), ((1, 2, 3),), ([1, 2],), ((),)])
def spreads_a_tuple(args):
    return spread_into(*args), spread_into(*tuple([Noisy("first"), Noisy("second")]))
