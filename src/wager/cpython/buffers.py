"""Buffers of numbers: their elements, and the structures of `memoryview` and of NumPy 2."""

from wager.cpython.memory import Fields

ELEMENTS = dict(
    zip("?bBhHiIlLfd", "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float32 float64".split(), strict=True)
)
"""NumPy's name for each of `struct`'s codes."""
LONG_LONGS = {"q": "int64", "Q": "uint64"}
"""NumPy gives these scalar types of their own, so they serve only the other buffers."""

CODE_BITS, MOST_DIMENSIONS = 8, 4
STRIDED, READ_ONLY = 1 << 12, 1 << 13
"""A buffer's *form* is its code, its number of dimensions over that, and these. It is zero if the buffer is unusual."""

N = Fields(
    {
        "data": (16, 8),
        "rank": (24, 4),
        "sizes": (32, 8),
        "strides": (40, 8),
        "description": (56, 8),
        "flags": (64, 4),
        "weak_references": (72, 8),
        "code": (25, 1),
        "byte_order": (26, 1),
        "number": (28, 4),
        "item_size": (40, 8),
        "value": (16, 8),
        "error_modes": (0, 4),
    }
)
"""An array, its description, a scalar, and what `errstate` sets."""
WRITEABLE, WRITES_BACK, WARNS_ON_WRITE = 0x400, 0x2000, 1 << 31
LAST_PLAIN_NUMBER, BIG_ENDIAN = 12, ord(">")
ERRORS_CAPSULE, DEFAULT_ERROR_MODES = "numpy.ufunc.extobj", 0o1011
OVERFLOW_MODE, UNDERFLOW_MODE = 0o70, 0o700
"""Zero in these bits means that the error is ignored."""
UNIVERSAL_FUNCTIONS = ("sqrt", "absolute")
"""Those whose results do not depend on which instructions NumPy has chosen."""
