"""Lowering of each op to LLVM. A unit is `status unit(frame, thread)`."""

from __future__ import annotations

import struct

from wager.compiler.codegen import lookups, objects
from wager.compiler.codegen.exits import RETURNED, Exits, UnitData
from wager.compiler.codegen.machine import DATA, Assembly
from wager.compiler.codegen.module import LIKELY, UNLIKELY, Function, Module
from wager.compiler.ir.graph import Block, Graph, Value
from wager.compiler.ir.types import BOOL, FLOAT, MAYBE, Type
from wager.cpython.layout import TAGGED_SLOTS, L
from wager.snapshot.shared import G

_PLAIN = {name: name for name in ("add", "sub", "mul", "shl", "and", "or", "xor", "udiv", "urem")}
_PLAIN |= {name: name for name in ("fadd", "fsub", "fmul", "fdiv")} | {"sar": "ashr"}
_CASTS = {"to_float": "sitofp i64 {} to double", "widen": "zext i1 {} to i64", "float_bits": "bitcast double {} to i64"}
_CASTS["fneg"] = "fneg double {}"
_INT_PREDICATES = {"<": "slt", "<=": "sle", "==": "eq", "!=": "ne", ">": "sgt", ">=": "sge", "u<": "ult"}
_FLOAT_PREDICATES = {"<": "olt", "<=": "ole", "==": "oeq", "!=": "une", ">": "ogt", ">=": "oge"}
_LONGEST_COMBINED = 400_000
"""On longer text, LLVM's passes take as long as generating the code does."""
_EMPTY_CACHE = 2**40
_LLVM_PASSES = ("instruction_combine", "simplify_cfg")


def lower(graphs: list[Graph], force_exits: bool) -> Assembly:
    module, data = Module(), UnitData(graphs)
    for graph in graphs:
        _Lowering(graph, module, data).run(force_exits)
    text = str(module)
    return Assembly(text, () if len(text) > _LONGEST_COMBINED else _LLVM_PASSES, data.words, data.guards)


def _llvm_type(kind: Type) -> str:
    return "double" if kind is FLOAT else "i1" if kind is BOOL else "i64"


class _Lowering:
    """A method for each op: it takes the instruction and its operands' names, and gives the result's name."""

    def __init__(self, graph: Graph, module: Module, data: UnitData) -> None:
        self.graph, self.data = graph, data
        self.f = Function(module)
        self.exits = Exits(self.f, data, self.recover, "%parent" if graph.summary else "0")
        self.names: dict[Value, str] = {}

    def run(self, force_exits: bool) -> None:
        f = self.f
        last_label: dict[Block, str] = {}
        phis_at: dict[Block, int] = {}
        f.jump(f"b{self.graph.blocks[0].id}")
        for block in self.graph.blocks:
            f.start(f"b{block.id}")
            phis_at[block] = len(f.lines) - 1
            self.names.update((phi, f"%v{phi.id}") for phi in block.phis)
            for value in block.body:
                if force_exits and value.bet and value.bet.may_force and value.op.name not in ("exit", "invoke"):
                    is_due = f.call("is_forced", self._new_word(0))
                    f.only_if(f.compare("eq", is_due, 0), self.exits.target(value, is_forced=True))
                if not value.recovered:
                    self.names[value] = self.lower(value, [self.name(arg) for arg in value.args])
            last_label[block] = f.label
        for block, line in phis_at.items():
            for phi in block.phis:
                edges = zip(phi.args, block.predecessors, strict=True)
                arrivals = ", ".join(f"[{self.name(arg)}, %{last_label[source]}]" for arg, source in edges)
                f.lines[line] += f"\n%v{phi.id} = phi {_llvm_type(phi.type)} {arrivals}"
        self.exits.finish()
        if self.graph.summary:
            parameters = [f"{_llvm_type(value.type)} %{value.imm}" for value in self.graph.parameters]
            f.finish(self.graph.summary.name, ["%parent", "%thread", *parameters])
        else:
            f.finish("unit", ["%frame", "%thread"])

    def name(self, value: Value) -> str:
        if value.op.name == "const":
            if value.type is FLOAT:
                return "0x" + struct.pack(">d", value.imm).hex()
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

    def lower(self, value: Value, args: list[str]) -> str:
        name = value.op.name
        if name in _PLAIN:
            return self.f.emit(f"{_PLAIN[name]} {_llvm_type(value.type)} {args[0]}, {args[1]}")
        if name in _CASTS:
            return self.f.emit(_CASTS[name].format(*args))
        result: str | None = getattr(self, "op_" + name)(value, *args)
        return result or ""

    def require(self, value: Value, condition: str) -> None:
        self.f.only_if(condition, self.exits.target(value), LIKELY)

    def op_select(self, value: Value, condition: str, chosen: str, other: str) -> str:
        kind = _llvm_type(value.type)
        return self.f.emit(f"select i1 {condition}, {kind} {chosen}, {kind} {other}")

    def op_add_checked(self, value: Value, left: str, right: str) -> str:
        f = self.f
        pair = f.emit(f"call {{i64, i1}} @llvm.s{value.op.name[:3]}.with.overflow.i64(i64 {left}, i64 {right})")
        result = f.emit(f"extractvalue {{i64, i1}} {pair}, 0")
        self.require(value, f.emit(f"xor i1 {f.emit(f'extractvalue {{i64, i1}} {pair}, 1')}, true"))
        return result

    op_sub_checked = op_mul_checked = op_add_checked

    def op_shl_checked(self, value: Value, number: str, count: str) -> str:
        result = self.f.emit(f"shl i64 {number}, {count}")
        self.require(value, self.f.compare("eq", self.f.emit(f"ashr i64 {result}, {count}"), number))
        return result

    def _floor_fix(self, kind: str, remainder: str, divisor: str) -> str:
        """Whether C's division, which rounds towards zero, differs from Python's."""
        f = self.f
        if divisor.isdigit():
            return f.emit(f"icmp slt {kind} {remainder}, 0")
        unlike = f.emit(f"icmp slt {kind} {f.emit(f'xor {kind} {remainder}, {divisor}')}, 0")
        return f.emit(f"and i1 {unlike}, {f.emit(f'icmp ne {kind} {remainder}, 0')}")

    def op_floor_div(self, value: Value, left: str, right: str) -> str:
        f = self.f
        quotient = f.emit(f"sdiv i64 {left}, {right}")
        fix = self._floor_fix("i64", f.emit(f"srem i64 {left}, {right}"), right)
        return f.emit(f"sub i64 {quotient}, {f.emit(f'zext i1 {fix} to i64')}")

    def op_floor_mod(self, value: Value, left: str, right: str, kind: str = "i64") -> str:
        f = self.f
        remainder = f.emit(f"srem {kind} {left}, {right}")
        fix = f.emit(f"select i1 {self._floor_fix(kind, remainder, right)}, {kind} {right}, {kind} 0")
        return f.emit(f"add {kind} {remainder}, {fix}")

    def op_mul_mod(self, value: Value, *words: str) -> str:
        f = self.f
        left, right, addend, modulus = (f.emit(f"sext i64 {word} to i128") for word in words)
        total = f.emit(f"add i128 {f.emit(f'mul i128 {left}, {right}')}, {addend}")
        return f.emit(f"trunc i128 {self.op_floor_mod(value, total, modulus, 'i128')} to i64")

    def op_cmp(self, value: Value, left: str, right: str) -> str:
        return self.f.emit(f"icmp {_INT_PREDICATES[value.imm]} {_llvm_type(value.args[0].type)} {left}, {right}")

    def op_fcmp(self, value: Value, left: str, right: str) -> str:
        return self.f.emit(f"fcmp {_FLOAT_PREDICATES[value.imm]} double {left}, {right}")

    def op_fexact(self, value: Value, *args: str) -> str:
        return self.f.emit(f"call double @llvm.{value.imm}.f64({', '.join('double ' + arg for arg in args)})")

    def op_to_int(self, value: Value, number: str) -> str:
        return self.f.emit(f"freeze i64 {self.f.emit(f'fptosi double {number} to i64')}")

    def op_element(self, value: Value, base: str, index: str) -> str:
        f = self.f
        return f.emit(
            f"ptrtoint ptr {f.emit(f'getelementptr [{value.imm} x i8], ptr {f.pointer(base, 0)}, i64 {index}')} to i64"
        )

    def op_load(self, value: Value, base: str) -> str:
        if value.type is FLOAT:
            return self.f.emit(f"load double, ptr {self.f.pointer(base, value.imm.offset)}")
        return self.f.load(base, value.imm.offset, value.imm.size)

    op_length = op_load

    def op_load_ref(self, value: Value, base: str) -> str:
        bits = self.f.load(base, value.imm.offset)
        return self.f.emit(f"and i64 {bits}, -2") if TAGGED_SLOTS and value.imm.in_frame else bits

    def op_assume(self, value: Value, operand: str) -> str:
        return operand

    op_held = op_bound = op_claim = op_assume

    def op_assume_after(self, value: Value, operand: str, check: str) -> str:
        return operand

    def op_bit_length(self, value: Value, number: str) -> str:
        magnitude = self.f.emit(f"call i64 @llvm.abs.i64(i64 {number}, i1 false)")
        return self.f.emit(f"sub i64 64, {self.f.emit(f'call i64 @llvm.ctlz.i64(i64 {magnitude}, i1 false)')}")

    def op_member(self, value: Value, instance: str, member: str) -> str:
        return member

    def op_store(self, value: Value, base: str, word: str) -> None:
        if value.args[1].type is FLOAT:
            self.f.lines.append(f"store double {word}, ptr {self.f.pointer(base, value.imm.offset)}")
        else:
            self.f.store(base, value.imm.offset, word, value.imm.size)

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
            return self.f.emit(_CASTS["float_bits" if number.type is FLOAT else "widen"].format(name))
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
            result = f.call(
                "put_float" if number.type is FLOAT else "put_int", address, self._as_word(number, raw), box, "1"
            )
        else:
            given = None if boxed is self.graph.null else box
            result = objects.put_number(f, address, raw, number.type is FLOAT, given, boxed.type is not MAYBE)
        arrivals.append((result, f.label))
        f.jump(done)
        f.start(done)
        return f.phi(arrivals)

    def op_box(self, value: Value, raw: str, box: str) -> str:
        if value.args[0].type is not FLOAT and value.args[1] is self.graph.null:
            return lookups.box_int(self.f, raw)
        return self.f.call(
            "box_float" if value.args[0].type is FLOAT else "box_int", self._as_word(value.args[0], raw), box
        )

    def op_unbox_int(self, value: Value, target: str) -> str:
        result, fits = (objects.unbox_small_int if value.imm < 63 else objects.unbox_wide_int)(self.f, target)
        self.require(value, fits)
        return result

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
        number, _ = objects.unbox_wide_int(f, target)
        self.require(value, f.compare("ult", f.emit(f"add i64 {number}, {2**53}"), 2**54))
        arrivals.append((f.emit(_CASTS["to_float"].format(number)), f.label))
        f.jump(done)
        f.start(done)
        return f.phi(arrivals, "double")

    def op_guard(self, value: Value, condition: str) -> None:
        self.require(value, condition)

    def op_guard_value(self, value: Value, operand: str, condition: str) -> str:
        self.require(value, condition)
        return operand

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
        f.branch(f.compare("ne", f.call("is_inert", target), 0), done, self.exits.target(value), LIKELY)
        f.start(done)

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
        passed = ", ".join(f"{_llvm_type(operand.type)} {arg}" for operand, arg in zip(value.args, args, strict=True))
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
        self.f.jump(f"b{value.block.successors[0].id}")

    def op_branch(self, value: Value, condition: str) -> None:
        assert value.block
        yes, no = value.block.successors
        self.f.branch(
            condition, f"b{yes.id}", f"b{no.id}", "" if value.imm is None else self.f.module.weights(value.imm)
        )

    def op_exit(self, value: Value) -> None:
        self.f.jump(self.exits.target(value))

    def op_return(self, value: Value, result: str) -> None:
        self.f.lines.append(f"ret i64 {result}")
