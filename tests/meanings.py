"""What the integer ops mean, stated apart from the compiler's own tables so that it can be an oracle."""

import operator

ARITHMETIC = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "shl": operator.lshift,
    "sar": operator.rshift,
    "shr": lambda a, b: (a % 2**64 >> b) - 2**64 * (a < 0 and not b),
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "floor_div": operator.floordiv,
    "floor_mod": operator.mod,
}
RELATIONS = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
    "u<": lambda a, b: a % 2**64 < b % 2**64,
}
