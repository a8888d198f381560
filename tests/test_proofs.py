"""The simplifier's integer rules and the interval arithmetic, as they are defined, checked by an SMT solver."""

import operator
from itertools import combinations_with_replacement, product

import pytest
import z3
from meanings import ARITHMETIC, RELATIONS

from wager.compiler.ir import intervals, rules
from wager.compiler.ir.graph import Graph
from wager.compiler.ir.ops import OPS
from wager.compiler.ir.types import BOOL, INT, INT_MAX, INT_MIN

WIDTH = 130
"""Wide enough for the exact product of two words."""
CONSTANTS = [INT_MIN, INT_MIN + 1, -8, -1, 0, 1, 2, 3, 7, 8, 24, 63, 2**31, 2**62, INT_MAX]
MEANINGS = ARITHMETIC | {
    "shr": lambda a, b: z3.SignExt(a.size() - 64, z3.LShR(z3.Extract(63, 0, a), z3.Extract(63, 0, b))),
    "floor_div": lambda a, b: z3.If(z3.And(z3.SRem(a, b) != 0, (a < 0) != (b < 0)), a / b - 1, a / b),
}


def prove(claim, *premises):
    solver = z3.Solver()
    solver.add(*premises, z3.Not(claim))
    assert solver.check() == z3.unsat, solver.model()


def widened(word):
    return z3.SignExt(WIDTH - 64, word)


def preconditions(name, right):
    return [right >= 0, right <= 63] if name in ("shl", "sar", "shr") else [right != 0] * name.startswith("floor")


def meaning(value, premises, failures):
    """Adds what the op table demands of the operands to `premises`, and when a guard fails to `failures`."""
    name = value.op.name
    if name == "const":
        return z3.BoolVal(value.imm) if value.type is BOOL else z3.BitVecVal(value.imm, 64)
    if name == "param":
        return z3.Bool(value.imm) if value.type is BOOL else z3.BitVec(value.imm, 64)
    args = [meaning(arg, premises, failures) for arg in value.args]
    if name == "cmp":
        return z3.ULT(*args) if value.imm == "u<" else RELATIONS[value.imm](*args)
    if name in ("select", "widen"):
        return z3.If(args[0], *(args[1:] or (z3.BitVecVal(1, 64), z3.BitVecVal(0, 64))))
    if value.type is BOOL:
        return {"and": z3.And, "or": z3.Or, "xor": z3.Xor}[name](*args)
    plain = name.removesuffix("_checked")
    premises += preconditions(plain, args[1])
    result = MEANINGS[plain](*args)
    if plain != name:
        failures.append(widened(result) != MEANINGS[plain](*map(widened, args)))
    return result


def candidates(graph):
    """Each integer op, on variables, on constants, and on the ops that rules look inside."""

    def op(name, result, *args, imm=None):
        return graph.new_value(OPS[name], result, list(args), imm)

    x, y, flag = graph.parameter(INT), graph.parameter(INT), graph.parameter(BOOL)
    numbers = [x, y, *map(graph.const, CONSTANTS)]
    for name in (*MEANINGS, "add_checked", "sub_checked", "mul_checked", "shl_checked"):
        yield from (op(name, INT, *pair) for pair in product(numbers, repeat=2))
    yield from (op("and", INT, op("add", INT, x, offset), mask) for offset, mask in product(numbers, repeat=2))
    truths = [flag, graph.true, graph.false, op("xor", BOOL, flag, graph.true)]
    for relation in rules.COMPARE:
        lefts = [*numbers[:6], op("widen", INT, flag)]
        yield from (op("cmp", BOOL, *pair, imm=relation) for pair in product(lefts, numbers[:8]))
        truths.append(op("cmp", BOOL, x, y, imm=relation))
    for name in ("and", "or", "xor"):
        yield from (op(name, BOOL, *pair) for pair in product(truths, repeat=2))
    yield from (op("select", INT, truth, x, other) for truth in truths for other in (x, y))


def test_every_rewrite_keeps_the_value_and_the_exits():
    graph, fired = Graph(), set()
    for value in candidates(graph):
        premises, failures, later_failures = [], [], []
        before = meaning(value, premises, failures)
        names = {rule.__name__ for rule in rules.RULES.get(value.op.name, ()) if rule(graph, value) is not None}
        if names:
            fired |= names
            after = meaning(rules.simplify(graph, value), [], later_failures)
            prove(z3.And(before == after, z3.Or(*failures) == z3.Or(*later_failures)), *premises)
    integer_rules = {rule.__name__ for name in (*MEANINGS, "cmp", "select") for rule in rules.RULES[name]}
    assert integer_rules - fired == {"unlike_known_types"}


class Symbolic:
    """An int that stands for any. Each test of it takes the next of the given turns, and notes the condition."""

    def __init__(self, term, path):
        self.term, self.path = term, path

    def __bool__(self):
        return self.path.choose(self.term)


def _lift(function):
    def method(self, other):
        return Symbolic(function(*(_as_int(getattr(each, "term", each)) for each in (self, other))), self.path)

    return method


def _as_int(term):
    return z3.If(term, 1, 0) if z3.is_bool(term) else int(term) if isinstance(term, bool) else term


for _name in ("add", "sub", "mul", "lt", "le", "gt", "ge", "eq", "ne"):
    setattr(Symbolic, f"__{_name}__", _lift(getattr(operator, _name)))


class Path:
    def __init__(self, turns, premises):
        self.turns, self.taken, self.others = turns, [], []
        self.solver = z3.Solver()
        self.solver.add(*premises)

    def choose(self, condition):
        if len(self.taken) < len(self.turns):
            turn = self.turns[len(self.taken)]
        elif (turn := self.solver.check(condition) == z3.sat) and self.solver.check(z3.Not(condition)) == z3.sat:
            self.others.append([*self.taken, False])
        self.taken.append(turn)
        self.solver.add(condition == turn)
        return turn


def for_all_intervals(function, claim):
    """Runs the function down each of its paths. The claim is about its result, and a number in each interval."""
    x, y, *bounds = z3.Ints("x y low high other_low other_high")
    premises = [bounds[0] >= INT_MIN, bounds[0] <= x, x <= bounds[1], bounds[1] <= INT_MAX]
    premises += [bounds[2] >= INT_MIN, bounds[2] <= y, y <= bounds[3], bounds[3] <= INT_MAX]
    pending = [[]]
    while pending:
        path = Path(pending.pop(), premises)
        words = [Symbolic(bound, path) for bound in bounds]
        result = function(tuple(words[:2]), tuple(words[2:]))
        prove(claim(result, x, y), *path.solver.assertions())
        pending += path.others


def inside(number, interval):
    low, high = (getattr(bound, "term", bound) for bound in interval)
    return z3.And(low <= number, number <= high)


@pytest.mark.parametrize("relation", rules.COMPARE)
def test_comparisons_of_any_intervals(relation):
    for_all_intervals(
        lambda left, right: intervals.refine(relation, left, right),
        lambda both, x, y: z3.Implies(RELATIONS[relation](x, y), z3.And(inside(x, both[0]), inside(y, both[1]))),
    )
    for_all_intervals(
        lambda left, right: intervals.decide(relation, left, right),
        lambda answer, x, y: z3.BoolVal(True) if answer is None else RELATIONS[relation](x, y) == answer,
    )


@pytest.mark.parametrize("name", ["add", "sub"])
def test_sums_of_any_intervals(name):
    for_all_intervals(
        lambda left, right: intervals.of_arithmetic(name, left, right),
        lambda bounds, x, y: inside(MEANINGS[name](x, y), bounds),
    )


@pytest.mark.parametrize("name", sorted(MEANINGS.keys() - {"add", "sub"}))
def test_arithmetic_on_intervals_between_edges(name):
    """The numbers are still any, but the bounds are fixed, which keeps these within the solver's reach."""
    if name in ("mul", "floor_div", "floor_mod"):
        x, y = z3.Ints("x y")
        quotient = z3.If(y > 0, x / y, -x / -y)
        exact = {"mul": x * y, "floor_div": quotient, "floor_mod": x - y * quotient}[name]
    else:
        x, y = z3.BitVecs("x y", WIDTH)
        exact = MEANINGS[name](x, y)
    edges = list(combinations_with_replacement([INT_MIN, -5, 0, 6, INT_MAX], 2))
    for left, right in product(edges, repeat=2):
        claim = inside(exact, intervals.of_arithmetic(name, left, right))
        prove(claim, inside(x, left), inside(y, right), *preconditions(name, y))
