"""Learns the types of `array`, `functools` and NumPy once the program has imported them."""

from __future__ import annotations

import sys

from wager.cpython.buffers import DEFAULT_ERROR_MODES, ELEMENTS, ERRORS_CAPSULE, UNIVERSAL_FUNCTIONS, N
from wager.cpython.layout import C_DEPTH_PER_RUN, HEAP_TYPE_FLAG, L
from wager.runtime.facts import KNOWN_FUNCTIONS, Module, learn_type
from wager.runtime.system import SHARED, as_int, c, c_string, words
from wager.snapshot.shared import G

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_NUMPY_NAMES = (*ELEMENTS.values(), *UNIVERSAL_FUNCTIONS, "ndarray", "True_", "False_")


def _namespace(name: str) -> dict[str, Any]:
    module = sys.modules.get(name)
    return vars(module) if type(module) is Module else {}


def _is_built_in(kind: object, name: str) -> bool:
    """The program may have put something else in the module."""
    return type(kind) is type and c_string(L.type_name[id(kind)]) == name.encode()


def learn_libraries(symbols: dict[str, int]) -> None:
    if not G.array_type[SHARED] and _is_built_in(array := _namespace("array").get("ArrayType"), "array.array"):
        c.Py_IncRef(id(array))
        G.array_type[SHARED], G.array_iterator_type[SHARED] = id(array), id(type(iter(array("b"))))  # type: ignore[misc]
    if not G.memo_call[SHARED] and not C_DEPTH_PER_RUN:  # There, each memoised call counts against a limit of its own.
        _learn_memo(_namespace("_functools").get("_lru_cache_wrapper"))
    if not G.ndarray_type[SHARED] and (numpy := _namespace("numpy")) and all(name in numpy for name in _NUMPY_NAMES):
        _learn_numpy(numpy, _namespace("numpy._core._multiarray_umath").get("_extobj_contextvar"), symbols)


def _learn_memo(kind: Any) -> None:
    if _is_built_in(kind, "functools._lru_cache_wrapper"):
        sample = kind(abs, None, False, tuple)
        fields = L.memo_is_typed, L.memo_hits, L.memo_misses, L.memo_limit, L.memo_function
        if list(map(sample, (0, 0, 0))) and [field[id(sample)] for field in fields] == [0, 2, 1, -1, id(abs)]:
            G.memo_call[SHARED] = L.type_call[id(kind)]


def _learn_numpy(numpy: dict[str, Any], errors: Any, symbols: dict[str, int]) -> None:
    types = {name: numpy[name] for name in (*ELEMENTS.values(), "ndarray")}
    version = _namespace("numpy.version").get("version")
    if type(version) is not str or not version.startswith("2.") or not _has_usual_modes(errors):
        return
    if not all(
        _is_built_in(kind, f"numpy.{name}") and not kind.__flags__ & HEAP_TYPE_FLAG for name, kind in types.items()
    ):
        return
    for name, kind in types.items():
        symbol = "ndarray" if name == "ndarray" else f"scalar.{name}"
        symbols[symbol] = id(kind)
        learn_type(kind, symbol)
    for name in ("True_", "False_", *UNIVERSAL_FUNCTIONS):
        symbols[f"numpy.{name}"] = id(numpy[name])
        c.Py_IncRef(id(numpy[name]))
    for function in (numpy[name] for name in UNIVERSAL_FUNCTIONS):
        if _is_built_in(type(function), "numpy.ufunc"):
            G.ufunc_type[SHARED], KNOWN_FUNCTIONS[id(function)] = id(type(function)), f"numpy.{function.__name__}"
    c.Py_IncRef(id(errors))
    G.ndarray_type[SHARED], G.numpy_errors[SHARED] = id(types.pop("ndarray")), id(errors)
    G.scalar_types[SHARED] = words([*map(id, types.values()), 0])


def _has_usual_modes(errors: Any) -> bool:
    """This thread has the defaults."""
    if not _is_built_in(type(errors), "_contextvars.ContextVar"):
        return False
    capsule = id(errors.get()), ERRORS_CAPSULE.encode()
    is_valid = as_int(c.PyCapsule_IsValid(*capsule))
    return bool(is_valid) and N.error_modes[c.PyCapsule_GetPointer(*capsule)] == DEFAULT_ERROR_MODES
