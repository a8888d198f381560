"""Facts about types and callees, found without running any of the program's code.

A type's version is read before anything else about it, so a change in between only makes a guard fail.
"""

from __future__ import annotations

import sys
from _collections import _tuplegetter  # type: ignore[import-not-found]

from wager.cpython.layout import (
    ABSTRACT_FLAG,
    ASCII_ITERATOR,
    HEAP_TYPE_FLAG,
    IMMUTABLE_TYPE_FLAG,
    INLINE_VALUES,
    INLINE_VALUES_FLAG,
    MANAGED_DICT_FLAG,
    OBJECT_MEMBER,
    L,
)
from wager.runtime.system import address_of, c, object_in
from wager.snapshot.request import Attribute, Callee, TypeFacts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType
    from typing import Any


class _Example:
    __slots__ = ("member",)

    def method(self) -> None:
        pass


Function, Method, Module = type(_Example.method), type(_Example().method), type(sys)
Builtin: type = type(len)
Descriptor, _Member = type(list.append), type(vars(_Example)["member"])
_PLAIN_NAMES = "Float Bool List Tuple Dict Set FrozenSet Bytes ByteArray Range Slice Type Zip Complex"
KNOWN_TYPES: dict[type, str] = {
    vars(sys.modules["builtins"])[name.lower()]: f"Py{name}_Type" for name in _PLAIN_NAMES.split()
} | {
    int: "PyLong_Type",
    str: "PyUnicode_Type",
    type(None): "_PyNone_Type",
    enumerate: "PyEnum_Type",
    Function: "PyFunction_Type",
    Method: "PyMethod_Type",
    Module: "PyModule_Type",
    Builtin: "PyCFunction_Type",
    Descriptor: "PyMethodDescr_Type",
    type(iter(range(0))): "PyRangeIter_Type",
    type(iter([])): "PyListIter_Type",
    type(iter(())): "PyTupleIter_Type",
    type(iter("a")): ASCII_ITERATOR,
}
_KNOWN_BY_ADDRESS = {id(kind): symbol for kind, symbol in KNOWN_TYPES.items()}
_GENERIC_GET, _GENERIC_SET = address_of("PyObject_GenericGetAttr"), address_of("PyObject_GenericSetAttr")
_mro_of, _dict_of, _name_of = (vars(type)[name].__get__ for name in ("__mro__", "__dict__", "__name__"))
_dict_offset_of = vars(type)["__dictoffset__"].__get__
_MODULE_PREFIXES = {"builtins": "", "math": "math.", "_operator": "operator.", "_heapq": "heapq.", "_random": ""}
_MISSING: Any = object()


def known_type(kind: type) -> str | None:
    return _KNOWN_BY_ADDRESS.get(id(kind))


def lookup(kind: type, name: str) -> Any:
    for base in _mro_of(kind):
        found = _dict_of(base).get(name, _MISSING)
        if found is not _MISSING:
            return found
    return _MISSING


class BuiltinNames:
    """The names of C functions, by their method definitions. Each function is asked its own name."""

    def __init__(self) -> None:
        self._names: dict[int, str] = {}
        self._modules = dict(_MODULE_PREFIXES)

    def of(self, definition: int) -> str:
        for name in [name for name in self._modules if type(sys.modules.get(name)) is Module]:
            self._scan(sys.modules[name], self._modules.pop(name))
        return self._names.get(definition, "")

    def _scan(self, module: Any, prefix: str) -> None:
        for member in list(vars(module).values()):
            if type(member) is Builtin and member.__self__ is module:
                self._names[L.builtin_definition[id(member)]] = prefix + member.__name__
            elif type(member) is type and (known_type(member) or module.__name__ == "_random"):
                for method in list(_dict_of(member).values()):
                    if type(method) is Descriptor:
                        self._names[L.descriptor_definition[id(method)]] = f"{_name_of(member)}.{method.__name__}"


_BUILTIN_NAMES = BuiltinNames()
_BUILTIN_NAMES.of(0)


class Facts:
    """Gives each word that the machine code will need a symbol, whose name does not depend on its value."""

    def __init__(self, code_index: Callable[[CodeType], int | None]) -> None:
        self._code_index = code_index
        self._symbols: dict[int, str] = {}

    def symbol(self, word: int) -> str:
        return self._symbols.setdefault(word, f"s{len(self._symbols)}")

    def table(self) -> dict[str, int]:
        return {symbol: word for word, symbol in self._symbols.items()}

    def version(self, kind: type) -> str | None:
        c._PyType_Lookup(id(kind), id("__init__"))  # This gives it a version if it has none.
        version = L.type_version[id(kind)]
        return self.symbol(version) if version else None

    def of_type(self, kind: type, names: tuple[str, ...] = ()) -> TypeFacts | None:
        flags = L.type_flags[id(kind)]
        if _mro_of(kind) is None:
            return None
        facts = TypeFacts(known_type(kind) or self.symbol(id(kind)))
        if flags & HEAP_TYPE_FLAG:
            facts.version = self.version(kind)
            if not facts.version:
                return None
        facts.always_true = lookup(kind, "__bool__") is _MISSING and lookup(kind, "__len__") is _MISSING
        keys = _shared_keys(kind) if names else None
        facts.shared_keys = None if keys is None else len(keys)
        found = {name: self._attribute(kind, name, keys or []) for name in names}
        facts.attributes = {name: attribute for name, attribute in found.items() if attribute}
        return facts

    def _attribute(self, kind: type, name: str, keys: list[str]) -> Attribute | None:
        found = lookup(kind, name)
        if kind is Module:
            return Attribute("module") if found is _MISSING else None
        is_plain = L.type_getattr[id(kind)] == _GENERIC_GET
        has_dict = bool(L.type_flags[id(kind)] & MANAGED_DICT_FLAG)
        if not (is_plain or lookup(kind, "__getattribute__") is vars(object)["__getattribute__"]):
            return None
        is_writable, sort = L.type_setattr[id(kind)] == _GENERIC_SET, type(found)
        if sort is _Member and is_subclass(kind, found.__objclass__):
            member = L.member_definition[id(found)]
            if L.member_type[member] != OBJECT_MEMBER or L.member_flags[member]:
                return None
            return Attribute("slot", L.member_offset[member], is_writable=is_writable)
        if sort is _tuplegetter and is_subclass(kind, tuple):
            return Attribute("item", found.__reduce__()[1][0])
        if sort is property and is_plain and type(found.fget) is Function:
            return Attribute("property", None, self.symbol(id(found.fget)), self.of_function(found.fget))
        if _dict_offset_of(kind) and not has_dict:
            return None
        place = keys.index(name) if name in keys else None
        if sort is Function or (sort is Descriptor and is_subclass(kind, found.__objclass__)):
            callee = (
                self.of_function(found)
                if sort is Function
                else self.of_definition(L.descriptor_definition[id(found)], Descriptor)
            )
            return Attribute("method", place, self.symbol(id(found)), callee, has_dict)
        if not _stays_plain(found):
            return None
        if found is _MISSING or place is not None:
            return Attribute("value", place, is_writable=is_writable) if has_dict else None
        return Attribute("constant", None, self.symbol(id(found)), None, has_dict)

    def of_function(self, function: Any) -> Callee:
        return Callee("function", code=self._code_index(function.__code__), same_globals=True)

    def of_definition(self, definition: int, kind: type) -> Callee:
        return Callee(
            "builtin" if kind is Builtin else "descriptor", self.symbol(definition), _BUILTIN_NAMES.of(definition)
        )

    def of_class(self, kind: type, is_called: bool) -> Callee | None:
        flags = L.type_flags[id(kind)]
        if not flags & HEAP_TYPE_FLAG:
            known = known_type(kind)
            return Callee("type", known or self.symbol(id(kind)), _name_of(kind) if known else "")
        version = self.version(kind)
        if not version:
            return None
        callee, initialiser = Callee("class", version), lookup(kind, "__init__")
        is_plain = L.type_new[id(kind)] == L.type_new[id(object)] and not flags & ABSTRACT_FLAG
        if is_called and is_plain and type(initialiser) is Function:
            callee.initialiser = Attribute("method", None, self.symbol(id(initialiser)), self.of_function(initialiser))
        return callee


def is_subclass(kind: type, other: type) -> bool:
    return any(base is other for base in _mro_of(kind))


def instance_check(kind: type, wanted: type) -> bool | None:
    """What `isinstance` says of every instance of a type, if it need not ask for `__class__`."""
    if is_subclass(kind, wanted):
        return True
    is_plain = L.type_getattr[id(kind)] == _GENERIC_GET and lookup(kind, "__class__") is vars(object)["__class__"]
    return False if is_plain else None


def _stays_plain(attribute: object) -> bool:
    """It is no descriptor, and its type cannot make it one."""
    kind = type(attribute)
    return (
        bool(L.type_flags[id(kind)] & IMMUTABLE_TYPE_FLAG)
        and lookup(kind, "__get__") is lookup(kind, "__set__") is _MISSING
    )


def _shared_keys(kind: type) -> list[str] | None:
    flags = L.type_flags[id(kind)]
    if not flags & HEAP_TYPE_FLAG or not flags & (INLINE_VALUES_FLAG if INLINE_VALUES else MANAGED_DICT_FLAG):
        return None
    keys = L.type_shared_keys[id(kind)]
    if not keys:
        return None
    entries = keys + L.keys_indices.offset + (1 << L.keys_log_index_bytes[keys])
    return [object_in(entries + 16 * index) for index in range(L.keys_count[keys])]
