"""A second grammar: wide ints, complex numbers, buffers, and NumPy's arrays and scalars."""

from .grammar import Writer, indented

WIDE_EDGES = """0 1 5 -1 -7 255 2**31 2**32-1 2**53+1 2**62 2**63-1 2**63 -2**63 2**63+5 2**64-1 2**64 2**70 -2**64
    0xDEADBEEFCAFEF00D 0x1234567890ABCDEF True 1.5""".split()
SCALAR_EDGES = """0 1 -3 100 300 2**31 2**62 2**63 0.5 -0.0 1e308 1e-320 1e39 INF NAN True np.True_ np.int8(-128)
    np.uint8(255) np.int16(7) np.int32(2**31-1) np.uint32(9) np.int64(-2**63) np.int64(3) np.uint64(2**63) np.float32(0.1)
    np.float32(3e38) np.float64(2.5) np.float64(INF) np.float16(1)""".split()
DTYPES = "int64 float64 int64 float64 uint8 int32 float32 uint64 bool int8 uint16 int16 uint32".split()
COMPARISONS = "< <= == != > >=".split()

WIDE = {
    "leaves": {"n": "a b c a b i <big> o.v ws[i&1] M 3 <big>".split(), "test": ["i", "a < b", "c"]},
    "branches": {
        "n": [
            *(f"(<n> {sign} <n>)" for sign in "+ - * & | ^ ^ % //".split()),
            *(f"({inner} <cut>)" for inner in ["<n> * <n>", "(<n> * <big> + <n>)", "(<n> + <n>)", "(<n> - <n>)", "~<n>"]),
            "((<n> << <count>) <cut>)", "(<n> >> <count>)", "(<n> ^ <n> >> <count>)", "(<n> * <n> >> 64)", "(-<n> & <n>)",
            "((a << <count> | a >> 64 - k) & M)", "(1 << <count>)", "(<n> * <n> % <n>)", "(<n> & M).bit_length()",
            "int(<n>).bit_count()", "divmod(<n>, <n>)[i & 1]", "pow(<n>, <n> & M, <n>)", "min(<n>, <n>)", "max(<n>, <n>)",
            "mix(<n>, <n>)", "(<n> if <test> else <n>)", "int(<n> / 2**64 * 99)", "int(<n> * 0.5)", "abs(<n>)", "peek(<n>)",
        ],
        "test": [*(f"<n> {sign} <n>" for sign in COMPARISONS), "<n>", "<n> in ws"],
    },
    "words": {
        "big": "0x9E3779B97F4A7C15 6364136223846793005 1099511628211 0xCC9E2D51 (2**61-1) (2**64-59) 2**64".split(),
        "cut": ["& M", "& 0xFFFFFFFFFFFFFFFF", "% 2**64", "% W", "& 0xFFFFFFFF", "% 2**32", "% (2**61-1)", "% 1000003"],
        "count": "13 7 k 33 i 63 64 (k*9) (b&63) 100 0".split(),
    },
    "statements": [
        "<var> = <n> & M", "<var> = (<n>) <cut>", "<var> ^= <n> <cut>", "o.v = <n> <cut>", "ws[i & 1] = <n> <cut>",
        "<var> *= <big>; a &= M; b &= M; c &= M", "t = <n>", "t = a * b", "note(<n>)", "a, b = b, <n> & M",
        "if <test>: <var> = <n> & M", "if <test>: continue", "W = 2**32", "t = {<n>: i}",
    ],
    "setup": ["c = 5381", "t = 0", "o = Box(b)", "ws = [a, 2**63 + 9]"],
    "ending": "o, ws",
    "tame": ["0xF1EA5EED12345678", "2**63+11", "12345", "2**32-5", "2**50"],
    "edges": WIDE_EDGES,
    "changes": ["M = 2**32 - 1", "W = 2**65", "W = 2**64 + 1", "M = -2"],
}  # fmt: skip

COMPLEX = {
    "leaves": {"n": "a b c 1j (2-0j) 0.5 i o.v (-0.0) (0.25-3j)".split(), "test": ["i", "c"]},
    "branches": {
        "n": [
            *(f"(<n> {sign} <n>)" for sign in "+ - * / + *".split()),
            "(<n> ** 2)", "(<n> ** 3)", "(-<n>)", "abs(<n>)", "<n>.real", "<n>.imag", "<n>.conjugate()", "complex(i, k)",
            "mix(<n>, 1)", "(<n> if <test> else <n>)", "complex(<n>)", "peek(<n>)",
        ],
        "test": ["<n> == <n>", "<n> != <n>", "abs(<n>) > 2", "<n>"],
    },
    "words": {},
    "statements": ["<var> = <n>", "<var> += <n>", "c = c * c + a", "o.v = <n>", "note(<n>)", "if <test>: <var> = <n>"],
    "setup": ["c = <n0>", "t = 0", "o = Box(b)"],
    "ending": "o",
    "tame": ["0.5+0.25j", "-1j", "(-0.0-0j)", "2.5", "3"],
    "edges": "0j 0 1e308+1e308j complex(INF,1) complex(0,NAN) -0.0 2**70 1e-320j True".split(),
    "changes": ["mix = lambda a, b: a"],
}  # fmt: skip

BUFFERS = {
    "leaves": {"n": "p[i] q[i] a b c 1 i p[<index>] 2 q[<index>] 0.5 k g[i%3,j] g[j][i%4] 255".split(), "test": ["i", "p[i]"]},
    "branches": {
        "n": [
            *(f"(<n> {sign} <n>)" for sign in "+ - * + - * / // % & | ^".split()),
            "(<n> >> 1)", "(<n> << k)", "(<n> & 15)", "(<n> ** 2)", "(-<n>)", "(~<n>)", "abs(<n>)", "int(<n>)", "float(<n>)",
            "min(<n>, <n>)", "max(<n>, 0)", "(<test>)", "(<n> if <test> else <n>)", "np.<dtype>(<n>)", "np.sqrt(<n>)",
            "np.abs(<n>)", "math.sqrt(<n>)", "math.floor(<n>)", "mix(<n>, <n>)", "q[<n>]", "len(p)", "g.shape[j]", "peek(<n>)",
        ],
        "test": [*(f"<n> {sign} <n>" for sign in COMPARISONS), "(not <n>)"],
    },
    "words": {
        "index": "i+1 i-1 j -1 i+9 k i+k 19-i".split(),
        "dtype": DTYPES,
        "buffer": [
            *["np.arange(20, dtype='<dtype0>')"] * 2, "(np.arange(20) * 7 % 11).astype('<dtype>')",
            "np.arange(40).astype('<dtype>')[::-2]", "array('<code>', range(20))", "bytearray(range(20))",
            "memoryview(array('<code>', range(40)))[::2]", "memoryview(bytearray(range(20)))",
        ],
        "dtype0": ["int64", "float64"],
        "code": "d q i B f H Q b".split(),
        "other": ["<buffer>", "<buffer>", "<buffer>", "p", "view(p, 1)", "view(p, 9)"],
        "lanes": ["<plain> <sign> <plain>", "(<plain> + <plain>) * 0.5", "<plain>", "max(<plain>, 3)", "<plain> & 63"],
        "plain": "p[i] q[i] p[i+1] q[i-1] a i 2 t p[k]".split(),
        "sign": "+ - * +".split(),
        "target": "p[i] q[i] q[i+1] t".split(),
    },
    "statements": [
        "<var> = <n>", "<var> += <n>", "c += p[i]", "p[i] = <n>", "q[<index>] = <n>", "q[i] += <n>", "g[j, i % 4] = <n>",
        "g[i % 3][j] += <n>", "note(<n>)", "if <test>: c = <n>", "c = max(c, q[i])", "t = g[j]; c += t[1]; t = 0", "j = 1 - j",
        "t = [x for x in q][i]", "for t in p: c += t", "for j, t in enumerate(g[0]): c = t; j = 1", "for t in g: c = t[j]; t = 1",
        "for i in range(1, 10 + k * 3): <target> = <lanes>", "for i in range(1, 19): <target> = <lanes>; <target> = <lanes>",
        "if i == 2: disturb(p)",
    ],
    "setup": ["c = <n0>", "t = 0", "p = <buffer>", "q = <other>", "g = np.arange(12).astype('<dtype>').reshape(3, 4)"],
    "ending": "bytes(p), bytes(q), bytes(g)",
    "tame": ["3", "2.5", "np.int64(4)", "np.float64(0.25)", "np.uint8(2)", "np.float32(1.5)"],
    "edges": SCALAR_EDGES,
    "changes": [f"np.seterr({kind}={mode!r})" for kind in ("over", "all", "under") for mode in ("ignore", "raise")],
}  # fmt: skip

PRELUDE = """
M, W, G = 2**64 - 1, 2**64, 0
class Box:
    def __init__(self, v): self.v = v
    def __repr__(self): return f"Box({self.v!r})"
def mix(a, b): return a + b if a != b else a
def view(buffer, start): return (buffer if type(buffer) is np.ndarray else memoryview(buffer))[start:]
def disturb(buffer):
    if type(buffer) is memoryview: buffer.release()
    elif type(buffer) is np.ndarray: buffer.flags.writeable = False
    else: del buffer[5:]
"""


class NumericWriter(Writer):
    def __init__(self, tape):
        super().__init__(tape)
        self.dialect = self.pick([WIDE, BUFFERS, BUFFERS, WIDE, BUFFERS, COMPLEX])
        self.leaves, self.branches = self.dialect["leaves"], self.dialect["branches"]

    def words(self):
        return {"var": "abc", "n0": ["0", "0.0", "a"], **self.dialect["words"]}


def numeric_program_from(tape):
    writer = NumericWriter(tape)
    dialect = writer.dialect
    rows = writer.arguments([writer.pick(dialect["tame"]) for _ in "ab"], dialect["edges"])
    changes = {4 + writer.number(12): writer.pick(dialect["changes"]) for _ in range(writer.number(3))}
    body = [writer.fill(writer.pick(dialect["statements"]), 2) for _ in range(1 + writer.number(3))]
    lines = ["global W", "j, k = 1, 3", *(writer.fill(line, 0) for line in dialect["setup"]), "try:"]
    lines += indented(["for i in range(4):", *indented(body)])
    lines += ["finally:", f"    note((a, b, c, t, {dialect['ending']}))"]
    return "\n".join(
        [PRELUDE + "def main(a, b):", *indented(lines), f"ARGUMENTS = {rows}", f"CHANGES = {changes!r}", ""]
    )
