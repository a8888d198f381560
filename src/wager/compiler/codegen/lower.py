"""Lowering of each op to LLVM. A unit is `status unit(frame, thread)`."""

from __future__ import annotations

from functools import partial

from wager.compiler.codegen import lookups, objects, powers
from wager.compiler.codegen.arithmetic import CASTS, Arithmetic, llvm_type
from wager.compiler.codegen.exits import RETURNED, Exits, UnitData
from wager.compiler.codegen.linker import DATA
from wager.compiler.codegen.machine import Assembly
from wager.compiler.codegen.module import LIKELY, UNLIKELY, Function, Module
from wager.compiler.codegen.polls import Stretch, stretches
from wager.compiler.codegen.vectors import run_in_lanes
from wager.compiler.ir.graph import Block, Graph, Value
from wager.compiler.ir.types import BOOL, FLOAT, MAYBE, UNSIGNED
from wager.cpython.layout import TAGGED_SLOTS, L
from wager.snapshot.shared import G

_LONGEST_COMBINED = 400_000
"""On longer text, LLVM's passes take as long as generating the code does."""
_EMPTY_CACHE = 2**40
_LLVM_PASSES = ("instruction_combine", "simplify_cfg")
_LONGEST_ROTATED, _ROTATION = 60_000, ("loop_rotate", "instruction_combine")


def lower(graphs: list[Graph], force_exits: bool) -> Assembly:
    module, data = Module(), UnitData(graphs)
    for graph in graphs:
        _Lowering(graph, module, data).run(force_exits)
    text = str(module)
    passes = _LLVM_PASSES * (len(text) <= _LONGEST_COMBINED) + _ROTATION * (len(text) <= _LONGEST_ROTATED)
    return Assembly(text, passes, data.words, data.guards)


class _Lowering(Arithmetic):
    def __init__(self, graph: Graph, module: Module, data: UnitData) -> None:
        self.graph, self.data = graph, data
        super().__init__(Function(module))
        self.exits = Exits(self.f, data, self.recover, "%parent" if graph.summary else "0")
        self.names: dict[Value, str] = {}
        self.stretches: dict[Block, Stretch] = {}
        self.head_starts: dict[tuple[Value, Block], str] = {}
        """What a phi is given on the way in, after a vector loop has done some of the turns."""

    def run(self, force_exits: bool) -> None:
        f = self.f
        self.stretches = {} if force_exits else stretches(f, self.graph)
        last_label: dict[Block, str] = {}
        phis_at: dict[Block, int] = {}
        f.jump(f"b{self.graph.blocks[0].id}")
        for block in self.graph.blocks:
            f.start(f"b{block.id}")
            phis_at[block] = len(f.lines) - 1
            self.names.update((phi, f"%v{phi.id}") for phi in block.phis)
            for value in block.body:
                if block in self.stretches and value.op.name in ("poll", "branch"):
                    self._poll_seldom(value)
                    continue
                if force_exits and value.bet and value.bet.may_force and value.op.name not in ("exit", "invoke"):
                    is_due = f.call("is_forced", self._new_word(0))
                    f.only_if(f.compare("eq", is_due, 0), self.exits.target(value, is_forced=True))
                if not value.recovered:
                    self.names[value] = self.lower(value, [self.name(arg) for arg in value.args])
            last_label[block] = f.label
        for block, line in phis_at.items():
            self._write_phis(block, line, [last_label[source] for source in block.predecessors])
        self.exits.finish()
        if self.graph.summary:
            parameters = [f"{llvm_type(value.type)} %{value.imm}" for value in self.graph.parameters]
            f.finish(self.graph.summary.name, ["%parent", "%thread", *parameters])
        else:
            f.finish("unit", ["%frame", "%thread"])

    def _write_phis(self, block: Block, line: int, labels: list[str]) -> None:
        rows = {
            f"%v{phi.id} = phi {llvm_type(phi.type)}": [
                self.head_starts.get((phi, source)) or self.name(arg)
                for arg, source in zip(phi.args, block.predecessors, strict=True)
            ]
            + [f"%v{phi.id}"]
            for phi in block.phis
        }
        if stretch := self.stretches.get(block):
            limits = [
                stretch.limit if source in stretch.blocks else stretch.first_limit for source in block.predecessors
            ]
            rows[f"{stretch.limit} = phi i64"], labels = [*limits, stretch.renewal[0]], [*labels, stretch.renewal[1]]
        for head, names in rows.items():
            self.f.lines[line] += f"\n{head} " + ", ".join(map("[{}, %{}]".format, names, labels))

    def _poll_seldom(self, value: Value) -> None:
        """The header's branch does the work of its poll too."""
        header, f = value.block, self.f
        if header and value.op.name == "branch":
            stretch = self.stretches[header]
            turn, stop = self.name(stretch.counter.phi), self.name(stretch.counter.stop)
            inside, outside = sorted(header.successors, key=lambda block: block not in stretch.blocks)
            f.only_if(
                f.emit(f"xor i1 {stretch.is_before(turn, stretch.limit)}, true"), f"b{inside.id}", f.module.weights(2)
            )
            f.only_if(stretch.is_before(turn, stop), f"b{outside.id}", UNLIKELY)
            self.op_poll(next(each for each in header.body if each.op.name == "poll"))
            stretch.renewal = stretch.limit_from(turn, stop), f.label
            f.jump(f"b{header.id}")

    def name(self, value: Value) -> str:
        if value.op.name == "const":
            if value.type is FLOAT:
                return powers.double(value.imm)
            return str(value.imm).lower()
        if value.op.name == "symbol":
            return self.f.module.symbol(value.imm)
        return f"%{value.imm}" if value.op.name == "param" else self.names[value]

    def recover(self, values: list[Value]) -> list[str]:
        redone: dict[Value, str] = {}

        def name(value: Value) -> str:
            if value.recovered and value not in redone:
                redone[value] = self.lower(value, [name(arg) for arg in value.args])
            return redone.get(value) or self.name(value)

        return [name(value) for value in values]

    def require(self, value: Value, condition: str) -> None:
        self.f.only_if(condition, self.exits.target(value), LIKELY)

    op_length = Arithmetic.op_load
    op_held = op_bound = op_claim = Arithmetic.op_assume

    def op_load_ref(self, value: Value, base: str) -> str:
        bits = self.f.load(base, value.imm.offset)
        return self.f.emit(f"and i64 {bits}, -2") if TAGGED_SLOTS and value.imm.in_frame else bits

    def op_member(self, value: Value, instance: str, member: str) -> str:
        return member

    def op_init(self, value: Value, base: str, new: str) -> None:
        bits = objects.as_slot(self.f, new, value.args[1].type is MAYBE) if value.imm.in_frame else new
        self.f.store(base, value.imm.offset, bits)

    def op_swap(self, value: Value, base: str, new: str) -> str:
        f = self.f
        old = f.load(base, value.imm.offset)
        self.op_init(value, base, new)
        if TAGGED_SLOTS and value.imm.in_frame:
            return f.emit(f"select i1 {f.emit(f'trunc i64 {old} to i1')}, i64 0, i64 {old}")
        return old

    def _as_word(self, number: Value, name: str) -> str:
        if number.type in (FLOAT, BOOL):
            return self.f.emit(CASTS["float_bits" if number.type is FLOAT else "widen"].format(name))
        return name

    def op_put(self, value: Value, base: str, raw: str, box: str, when: str) -> str:
        f, (_, number, boxed, condition) = self.f, value.args
        done = f.fresh()
        arrivals = []
        if condition is not self.graph.true:
            arrivals.append(("0", f.label))
            f.only_if(when, done)
        address = f.emit(f"add i64 {base}, {value.imm.offset}")
        if value.imm.in_frame:
            result = f.call(f"put_{objects.KINDS[number.type]}", address, self._as_word(number, raw), box, "1")
        else:
            given = None if boxed is self.graph.null else box
            result = objects.put_number(f, address, raw, number.type, given, boxed.type is not MAYBE)
        arrivals.append((result, f.label))
        f.jump(done)
        f.start(done)
        return f.phi(arrivals)

    def op_box(self, value: Value, raw: str, box: str) -> str:
        if value.args[0].type not in (FLOAT, UNSIGNED) and value.args[1] is self.graph.null:
            return lookups.box_int(self.f, raw)
        return self.f.call(f"box_{objects.KINDS[value.args[0].type]}", self._as_word(value.args[0], raw), box)

    def op_unbox_int(self, value: Value, target: str) -> str:
        unbox = objects.unbox_small_int if value.imm < 63 else objects.unbox_wide_int
        return unbox(self.f, target, partial(self.require, value))

    def op_unbox_unsigned(self, value: Value, target: str) -> str:
        return objects.unbox_unsigned(self.f, target, partial(self.require, value))

    def op_unbox_float(self, value: Value, target: str) -> str:
        return self.f.emit(f"load double, ptr {self.f.pointer(target, L.float_value.offset)}")

    def op_unbox_either(self, value: Value, target: str) -> str:
        f = self.f
        integer, done = f.fresh(), f.fresh()
        f.only_if(objects.has_type(f, target, "PyFloat_Type"), integer)
        arrivals = [(self.op_unbox_float(value, target), f.label)]
        f.jump(done)
        f.start(integer)
        self.require(value, objects.has_type(f, target, "PyLong_Type"))
        number = objects.unbox_wide_int(f, target, partial(self.require, value))
        self.require(value, f.compare("ult", f.emit(f"add i64 {number}, {2**53}"), 2**54))
        arrivals.append((f.emit(CASTS["to_float"].format(number)), f.label))
        f.jump(done)
        f.start(done)
        return f.phi(arrivals, "double")

    def op_guard_type(self, value: Value, target: str) -> str:
        return self.op_guard_value(value, target, objects.has_type(self.f, target, value.imm))

    def op_guard_version(self, value: Value, target: str) -> str:
        f = self.f
        version = objects.field(f, objects.field(f, target, L.type), L.type_version)
        return self.op_guard_value(value, target, f.compare("eq", version, f.module.symbol(value.imm)))

    def op_guard_bound(self, value: Value, target: str) -> str:
        return self.op_guard_value(value, target, self.f.compare("ne", target, 0))

    def op_guard_index(self, value: Value, index: str, length: str) -> str:
        return self.op_guard_value(value, index, self.f.compare("ult", index, length))

    def op_guard_inert(self, value: Value, target: str) -> None:
        f = self.f
        done = f.fresh()
        if value.args[0].type is MAYBE:
            f.only_if(f.compare("ne", target, 0), done)
        f.only_if(f.emit(f"xor i1 {objects.has_type(f, target, value.imm)}, true"), done, f.module.weights(1))
        f.branch(
            f.compare("ne", f.call(value.op.name.replace("guard", "is"), target), 0),
            done,
            self.exits.target(value),
            LIKELY,
        )
        f.start(done)

    op_guard_plain = op_guard_inert

    def op_poll(self, value: Value) -> None:
        f = self.f
        self.require(value, f.compare("eq", lookups.pending(f), 0))
        if value.imm == "allocates":
            count, limit = objects.field(f, f.module.symbol("young"), L.young_count), G.young_limit
            self.require(value, f.compare("slt", count, objects.field(f, f.module.symbol("shared"), limit)))

    def op_call(self, value: Value, *args: str) -> str:
        f, routine = self.f, value.imm
        if routine.name in lookups.SHORT_CUTS:
            return lookups.SHORT_CUTS[routine.name](f, *args)
        if routine.name == "pow" and powers.is_small(value.args[1].constant):
            return powers.small_power(f, args[0], value.args[1].constant)
        fixed = len(routine.parameters.rstrip("*+"))
        passed = [
            f"double {arg}" if letter == "f" else f"i64 {self._as_word(operand, arg)}"
            for letter, operand, arg in zip(routine.parameters[:fixed], value.args, args, strict=False)
        ]
        if fixed < len(routine.parameters):
            # One spare word first, since a vectorcall may borrow it.
            array = f.scratch(8 * (len(args) - fixed + 1))
            for index, arg in enumerate(args[fixed:], 1):
                f.store(array, 8 * index, arg)
            passed += [f"i64 {f.emit(f'add i64 {array}, 8')}", f"i64 {len(args) - fixed}"]
        kind = {"f": "double", "j": "i32"}.get(routine.signature[-1], "i64")
        result = f.emit(f"call {kind} {f.module.callee(routine.name)}({', '.join(passed)})")
        return f.emit(f"sext i32 {result} to i64") if kind == "i32" else result

    def op_invoke(self, value: Value, *args: str) -> None:
        f = self.f
        assert value.resume
        self.exits.record(value.resume, value.releases)
        self.exits.link()
        passed = ", ".join(f"{llvm_type(operand.type)} {arg}" for operand, arg in zip(value.args, args, strict=True))
        status = f.emit(f'call i64 @"{value.imm.name}"(i64 %record, i64 %thread, {passed})')
        returned, exited = f.fresh(), f.fresh()
        f.branch(f.compare("eq", status, RETURNED), returned, exited, LIKELY)
        f.start(exited)
        f.lines.append(f"ret i64 {f.call('finish_exit', '%record', status)}")
        f.start(returned)

    def op_result(self, value: Value) -> str:
        f, kind = self.f, "double" if value.type is FLOAT else "i64"
        word = f.emit(f"load {kind}, ptr {self.exits.cell('%record.p', value.imm)}")
        return f.emit(f"trunc i64 {word} to i1") if value.type is BOOL else word

    def op_hand_back(self, value: Value, *args: str) -> None:
        for index, (operand, arg) in enumerate(zip(value.args, args, strict=True)):
            self.exits.store(arg, operand, self.f.pointer("%parent", 0), index)
        self.f.lines.append(f"ret i64 {RETURNED}")

    def _new_word(self, content: int) -> str:
        return self.f.emit(f"add i64 {self.f.module.symbol(DATA)}, {self.data.add(content)}")

    def op_name_cell(self, value: Value, *args: str) -> str:
        finder = "find_name" if value.op.name == "name_cell" else "find_key"
        return lookups.name_cell(self.f, finder, self._new_word(_EMPTY_CACHE), *args)

    op_key_cell = op_name_cell

    def op_name_absent(self, value: Value, *args: str) -> str:
        return lookups.name_absent(self.f, self._new_word(_EMPTY_CACHE), *args)

    def op_incref(self, value: Value, target: str) -> None:
        f = self.f
        if value.args[0].type is not MAYBE:
            return objects.incref(f, target)
        done = f.fresh()
        f.only_if(f.compare("ne", target, 0), done)
        objects.incref(f, target)
        f.jump(done)
        f.start(done)

    def op_decref(self, value: Value, target: str) -> None:
        objects.decref(self.f, target, value.args[0].type is MAYBE)

    def op_drop(self, value: Value, target: str) -> None:
        if value.imm == "foreign":
            return self.op_decref(value, target)
        f = self.f
        done = f.fresh()
        if value.args[0].type is MAYBE:
            f.only_if(f.compare("ne", target, 0), done)
        objects.decref_unless_last(f, target, done)
        freed = f.call("free_if_plain" if value.imm == "plain" else "free_if_inert", target)
        f.branch(f.compare("eq", freed, 0), self.exits.target(value), done, UNLIKELY)
        f.start(done)

    def op_jump(self, value: Value) -> None:
        assert value.block
        (target,) = value.block.successors
        plan = self.graph.vector_loops.get(target)
        if plan and plan.accesses[-1].block is not value.block:
            starts = run_in_lanes(self.f, plan, value.block, self.name)
            self.head_starts |= {(phi, value.block): name for phi, name in starts.items()}
        if (stretch := self.stretches.get(target)) and value.block not in stretch.blocks:
            start = self.head_starts.get((stretch.counter.phi, value.block)) or self.name(stretch.counter.start)
            stretch.first_limit = stretch.limit_from(start, self.name(stretch.counter.stop))
        self.f.jump(f"b{target.id}")

    def op_branch(self, value: Value, condition: str) -> None:
        assert value.block
        yes, no = value.block.successors
        self.f.branch(
            condition, f"b{yes.id}", f"b{no.id}", "" if value.imm is None else self.f.module.weights(value.imm)
        )

    def op_exit(self, value: Value, *kept: str) -> None:
        self.f.jump(self.exits.target(value))

    def op_return(self, value: Value, result: str) -> None:
        self.f.lines.append(f"ret i64 {result}")
