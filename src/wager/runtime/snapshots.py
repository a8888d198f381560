"""Copies all that one compilation needs out of the live program."""

from __future__ import annotations

import sys

from wager.cpython import flow
from wager.cpython.bytecode import (
    COMPARISON_METHODS,
    OPERATOR_METHODS,
    UNARY_METHODS,
    Instruction,
    constants_of,
    protected_ranges,
    slot_names,
)
from wager.cpython.layout import L
from wager.cpython.memory import WORD, view
from wager.runtime.facts import (
    KNOWN_FUNCTIONS,
    Builtin,
    Coroutine,
    Descriptor,
    Facts,
    Function,
    Generator,
    Method,
    instance_check,
    is_subclass,
    known_type,
)
from wager.runtime.profiles import ENTRY, Profile, choices_at, operands_of
from wager.runtime.system import SHARED, c_string, object_in
from wager.snapshot.options import Options
from wager.snapshot.request import Callee, Code, Constant, Operand, Site, Snapshot, TypeFacts
from wager.snapshot.shared import (
    CHOICE_LIMIT,
    MANY_CALLEES,
    MANY_TYPES,
    OPERAND,
    OTHER_GLOBALS,
    SAW_BIG,
    SAW_DICT,
    SAW_INT,
    SAW_STRIDED,
    SAW_UNSIGNED,
    SITE,
    VARIES,
    G,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType
    from typing import Any

MOST_CODES, MOST_SITES, DEEPEST_CALLEE, TINY = 80, 1200, 8, 40
LONGEST_TUPLE, ENOUGH_CALLS, MOST_SET_NAMES = 16, 8, 12
_Code = type((lambda: 0).__code__)
_BUILTIN_NAMES = frozenset(vars(sys.modules["builtins"]))
_RUNNERS = {id(Function): "function", id(Method): "method", id(Generator): "generator", id(Coroutine): "generator"}
_HAVE_FORMS = ("array", "array_iterator", "PyMemoryView_Type", "view_iterator", "ndarray", "PySeqIter_Type")
_ATTRIBUTE_OPS = ("load_attr", "load_method", "store_attr", "load_super")
_SPECIAL_METHODS: dict[tuple[str, int], tuple[str, ...]] = {
    ("get_item", 1): ("__getitem__", "__missing__"),
    ("set_item", 1): ("__setitem__",),
    ("delete_item", 1): ("__delitem__",),
    ("contains", 0): ("__contains__",),
    ("get_iter", 0): ("__iter__",),
    ("get_delegate", 0): ("__iter__",),
    ("before_with", 0): ("__enter__", "__exit__"),
    ("load_special", 0): ("__enter__", "__exit__"),
    ("unpack_sequence", 0): ("__iter__",),
    ("call", 0): ("__len__",),
    ("get_len", 0): ("__len__",),
} | {(op, 0): ("__bool__", "__len__") for op in ("to_bool", "not", "branch", "branch_or_pop", "yield")}


_FLAGS, _VALUE, _TYPES, _CALLEES = (
    field.offset // 8 for field in (OPERAND.flags, OPERAND.value, OPERAND.types, OPERAND.callees)
)


def _rank(choice: Any) -> tuple[bytes, int]:
    """An order that does not depend on when the log began, so that another run finds this one's cached code."""
    if type(choice) is _Code:
        return choice.co_qualname.encode(errors="replace"), choice.co_firstlineno
    return c_string(WORD[choice] if type(choice) is int else L.type_name[id(choice)]) if choice is not None else b"", 0


class Bindings:
    """What is needed to load a snapshot's artefact. It keeps alive nothing but the callees' code."""

    def __init__(self, taker: SnapshotTaker) -> None:
        self.table, self.profiles, self.is_complete = taker.facts.table(), taker.profiles, taker.is_complete
        # Guards compare the addresses of callees' code, so those must stay in use.
        self.callees = [code for code in taker.codes if code is not taker.codes[0]]
        self.losses_known = {profile: dict(profile.failures) for profile in taker.profiles}


class SnapshotTaker:
    """It works a piece at a time, since each callee that it finds may first have to be logged."""

    def __init__(self, profile_for: Callable[[CodeType], Profile], root: CodeType, place: int) -> None:
        self._profile_for, self._place = profile_for, place
        self.facts = Facts(self._code_index, self._is_at_home)
        self._filename = root.co_filename
        self.codes, self.profiles = [root], [profile_for(root)]
        self._is_loop = place in self.profiles[0].flow.loops
        self._indexes = {} if self._is_loop else {id(root): 0}
        self._depths, self._calls_wanted = [0], [0]
        self._depth = self._calls = 0
        self._sites: list[dict[int, Site] | None] = []
        self.site_count = 0
        self._constants: dict[int, Constant] = {}
        self._choices: dict[tuple[int, ...], list[Any]] = {}

    @property
    def is_complete(self) -> bool:
        index = len(self._sites)
        return index == len(self.codes) or self._depths[index] > DEEPEST_CALLEE or self.site_count > 1.3 * MOST_SITES

    def unlogged(self) -> list[Profile]:
        """Callees that are still to be looked into, and whose logs are too short."""
        return [self.profiles[index] for index in range(len(self._sites), len(self.codes)) if self._lacks_log(index)]

    @property
    def needs_log(self) -> bool:
        """Whether the callee whose turn it is has too short a log, and has had no time to lengthen it."""
        return self._lacks_log(len(self._sites)) and not self.profiles[len(self._sites)].is_logging

    def _lacks_log(self, index: int) -> bool:
        return not self._is_passed_over(index) and self.profiles[index].entrance_count < self._calls_wanted[index]

    def _is_passed_over(self, index: int) -> bool:
        """Past the limit, there is room only for tiny callees, each of which would otherwise be a foreign call."""
        return self.site_count > MOST_SITES and len(self.profiles[index].instructions) > TINY

    def look_further(self) -> None:
        index = len(self._sites)
        if self._is_passed_over(index):
            self._sites.append(None)
            return
        code, profile, self._depth = self.codes[index], self.profiles[index], self._depths[index]
        instructions = profile.flow.inside(self._place) if self._is_loop and not index else profile.instructions
        sites = [(each, profile.sites[each.start]) for each in instructions if each.start in profile.sites]
        seen = {each.start: self._site(code, each, site) for each, site in sites if SITE.count[site]}
        self._sites.append(seen)
        self.site_count += len(seen)
        self._choices.clear()  # They would keep classes alive.

    def finish(self, generic: bool, options: Options) -> tuple[Snapshot, Bindings]:
        codes = list(map(self._code, range(len(self.codes))))
        names = sorted({name.value for code in codes for name in code.names} & _BUILTIN_NAMES)
        entry = self._place if self._place != ENTRY else flow.first_statement(self.profiles[0].instructions)
        switches = options.eager, options.dump_ir, options.force_exits, options.disabled
        snapshot, bindings = Snapshot(codes, entry, self._is_loop, generic, names, *switches), Bindings(self)
        del self.facts  # Or a cycle would keep the program's classes and code alive.
        return snapshot, bindings

    def _code_index(self, code: CodeType) -> int | None:
        if id(code) not in self._indexes:
            if len(self.codes) >= MOST_CODES or not (profile := self._profile_for(code)).instructions:
                return None
            self._indexes[id(code)] = len(self.codes)
            self.codes.append(code)
            self.profiles.append(profile)
            self._depths.append(self._depth + 1)
            self._calls_wanted.append(min(self._calls // 4, ENOUGH_CALLS))
        return self._indexes[id(code)]

    def _code(self, index: int) -> Code:
        """Of a callee that was not looked into, only what is needed to call it."""
        code, profile = self.codes[index], self.profiles[index]
        logged = self._sites[index] if index < len(self._sites) else None
        is_known, sites, slots = logged is not None, logged or {}, slot_names(code)
        first = flow.first_statement(profile.instructions)
        instructions = (
            profile.instructions if is_known else [each for each in profile.instructions if each.start <= first]
        )
        return Code(
            self.facts.symbol(id(code)),
            profile.name,
            code.co_flags,
            tuple(instruction.fields() for instruction in instructions),
            protected_ranges(code) if is_known else [],
            [self._constant(constant) for constant in constants_of(code, instructions) * is_known],
            [self._constant(name) for name in code.co_names * is_known],
            slots,
            len(code.co_freevars),
            code.co_stacksize,
            (code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount),
            [self._constant(name) for name in slots[: code.co_argcount + code.co_kwonlyargcount]],
            sites,
            tuple(offset for offset in profile.sites if is_known and offset not in sites and offset != ENTRY),
            dict(profile.failures),
        )

    def _constant(self, value: Any) -> Constant:
        if id(value) in self._constants:
            return self._constants[id(value)]
        kind = type(value)
        constant = self._constants[id(value)] = Constant(self.facts.symbol(id(value)), known_type(kind))
        if kind in (float, complex, bool, str) or (kind is int and value.bit_length() < 200):
            constant.value = value
        elif kind is slice:
            constant.value = [self._constant(part) for part in (value.start, value.stop, value.step)]
        elif kind is tuple and len(value) <= LONGEST_TUPLE:
            constant.value = [self._constant(part) for part in value]
        return constant

    def _is_at_home(self, function: Any) -> bool:
        """Whether a function is likely to have the globals of the code that calls it."""
        return bool(function.__code__.co_filename == self._filename)

    def _remembered(self, words: tuple[int, ...], first: int) -> list[Any]:
        """One of an operand's short lists. What has died is None, and a C function is its definition's address."""
        if words not in self._choices:
            choices = [WORD[slot] - 1 if WORD[slot] & 1 else object_in(slot)() for slot in choices_at(first)]
            self._choices[words] = sorted(choices, key=_rank) if len(choices) > 1 else choices
        return self._choices[words]

    def _site(self, code: CodeType, instruction: Instruction, site: int) -> Site:
        addresses, self._calls, self._filename = operands_of(site), SITE.count[site], code.co_filename
        op, operands, kinds, targets = instruction.op, [], [], []
        name = (
            code.co_names[instruction.arg[0] if op == "load_super" else instruction.arg] if op in _ATTRIBUTE_OPS else ""
        )
        for index, address in enumerate(addresses):
            words = tuple(view(address, OPERAND.length).cast("q"))
            flags = words[_FLAGS]
            seen = self._remembered(words[_TYPES : _TYPES + CHOICE_LIMIT], address + OPERAND.types.offset)
            called = self._remembered(words[_CALLEES:], address + OPERAND.callees.offset)
            seen, called = seen[:2] if flags & MANY_TYPES else seen, [] if flags & MANY_CALLEES else called
            is_named = bool(name) and not index and op != "load_super"
            names = (name,) if is_named else _special_methods(instruction, index)
            if op == "call" and (index, len(addresses)) == (2, 5) and "__setattr__" in code.co_names:
                is_named, names = True, tuple(each for each in code.co_consts if type(each) is str)[:MOST_SET_NAMES]
            elif flags & MANY_CALLEES and op in ("call", "call_keywords") and index >= len(addresses) - 2:
                names += ("__call__",)
            types = [
                facts for kind in seen if kind is not None and (facts := self.facts.of_type(kind, names, not is_named))
            ]
            operand = Operand(types, flags | MANY_TYPES * (len(types) < len(seen)))
            if flags & (SAW_INT | VARIES) == SAW_INT:
                operand.value = words[_VALUE]
                self._explain_value(operand)
            if called:
                is_key = type(called[0]) is _Code and ("min" in code.co_names or "max" in code.co_names)
                is_called = op in ("for_iter", "send") or (
                    op.startswith("call") and (is_key or index >= len(addresses) - 2)
                )
                callees = [self._callee(target, seen, flags, is_called, name * is_named) for target in called]
                operand.callees = [callee for callee in callees if callee]
                operand.flags |= MANY_CALLEES * (len(operand.callees) < len(callees))
            if breadth := operand.flags & (MANY_TYPES | SAW_BIG | SAW_UNSIGNED | SAW_STRIDED | SAW_DICT):
                operand.breadth = breadth
            operands.append(operand)
            kinds.append([] if operand.flags & MANY_TYPES else seen)
            targets.append(called)
        self._relate(op, name, operands, kinds, targets)
        return Site(SITE.count[site], SITE.depth[site], operands)

    def _explain_value(self, operand: Operand) -> None:
        """For some types, what is logged is not an int's value."""
        if operand.value in KNOWN_FUNCTIONS and len(operand.types) == 1 and operand.types[0].symbol != "PyLong_Type":
            name, operand.value = KNOWN_FUNCTIONS[operand.value], None
            operand.callees, operand.flags = [Callee("type", name, name)], operand.flags & ~MANY_CALLEES
        elif len(operand.types) == 1 and (operand.types[0].name or operand.types[0].symbol) in _HAVE_FORMS:
            operand.types = [operand.types[0].but(form=operand.value)]

    def _relate(self, op: str, name: str, operands: list[Operand], kinds: list[Any], targets: list[Any]) -> None:
        """Add the facts that concern two operands."""

        def revise(index: int, change: Callable[[TypeFacts, type], TypeFacts]) -> None:
            if kinds[index]:
                operands[index].types = list(map(change, operands[index].types, kinds[index]))

        def with_bases(facts: TypeFacts, kind: type) -> TypeFacts:
            lefts = zip(operands[1].types, kinds[1], strict=False)
            bases = {left.symbol: True for left, base in lefts if kind is not base and is_subclass(kind, base)}
            return facts.but(subclass_of=bases) if bases else facts

        def with_answer(facts: TypeFacts, kind: type) -> TypeFacts:
            answer, wanted = instance_check(kind, targets[0][0]), operands[0].callees
            return facts.but(subclass_of={wanted[0].symbol: answer}) if wanted and answer is not None else facts

        def with_inherited(facts: TypeFacts, kind: type) -> TypeFacts:
            inherited = self.facts.of_inherited(kind, targets[1][0], name)
            return facts.but(attributes={name: inherited} if inherited else {})

        if op == "for_iter":
            _describe_iterator(operands)
        elif op in ("binary", "compare"):
            revise(0, with_bases)
        elif op == "call" and len(operands) == 4 and len(targets[0]) == len(kinds[0]) == 1 and kinds[0][0] is type:
            revise(1, with_answer)
        elif name and len(operands) == 3 and len(targets[1]) == 1 and targets[1][0] is not None:
            revise(0 if op == "load_super" else 2, with_inherited)

    def _callee(self, target: Any, kinds: list[Any], flags: int, is_called: bool, name: str) -> Callee | None:
        kind = kinds[0] if len(kinds) == 1 else None
        if is_subclass(type(target), type):
            callee = self.facts.of_class(target, is_called)
            if callee and name and (callee.kind == "class" or target is object):
                callee.member = self.facts.of_class_member(target, name)
            return callee
        if is_called and type(target) is int and (kind is Builtin or kind is Descriptor):
            return self.facts.of_definition(target, kind)
        is_memo = kind is not None and L.type_call[id(kind)] == G.memo_call[SHARED] != 0
        if is_called and type(target) is _Code and (runner := "memo" if is_memo else _RUNNERS.get(id(kind))):
            return Callee(runner, code=self._code_index(target), same_globals=not flags & OTHER_GLOBALS)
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
        operand.types = [facts.but(step=operand.value) for facts in operand.types]
    sources = [operand for operand in operands[1:] if operand.types]
    if operands[0].types and all(len(source.types) == 1 for source in sources):
        operands[0].types[0].sources = [source.types[0] for source in sources]
