"""The C functions and stubs that more than one part of the frontend calls."""

from wager.compiler.ir.types import KEYS, SLOTS, THREAD, Routine


def foreign(name: str, signature: str) -> Routine:
    """A routine that can run any code."""
    return Routine(name, signature)


def harmless(name: str, signature: str, *writes: str) -> Routine:
    return Routine(name, signature, writes)


def pure(name: str, signature: str, *reads: str) -> Routine:
    return Routine(name, signature, (), reads, pure=True)


SETTLE = harmless("settle", "i>i", "settled")
AFTER_CALL = foreign("after_call", "is>M")
PUSH_FRAME = harmless("push_frame", "iooi>i", THREAD, SLOTS + "+")
GLOBAL_CELL = pure("global_cell", "iio>i", KEYS)
PREPARE_DICT = pure("prepare_dict", "oi>i", KEYS)
ADOPT = harmless("adopt", "ioio>M")
DICT_SET_ITEM = foreign("PyDict_SetItem", "ooo>j")
GET_ITEM, SET_ITEM = foreign("PyObject_GetItem", "oo>M"), foreign("PyObject_SetItem", "ooo>j")
QUIET, QUIET_CALL = harmless("quietly", "iooo>M"), harmless("call_quietly", "o*>M")
HOLD_ITEM = harmless("hold_item", "oio>v", "new")
NEW_INSTANCE = harmless("new_instance", "o>O")
NEW_SET = harmless("make_set", ">O")
NEW_TUPLE = harmless("new_tuple", "*>O")

MAKERS = {
    "tuple": harmless("make_tuple", "iooooo>O"),
    "range": harmless("make_range", "ooo>O"),
    "slice": harmless("make_slice", "ooo>O"),
    "method": harmless("make_method", "oo>O"),
    "builtin": harmless("make_method", "oo>O"),
    "function": harmless("make_function", "oio>O"),
    "cell": harmless("make_cell", "o>O"),
    "dict": harmless("make_dict", ">O"),
    "super": harmless("make_super", "oo>O"),
    "generator": harmless("make_generator", "iooooo>O"),
    "suspended": harmless("make_suspended", "ooi>O"),
    "counter": harmless("make_counter", "iii>O"),
    "cursor": harmless("make_cursor", "oi>O"),
    "enumerate": harmless("make_enumerate", "oi>O"),
    "wide": harmless("operate_on_ints", "ioo>O"),
    "window": harmless("make_window", "oiii>O"),
    "joined": harmless("make_joined", "oo>O"),
    "row": harmless("make_row", "oi>O"),
    "zip": harmless("make_zip", "iiooo>O"),
}
"""For each kind of virtual object, the stub that makes it real. It is given a count first if the parts can vary."""
COUNTED = {"tuple": 5, "zip": 4, "generator": 5}
"""The most parts that each of those can have."""
