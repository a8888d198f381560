"""Lowering of the ops that only compute, load or store numbers."""

from __future__ import annotations

from wager.compiler.codegen.module import Function
from wager.compiler.ir.graph import Value
from wager.compiler.ir.types import BOOL, FLOAT, WIDE, Type

_PLAIN = {name: name for name in ("add", "sub", "mul", "shl", "and", "or", "xor", "udiv", "urem")}
_PLAIN |= {name: name for name in ("fadd", "fsub", "fmul", "fdiv")} | {"sar": "ashr", "shr": "lshr"}
CASTS = {
    "to_float": "sitofp i64 {} to double",
    "widen": "zext i1 {} to i64",
    "float_bits": "bitcast double {} to i64",
    "fneg": "fneg double {}",
    "low": "trunc i128 {} to i64",
    "bit_count": "call i64 @llvm.ctpop.i64(i64 {})",
}
_INT_PREDICATES = {"<": "slt", "<=": "sle", "==": "eq", "!=": "ne", ">": "sgt", ">=": "sge", "u<": "ult"}
_FLOAT_PREDICATES = {"<": "olt", "<=": "ole", "==": "oeq", "!=": "une", ">": "ogt", ">=": "oge"}


def llvm_type(kind: Type) -> str:
    return "double" if kind is FLOAT else "i1" if kind is BOOL else "i128" if kind is WIDE else "i64"


class Arithmetic:
    """A method for each op: it takes the instruction and its operands' names, and gives the result's name."""

    def __init__(self, function: Function) -> None:
        self.f = function

    def lower(self, value: Value, args: list[str]) -> str:
        name = value.op.name
        if name in _PLAIN:
            return self.f.emit(f"{_PLAIN[name]} {llvm_type(value.type)} {args[0]}, {args[1]}")
        if name in CASTS and not value.imm:
            return self.f.emit(CASTS[name].format(*args))
        result: str | None = getattr(self, "op_" + name)(value, *args)
        return result or ""

    def require(self, value: Value, condition: str) -> None:
        raise NotImplementedError

    def op_guard(self, value: Value, condition: str) -> None:
        self.require(value, condition)

    def op_guard_value(self, value: Value, operand: str, condition: str) -> str:
        self.require(value, condition)
        return operand

    def op_assume(self, value: Value, operand: str, *checks: str) -> str:
        return operand

    op_assume_after = op_unsigned = op_assume

    def op_select(self, value: Value, condition: str, chosen: str, other: str) -> str:
        kind = llvm_type(value.type)
        return self.f.emit(f"select i1 {condition}, {kind} {chosen}, {kind} {other}")

    def op_add_checked(self, value: Value, left: str, right: str) -> str:
        f = self.f
        pair = f.emit(f"call {{i64, i1}} @llvm.s{value.op.name[:3]}.with.overflow.i64(i64 {left}, i64 {right})")
        result = f.emit(f"extractvalue {{i64, i1}} {pair}, 0")
        self.require(value, f.emit(f"icmp eq i1 {f.emit(f'extractvalue {{i64, i1}} {pair}, 1')}, zeroinitializer"))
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
        f, kind = self.f, llvm_type(value.type)
        quotient = f.emit(f"sdiv {kind} {left}, {right}")
        fix = self._floor_fix(kind, f.emit(f"srem {kind} {left}, {right}"), right)
        return f.emit(f"sub {kind} {quotient}, {f.emit(f'zext i1 {fix} to {kind}')}")

    def op_floor_mod(self, value: Value, left: str, right: str) -> str:
        f, kind = self.f, llvm_type(value.type)
        remainder = f.emit(f"srem {kind} {left}, {right}")
        fix = f.emit(f"select i1 {self._floor_fix(kind, remainder, right)}, {kind} {right}, {kind} 0")
        return f.emit(f"add {kind} {remainder}, {fix}")

    def op_join(self, value: Value, low: str, high: str) -> str:
        f, top = self.f, value.args[1]
        if top.op.name == "sar" and top.args[0] is value.args[0] and top.args[1].constant == 63:
            return f.emit(f"sext i64 {low} to i128")
        upper = f.emit(f"shl i128 {f.emit(f'zext i64 {high} to i128')}, 64")
        return f.emit(f"or i128 {upper}, {f.emit(f'zext i64 {low} to i128')}")

    def op_bit_length(self, value: Value, number: str) -> str:
        return self.f.emit(f"sub i64 64, {self.f.emit(f'call i64 @llvm.ctlz.i64(i64 {number}, i1 false)')}")

    def op_cmp(self, value: Value, left: str, right: str) -> str:
        return self.f.emit(f"icmp {_INT_PREDICATES[value.imm]} {llvm_type(value.args[0].type)} {left}, {right}")

    def op_fcmp(self, value: Value, left: str, right: str) -> str:
        return self.f.emit(f"fcmp {_FLOAT_PREDICATES[value.imm]} double {left}, {right}")

    def op_fexact(self, value: Value, *args: str) -> str:
        return self.f.emit(f"call double @llvm.{value.imm}.f64({', '.join('double ' + arg for arg in args)})")

    def op_to_float(self, value: Value, unsigned: str) -> str:
        return self.f.emit(f"uitofp i64 {unsigned} to double")

    def op_to_int(self, value: Value, number: str) -> str:
        return self.f.emit(f"freeze i64 {self.f.emit(f'fptosi double {number} to i64')}")

    def _single(self, number: str) -> str:
        return self.f.emit(f"fptrunc double {number} to float")

    def op_to_single(self, value: Value, number: str) -> str:
        return self.f.emit(f"fpext float {self._single(number)} to double")

    def op_single_bits(self, value: Value, number: str) -> str:
        return self.f.emit(f"zext i32 {self.f.emit(f'bitcast float {self._single(number)} to i32')} to i64")

    def op_element(self, value: Value, base: str, index: str) -> str:
        f = self.f
        address = f.emit(f"getelementptr [{value.imm} x i8], ptr {f.pointer(base, 0)}, i64 {index}")
        return f.emit(f"ptrtoint ptr {address} to i64")

    def op_load(self, value: Value, base: str) -> str:
        f, place = self.f, value.imm
        if value.type is not FLOAT:
            return f.load(base, place.offset, place.size)
        number = f.emit(f"load {'double' if place.size == 8 else 'float'}, ptr {f.pointer(base, place.offset)}")
        return number if place.size == 8 else f.emit(f"fpext float {number} to double")

    def op_store(self, value: Value, base: str, word: str) -> None:
        f, place = self.f, value.imm
        if value.args[1].type is not FLOAT:
            f.store(base, place.offset, word, place.size)
        else:
            number = f"double {word}" if place.size == 8 else f"float {self._single(word)}"
            f.lines.append(f"store {number}, ptr {f.pointer(base, place.offset)}")
