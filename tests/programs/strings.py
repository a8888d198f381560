"""Strings of every width: characters, methods, concatenation and formatting."""
from _probing import INF, NAN, each, note, pairs, probe, probed, repeat


class Text(str):
    def __eq__(self, other):
        return "overridden"

    def upper(self):
        return "mine"

    def __format__(self, spec):
        return f"[{spec}]"

    __hash__ = str.__hash__


CHARACTERS = ["a", "Z", "0", "_", " ", "\0", "\x1c", "\x7f", "\x85", "\xa0", "\xb2", "\xb5", "\xdf", "\xff", "\u0100", "\u0663", "\u20ac", "\ud800", "\U0001f600"]
TEXTS = ["", "a", "ab", " a b\n", "12", "a,b,,c", "caf\xe9", "a\u20acb", "a\U0001f600", Text("ab"), b"ab", None]

for function in (
    lambda c: (c.isdigit(), c.isalpha(), c.isalnum(), c.isspace(), c.isupper(), c.islower(), c.upper(), c.lower()),
    lambda c: (ord(c), chr(ord(c)) == c, c[0] is c[0], "a" <= c <= "z", c == "a", c in "a_\u20ac", c in ("a", "0"), c * 2),
    lambda s: (s.strip(), s.split(), s.split(","), s.replace("a", "\u20ac"), s.find("b"), s.encode("utf-8", "replace")),
    lambda s: (len(s), not s, str(s) is s, s[1:], s[::-1], s[:1] == "a", "-".join(s), s.startswith(("a", "c"))),
    lambda s: (int(s), float(s)),
):
    probe(function, each("1", "\u0663"), each(*CHARACTERS, *TEXTS))

probe(lambda n: (chr(n), ord(chr(n)), chr(n) is chr(n)), each(97), each(0, 127, 128, 255, 256, 0xD800, 0x10FFFF, 0x110000, -1, 2**32 + 97, True, 97.0))
probe(lambda a, b: (a == b, a != b, a < b, a >= b, a + b, a in b, a.startswith(b), a.endswith(b)), [("ab", "a")], pairs(TEXTS))
probe(lambda s, i: (s[i] == "a", s[i] == "ab", s[i] < "\xe9", s[i] == s[0], s[i] in "", s.startswith("b", i), s[i].isalpha()), [("ab", 1)], pairs(TEXTS, [0, 1, -1, 3]))

VALUES = each(0, -5, 2**63, True, 1.5, -0.0, 1e22, INF, NAN, "s", "\u20ac", Text("t"), None, (1,), [1])
probe(lambda v: (f"{v}", f"<{v!r}|{v!s:>6}|{v!a}>", f"{v}" is v, str(v), "%s" % v, "{}".format(v)), each(7, "s"), VALUES)
probe(lambda v: (f"{v:5}", f"{v:.2f}", f"{v:{'0'}{4}}", "%d %5.1f" % (v, v), f"{v:x}"), each(7), VALUES)


@probed(each("hello world"), each(*TEXTS, "".join(CHARACTERS)))
def scan(text):
    word, words, code = "", [], 0
    for character in text:
        code = code * 31 + ord(character) & 0xFFFFFF
        if character == " ":
            words.append(word)
            word = ""
        else:
            word += character
    return words, word, code


class Holder:
    pass


@repeat
def append_leaves_other_references_alone(turn):
    text, holder, kept = str(turn), Holder(), {}
    holder.text = text + "!"
    for i in range(8):
        alias = text if i % 3 == 0 else None
        text += CHARACTERS[(turn + i) % 19] if turn > 20 else "x"
        holder.text += text[-1]
        kept[text if i % 2 else hash(text) * 0] = alias
    text += text
    return text, holder.text, kept, hash(text) == hash("".join(list(text)))


@repeat
def failed_append_keeps_the_variable(turn):
    text = "a" * turn
    try:
        for part in ("b", "c", "d", "e", 5 if turn % 4 == 3 else "f"):
            text += part
    except TypeError:
        note("failed")
    return text


@probed(each(b"hello"), each(b"", b"\0\xff\x80", bytearray(b"abc"), [1, 256], "ab"))
def byte_strings(data):
    out = bytearray()
    for byte in data:
        out.append(byte ^ 0x80)
    out += data
    return bytes(out), 255 in data, data[1:] == b"bc", int.from_bytes(data, "little")


import sys

from _probing import each, probed, show


@probed([("12",)], each("0", "-7", "-", "", "007", " 5", "1_0", "+3", "1.5", "٣", "9" * 18, "9" * 19, "-0", 5, b"6"))
def digits(text):
    return int(text)


@probed([(b"ab", 65)], [(b"", 0), (b"a", 255), (b"abc", 256), (b"a", -1), (b"a", True), (bytearray(b"a"), 1), ("a", 97)])
def binary(data, byte):
    table, packed = {b"abA": 1, "a": 2}, bytearray()
    packed.append(byte)
    longer = data + bytes([byte])
    return longer in table, data in table, longer[1:], data[:1] * 2, data == b"a", packed, bytes((byte, 1)), ord(data[-1:])


class Width:
    def __repr__(self):
        return "Width()"

    def __index__(self):
        note(sys._getframe(1).f_lineno)
        return 4


TEXTS = ["", "a", "1", "_", " aB\n1 ", "ßǅ٣", "a\ud800"]
for names, arguments in [
    ("isdecimal isnumeric isidentifier isascii splitlines title capitalize swapcase casefold", [()]),
    ("lstrip rstrip rsplit rfind partition rpartition removeprefix removesuffix", [("a",), ("",), (None,)]),
    ("zfill ljust rjust center", [(3,), (2**63,), (Width(),)]),
]:
    for name in names.split():
        method = eval(f"lambda text{', other' * len(arguments[0])}: text.{name}({'other' * len(arguments[0])})")
        for case in [("ab", *arguments[0])] * 3 + [(text, *rest) for text in TEXTS for rest in arguments]:
            show(method, case)
