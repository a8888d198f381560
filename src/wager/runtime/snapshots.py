"""Copies all that one compilation needs out of the live program."""

from __future__ import annotations

import sys

from wager.cpython import flow
from wager.cpython.bytecode import (
    COMMON_CONSTANTS,
    COMPARISON_METHODS,
    OPERATOR_METHODS,
    UNARY_METHODS,
    Instruction,
    protected_ranges,
    slot_names,
)
from wager.cpython.layout import L
from wager.cpython.memory import WORD
from wager.runtime.facts import Builtin, Descriptor, Facts, Function, Method, instance_check, is_subclass, known_type
from wager.runtime.profiles import ENTRY, Profile, choices_at, operands_of
from wager.runtime.system import c_string, object_in
from wager.snapshot.options import Options
from wager.snapshot.request import Callee, Code, Constant, Operand, Site, Snapshot
from wager.snapshot.shared import (
    MANY_CALLEES,
    MANY_TYPES,
    OPERAND,
    OTHER_GLOBALS,
    SAW_BIG,
    SAW_DICT,
    SAW_INT,
    SITE,
    VARIES,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType
    from typing import Any

MOST_CODES, MOST_INSTRUCTIONS, DEEPEST_CALLEE = 80, 4000, 8
LONGEST_TUPLE, ENOUGH_CALLS = 16, 8
_Code = type((lambda: 0).__code__)
_BUILTIN_NAMES = frozenset(vars(sys.modules["builtins"]))
_ATTRIBUTE_OPS = ("load_attr", "load_method", "store_attr", "load_super")
_SPECIAL_METHODS: dict[tuple[str, int], tuple[str, ...]] = {
    ("get_item", 1): ("__getitem__", "__missing__"),
    ("set_item", 1): ("__setitem__",),
    ("delete_item", 1): ("__delitem__",),
    ("contains", 0): ("__contains__",),
    ("get_iter", 0): ("__iter__",),
    ("unpack_sequence", 0): ("__iter__",),
    ("call", 0): ("__len__",),
} | {(op, 0): ("__bool__", "__len__") for op in ("to_bool", "not", "branch", "branch_or_pop", "yield")}


def _remembered(first: int) -> list[Any]:
    """One of an operand's short lists. What has died is None, and a C function is the address of its definition."""
    choices = [WORD[slot] - 1 if WORD[slot] & 1 else object_in(slot)() for slot in choices_at(first)]
    return sorted(choices, key=_rank) if len(choices) > 1 else choices


def _rank(choice: Any) -> tuple[bytes, int]:
    """An order that does not depend on when the log began, so that another run finds this one's cached code."""
    if type(choice) is _Code:
        return choice.co_qualname.encode(errors="replace"), choice.co_firstlineno
    return c_string(WORD[choice] if type(choice) is int else L.type_name[id(choice)]) if choice is not None else b"", 0


class SnapshotTaker:
    def __init__(self, profile_for: Callable[[CodeType], Profile], root: CodeType, place: int) -> None:
        self._profile_for, self._place = profile_for, place
        self.facts = Facts(self._code_index, self._is_at_home)
        self._filename = root.co_filename
        self.codes, self.profiles = [root], [profile_for(root)]
        self._is_loop = place in self.profiles[0].flow.loops
        self._depths = [0]
        self._depth = self._calls = 0
        self.unlogged: list[Profile] = []
        """Callees that would have been looked into, had they been logged."""

    def take(self, generic: bool, options: Options) -> Snapshot:
        codes: list[Code] = []
        while len(codes) < len(self.codes):
            codes.append(self._code(len(codes)))
        names = sorted({name.value for code in codes for name in code.names} & _BUILTIN_NAMES)
        is_loop = self._is_loop
        entry = self._place if self._place != ENTRY else flow.first_statement(self.profiles[0].instructions)
        common = [self._constant(constant) for constant in COMMON_CONSTANTS]
        switches = options.eager, options.dump_ir, options.force_exits, options.disabled
        return Snapshot(codes, entry, is_loop, generic, names, common, *switches)

    def _code_index(self, code: CodeType) -> int | None:
        for index, known in enumerate(self.codes):
            if known is code and (index or not self._is_loop):
                return index
        if len(self.codes) >= MOST_CODES:
            return None
        profile = self._profile_for(code)
        if not profile.instructions:
            return None
        self.codes.append(code)
        self.profiles.append(profile)
        self._depths.append(self._depth + 1)
        if profile.count(flow.first_statement(profile.instructions)) < min(self._calls // 4, ENOUGH_CALLS):
            self.unlogged.append(profile)
        return len(self.codes) - 1

    def _code(self, index: int) -> Code:
        code, profile = self.codes[index], self.profiles[index]
        self._depth = self._depths[index]
        instructions = profile.instructions
        spent = sum(len(earlier.instructions) for earlier in self.profiles[1 : index + 1])
        if spent > MOST_INSTRUCTIONS or self._depth > DEEPEST_CALLEE:
            instructions = []
        elif not index and self._is_loop:
            instructions = profile.flow.inside(self._place)
        slots = slot_names(code)
        return Code(
            self.facts.symbol(id(code)),
            profile.name,
            code.co_flags,
            [instruction.fields() for instruction in profile.instructions],
            protected_ranges(code),
            [self._constant(constant) for constant in code.co_consts],
            [self._constant(name) for name in code.co_names],
            slots,
            len(code.co_freevars),
            code.co_stacksize,
            (code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount),
            [self._constant(name) for name in slots[: code.co_argcount + code.co_kwonlyargcount]],
            {
                each.start: self._site(code, each, profile.sites[each.start])
                for each in instructions
                if each.start in profile.sites
            },
            dict(profile.failures),
        )

    def _constant(self, value: Any) -> Constant:
        kind = type(value)
        constant = Constant(self.facts.symbol(id(value)), known_type(kind))
        if kind in (float, bool, str) or (kind is int and value.bit_length() < 200):
            constant.value = value
        elif kind is slice:
            constant.value = [self._constant(part) for part in (value.start, value.stop, value.step)]
        elif kind is tuple and len(value) <= LONGEST_TUPLE:
            constant.value = [self._constant(part) for part in value]
        return constant

    def _is_at_home(self, function: Any) -> bool:
        """Whether a function is likely to have the globals of the code that calls it."""
        return bool(function.__code__.co_filename == self._filename)

    def _site(self, code: CodeType, instruction: Instruction, site: int) -> Site:
        if not SITE.count[site]:
            return Site(0, 0, [])
        addresses, self._calls, self._filename = operands_of(site), SITE.count[site], code.co_filename
        kinds = [_remembered(address + OPERAND.types.offset) for address in addresses]
        targets = [_remembered(address + OPERAND.callees.offset) for address in addresses]
        op, operands = instruction.op, []
        name = (
            code.co_names[instruction.arg[0] if op == "load_super" else instruction.arg] if op in _ATTRIBUTE_OPS else ""
        )
        for index, address in enumerate(addresses):
            flags = OPERAND.flags[address]
            is_named = bool(name) and not index and op != "load_super"
            names = (name,) if is_named else _special_methods(instruction, index)
            found = [self.facts.of_type(kind, names, not is_named) for kind in kinds[index] if kind is not None]
            operand = Operand([facts for facts in found if facts], flags)
            operand.flags |= MANY_TYPES * (len(operand.types) < len(kinds[index]))
            operand.value = OPERAND.value[address] if flags & SAW_INT and not flags & VARIES else None
            is_called = op.startswith("call") and index >= len(addresses) - 2
            callees = [
                self._callee(target, kinds[index], flags, is_called, name * is_named) for target in targets[index]
            ]
            operand.callees = [callee for callee in callees if callee]
            operand.flags |= MANY_CALLEES * (len(operand.callees) < len(callees))
            operand.breadth = operand.flags & (MANY_TYPES | SAW_BIG | SAW_DICT)
            operands.append(operand)
        # Each type's facts, beside the type itself.
        pairs = [
            [] if each.flags & MANY_TYPES else list(zip(each.types, seen, strict=True))
            for each, seen in zip(operands, kinds, strict=True)
        ]
        if op == "for_iter":
            _describe_iterator(operands)
        elif op in ("binary", "compare"):
            for facts, kind in pairs[0]:
                facts.subclass_of = {
                    left.symbol: kind is not base and is_subclass(kind, base) for left, base in pairs[1]
                }
        elif op == "call" and len(operands) == 4 and (wanted := operands[0].callees) and kinds[0] == [type]:
            for facts, kind in pairs[1] if len(targets[0]) == 1 else ():
                answer = instance_check(kind, targets[0][0])
                facts.subclass_of = {} if answer is None else {wanted[0].symbol: answer}
        elif name and len(operands) == 3 and len(targets[1]) == 1 and targets[1][0] is not None:
            for facts, kind in pairs[0 if op == "load_super" else 2]:
                inherited = self.facts.of_inherited(kind, targets[1][0], name)
                facts.attributes = {name: inherited} if inherited else {}
        return Site(SITE.count[site], SITE.depth[site], operands)

    def _callee(self, target: Any, kinds: list[Any], flags: int, is_called: bool, name: str) -> Callee | None:
        kind = kinds[0] if len(kinds) == 1 else None
        if is_subclass(type(target), type):
            callee = self.facts.of_class(target, is_called)
            if callee and name and callee.kind == "class":
                callee.member = self.facts.of_class_member(target, name)
            return callee
        if is_called and type(target) is int and (kind is Builtin or kind is Descriptor):
            return self.facts.of_definition(target, kind)
        if is_called and type(target) is _Code and (kind is Function or kind is Method):
            code, same_globals = self._code_index(target), not flags & OTHER_GLOBALS
            return Callee("method" if kind is Method else "function", code=code, same_globals=same_globals)
        return None


def _special_methods(instruction: Instruction, depth: int) -> tuple[str, ...]:
    """The methods that an instruction may call on the operand at this depth."""
    op, arg = instruction.op, instruction.arg
    if op == "binary" and depth:
        return (f"__{OPERATOR_METHODS[arg[0]]}__", *[f"__i{OPERATOR_METHODS[arg[0]]}__"] * arg[1])
    if op == "compare" and depth:
        return (COMPARISON_METHODS[arg[0]],)
    return (UNARY_METHODS[arg],) if op == "unary" else _SPECIAL_METHODS.get((op, depth), ())


def _describe_iterator(operands: list[Operand]) -> None:
    for operand in operands:
        for facts in operand.types:
            facts.step = operand.value
    sources = [operand for operand in operands[1:] if operand.types]
    if operands[0].types and all(len(source.types) == 1 for source in sources):
        operands[0].types[0].sources = [source.types[0] for source in sources]
