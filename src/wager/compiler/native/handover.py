"""Under a frame hook, CPython 3.11 leaves a call's arguments on the caller's stack until the call ends.

Without one, they move into the callee's frame, and may die sooner. So the hook takes them off the stack.
"""

from wager.compiler.native.frames import code_of, current_frame, offset_of, read_number, stack_base
from wager.compiler.native.language import c, c_int, inlined, scratch, stub
from wager.compiler.native.objects import SHARED, release
from wager.compiler.native.sampler import attach
from wager.cpython.bytecode import STAR_ARGS, STAR_KEYWORDS, SUSPENDS, RawOpcodes
from wager.cpython.layout import L
from wager.cpython.memory import BYTE, INT, WORD
from wager.snapshot.shared import G

RUNNING = -1
"""The stack top of a frame whose instructions are being interpreted."""


@inlined
def is_among(number: int, first: int, bits: int) -> int:
    return first <= number < first + 63 and bits >> number - first & 1


@stub
def spread_depths(depths: int, units: int, length: int) -> int:
    """One sweep, in which each known depth gives those of the instructions that follow. True if it found any."""
    found = 0
    argument = 0
    for offset in range(length):
        number = BYTE[units + 2 * offset]
        argument |= BYTE[units + 2 * offset + 1]
        depth = INT[depths + 4 * offset]
        goes_back = is_among(number, RawOpcodes.BACKWARD_FROM, RawOpcodes.BACKWARD)
        jumps = goes_back or is_among(number, RawOpcodes.FORWARD_FROM, RawOpcodes.FORWARD)
        ends = is_among(number, RawOpcodes.ENDING_FROM, RawOpcodes.ENDING)
        for jump in range(ends, 1 + jumps if depth else 0):
            target = offset + 1 + jump * (-argument if goes_back else argument)
            if 0 <= target < length and not INT[depths + 4 * target]:
                effect = c_int(c.PyCompile_OpcodeStackEffectWithJump(number, argument, jump))
                INT[depths + 4 * target] = depth + effect
                found = 1
        argument = argument << 8 if number == RawOpcodes.EXTENDED_ARG else 0
    return found


@stub
def map_calls(code: int) -> int:
    """For each code unit, if it is a call, one more than the stack depth of its lowest entry. Otherwise zero."""
    length = L.size[code]
    depths: int = c.calloc(length, 4)
    plain = c.PyCode_GetCode(code)
    if not depths or not plain or attach(code, G.calls_index[SHARED], depths):
        c.PyErr_Clear()
        return 0
    INT[depths] = 2 if L.code_flags[code] & SUSPENDS else 1
    table = L.code_handlers[code]
    cursor = scratch(8)
    WORD[cursor] = table + L.bytes_items.offset
    while WORD[cursor] < table + L.bytes_items.offset + L.size[table]:
        read_number(cursor)
        read_number(cursor)
        handler = read_number(cursor)
        depth_and_flag = read_number(cursor)
        INT[depths + 4 * handler] = 2 + (depth_and_flag >> 1) + (depth_and_flag & 1)
    units = plain + L.bytes_items.offset
    while spread_depths(depths, units, length):
        continue
    for offset in range(length):
        # By CPython's reckoning, the arguments have gone by the time of the call.
        is_call = BYTE[units + 2 * offset] == RawOpcodes.CALL and INT[depths + 4 * offset]
        INT[depths + 4 * offset] = INT[depths + 4 * offset] - 2 if is_call else 0
    release(plain)
    return depths


@inlined
def take_arguments(thread: int, frame: int) -> None:
    """The frame is new. If the current frame's instruction has called it directly, None replaces each argument."""
    caller = current_frame(thread)
    if not caller or L.frame_stack[caller] != RUNNING:
        return
    code = code_of(caller)
    extra = L.code_extra[code]
    index = G.calls_index[SHARED]
    depths = L.extra_items[extra + 8 * index] if extra and index < L.extra_count[extra] else 0
    if not depths:
        depths = map_calls(code)
    depth = INT[depths + 4 * offset_of(caller)] if depths else 0
    if not depth:
        return
    lowest = stack_base(caller) + 8 * (depth - 1)
    entry = lowest if WORD[lowest] else lowest + 8
    if WORD[entry] != L.frame_function[frame]:
        return
    # A collection, while the arguments were being bound, may have called the same function.
    if L.interpreter_collecting[c.interpreter] and L.code_flags[code_of(frame)] & (STAR_ARGS | STAR_KEYWORDS):
        return
    last = lowest + 8 + 8 * BYTE[L.frame_position[caller] + 1]
    L.refcount[c._Py_NoneStruct] += last - entry >> 3
    while entry < last:
        entry += 8
        L.refcount[WORD[entry]] -= 1
        WORD[entry] = c._Py_NoneStruct
