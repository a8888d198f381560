"""Lark parses arithmetic with its LALR and Earley parsers."""

import random
import sys

from lark import Lark

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
GRAMMAR = """
start: (NAME "=" sum ";")+
?sum: product | sum "+" product | sum "-" product
?product: atom | product "*" atom
?atom: NUMBER | NAME | "(" sum ")" | NAME "[" sum "]" -> item
%import common.CNAME -> NAME
%import common.NUMBER
%ignore " "
"""


def expression(depth):
    if not depth or random.random() < 0.2:
        return random.choice(["a", "total", "12", "3.5"])
    form = random.choice(["{} + {}", "({} - {})", "{} * {}", "row[{}] * {}"])
    return form.format(expression(depth - 1), expression(depth - 1))


random.seed(3)
parsers = {Lark(GRAMMAR, parser="lalr"): 300, Lark(GRAMMAR, parser="earley"): 8}
for _ in range(round(100 * SCALE)):
    for parser, count in parsers.items():
        tree = parser.parse(" ".join(f"x = {expression(4)};" for _ in range(count)))
        print(sum(1 for _ in tree.iter_subtrees()))
