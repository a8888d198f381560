"""Turns a tape of bytes into a program. A zero makes the simplest choice, so a smaller tape is a smaller program.

In a template, `<name>` stands for another choice. Variables mostly keep one sort of value, so that code gets to run.
"""

import re

TAPE_LENGTH = 600
EDGES = """2**29 -2**28 99999999 2**30 2**30-1 -2**30 2**31 2**53 2**53+1
    2**62 2**63-1 2**63 -2**63 2**64 2**64-1 -1 0 255 257 True
    0.5 -0.0 1e308 -2.5 NAN INF 2.0**53 2.0**63""".split()

LEAVES = {
    "n": "a b c i 1 k o.v G 3 b a 0 <edge> 1.5 j 7 -2 c p.v 1000".split(),
    "int": "i 1 j 0 2 k -1 len(xs) 3".split(),
    "test": ["i", "a < b", "i == 2", "c", "xs", "o", "j != k"],
    "any": "a u o None t xs p Noisy(i) (a,u)".split(),
    "text": ["t", '"a"', '"12"', '"é"'],
    "key": ["i", "t", "(i, j)", '"a"', "k"],
    "items": ["range(3)", "xs", "(a, b)", "d.values()", "range(k, -1, -1)", "reversed(xs)", "s & {1}", "d"],
    "list": ["[a, b]", "xs[:]", "[]", "xs[1:4]"],
}
BRANCHES = {
    "n": [
        *(f"(<n> {sign} <n>)" for sign in "+ - + - // % / & | ^ + -".split()),
        *(f"(<n> {sign} <small>)" for sign in "* * // % >> << &".split()),
        "(<n> * <edge>)", "(<n> & <edge>)", "(<n> % <edge>)", "(<n> + <edge>)", "((<n> * 2**40 + <n>) & 65535)",
        "(<n> * k % 1009)", "(<int> ** 2)", "(-<n>)", "(~<int>)", "(<test>)", "(<n> if <test> else <n>)",
        "(<n> or <n>)",
        "abs(<n>)", "min(<n>, <n>)", "max(<n>, <n>)", "int(<n>)", "float(<n>)", "round(<n>)", "divmod(<n>, <n>)[1]",
        "xs[<int>]", "xs[<int>]", "xs[i + 1]", "d[<key>]", "d.get(<key>, <n>)", "len(<text>)", "int(<text>)",
        "ord(t[<int>])", "ord((t + <text>)[<int>])", "[<n>, <any>][0]",
        "<callee>(<n>, <n>)", "<callee>(<n>, b=<n>)", "o.get(<n>)", "p.get(<n>)", "o.double",
        "(o + Box(<n>)).v", "Box(<n>).v", "Slot(<n>).get(<n>)", "(lambda z: z + <n>)(<n>)", "bump(<n>)", "peek(<n>)",
        "sum(<items>)", "sum(<n> for j in <items>)", "max(<items>)", "min(<n> for j in <items>)", "next(it, <n>)",
        "((<n> % 999) ** <power>)", "o(<n>)", "p(<n>, <any>)", "getattr(<any>, <name>, <n>)", "bisect(xs, <n>)",
        "steps(<int> % 9, <n>)", "min(<list>, key=lambda j: <n>)", "max(xs, key=lambda j: (j % 2, <n>))",
        "(<n>, <any>)[0]", "math.sqrt(<n>)", "math.floor(<n>)", "xs.pop()",
    ],
    "int": ["(<int> + <int>)", "(<int> - <small>)", "(<int> % 3)", "(<int> * <small>)", "(<int> & 3)", "(<int> // 2)"],
    "test": [
        *(f"<n> {sign} <n>" for sign in "< <= == != > >=".split()),
        "<int> < <int>", "<int> >= <small>", "0 <= <int> < len(xs)", "(not <n>)", "(<test> and <test>)",
        "(<test> or <test>)", "<n> in xs", "<key> in d", "<key> not in s", "<text> == <text>", "u is None", "o is p",
        "isinstance(<any>, (int, Box))", "any(<test> for j in <items>)", "all(<test> for j in <items>)",
        "(<n>, <n>) < (<n>, <n>)", "o < p", "xs == <list>", "hasattr(<any>, <name>)",
        "frozenset(<items>) <= FEW", '<text> in "a3"',
    ],
    "any": ["<n>", "Noisy(<int>)", "Box(<any>)", "Slot(<any>)", "[<any>, <any>]",
        "(<any>, <any>)", '{"a": <any>, "b": u}'],
    "text": ["(<text> + <text>)[:9]", "t[<int>]", "f'{<n>}'[:5]", "str(<int>)", "<text>[<int>:]", "<text>.upper()"],
    "key": ["<int>", "(<int>, <text>)", "<text>", "<n>"],
    "items": [
        "<producer>(<n>, <n>)", "<producer>(<n>, <n>)", "(<n> for j in <items>)", "range(<int> % 4)", "<list>", "it",
        "(<n> for j in <items> if <test>)", "range(<int>, <int> % 5)", "range(len(xs))", "o",
        "(j + k for j, k in product((1, <int>), range(2)))",
    ],
    "list": ["[<n> for j in <items>]", "list(<items>)", "xs[<int>:<int>]", "(xs + [<n>])[:8]", "xs[::-1]",
        "sorted(<items>)"],
}  # fmt: skip
SIMPLE = [
    "<var> = <n>", "<var> += <n>", "<var> = <n>", "note(<n>)", "<var> -= <n>", "a, b = <n>, a", "b = c = <n>",
    "xs[<int>] = <n>", "xs[<int>] += <n>", "len(xs) < 8 and xs.append(<n>)", "o.v = <n>", "p.v += <n>", "G = <n>",
    "u = <any>", "u = <any>", "o.held = <any>", "o, p = p, o", "p = o",
    "o = Box(<n>)", "p = Slot(<n>)", "t = <text>",
    "xs = <list>", "xs[<int>:<int>] = [<n>][len(xs) // 8:]",
    "d[<key>] = <n>", "d[<key>] = d.get(<key>, 0) + <n>", "d.pop(<key>, 0)",
    "xs[:<int>] = xs[<int>::-1][:4]", "xs[:i + 1] = xs[i::-1]", "xs[j:] = xs[<int>:] + xs[j:<int>]; del xs[8:]",
    "b, *xs = xs", "len(xs) < 8 and xs.extend(<list>)",
    "s.add(<int>)", "s.discard(<int>)", "j = <int>", "it = iter(<items>)", "peek(0)", "note(<any>)", "a, *xs = <items>",
    "note(a * <factor> & <mask>)", "note((b << 40 ^ <plain>) & <mask>)",
    "if <test>: <jump>", "if <test>: <jump>", "if <test>: del u", "c = <n>; note(c is c)",
]  # fmt: skip
# A loop of these runs no foreign code, so the passes are free to move its loads and guards.
QUIET = [
    "<var> += <place>", "<place> = <plain>", "<place> += <plain>", "<var> = <plain> <sign> <plain>",
    "c ^= (<var> * <factor> + <plain>) & <mask>", "xs[3] = (<var> << <small> ^ <plain>) & <mask>",
    "c = <place>; <place> = i; c += <place>", "c = o.v; p.v = i; c += o.v", "us[0], us[1] = us[1], us[0]",
    "c = <var> * 2**40 & <mask>", "c = fs[j]; fs[j] = (c[0] + 0.5, i); fs[0] = (i / 4, c[1]); G = c[0]",
    "u = us[i & 1]; us[j] = o", "us[i & 1] = us[0], i",
    "if <plain> < <plain>: <place> = i", "c = (<plain> - i) // <small> + (j - i) % <small>",
]  # fmt: skip
COMPOUND = [
    "for i in range(4):<quiet>", "for i in range(4):<quiet>", "for i in range(k, -2, -1):<quiet>",
    "for i in xs:<quiet>",
    "for i in <items>:<loop>", "if <test>:<block>", "if <test>:<block>else:<block>", "for i in range(4):<loop>",
    "for j in range(i % 4, len(xs)):<loop>", "for i, c in enumerate(<items>):<loop>",
    "for b, c in zip(<items>, xs):<loop>", "for b, c in zip(xs, <items>, strict=True):<loop>",
    "for j in <items>:<loop>else:<block>", "for j, c in d.items():<loop>", "while fuel and <test>:<while>",
    "try:<block>except (ArithmeticError, LookupError):<block>", "try:<block>finally:<block>",
    "try:<block>except Exception as error:<handler>", "with Guard(<test>) as u:<block>",
    "match <any>:<cases>",
]  # fmt: skip
CHANGES = [
    "pass", "G = <edge>", "Box.get = lambda self, n: self.v - n", "first, second = second, first", "Box.double = 5",
    "abs = lambda n: n", "Box.__del__ = lambda self: note('~box')", "Box.__bool__ = lambda self: self.v > 1",
    "Slot.__lt__ = lambda self, other: 1", "first.__defaults__ = (0.5,)", "Box.v = 7",
]  # fmt: skip
PRELUDE = """
from bisect import bisect
from functools import cache
from itertools import product
G = 5
FEW = frozenset({0, 1, 2, 4, 66})
class Base:
    __slots__ = ()
    __match_args__ = ("v",)
    def __init__(self, v): self.v = v
    def __repr__(self): return f"{type(self).__name__}({self.v!r})"
    def __add__(self, other): return Box(self.v + other.v)
    def __call__(self, n, other=None): return self.v - n
    def __lt__(self, other): return self.v < other.v
    def __iter__(self):
        yield self.v
        yield 2
    def get(self, n): return self.v + n
    @property
    def double(self): return self.v * 2
class Box(Base): pass
class Slot(Base):
    __slots__ = ("v", "held")
    def get(self, n): return super().get(n) - 1
class Guard:
    def __init__(self, swallows): self.swallows = swallows
    def __enter__(self): return Noisy("entered")
    def __exit__(self, kind, error, traceback):
        note(kind)
        return self.swallows
def make_bump(total):
    def bump(n):
        nonlocal total
        total = total % 4096 + n
        return total
    return bump
bump = make_bump(0)
@cache
def steps(n, base): return base + 1 if n < 2 else steps(n - 1, base) + steps(n - 2, base)
"""
LOCALS = {
    "c": "2", "i": "0", "j": "1", "k": "3", "u": "None", "t": '"ab3"', "xs": "[a, 2, b, 4]", "d": "{1: a, 2: 3}",
    "s": "{1}", "o": "Box(b)", "p": "<other>", "it": "iter((1, 2))", "fuel": "4",
    "us": "[Noisy(0), Noisy(1)]", "fs": "[(0.5, a), (b, 1)]",
}  # fmt: skip


class Writer:
    def __init__(self, tape):
        self.tape = iter(tape)
        self.callees, self.producers = ["pick"], ["pair"]
        self.jumps = []
        self.leaves, self.branches = LEAVES, BRANCHES

    def number(self, limit):
        return next(self.tape, 0) % limit

    def pick(self, choices):
        return choices[self.number(len(choices))]

    def fill(self, template, depth):
        return re.sub(r"<([a-z]+0?)>", lambda found: self.part(found[1], depth), template)

    def part(self, name, depth):
        if name in self.branches:
            branches = depth and self.number(5) > 1
            return self.fill(self.pick((self.branches if branches else self.leaves)[name]), max(depth - 1, 0))
        return self.fill(self.pick(self.words()[name]), 0)

    def words(self):
        return {
            "var": "abc",
            "small": "1 2 3 k 7 8 -3 31 40".split(),
            "edge": [f"({edge})" for edge in EDGES],
            "place": "xs[1] xs[1] xs[j] xs[i] o.v p.v G d[1]".split(),
            "plain": "a b c i <place> <small>".split(),
            "factor": "3 1000003 2**40 2**44 2**40".split(),
            "sign": "+ - & | ^ // %".split(),
            "power": "2 2 3 -1 0.5 -1.5".split(),
            "name": ['"v"', '"held"', '"double"', '"real"'],
            "other": ["Slot(2)", "Box(2)", "o"],
            "mask": "255 -8 2**62 -2**32 (2**64-1) k".split(),
            "callee": self.callees,
            "producer": self.producers,
            "jump": self.jumps,
        }

    def arguments(self, tame, edges):
        """Some calls with the tame values, to be compiled for, and then calls with others."""
        rows = [tame] * 4
        for _ in range(4):
            row = [self.pick([each, each, each, self.pick(edges), self.pick(edges), "2**29"]) for each in tame]
            rows += [row] * (1 + self.number(6))
        return f"[{', '.join(f'({a}, {b})' for a, b in rows)}]"

    def block(self, nesting, most, extras=()):
        return [line for _ in range(1 + self.number(most)) for line in self.statement(nesting, extras)]

    def statement(self, nesting, extras):
        if not nesting or self.number(5) < 3:
            return [self.fill(self.pick([*SIMPLE, *extras]), 2)]
        lines = []
        for head, kind in re.findall(r"(.+?:)<(\w+)>", self.pick(COMPOUND)):
            lines += [self.fill(head, 2), *indented(self.body(kind, nesting - 1, extras))]
        return lines

    def body(self, kind, nesting, extras):
        if kind == "quiet":
            return [self.fill(self.pick(QUIET), 0) for _ in range(2 + self.number(3))]
        if kind == "cases":
            patterns = ["Box(c)", "int(c) | float(c)", "[c, u]", '{"a": u}', "None"]
            chosen = dict.fromkeys(self.pick(patterns) for _ in range(2))
            return [line for each in chosen for line in (f"case {each}:", *indented(self.block(0, 2, extras)))]
        outer, self.jumps = self.jumps, self.jumps + ["break", "continue"] * (kind in ("loop", "while"))
        lines = self.block(nesting, 3, extras)
        self.jumps = outer
        first = {"while": ["fuel -= 1"], "handler": ["note(describe(error))"]}.get(kind, [])
        return first + lines + ["if i == 3: raise"] * (kind == "handler")

    def function(self, name, nesting, most, yields=False):
        self.jumps = ["return <n>", "raise ValueError(<n>)", "return <n>"]
        body = self.block(nesting, most, ["yield <n>"] * 12 * yields)
        if yields:
            body = [
                self.fill(self.pick(["for i in range(3):", "for i in <items>:"]), 1),
                *indented([*body, "yield a + i"]),
            ]
            body += [self.fill(self.pick(["pass", "yield from <items>", "yield <n>"]), 1)]
        else:
            body += [self.fill("return <n>" if name != "main" else "return a, b, <any>", 1)]
        used = set(re.findall(r"\w+", "\n".join(body)))
        used |= {"o"} if "p" in used else set()
        setup = [f"{variable} = {self.fill(value, 0)}" for variable, value in LOCALS.items() if variable in used]
        ending = [f"note(({', '.join(sorted(used & {'c', 'xs', 'd', 's', 'o', 'p', 't'}) or ['a'])}))"] * (
            name == "main"
        )
        return [f"def {name}(a, b=2):", *indented(["global G", *setup, *body[:-1], *ending, body[-1]])]


def indented(lines):
    return ["    " + line for line in lines]


def program_from(tape):
    """It defines `main`, the `ARGUMENTS` of each call, and the statements in `CHANGES` to run before some."""
    writer = Writer(tape)
    tame = [writer.pick(["3", "1000", "2.5", "-7", "2**40"]), writer.pick(["2", "-3", "0.25", "300"])]
    rows = writer.arguments(tame, EDGES)
    changes = {4 + writer.number(12): writer.fill(writer.pick(CHANGES), 0) for _ in range(writer.number(3))}
    lines = ["def pick(a, b): return a if a < b else b", "def pair(a, b):", "    yield a", "    yield b"]
    lines += writer.function("first", 1, 2)
    lines += writer.function("produce", 1, 2, yields=True)
    lines += ["def second(a, b=3): return a + b"]
    writer.callees, writer.producers = ["first", "second", "first"], ["produce", "pair", "produce"]
    lines += writer.function("main", 2, 5)
    lines += [f"ARGUMENTS = {rows}", f"CHANGES = {changes!r}"]
    return PRELUDE + "\n".join(lines) + "\n"
