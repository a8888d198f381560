"""A character-by-character tokenizer for a C-like language."""

import random
import sys
from collections import Counter, namedtuple

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0

Token = namedtuple("Token", "kind text line")
KEYWORDS = {"if", "else", "while", "return", "let"}
TWO_CHARACTER_OPERATORS = ("==", "!=", "<=", ">=", "&&", "+=")


def tokenize(source):
    tokens = []
    line = 1
    i = 0
    while i < len(source):
        ch = source[i]
        if ch.isspace():
            if ch == "\n":
                line += 1
            i += 1
        elif source.startswith("//", i):
            while source[i] != "\n":
                i += 1
        elif ch.isalpha() or ch == "_":
            start = i
            while source[i].isalnum() or source[i] == "_":
                i += 1
            word = source[start:i]
            tokens.append(Token("keyword" if word in KEYWORDS else "name", word, line))
        elif ch.isdigit():
            digits = ""
            while source[i] in "0123456789.":
                digits += source[i]
                i += 1
            tokens.append(Token("float" if "." in digits else "int", digits, line))
        elif ch == '"':
            characters = []
            i += 1
            while source[i] != '"':
                if source[i] == "\\":
                    i += 1
                characters.append(source[i])
                i += 1
            i += 1
            tokens.append(Token("string", "".join(characters), line))
        elif source[i : i + 2] in TWO_CHARACTER_OPERATORS:
            tokens.append(Token("operator", source[i : i + 2], line))
            i += 2
        elif ch in "+-*/=<>(){},;":
            tokens.append(Token("operator", ch, line))
            i += 1
        else:
            raise SyntaxError(f"line {line}: unexpected {ch!r}")
    return tokens


def make_source(lines):
    names = ["count", "total_size", "index", "_buffer", "x1", "next_value", "result"]
    templates = [
        "let {a} = {b} * {n} + {n}.25;",
        "if ({a} <= {n} && {b} != 0) {{ return {a}; }} else {{ {b} += 1; }}",
        '    print("the \\"{a}\\" is now", {a});',
        "while ({a} < {b}) {{ {a} = step({a}, {n}); }}  // until {b} is reached",
    ]
    return "".join(
        random.choice(templates).format(a=random.choice(names), b=random.choice(names), n=random.randrange(5000)) + "\n"
        for _ in range(lines)
    )


random.seed(8)
kinds = Counter()
checksum = 0
for _ in range(max(1, round(550 * SCALE))):
    for token in tokenize(make_source(1000)):
        kinds[token.kind] += 1
        checksum = (checksum * 31 + len(token.text) + token.line) % 1_000_003
print(sorted(kinds.items()), checksum)
