"""Reference counts, and the boxes of numbers. Floats travel as their bits."""

from wager.compiler.ir.types import INT_MIN
from wager.compiler.native.language import below, c, inlined, stub
from wager.cpython.layout import (
    DIGIT_BITS,
    EMPTY_SLOT,
    IMMORTALS,
    INT_OBJECT_SIZE,
    LARGEST_CACHED_INT,
    SMALLEST_CACHED_INT,
    TAGGED_INT_SIZE,
    TAGGED_SLOTS,
    L,
)
from wager.cpython.memory import INT, WORD
from wager.snapshot.shared import G

SHARED: int = c.shared
DIGIT_MASK = (1 << DIGIT_BITS) - 1
SPARE_LIMIT = 200
NEXT_SPARE = L.size


@inlined
def retain(target: int) -> int:
    if target and (not IMMORTALS or L.refcount[target] >= 0):
        L.refcount[target] += 1
    return target


@inlined
def has_spare_room(digits: int) -> int:
    return 0 < digits <= 3 and G.spare_int_count[spare_ints(digits)] < SPARE_LIMIT


@inlined
def room_for(digits: int) -> int:
    """Most allocators round an int of one digit up to the size of one of two."""
    return digits + ((digits == 1) & G.has_roomy_ints[SHARED])


@inlined
def spare_ints(digits: int) -> int:
    """Ints of two and three digits have their lists and counts just after those for one."""
    return SHARED + 16 * (room_for(digits) - 1)


@inlined
def keep_if_dead_float(target: int) -> int:
    if L.refcount[target] != 1 or L.type[target] != c.PyFloat_Type or G.spare_float_count[SHARED] >= SPARE_LIMIT:
        return 0
    NEXT_SPARE[target] = G.spare_floats[SHARED]
    G.spare_floats[SHARED] = target
    G.spare_float_count[SHARED] += 1
    return 1


@stub
def release(target: int) -> None:
    """Dead numbers are kept for reuse, with their type and a count of one."""
    if not target or (IMMORTALS and L.refcount[target] < 0):
        return
    if L.refcount[target] != 1:
        L.refcount[target] -= 1
    elif keep_if_dead_float(target):
        return
    elif L.type[target] == c.PyLong_Type and has_spare_room(digit_count(target)):
        spares = spare_ints(digit_count(target))
        NEXT_SPARE[target] = G.spare_ints[spares]
        G.spare_ints[spares] = target
        G.spare_int_count[spares] += 1
    else:
        L.refcount[target] = 0
        c._Py_Dealloc(target)


@inlined
def let_go(target: int) -> None:
    """As `release`, with the usual case inline."""
    if L.refcount[target] == 1:
        release(target)
    elif not IMMORTALS or L.refcount[target] > 0:
        L.refcount[target] -= 1


@inlined
def to_slot(target: int) -> int:
    """The bits that a frame holds for a reference that it owns."""
    if TAGGED_SLOTS:
        return target | L.object_flags[target] & 1 if target else EMPTY_SLOT
    return target


@inlined
def release_slot(bits: int) -> None:
    if not bits & 1 if TAGGED_SLOTS else bits:
        let_go(bits)


@inlined
def is_inert(target: int) -> int:
    return is_plain(target) or (G.scalar_types[SHARED] and is_scalar_type(L.type[target]))


@stub
def is_scalar_type(kind: int) -> int:
    cursor = G.scalar_types[SHARED]
    while WORD[cursor] not in (0, kind):
        cursor += 8
    return WORD[cursor]


@inlined
def is_plain(target: int) -> int:
    return target == c._Py_NoneStruct or L.type[target] in (
        c.PyLong_Type,
        c.PyFloat_Type,
        c.PyUnicode_Type,
        c.PyBool_Type,
        c.PyComplex_Type,
    )


@stub
def survive_exhaustion() -> None:
    """A small allocation has failed where no exception can be raised. Free the reserve, and raise at the next poll."""
    if not G.reserve[SHARED]:
        c.Py_FatalError("wager: out of memory")
    c.PyErr_Clear()
    c.free(G.reserve[SHARED])
    G.reserve[SHARED] = 0
    c.PyThreadState_SetAsyncExc(c.PyThread_get_thread_ident(), WORD[c.PyExc_MemoryError])


@inlined
def allocate(kind: int, length: int) -> int:
    target: int = c.PyObject_Malloc(length)
    while not target:
        survive_exhaustion()
        target = c.PyObject_Malloc(length)
    WORD[target] = 1
    L.type[target] = kind
    return target


@stub
def box_float(bits: int, box: int) -> int:
    if box:
        return retain(box)
    target = G.spare_floats[SHARED]
    if target:
        G.spare_floats[SHARED] = NEXT_SPARE[target]
        G.spare_float_count[SHARED] -= 1
    else:
        target = allocate(c.PyFloat_Type, L.float_value.offset + 8)
    L.float_value[target] = bits
    return target


@inlined
def digit_count(target: int) -> int:
    size = L.int_size[target]
    if TAGGED_INT_SIZE:
        return size >> 3
    return magnitude_of(size)


@inlined
def is_negative(target: int) -> int:
    return L.int_size[target] & 2 if TAGGED_INT_SIZE else L.int_size[target] < 0


@stub
def int_value(target: int) -> int:
    """INT_MIN stands for itself and for everything that does not fit."""
    count = digit_count(target)
    digits = target + L.int_digits.offset
    if count > 3 or (count == 3 and INT[digits + 8] >= 8):
        return INT_MIN
    value = 0
    for index in range(count):
        value |= INT[digits + 4 * index] << DIGIT_BITS * index
    return -value if is_negative(target) else value


@inlined
def has_one_digit(target: int) -> int:
    """Or none."""
    is_short: int = below(L.int_size[target], 16) if TAGGED_INT_SIZE else below(L.int_size[target] + 1, 3)
    return is_short


@inlined
def digit_value(target: int) -> int:
    return L.int_digits[target] * (1 - (L.int_size[target] & 3) if TAGGED_INT_SIZE else L.int_size[target])


@inlined
def small_value(target: int) -> int:
    """As `int_value`, with the usual case inline."""
    return digit_value(target) if has_one_digit(target) else int_value(target)


@inlined
def is_one_digit(target: int) -> int:
    return L.type[target] == c.PyLong_Type and has_one_digit(target)


@stub
def unsigned_value(target: int, fits: int) -> int:
    count = digit_count(target)
    digits = target + L.int_digits.offset
    WORD[fits] = not is_negative(target) and (count < 3 or (count == 3 and INT[digits + 8] < 16))
    value = 0
    for index in range(count if WORD[fits] else 0):
        value |= INT[digits + 4 * index] << DIGIT_BITS * index
    return value


@stub
def power_of_two(target: int) -> int:
    """The exponent, for an int of 2**30 or more. Otherwise zero."""
    last = digit_count(target) - 1
    digits = target + L.int_digits.offset
    if last < 1 or is_negative(target) or INT[digits + 4 * last] & INT[digits + 4 * last] - 1:
        return 0
    for index in range(last):
        if INT[digits + 4 * index]:
            return 0
    exponent = 0
    while INT[digits + 4 * last] >> exponent > 1:
        exponent += 1
    return DIGIT_BITS * last + exponent


@inlined
def digits_needed(magnitude: int) -> int:
    return 1 + (magnitude >> DIGIT_BITS != 0) + (magnitude >> 2 * DIGIT_BITS != 0)


@inlined
def write_int(target: int, magnitude: int, is_minus: int, count: int) -> None:
    """Without a branch, since the count is often random. A digit that is not wanted is overwritten."""
    digits = target + L.int_digits.offset
    INT[digits + 4 * count - 4] = magnitude >> 2 * DIGIT_BITS & 15
    INT[digits + 4 * (count > 1)] = magnitude >> DIGIT_BITS & DIGIT_MASK
    INT[digits] = magnitude & DIGIT_MASK
    if TAGGED_INT_SIZE:
        L.int_size[target] = count << 3 | is_minus << 1
    else:
        L.int_size[target] = (count ^ -is_minus) + is_minus


@stub
def box_int(value: int, box: int) -> int:
    return retain(box) if box else new_int(value)


@stub
def box_unsigned(value: int, box: int) -> int:
    return box_int(value, box) if box or below(value, LARGEST_CACHED_INT + 1) else allocate_int(value, 0)


@inlined
def is_cached(value: int) -> int:
    """One comparison, since a test of the sign may be a toss-up."""
    cached: int = below(value - SMALLEST_CACHED_INT, LARGEST_CACHED_INT - SMALLEST_CACHED_INT + 1)
    return cached


@inlined
def is_cached_box(target: int) -> int:
    """These lie in a row, in order of value."""
    cached: int = below(
        target - c.small_ints - SMALLEST_CACHED_INT * INT_OBJECT_SIZE,
        (LARGEST_CACHED_INT - SMALLEST_CACHED_INT + 1) * INT_OBJECT_SIZE,
    )
    return cached


@inlined
def magnitude_of(value: int) -> int:
    return (value ^ value >> 63) - (value >> 63)


@inlined
def new_int(value: int) -> int:
    if is_cached(value):
        return retain(c.small_ints + value * INT_OBJECT_SIZE)
    return allocate_int(magnitude_of(value), value >> 63 & 1)


@inlined
def allocate_int(magnitude: int, is_minus: int) -> int:
    count = digits_needed(magnitude)
    spares = spare_ints(count)
    target = G.spare_ints[spares]
    if target:
        G.spare_ints[spares] = NEXT_SPARE[target]
        G.spare_int_count[spares] -= 1
    else:
        target = allocate(c.PyLong_Type, L.int_digits.offset + (8 if count < 3 else 12))
    write_int(target, magnitude, is_minus, count)
    return target


@stub
def box_either(bits: int, value: int, is_int: int, box: int) -> int:
    return box_int(value, box) if is_int else box_float(bits, box)


@stub
def box_complex(real: int, imaginary: int, box: int) -> int:
    if box:
        return retain(box)
    target = allocate(c.PyComplex_Type, L.complex_imaginary.offset + 8)
    L.complex_real[target] = real
    L.complex_imaginary[target] = imaginary
    return target


@stub
def box_bool(truth: int) -> int:
    return retain(c._Py_TrueStruct if truth else c._Py_FalseStruct)


@stub
def retain_either(truth: int, true: int, false: int) -> int:
    return retain(true if truth else false)


@stub
def adopt(word: int, box: int, other_word: int, other_box: int) -> int:
    """The box of a number that may be the same object as another, which has just been given `other_box`."""
    return retain(box if box or word != other_word else other_box)


@inlined
def replace_inert(address: int, new: int, in_frame: int) -> int:
    old = WORD[address]
    WORD[address] = to_slot(new) if in_frame else new
    release_slot(old)
    return new


@inlined
def is_sole(bits: int, kind: int) -> int:
    return bits > 1 and not bits & 1 and L.refcount[bits] == 1 and L.type[bits] == kind


@stub
def put_float(address: int, bits: int, box: int, in_frame: int) -> int:
    old = WORD[address]
    if not box and is_sole(old, c.PyFloat_Type):
        L.float_value[old] = bits
        return old
    return replace_inert(address, box_float(bits, box), in_frame)


@stub
def put_int(address: int, value: int, box: int, in_frame: int) -> int:
    old = WORD[address]
    if not box and not is_cached(value) and is_sole(old, c.PyLong_Type):
        magnitude = magnitude_of(value)
        count = digits_needed(magnitude)
        if count <= room_for(digit_count(old)):
            write_int(old, magnitude, value >> 63 & 1, count)
            return old
    return replace_inert(address, retain(box) if box else new_int(value), in_frame)


@stub
def put_unsigned(address: int, value: int, box: int, in_frame: int) -> int:
    if below(value, 1 << 2 * DIGIT_BITS):
        return put_int(address, value, box, in_frame)
    return replace_inert(address, box_unsigned(value, box), in_frame)
