"""Facts about types and callees, found without running any of the program's code.

A type's version is read before anything else about it, so a change in between only makes a guard fail.
"""

from __future__ import annotations

import _collections  # type: ignore[import-not-found]
import sys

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
from wager.runtime.system import SHARED, address_of, c, c_string, object_in
from wager.snapshot.request import Attribute, Callee, TypeFacts
from wager.snapshot.shared import G

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType
    from typing import Any


class _Example:
    __slots__ = ("member",)

    def method(self) -> None:
        pass

    def __getitem__(self, index: int) -> None:
        pass

    async def wait(self) -> None:
        pass


_coroutine = _Example().wait()
_coroutine.close()
Generator, Coroutine = type(_ for _ in ()), type(_coroutine)
Function, Method, Module = type(_Example.method), type(_Example().method), type(sys)
Builtin: Any = type(len)
TupleGetter = _collections._tuplegetter
Descriptor, _Member = type(list.append), type(vars(_Example)["member"])
_PLAIN_NAMES = "Float Bool List Tuple Dict Set FrozenSet Bytes ByteArray Range Slice Type Zip Complex Super Reversed"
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
    type(reversed([])): "PyListRevIter_Type",
    type(iter({})): "PyDictIterKey_Type",
    type(iter({}.values())): "PyDictIterValue_Type",
    type(iter({}.items())): "PyDictIterItem_Type",
    type({}.keys()): "PyDictKeys_Type",
    type({}.values()): "PyDictValues_Type",
    type({}.items()): "PyDictItems_Type",
    type(iter(set())): "PySetIter_Type",
    Generator: "PyGen_Type",
    Coroutine: "PyCoro_Type",
    type(iter([])): "PyListIter_Type",
    type(iter(())): "PyTupleIter_Type",
    type(iter("a")): ASCII_ITERATOR,
    type(iter(b"")): "PyBytesIter_Type",
    type(iter(bytearray())): "PyByteArrayIter_Type",
    type(iter(_Example())): "PySeqIter_Type",
    memoryview: "PyMemoryView_Type",
    type(iter(memoryview(b""))): "view_iterator",
}
KNOWN_FUNCTIONS: dict[int, str] = {}
"""NumPy's, by address."""
_KNOWN_BY_ADDRESS = {id(kind): symbol for kind, symbol in KNOWN_TYPES.items()}
_GENERIC_GET, _GENERIC_SET = address_of("PyObject_GenericGetAttr"), address_of("PyObject_GenericSetAttr")
_mro_of, _dict_of, _name_of = (vars(type)[name].__get__ for name in ("__mro__", "__dict__", "__name__"))
_dict_offset_of = vars(type)["__dictoffset__"].__get__
_MODULE_PREFIXES = {
    "builtins": "",
    "math": "math.",
    "_operator": "operator.",
    "_heapq": "heapq.",
    "_bisect": "bisect.",
    "time": "time.",
    "_random": "",
}
_LIBRARY_TYPES = {
    b"array.array": "array",
    b"array.arrayiterator": "array_iterator",
    b"collections.deque": "deque",
    b"collections.defaultdict": "defaultdict",
}
_LIBRARY_TYPES |= {
    b"itertools." + name: "combinations"
    for name in b"product permutations combinations combinations_with_replacement".split()
}
_CONTAINERS = (list, tuple, dict, set, frozenset)
_PLAIN_KEYS = tuple(KNOWN_TYPES[kind] for kind in (int, float, complex, str, bytes, bool, type(None)))
_CONVENTIONS, _COEXISTS = {0x4: "none", 0x8: "one", 0x80: "fast", 0x82: "fast"}, 0x40
_MISSING: Any = object()


def known_type(kind: type) -> str | None:
    return _KNOWN_BY_ADDRESS.get(id(kind))


def learn_type(kind: type, symbol: str) -> None:
    _KNOWN_BY_ADDRESS[id(kind)] = symbol


def _version_of(kind: type) -> int:
    if not L.type_version[id(kind)]:
        c._PyType_Lookup(id(kind), id("__init__"))  # This gives it one.
    return L.type_version[id(kind)]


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
            self.scan(sys.modules[name], self._modules.pop(name))
        return self._names.get(definition, "")

    def scan(self, module: Any, prefix: str) -> None:
        for member in list(vars(module).values()):
            if type(member) is Builtin and member.__self__ is module:
                self._names[L.builtin_definition[id(member)]] = prefix + member.__name__
            elif type(member) is type and (known_type(member) or _name_of(member) in ("Random", "deque")):
                for method in list(_dict_of(member).values()):
                    if type(method) is Descriptor:
                        self._names[L.descriptor_definition[id(method)]] = f"{_name_of(member)}.{method.__name__}"


_BUILTIN_NAMES = BuiltinNames()
_BUILTIN_NAMES.of(0)
_BUILTIN_NAMES.scan(_collections, "collections.")


class Facts:
    """Gives each word that the machine code will need a symbol, whose name does not depend on its value."""

    def __init__(self, code_index: Callable[[CodeType], int | None], is_at_home: Callable[[Any], bool]) -> None:
        self._code_index, self._is_at_home = code_index, is_at_home
        self._symbols: dict[int, str] = {}
        self._types: dict[tuple[int, int, tuple[str, ...], bool], TypeFacts | None] = {}

    def symbol(self, word: int) -> str:
        return self._symbols.setdefault(word, f"s{len(self._symbols)}")

    def table(self) -> dict[str, int]:
        return {symbol: word for word, symbol in self._symbols.items()}

    def version(self, kind: type) -> str | None:
        version = _version_of(kind)
        return self.symbol(version) if version else None

    def of_type(self, kind: type, names: tuple[str, ...] = (), are_special: bool = False) -> TypeFacts | None:
        # The type is not kept alive, so another may come to have its address.
        key = id(kind), _version_of(kind), names, are_special and bool(names)
        if key not in self._types:
            self._types[key] = self._with_attributes(kind, names, are_special) if names else self._describe(kind)
        return self._types[key]

    def _describe(self, kind: type) -> TypeFacts | None:
        # Until NumPy has been learnt, its numbers must not be taken for objects that are not inert.
        if _mro_of(kind) is None or (
            not G.ndarray_type[SHARED] and c_string(L.type_name[id(kind)]).startswith(b"numpy.")
        ):
            return None
        facts = TypeFacts(known_type(kind) or self.symbol(id(kind)))
        flags = L.type_flags[id(kind)]
        if flags & HEAP_TYPE_FLAG:
            facts.version = self.version(kind)
            if not facts.version:
                return None
        if flags & IMMUTABLE_TYPE_FLAG:
            facts.name = _LIBRARY_TYPES.get(c_string(L.type_name[id(kind)]), "")
        facts.always_true = lookup(kind, "__bool__") is _MISSING and lookup(kind, "__len__") is _MISSING
        facts.equal_by_identity = L.type_compare[id(kind)] == L.type_compare[id(object)] or kind is type(None)
        is_hashed_plainly = any(L.type_hash[id(kind)] == L.type_hash[id(base)] for base in (object, tuple))
        facts.is_plain_key = known_type(kind) in _PLAIN_KEYS or (
            is_hashed_plainly and (facts.equal_by_identity or is_subclass(kind, tuple))
        )
        facts.length = L.type_length[id(kind)]
        return facts

    def _with_attributes(self, kind: type, names: tuple[str, ...], are_special: bool) -> TypeFacts | None:
        facts = self.of_type(kind)
        if not facts:
            return None
        keys = None if are_special else _shared_keys(kind)
        found = {
            name: self._special(kind, name) if are_special else self._attribute(kind, name, keys or {})
            for name in names
        }
        attributes = {name: attribute for name, attribute in found.items() if attribute}
        return facts.but(attributes=attributes, shared_keys=None if keys is None else len(keys))

    def _member(self, kind: str, function: Any) -> Attribute:
        return Attribute(kind, None, self.symbol(id(function)), self.of_function(function))

    def _special(self, kind: type, name: str) -> Attribute | None:
        found = lookup(kind, name)
        if found is _MISSING:
            return None
        if type(found) is Function:
            return self._member("special", found)
        base = next(
            (base for base in _CONTAINERS if is_subclass(kind, base) and _dict_of(base).get(name) is found), None
        )
        return Attribute("inherited", None, KNOWN_TYPES[base]) if base else Attribute("other")

    def _attribute(self, kind: type, name: str, keys: dict[str, int]) -> Attribute | None:
        found = lookup(kind, name)
        if kind is Module:
            return Attribute("module") if found is _MISSING else None
        is_plain = L.type_getattr[id(kind)] == _GENERIC_GET
        has_dict = bool(L.type_flags[id(kind)] & MANAGED_DICT_FLAG)
        if not (is_plain or lookup(kind, "__getattribute__") is vars(object)["__getattribute__"]):
            return None
        is_writable, sort = L.type_setattr[id(kind)] == _GENERIC_SET, type(found)
        if found is vars(object)["__class__"]:
            return Attribute("class")
        if sort is _Member and is_subclass(kind, found.__objclass__):
            member = L.member_definition[id(found)]
            if L.member_type[member] != OBJECT_MEMBER or L.member_flags[member]:
                return None
            return Attribute("slot", L.member_offset[member], is_writable=is_writable)
        if sort is TupleGetter and is_subclass(kind, tuple):
            return Attribute("item", found.__reduce__()[1][0])
        if sort is property and is_plain and type(found.fget) is Function:
            getter = self._member("property", found.fget)
            getter.setter = (
                self._member("property", found.fset) if type(found.fset) is Function and is_writable else None
            )
            return getter
        if is_plain and type(lookup(sort, "__get__")) is Function and lookup(sort, "__set__") is not _MISSING:
            version, getter = self.version(sort), self._member("descriptor", lookup(sort, "__get__"))
            getter.holder = (self.symbol(id(found)), version) if version else None
            return getter if version else None
        if _dict_offset_of(kind) and not has_dict:
            return None
        place = keys.get(name)
        attribute = None if found is _MISSING else self._in_class(kind, found)
        if found is _MISSING or (
            attribute and attribute.kind == "constant" and place is not None and _stays_plain(found)
        ):
            return Attribute("value", place, is_writable=is_writable) if has_dict else None
        if attribute:
            attribute.place, attribute.can_be_shadowed = place, has_dict
        return attribute

    def _in_class(self, kind: type, found: Any) -> Attribute | None:
        """What an instance would get for something in its class that is no data descriptor."""
        sort = type(found)
        if sort is Function:
            return self._member("method", found)
        if sort is Descriptor and is_subclass(kind, found.__objclass__):
            return Attribute(
                "method",
                None,
                self.symbol(id(found)),
                self.of_definition(L.descriptor_definition[id(found)], Descriptor),
            )
        if (sort is staticmethod or sort is classmethod) and type(found.__func__) is Function:
            return self._member("constant" if sort is staticmethod else "classmethod", found.__func__)
        if lookup(sort, "__get__") is _MISSING and lookup(sort, "__set__") is _MISSING:
            return Attribute("constant", None, self.symbol(id(found)), may_become_descriptor=not _stays_plain(found))
        return None

    def _of_object(self, kind: str, name: str) -> Attribute:
        title = f"object.{name}"
        return Attribute(kind, None, self.symbol(id(vars(object)[name])), Callee("descriptor", title, title))

    def of_class_member(self, kind: type, name: str) -> Attribute | None:
        metaclass, found = type(kind), lookup(kind, name)
        if kind is object:
            return self._of_object("constant", name) if name == "__setattr__" else None
        is_plain = (
            lookup(metaclass, "__getattribute__") is vars(type)["__getattribute__"]
            and lookup(metaclass, name) is _MISSING
        )
        member = (
            self._in_class(kind, found)
            if is_plain and found is not _MISSING and type(found) is not Descriptor
            else None
        )
        if member and member.kind == "method":
            member.kind = "constant"
        return member

    def of_inherited(self, kind: type, start: type, name: str) -> Attribute | None:
        """What `super` finds, if it is a method."""
        order = [id(base) for base in _mro_of(kind)]
        later = (
            _mro_of(kind)[order.index(id(start)) + 1 :] if id(start) in order and not is_subclass(kind, type) else ()
        )
        found = next((_dict_of(base)[name] for base in later if name in _dict_of(base)), None)
        if found is vars(object)["__init__"]:
            return self._of_object("method", "__init__")
        return self._in_class(kind, found) if type(found) is Function or type(found) is Descriptor else None

    def of_function(self, function: Any) -> Callee:
        return Callee("function", code=self._code_index(function.__code__), same_globals=self._is_at_home(function))

    def of_definition(self, definition: int, kind: type) -> Callee:
        callee = Callee(
            "builtin" if kind is Builtin else "descriptor", self.symbol(definition), _BUILTIN_NAMES.of(definition)
        )
        callee.convention = _CONVENTIONS.get(L.definition_flags[definition] & ~_COEXISTS, "")
        return callee

    def of_class(self, kind: type, is_called: bool) -> Callee | None:
        flags = L.type_flags[id(kind)]
        if not flags & HEAP_TYPE_FLAG:
            known = known_type(kind)
            name = known if known and known.startswith("scalar.") else _name_of(kind) if known else ""
            return Callee("type", known or self.symbol(id(kind)), name)
        version = self.version(kind)
        if not version:
            return None
        callee, initialiser, maker = Callee("class", version), lookup(kind, "__init__"), lookup(kind, "__new__")
        if not is_called or L.type_call[id(type(kind))] != L.type_call[id(type)] or L.type_finalize[id(kind)]:
            return callee
        is_plain = L.type_new[id(kind)] == L.type_new[id(object)] and not flags & ABSTRACT_FLAG
        callee.initialiser = self._member("method", initialiser) if is_plain and type(initialiser) is Function else None
        callee.is_container = any(
            is_subclass(kind, base)
            and initialiser is vars(base)["__init__"]
            and L.type_new[id(kind)] == L.type_new[id(base)]
            for base in (list, dict)
        )
        if initialiser is vars(object)["__init__"]:
            callee.is_bare = is_plain
            code = maker.__func__.__code__ if type(maker) is staticmethod and type(maker.__func__) is Function else None
            if (
                code
                and code.co_names == ("_tuple_new",)
                and code.co_filename == "<string>"
                and is_subclass(kind, tuple)
            ):
                callee.tuple_fields = code.co_argcount - 1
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


def _shared_keys(kind: type) -> dict[str, int] | None:
    flags = L.type_flags[id(kind)]
    if not flags & HEAP_TYPE_FLAG or not flags & (INLINE_VALUES_FLAG if INLINE_VALUES else MANAGED_DICT_FLAG):
        return None
    keys = L.type_shared_keys[id(kind)]
    if not keys:
        return None
    entries = keys + L.keys_indices.offset + (1 << L.keys_log_index_bytes[keys])
    return {object_in(entries + 16 * index): index for index in range(L.keys_count[keys])}
