"""Resume points: the steps that turn the tracked state into real frames."""

from __future__ import annotations

from typing import TYPE_CHECKING

from wager.compiler.frontend.boxers import boxer
from wager.compiler.frontend.kinds import SINGLETONS
from wager.compiler.frontend.routines import COUNTED, MAKERS
from wager.compiler.frontend.sequels import CONSUME, DISCARD, FUSE, MOST_HELD, RESUME, Sequel
from wager.compiler.frontend.state import Frame
from wager.compiler.frontend.values import Boxed, Item, Number, Virtual
from wager.compiler.ir.graph import Resume, Step, Value

if TYPE_CHECKING:
    from wager.compiler.frontend.builder import Builder

Operand = tuple[str, int]
_GIVEN = ("given", 0)
_FINISHERS = {CONSUME: "finish_as_generator", FUSE: "finish_as_generator", RESUME: "finish_resumed"}


def capture(b: Builder, raising: bool = False, calling: Sequel | None = None) -> Resume:
    """With `calling`, for a subroutine that exits while the current instruction is waiting for it."""
    return Resume() if b.must_rebuild else _Capture(b).run(raising, calling)


class _Capture:
    def __init__(self, b: Builder) -> None:
        self.b, self.resume = b, Resume()
        self.steps = self.resume.rebuild
        self.step_count = 0
        self.indexes: dict[Value, int] = {}
        self.made: dict[Item, Operand] = {}
        self.temporaries: list[Operand] = []
        self.shared: list[tuple[Number, Operand]] = []
        self.addresses: list[Value | Operand] = []

    def run(self, raising: bool, calling: Sequel | None) -> Resume:
        b, state = self.b, self.b.state
        makes_objects = raising and any(isinstance(item, Virtual) for item in state.items())
        error = self.step("set_error_aside") if makes_objects else None
        held = []
        for frame, inner in zip(b.frames, [*b.frames[1:], None], strict=True):
            address: Value | Operand = frame.address
            if frame.depth >= state.linked:
                function = self.object(state.stack[frame.base - 1])
                address = self.step("push_frame", b.thread, function, b.code_object(frame), frame.sequel.extra_depth)
            self.addresses.append(address)
            if inner or raising or calling or b.dying or b.at_loop_header:
                self.step("set_offset", address, frame.instruction.position)
            sequel = inner.sequel if inner else calling or Sequel()
            end = (inner.base - 1 if inner else len(state.stack)) - sequel.held
            self.fill(frame, end)
            held.append([self.step("retain", self.object(item)) for item in state.stack[end : end + sequel.held]])
        self.store_numbers()
        if error:
            self.step("restore_error", error)
        for temporary in self.temporaries:
            self.step("release", temporary)
        self.resume.dying = [self.operand(value)[1] for value in b.dying]
        self.steps = self.resume.finish
        if calling:
            status = self.deliver(b.frame, calling, _GIVEN, held[-1])
        elif raising:
            status = self.step("raise_in", b.thread, self.addresses[-1])
        else:
            status = self.step("resume_at", b.thread, self.addresses[-1], b.frame.offset, _GIVEN)
        for frame in reversed(b.frames[0 if b.is_frameless else 1 :]):
            stub = _FINISHERS.get(frame.sequel.kind, "finish_frame")
            result = self.step(stub, b.thread, self.addresses[frame.depth], status, frame.sequel.extra_depth)
            if frame.depth:
                status = self.deliver(b.frames[frame.depth - 1], frame.sequel, result, held[frame.depth - 1])
        return self.resume

    def deliver(self, frame: Frame, sequel: Sequel, result: Operand, held: list[Operand]) -> Operand:
        if sequel.kind in (RESUME, FUSE):
            ways = frame.instruction.next, frame.instruction.target or 0
            stub = "deliver_item" if sequel.kind == RESUME else "deliver_generator"
            return self.step(stub, self.b.thread, self.addresses[frame.depth], result, *ways, sequel.detail)
        if not sequel.is_trivial:
            result = self.step(
                "conclude_call", result, sequel.word(frame.instruction.op), *held, *[0] * (MOST_HELD - len(held))
            )
        offset = frame.instruction.start if sequel.repeats else frame.instruction.next
        return self.step("deliver", self.b.thread, self.addresses[frame.depth], offset, result, sequel.kind != DISCARD)

    def store_numbers(self) -> None:
        """These come last, and only once all have boxes, since each frees what the variable held."""
        b = self.b
        stores = []
        for key, (item, dirty) in b.state.homes.items():
            if isinstance(item, Number) and dirty is not b.graph.false:
                box = self.object(item, keeps_identity=b.is_live(key))
                is_borrowed = box[0] == "arg" and item.box.op.name != "symbol"
                stores.append((key, self.owned("retain", box) if is_borrowed else box, dirty))
        for (depth, name), box, dirty in stores:
            if isinstance(name, int):
                self.step("set_local", self.addresses[depth], name, box, dirty)
            else:
                self.step("set_global", b.frames[0].globals, b.name_object(name), box, dirty)

    def fill(self, frame: Frame, stack_end: int) -> None:
        b, state, address = self.b, self.b.state, self.addresses[frame.depth]
        for (depth, index), (item, dirty) in state.homes.items():
            if depth == frame.depth and dirty is not b.graph.false and not isinstance(item, Number):
                assert isinstance(index, int)
                self.step("set_local", address, index, self.object(item), dirty)
        if frame.depth == 0 and state.kept < b.kept_on_entry:
            self.step("trim_stack", address, state.kept)
        stack, gap = state.stack[:stack_end], state.gaps.get(frame.depth, stack_end + 1)
        # The iterator that is about to be made has no null yet.
        if gap <= stack_end and (
            frame.offset != frame.instruction.start or not frame.instruction.op.startswith("get_")
        ):
            stack.insert(gap, b.null)
        for item in stack[max(frame.base, state.kept) :]:
            if isinstance(item, Virtual) and item.kind == "offset" and isinstance(number := item.parts[0], Number):
                self.step("push_offset", address, number.raw)
            else:
                self.step("push", address, self.object(item))

    def object(self, item: Item, keeps_identity: bool = True) -> Operand:
        if isinstance(item, Boxed):
            return self.operand(item.value)
        if item in self.made:
            return self.made[item]
        if isinstance(item, Virtual):
            made = self.virtual(item)
        elif item.kind in SINGLETONS:
            made = self.number(item)
        elif not keeps_identity and item.box.constant is None and item.box.op.name != "symbol":
            # Only a debugger can see this variable. Forgetting its box leaves that free to be reused.
            return self.number(item, self.operand(self.b.graph.null))
        elif not item.needs_box:
            return self.operand(item.box)
        else:
            box = self.operand(item.box)
            if item.shared:
                for other, other_box in self.shared:
                    if other.kind == item.kind:
                        box = self.owned("adopt", item.raw, box, other.raw, other_box)
            made = self.number(item, box)
            if item.shared:
                self.shared.append((item, made))
        self.made[item] = made
        return made

    def virtual(self, item: Virtual) -> Operand:
        if item.kind == "instance":
            kind, *values = map(self.object, item.parts)
            made = self.owned("new_instance_if_class", kind)
            for field, value in zip(item.fields, values, strict=True):
                self.step("fill_instance", made, field.is_slot, field.place, value)
            return made
        maker = MAKERS[item.kind]
        parts = [
            part.raw if letter == "i" and isinstance(part, Number) else self.object(part)
            for letter, part in zip(maker.parameters[item.kind in COUNTED :], item.parts, strict=False)
        ]
        made = self.owned(maker.name, *([len(parts)] if item.kind in COUNTED else []), *parts)
        for place, last in item.last_items:
            self.step("hold_item", made, place, self.object(last))
        return made

    def number(self, item: Number, *box: Operand) -> Operand:
        stub, operands = boxer(self.b, item)
        return self.owned(stub, *operands, *box)

    def owned(self, stub: str, *operands: Value | Operand | int) -> Operand:
        self.temporaries.append(self.step(stub, *operands))
        return self.temporaries[-1]

    def step(self, stub: str, *operands: Value | Operand | int) -> Operand:
        self.steps.append(Step(stub, tuple(map(self.operand, operands))))
        self.step_count += 1
        return "step", self.step_count - 1

    def operand(self, source: Value | Operand | int) -> Operand:
        if isinstance(source, int):
            return "word", int(source)
        if isinstance(source, tuple):
            return source
        if source not in self.indexes:
            self.indexes[source] = len(self.resume.args)
            self.resume.args.append(source)
        return "arg", self.indexes[source]
