"""Subroutines: callees that run no foreign code, compiled into the unit as functions with no frame at all.

Numbers go in and out unboxed. The caller leaves its live values in a record, from which an exit in the callee builds
the frames of every call that is waiting.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise

from wager.compiler.frontend.boxing import any_kind, known_parts, number_at, to_object, unbox
from wager.compiler.frontend.builder import NO_FEEDBACK, Builder, Compilation, Declined, NeedsFrame
from wager.compiler.frontend.conversions import convert
from wager.compiler.frontend.kinds import EXTRA_TYPES, RAW_TYPES, SINGLETONS, common_kind, kind_of_operands
from wager.compiler.frontend.resume import capture
from wager.compiler.frontend.sequels import COMPARE_TO_BOOL, FALSITY, LENGTH, MEMOISE, PLAIN, TRUTH, Sequel
from wager.compiler.frontend.state import Bytecode, Frame, Home
from wager.compiler.frontend.values import FUNCTION_TYPE, Boxed, Item, Number, Virtual, within
from wager.compiler.frontend.variables import let_go, publish_all, settle_sequel
from wager.compiler.ir.graph import Graph, Value
from wager.compiler.ir.ops import OPS
from wager.compiler.ir.types import INT, MAYBE, OBJECT, SLOTS, SOLID, VOID, Summary, Type
from wager.cpython.bytecode import frame_release_order
from wager.cpython.layout import L
from wager.snapshot.request import Operand, TypeFacts
from wager.snapshot.shared import G

MOST_INSTRUCTIONS, MOST_VARIANTS, MOST_PARAMETERS, MOST_BUILT = 600, 3, 10, 60
_FLOOR = "floor"

Form = str | tuple["Form", ...] | None
"""How a value is passed: as a kind of number, as the parts of a tuple, or as an object."""


@dataclass
class Subroutine:
    summary: Summary
    bytecode: Bytecode
    parameters: tuple[Form, ...]
    sequel: Sequel
    result: Form
    graph: Graph | None = None
    is_recursive: bool = False
    rebinds: set[int] = field(default_factory=set)
    """Parameters that the callee overwrites, and so must own."""


def choose(b: Builder, bytecode: Bytecode, sequel: Sequel, parameters: list[Item]) -> Subroutine | None:
    shared = b.compilation
    if not bytecode.calls or b.snapshot.generic or bytecode.index in shared.framed or len(parameters) > MOST_PARAMETERS:
        return None
    if b.dying or bytecode.runs("unsupported") or b.losses("depth"):
        return None
    if sequel.kind == MEMOISE and not result_form(bytecode, sequel):
        return None
    forms = tuple(_form(b, item) for item in parameters)
    sequel = Sequel(sequel.kind)
    variants = [other for other in shared.subroutines if other.bytecode is bytecode and other.sequel == sequel]
    if len(variants) >= MOST_VARIANTS - 1 and all(other.parameters != forms for other in variants):
        forms = (None,) * len(forms)
    found = next((other for other in variants if other.parameters == forms), None)
    if found:
        found.is_recursive |= not found.graph
        return found
    is_too_much = shared.is_large() or bytecode.seen_size > MOST_INSTRUCTIONS or shared.subroutine_count > MOST_BUILT
    return None if is_too_much else _compile(shared, bytecode, forms, sequel)


def _form(b: Builder, item: Item) -> Form:
    item = b.state.latest(item)
    return item.kind if isinstance(item, Number) else None


def _compile(shared: Compilation, bytecode: Bytecode, forms: tuple[Form, ...], sequel: Sequel) -> Subroutine | None:
    shared.subroutine_count += 1
    made = Subroutine(Summary(f"sub{shared.subroutine_count}"), bytecode, forms, sequel, result_form(bytecode, sequel))
    for instruction in bytecode.instructions:
        if instruction.op in ("move", "delete_local", "take_local", "make_cell"):
            made.rebinds.update(instruction.arg[0] if instruction.op == "move" else [instruction.arg])
    position = len(shared.subroutines)
    shared.subroutines.append(made)
    try:
        made.graph = shared.build_graph(shared, partial(_enter, made))
    except (NeedsFrame, Declined):
        shared.framed.add(bytecode.index)
        del shared.subroutines[position : None if made.is_recursive else position + 1]
        return None
    return made


def result_form(bytecode: Bytecode, sequel: Sequel) -> Form:
    """A bet, from the log."""
    if sequel.kind in (TRUTH, FALSITY, COMPARE_TO_BOOL, LENGTH):
        return "int" if sequel.kind == LENGTH else "bool"
    code = bytecode.code
    if any(reason == "result" for _, reason in code.failures):
        return None
    rows: list[list[Operand]] = []
    for before, instruction in pairwise(bytecode.instructions):
        site = code.sites.get(instruction.start)
        if instruction.op == "return" and site and site.count:
            index = before.arg if before.op == "load_const" and instruction.arg is None else instruction.arg
            parts = None if index is None else code.constants[index].value
            if index is None and before.op == "build_tuple" and before.start in code.sites and sequel.kind == PLAIN:
                rows.append([NO_FEEDBACK, *reversed(code.sites[before.start].operands)])
            elif isinstance(parts, list) and len(bytecode.instructions) > 8 and sequel.kind == PLAIN:
                rows.append([NO_FEEDBACK, *(Operand([TypeFacts(part.type or "")], 0) for part in parts)])
            else:
                rows.append(site.operands[:1] or [Operand([TypeFacts(code.constants[index].type or "")], 0)])
    if len({len(row) for row in rows}) != 1:
        return None
    whole, *parts = map(kind_of_operands, zip(*rows, strict=True))
    return tuple(parts) or whole


def _value_types(form: Form) -> list[Type]:
    if isinstance(form, tuple):
        return [kind for part in form for kind in _value_types(part)]
    if form is None:
        return [OBJECT]
    return [RAW_TYPES[form], *[MAYBE] * (form not in SINGLETONS), *filter(None, [EXTRA_TYPES.get(form)])]


def _assemble(b: Builder, form: Form, values: list[Value]) -> Item:
    if isinstance(form, tuple):
        return Virtual("tuple", tuple(_assemble(b, part, values) for part in form))
    first, *rest = (values.pop(0) for _ in _value_types(form))
    return Number(form, first, (rest or [b.graph.null])[0], rest[1] if rest[1:] else None) if form else Boxed(first)


def _take_apart(b: Builder, form: Form, item: Item) -> list[Value]:
    item = b.state.latest(item)
    if form is None:
        return [to_object(b, item)]
    if isinstance(item, Virtual):
        return [value for inner, part in zip(form, item.parts, strict=True) for value in _take_apart(b, inner, part)]
    assert isinstance(item, Number)
    return [item.raw, item.box, item.extra or b.graph.false][: len(_value_types(form))]


def _enter(subroutine: Subroutine, b: Builder) -> None:
    graph, bytecode = b.graph, subroutine.bytecode
    graph.summary, b.subroutine, b.state.linked = subroutine.summary, subroutine, 0
    graph.codes.append(bytecode.index)
    function, _ = graph.parameter(SOLID), graph.parameter(INT)
    b.frame_stack = b.const(0)
    b.stack.append(Boxed(function, FUNCTION_TYPE))
    tables = b.load(function, L.function_globals), b.load(function, L.function_builtins)
    b.frames.append(Frame(bytecode, 0, b.frame_stack, *tables, bytecode.instructions[0], 0, 1, bytecode.frame_length))
    b.frame.sequel = subroutine.sequel
    for index in range(len(bytecode.code.slots)):
        b.state.homes[0, index] = Home(b.null, graph.false)
    for index, form in enumerate(subroutine.parameters):
        values = [graph.parameter(kind) for kind in _value_types(form)]
        if form is None and index in subroutine.rebinds:
            values = [b.emit("claim", values[0], result=OBJECT)]
        b.state.homes[0, index] = Home(_assemble(b, form, values), graph.true)


def _keep_identity(b: Builder, items: list[Item], others: list[Item]) -> None:
    """A number that crosses under one name, and lives on under another, needs its one box now."""
    for item in items:
        number = b.state.latest(item)
        if isinstance(number, Number) and number.needs_box:
            names = sum(b.state.latest(other) is number for other in items + others)
            if number.shared or names > 1:
                to_object(b, number)


def _live_items(b: Builder, stack: list[Item]) -> list[Item]:
    tops = [home.item for key, home in b.state.homes.items() if b.is_live(key) and not b.is_overwritten_next(key)]
    return [part for item in tops + stack for part in within(item)]


def require_stack(b: Builder) -> None:
    """The unit has set the limit for its own thread."""
    if b.is_frameless:
        floor = b.load(b.symbol("shared"), G.call_floor, _FLOOR)
        b.guard(b.compare(">", b.graph.floating("param", INT, "record"), floor), "depth")


def invoke(b: Builder, subroutine: Subroutine, function: Item, parameters: list[Item], sequel: Sequel) -> None:
    state, base, b.has_changed = b.state, len(b.stack), True
    b.estimate.instructions += b.frame.frequency * subroutine.bytecode.seen_size
    publish_all(b)
    b.frame.offset = b.instruction.next
    _keep_identity(b, parameters, _live_items(b, b.stack))
    b.stack.extend(map(state.latest, [function, *parameters]))
    for form, item in zip((None, *subroutine.parameters), b.stack[base:], strict=True):
        _take_apart(b, form, item)
    function, *parameters = b.stack[base:]
    del b.stack[base:]
    if not b.is_frameless:
        b.store(b.symbol("shared"), G.call_floor, b.call_floor, _FLOOR)
    args = [to_object(b, function), b.emit("sub", b.depth_left(), b.const(b.unlinked_depth() + 1 + sequel.extra_depth))]
    stolen, kept = [], []
    for index, (form, item) in enumerate(zip(subroutine.parameters, parameters, strict=True)):
        if form is None and index in subroutine.rebinds:
            stolen.append(len(args))
        else:
            kept.append(item)
        args += _take_apart(b, form, item)
    waiting, b.dying = b.dying, []
    call = b.graph.new_value(OPS["invoke"], VOID, args, subroutine.summary)
    subroutine.summary.steals = tuple(stolen)
    b.attach_exit(call, "entry", capture(b, calling=sequel))
    call.block = state.block
    state.block.body.append(call)
    state.resume, b.dying = None, waiting
    state.safe.clear()
    values = [b.emit("result", imm=index, result=kind) for index, kind in enumerate(_value_types(subroutine.result))]
    result = _assemble(b, subroutine.result, values)
    for item in [*frame_release_order(kept), function]:
        let_go(b, item)
    settle_sequel(b, sequel, result)


def _conformed(b: Builder, form: Form, item: Item) -> Item:
    item = b.state.latest(item)
    if isinstance(form, tuple):
        if isinstance(item, Boxed) and item.constant and isinstance(item.constant.value, list):
            item = Virtual("tuple", tuple(known_parts(b, item) or ()))
        if not isinstance(item, Virtual) or item.kind != "tuple" or len(item.parts) != len(form):
            b.leave("result")
        return Virtual("tuple", tuple(_conformed(b, inner, part) for inner, part in zip(form, item.parts, strict=True)))
    if form is None:
        return item
    number = None if isinstance(item, Virtual) else unbox(b, item, form, wide=True, reason="result")
    if number and (common_kind((number.kind, form)) == form or (number.kind, form) == ("unsigned", "int")):
        return convert(b, number, form, "result")
    if number and number.is_int and form in ("int", "float"):
        b.guard(number.is_int if form == "int" else b.negate(number.is_int), "result")
        return Number(form, b.emit("to_int", number.raw) if form == "int" else number.raw, number.box)
    if not number or number.kind != form:
        b.leave("result")
    return number


def shape_result(b: Builder) -> None:
    assert b.subroutine
    form = b.subroutine.result
    if isinstance(form, str) and any_kind(b, 0) == form:
        number_at(b, 0)
    publish_all(b)
    if isinstance(form, tuple) and isinstance(result := b.peek(), Virtual):
        _keep_identity(b, list(result.parts), [])
    b.stack[-1] = _conformed(b, form, b.peek())


def hand_back(b: Builder) -> None:
    assert b.subroutine
    b.emit("hand_back", *_take_apart(b, b.subroutine.result, b.peek()))


def summarise(unit: Graph, shared: Compilation) -> list[Graph]:
    """The graphs that are in use. Each summary comes to cover all that its subroutine calls."""
    by_name = {each.summary.name: each.graph for each in shared.subroutines if each.graph}
    graphs = [unit]
    for graph in graphs:
        called = dict.fromkeys(by_name[value.imm.name] for value in graph.values() if value.op.name == "invoke")
        graphs += [other for other in called if other not in graphs]
    changed = True
    while changed:
        changed = False
        for graph in graphs[1:]:
            summary = graph.summary
            assert summary
            writes = {region for value in graph.values() for region in value.writes if not region.startswith(SLOTS)}
            known = tuple(sorted(writes.union(summary.writes))), any(value.frees for value in graph.values())
            changed |= known != (summary.writes, summary.frees)
            summary.writes, summary.frees = known
    return graphs
