"""What the compiler is told. A `str` that stands for a live object or a tag is a symbol, which the loader resolves."""

from __future__ import annotations

from wager.snapshot.wire import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Constant(Record):
    """An object that lives as long as the compiled code does."""

    symbol: str
    type: str | None
    value: Any = None
    """A number or str as itself; a short tuple as a list of constants."""

    RECURS = True


class Callee(Record):
    """Something that was called."""

    kind: str
    """`function`, `method` (bound), `memo` (under `functools.cache`), `generator` (resumed), `builtin`, `descriptor`,
    `type` (built in) or `class`.
    """
    symbol: str = ""
    """The C method definition, the built-in type, or the class's version."""
    name: str = ""
    code: int | None = None
    same_globals: bool = False
    convention: str = ""
    """How a C function takes its arguments: `none`, `one` or `fast`."""
    initialiser: Attribute | None = None
    is_bare: bool = False
    """A class with neither `__new__` nor `__init__`."""
    is_container: bool = False
    """A class derived from `list` or `dict`, that has neither of its own."""
    tuple_fields: int | None = None
    """For a named tuple."""
    member: Attribute | None = None
    """When a class is not called but asked for an attribute, what that is."""


class Attribute(Record):
    """What looking up one name on one type comes to."""

    kind: str
    """In the instance: `value`, `slot`, `item` or `module`. In the class: `method`, `classmethod`,
    `property`, `descriptor`, `constant` or `class`. For an operator: `special` (in Python), `inherited` or `other`.
    """
    place: int | None = None
    """A slot's offset, an item's index, or the name's index among the keys that instances share."""
    symbol: str = ""
    """The attribute of the class, which stays while the type's version does."""
    callee: Callee | None = None
    can_be_shadowed: bool = False
    is_writable: bool = False
    may_become_descriptor: bool = False
    setter: Attribute | None = None
    holder: tuple[str, str] | None = None
    """For a descriptor written in Python, itself and its type's version."""


class TypeFacts(Record):
    symbol: str
    """For the built-in types that the compiler knows, CPython's own name."""
    version: str | None = None
    """Types that can change are told apart by version."""
    name: str = ""
    """For the standard library's containers that the compiler knows."""
    always_true: bool = False
    is_plain_key: bool = False
    equal_by_identity: bool = False
    attributes: dict[str, Attribute] | None = None
    length: int = 0
    """The size of an instance, which is where its values start if they are inline."""
    shared_keys: int | None = None
    """How many keys its instances share, if they keep their attributes in a plain array."""
    subclass_of: dict[str, bool] | None = None
    form: int = 0
    """For a buffer or its iterator, the form that it always had."""
    step: int | None = None
    """For a range iterator, the step that it always had."""
    sources: list[TypeFacts] | None = None
    """For `enumerate` and `zip`, the iterators inside."""

    RECURS = True


class Operand(Record):
    """What one stack entry held whenever an instruction began."""

    types: list[TypeFacts]
    flags: int
    value: int | None = None
    """The int that it always was; or, if that was big, which power of two."""
    callees: list[Callee] | None = None
    breadth: int = 0
    """The flags that make code slower. Unlike the others, they tell cache entries apart."""

    HINTS = ("flags", "value")


class Site(Record):
    count: int
    depth: int
    operands: list[Operand]
    """The top of the stack first."""

    HINTS = ("count",)


class Code(Record):
    symbol: str
    name: str
    flags: int
    instructions: tuple[tuple[Any, ...], ...]
    handlers: list[tuple[int, int, int, int]]
    constants: list[Constant]
    names: list[Constant]
    slots: tuple[str, ...]
    free_count: int
    stack_size: int
    arguments: tuple[int, int, int]
    """Counts of positional, positional-only and keyword-only parameters."""
    slot_names: list[Constant]
    sites: dict[int, Site]
    unseen: tuple[int, ...]
    """The sites that the log has never seen run."""
    failures: dict[tuple[int, str], int]
    """For an offset and a kind of bet, how many compilations have lost it."""


class Snapshot(Record):
    codes: list[Code]
    """The code to compile, then those that it calls."""
    entry: int
    is_loop: bool
    generic: bool
    """The last attempt: make no bet that can be avoided."""
    builtin_names: list[str]
    eager: bool
    dump_ir: bool
    force_exits: bool
    disabled: tuple[str, ...]


ALL_STUBS = "all stubs"


class Order(Record):
    """For a packed snapshot, or for stubs: all, or the names of some, a semicolon, and those not wanted again."""

    facts: bytes
    hints: bytes
    cache_path: bytes | None
    polishes: bool = False
    """Spend all the time that the code deserves. Otherwise the answer may be a draft."""

    def for_polishing(self) -> Order:
        return self.but(polishes=True)
