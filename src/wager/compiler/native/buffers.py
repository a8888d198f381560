"""The forms of buffers, and NumPy's scalars and error modes."""

from wager.compiler.native.containers import construct
from wager.compiler.native.language import c, c_int, scratch, stub
from wager.compiler.native.objects import SHARED, box_float, box_int, box_unsigned, release, retain
from wager.cpython.buffers import (
    BIG_ENDIAN,
    CODE_BITS,
    ERRORS_CAPSULE,
    LAST_PLAIN_NUMBER,
    MOST_DIMENSIONS,
    READ_ONLY,
    STRIDED,
    WARNS_ON_WRITE,
    WRITEABLE,
    WRITES_BACK,
    N,
)
from wager.cpython.layout import L
from wager.cpython.memory import BYTE, WORD
from wager.snapshot.shared import AS_FLOAT, AS_INT, G

RELEASED = 1


@stub
def buffer_in(target: int) -> int:
    """The object itself, or what it iterates over, if that has a form."""
    if L.type[target] in (c.PySeqIter_Type, G.array_iterator_type[SHARED], G.view_iterator_type[SHARED]):
        target = L.iterator_sequence[target]
    has_form = target and L.type[target] in (G.array_type[SHARED], G.ndarray_type[SHARED], c.PyMemoryView_Type)
    return target if has_form else 0


@stub
def form_of(buffer: int) -> int:
    if L.type[buffer] == G.array_type[SHARED]:
        return BYTE[L.array_description[buffer]] | 1 << CODE_BITS
    if L.type[buffer] == c.PyMemoryView_Type:
        if (L.view_flags[buffer] | L.view_owner_flags[L.view_owner[buffer]]) & RELEASED:
            return 0
        if L.view_pointers[buffer] or not BYTE[L.view_format[buffer]] or BYTE[L.view_format[buffer] + 1]:
            return 0
        form = BYTE[L.view_format[buffer]] | (READ_ONLY if L.view_read_only[buffer] else 0)
        return with_layout(form, L.view_rank[buffer], L.view_strides[buffer], L.view_item_size[buffer])
    description = N.description[buffer]
    if not 0 <= N.number[description] <= LAST_PLAIN_NUMBER or N.byte_order[description] == BIG_ENDIAN:
        return 0
    if N.flags[buffer] & WRITES_BACK:
        return 0
    form = N.code[description] | (0 if N.flags[buffer] & (WRITEABLE | WARNS_ON_WRITE) == WRITEABLE else READ_ONLY)
    return with_layout(form, N.rank[buffer], N.strides[buffer], N.item_size[description])


@stub
def with_layout(form: int, rank: int, strides: int, item_size: int) -> int:
    if not 0 < rank <= MOST_DIMENSIONS:
        return 0
    return form | rank << CODE_BITS | (0 if WORD[strides + 8 * rank - 8] == item_size else STRIDED)


@stub
def make_row(array: int, index: int) -> int:
    return construct(c.PySequence_GetItem, array, index, 0)


@stub
def box_scalar(kind: int, bits: int, origin: int, plain: int, box: int) -> int:
    """With an origin, it is one of Python's own numbers instead, whose word is `plain`."""
    if box:
        return retain(box)
    if origin:
        return (
            box_int(plain, 0)
            if origin == AS_INT
            else box_float(plain, 0)
            if origin == AS_FLOAT
            else box_unsigned(plain, 0)
        )
    made = construct(L.type_alloc[kind], kind, 0, 0)
    N.value[made] = bits
    return made


@stub
def error_modes() -> int:
    found = scratch(8)
    if c_int(c.PyContextVar_Get(G.numpy_errors[SHARED], 0, found)):
        c.PyErr_Clear()
        return -1
    modes = N.error_modes[c.PyCapsule_GetPointer(WORD[found], ERRORS_CAPSULE)]
    release(WORD[found])
    return modes
