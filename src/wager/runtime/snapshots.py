"""Copies all that one compilation needs out of the live program."""

from __future__ import annotations

import sys

from wager.cpython import flow
from wager.cpython.bytecode import COMMON_CONSTANTS, Instruction, protected_ranges, runs_when_called, slot_names
from wager.cpython.memory import WORD
from wager.runtime.facts import Builtin, Descriptor, Facts, Function, Method, instance_check, known_type
from wager.runtime.profiles import ENTRY, Profile, choices_at, operands_of
from wager.runtime.system import object_in
from wager.snapshot.options import Options
from wager.snapshot.request import Callee, Code, Constant, Operand, Site, Snapshot
from wager.snapshot.shared import MANY_CALLEES, MANY_TYPES, OPERAND, OTHER_GLOBALS, SAW_INT, SITE, VARIES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType
    from typing import Any

MOST_CODES, MOST_INSTRUCTIONS, DEEPEST_CALLEE = 48, 3000, 6
LONGEST_TUPLE, ENOUGH_CALLS = 16, 8
_Code = type((lambda: 0).__code__)
_BUILTIN_NAMES = frozenset(vars(sys.modules["builtins"]))
_ATTRIBUTE_OPS = ("load_attr", "load_method", "store_attr")


def _remembered(first: int) -> list[Any]:
    """One of an operand's short lists. What has died is None, and a C function is the address of its definition."""
    return [WORD[slot] - 1 if WORD[slot] & 1 else object_in(slot)() for slot in choices_at(first)]


class SnapshotTaker:
    def __init__(self, profile_for: Callable[[CodeType], Profile], root: CodeType, place: int) -> None:
        self._profile_for, self._place = profile_for, place
        self.facts = Facts(self._code_index)
        self.codes, self.profiles = [root], [profile_for(root)]
        self._depths = [0]
        self._depth = self._calls = 0
        self.unlogged: list[Profile] = []
        """Callees that would have been looked into, had they been logged."""

    def take(self, generic: bool, options: Options) -> Snapshot:
        codes: list[Code] = []
        while len(codes) < len(self.codes):
            codes.append(self._code(len(codes)))
        names = sorted({name.value for code in codes for name in code.names} & _BUILTIN_NAMES)
        is_loop = self._place != ENTRY
        entry = self._place if is_loop else flow.first_statement(self.profiles[0].instructions)
        common = [self._constant(constant) for constant in COMMON_CONSTANTS]
        return Snapshot(codes, entry, is_loop, generic, names, common, options.eager, options.dump_ir, options.disabled)

    def _code_index(self, code: CodeType) -> int | None:
        for index, known in enumerate(self.codes):
            if known is code and (index or self._place == ENTRY):
                return index
        if len(self.codes) >= MOST_CODES or not runs_when_called(code.co_flags):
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
        elif not index and self._place != ENTRY:
            instructions = [each for each in instructions if self._place <= each.start < profile.loops[self._place]]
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
        elif kind is tuple and len(value) <= LONGEST_TUPLE:
            constant.value = [self._constant(part) for part in value]
        return constant

    def _site(self, code: CodeType, instruction: Instruction, site: int) -> Site:
        if not SITE.count[site]:
            return Site(0, 0, [])
        addresses, self._calls = operands_of(site), SITE.count[site]
        operands = [self._operand(code, instruction, address, index) for index, address in enumerate(addresses)]
        if instruction.op == "for_iter":
            _describe_iterator(operands)
        elif len(operands) == 4 and any(
            callee.name == "isinstance" for each in operands[2:] for callee in each.callees or ()
        ):
            self._describe_instance_check(operands, addresses)
        return Site(SITE.count[site], SITE.depth[site], operands)

    def _operand(self, code: CodeType, instruction: Instruction, address: int, index: int) -> Operand:
        flags = OPERAND.flags[address]
        kinds = _remembered(address + OPERAND.types.offset)
        names = (code.co_names[instruction.arg],) if instruction.op in _ATTRIBUTE_OPS and not index else ()
        types = [facts for kind in kinds if kind is not None and (facts := self.facts.of_type(kind, names))]
        operand = Operand(types, flags | MANY_TYPES * (len(types) < len(kinds)))
        if flags & SAW_INT and not flags & VARIES:
            operand.value = OPERAND.value[address]
        targets = _remembered(address + OPERAND.callees.offset)
        if targets:
            is_called = (
                instruction.op.startswith("call")
                and index >= SITE.operand_count[address - index * OPERAND.length - SITE.operands.offset] - 2
            )
            found = [self._callee(target, kinds, flags, is_called) for target in targets]
            operand.callees = [callee for callee in found if callee]
            operand.flags |= MANY_CALLEES * (len(operand.callees) < len(found))
        return operand

    def _callee(self, target: Any, kinds: list[Any], flags: int, is_called: bool) -> Callee | None:
        kind = kinds[0] if len(kinds) == 1 else None
        if kind is type and target is not None:
            return self.facts.of_class(target, is_called)
        if is_called and type(target) is int and (kind is Builtin or kind is Descriptor):
            return self.facts.of_definition(target, kind)
        if is_called and type(target) is _Code and (kind is Function or kind is Method):
            code, same_globals = self._code_index(target), not flags & OTHER_GLOBALS
            return Callee("method" if kind is Method else "function", code=code, same_globals=same_globals)
        return None

    def _describe_instance_check(self, operands: list[Operand], addresses: range) -> None:
        classes, kinds = (
            _remembered(addresses[0] + OPERAND.callees.offset),
            _remembered(addresses[1] + OPERAND.types.offset),
        )
        if operands[0].callees and len(classes) == 1 and len(kinds) == len(operands[1].types):
            for facts, kind in zip(operands[1].types, kinds, strict=True):
                answer = instance_check(kind, classes[0])
                facts.subclass_of = {} if answer is None else {operands[0].callees[0].symbol: answer}


def _describe_iterator(operands: list[Operand]) -> None:
    for operand in operands:
        for facts in operand.types:
            facts.step = operand.value
    sources = [operand for operand in operands[1:] if operand.types]
    if operands[0].types and all(len(source.types) == 1 for source in sources):
        operands[0].types[0].sources = [source.types[0] for source in sources]
