"""Resume points: the steps that turn the tracked state into real frames."""

from __future__ import annotations

from typing import TYPE_CHECKING

from wager.compiler.frontend.routines import COUNTED, MAKERS
from wager.compiler.frontend.state import Frame
from wager.compiler.frontend.values import Boxed, Item, Number, Virtual
from wager.compiler.ir.graph import Resume, Step, Value

if TYPE_CHECKING:
    from wager.compiler.frontend.builder import Builder

Operand = tuple[str, int]


def capture(b: Builder, raising: bool = False) -> Resume:
    return _Capture(b).run(raising)


class _Capture:
    def __init__(self, b: Builder) -> None:
        self.b, self.resume = b, Resume()
        self.steps = self.resume.rebuild
        self.step_count = 0
        self.made: dict[Item, Operand] = {}
        self.temporaries: list[Operand] = []
        self.shared: list[tuple[Number, Operand]] = []

    def run(self, raising: bool) -> Resume:
        b, state = self.b, self.b.state
        makes_objects = any(isinstance(item, Virtual) for item in state.items())
        error = self.step("set_error_aside") if raising and makes_objects else None
        for frame, inner in zip(b.frames, [*b.frames[1:], None], strict=True):
            if frame.depth >= state.linked:
                self.step("push_frame", b.thread, self.object(state.stack[frame.base - 1]), b.code_object(frame))
            if inner or raising or b.dying or b.at_loop_header:
                self.step("set_offset", frame.address, frame.instruction.position)
            self.fill(frame, inner.base - 1 - inner.constructs if inner else len(state.stack))
        instances = {
            frame.depth: self.step("retain", self.object(state.stack[frame.base - 2]))
            for frame in b.frames
            if frame.constructs
        }
        self.store_numbers()
        if error:
            self.step("restore_error", error)
        for temporary in self.temporaries:
            self.step("release", temporary)
        self.resume.dying = [self.operand(value)[1] for value in b.dying]
        self.steps = self.resume.finish
        top = b.frame
        if raising:
            status = self.step("raise_in", b.thread, top.address)
        else:
            status = self.step("resume_at", b.thread, top.address, top.offset, ("polled", 0))
        for outer, inner in zip(reversed(b.frames[:-1]), reversed(b.frames), strict=False):
            result = self.step("finish_frame", b.thread, inner.address, status)
            if inner.constructs:
                result = self.step("constructed", result, instances[inner.depth])
            status = self.step("deliver", b.thread, outer.address, outer.instruction.next, result)
        return self.resume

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
                self.step("set_local", b.frames[depth].address, name, box, dirty)
            else:
                self.step("set_global", b.frames[0].globals, b.name_object(name), box, dirty)

    def fill(self, frame: Frame, stack_end: int) -> None:
        b, state = self.b, self.b.state
        for (depth, index), (item, dirty) in state.homes.items():
            if depth == frame.depth and dirty is b.graph.true and not isinstance(item, Number):
                assert isinstance(index, int)
                self.step("set_local", frame.address, index, self.object(item), dirty)
        if frame.depth == 0 and state.kept < b.kept_on_entry:
            self.step("trim_stack", frame.address, state.kept)
        for item in state.stack[max(frame.base, state.kept) : stack_end]:
            self.step("push", frame.address, self.object(item))

    def object(self, item: Item, keeps_identity: bool = True) -> Operand:
        if isinstance(item, Boxed):
            return self.operand(item.value)
        if item in self.made:
            return self.made[item]
        if isinstance(item, Virtual):
            maker = MAKERS[item.kind]
            letters = maker.parameters[item.kind in COUNTED :]
            parts = [
                part.raw if letter == "i" and isinstance(part, Number) else self.object(part)
                for letter, part in zip(letters, item.parts, strict=False)
            ]
            made = self.owned(maker.name, *([len(parts)] if item.kind in COUNTED else []), *parts)
        elif item.kind in ("bool", "char"):
            made = self.owned(f"box_{item.kind}", item.raw)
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

    def number(self, item: Number, box: Operand) -> Operand:
        if item.is_int:
            return self.owned("box_either", item.raw, self.b.emit("to_int", item.raw), item.is_int, box)
        return self.owned(f"box_{item.kind}", item.raw, box)

    def owned(self, stub: str, *operands: Value | Operand | int) -> Operand:
        self.temporaries.append(self.step(stub, *operands))
        return self.temporaries[-1]

    def step(self, stub: str, *operands: Value | Operand | int) -> Operand:
        self.steps.append(Step(stub, tuple(map(self.operand, operands))))
        self.step_count += 1
        return "step", self.step_count - 1

    def operand(self, source: Value | Operand | int) -> Operand:
        if isinstance(source, int):
            return "word", source
        if isinstance(source, tuple):
            return source
        if source not in self.resume.args:
            self.resume.args.append(source)
        return "arg", self.resume.args.index(source)
