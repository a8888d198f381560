"""Translates stubs to LLVM. A stub is a Python function in which every value is a 64-bit word.

Stubs may use assignment, `if`, `while`, `for` over a `range`, arithmetic, comparisons and `field[address]`.
`and`, `or` and `not` give 0 or 1. `c.name` is a C symbol: called, or used as an address.
An expression that needs no word is worked out while translating, which is how stubs follow the CPython version.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from wager.compiler.codegen.module import Function, Module
from wager.cpython.memory import Field

Stub = TypeVar("Stub", bound=Callable[..., object])
STUBS: dict[str, Any] = {}


class Symbol:
    def __init__(self, name: str) -> None:
        self.name = name

    def __getattr__(self, name: str) -> Symbol:
        return Symbol(name)


c: Any = Symbol("")
call: Any = Symbol("call")
"""`call(address, ...)` calls a function pointer."""
c_int: Any = Symbol("c_int")
"""`c_int(word)` is the C int in its low half."""
below: Any = Symbol("below")
"""`below(a, b)` compares without sign."""
scratch: Any = Symbol("scratch")
"""`scratch(length)` is the address of that many bytes of stack."""
set_bits: Any = Symbol("set_bits")
"""`set_bits(address, bits)` is an atomic `|=`."""
wide_mod: Any = Symbol("wide_mod")
"""`wide_mod(a, b, m)` is `a * b % m` in 128 bits. Like `//` and `%`, it takes no account of sign."""
_INLINED: set[str] = set()


def stub(function: Stub) -> Stub:
    STUBS[function.__name__] = function
    return function


def inlined(function: Stub) -> Stub:
    """A stub that is small and hot enough to be copied into the others."""
    _INLINED.add(function.__name__)
    return stub(function)


def translate(wanted: Collection[str], elsewhere: Collection[str]) -> str:
    """These stubs, and all that they lead to but those that are elsewhere."""
    module, names = Module(), list(wanted)
    known = set(names)
    for name in names:
        translator = _Translator(module, STUBS[name].__globals__)
        is_exported = name in wanted or name not in _INLINED
        translator.function(
            _definitions(STUBS[name].__code__.co_filename)[name], "hidden" if is_exported else "internal"
        )
        found = [each for each in translator.callees if each in STUBS and each not in known]
        names += [each for each in found if each in _INLINED or each not in elsewhere]
        known.update(found)
    return str(module)


@cache
def _definitions(filename: str) -> dict[str, ast.FunctionDef]:
    return {
        node.name: node for node in ast.parse(Path(filename).read_bytes()).body if isinstance(node, ast.FunctionDef)
    }


_OPERATORS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.LShift: "shl", ast.RShift: "ashr"}
_OPERATORS |= {ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor", ast.FloorDiv: "udiv", ast.Mod: "urem"}
_PREDICATES = {ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "slt", ast.LtE: "sle", ast.Gt: "sgt", ast.GtE: "sge"}
_DYNAMIC = object()


class _Translator:
    def __init__(self, module: Module, namespace: dict[str, Any]) -> None:
        self.f = Function(module)
        self.namespace = namespace
        self.variables: set[str] = set()
        self.loops: list[tuple[str, str]] = []
        self.callees: dict[str, None] = {}

    def function(self, node: ast.FunctionDef, linkage: str) -> None:
        parameters = [argument.arg for argument in node.args.args]
        for parameter in parameters:
            self.assign(ast.Name(parameter), f"%{parameter}.in")
        self.block(node.body[bool(ast.get_docstring(node)) :])
        self.f.lines.append("ret i64 0")
        self.f.finish(
            node.name,
            [f"%{parameter}.in" for parameter in parameters],
            "alwaysinline" * (node.name in _INLINED),
            linkage,
        )

    def block(self, statements: list[ast.stmt]) -> bool:
        """True if it is sure to leave, so that what follows, which may not suit this version, is skipped."""
        return any(self.statement(statement) for statement in statements)

    def statement(self, node: ast.stmt) -> bool:
        f = self.f
        match node:
            case ast.Assign(targets=[target]) | ast.AnnAssign(target=target) if node.value:
                self.assign(target, self.word(node.value))
            case ast.AugAssign():
                self.assign(node.target, self.word(ast.BinOp(node.target, node.op, node.value)))
            case ast.Expr():
                self.word(node.value)
            case ast.If() if (known := self.static(node.test)) is not _DYNAMIC:
                return self.block(node.body if known else node.orelse)
            case ast.If():
                yes, no, done = f.fresh(), f.fresh(), f.fresh()
                self.test(node.test, yes, no)
                for label, body in ((yes, node.body), (no, node.orelse)):
                    f.start(label)
                    self.block(body)
                    f.jump(done)
                f.start(done)
            case ast.While():
                self.loop(node.test, node.body, [])
            case ast.For(iter=ast.Call(args=bounds), target=ast.Name() as counter):
                self.assign(counter, self.word(bounds[0]) if len(bounds) > 1 else "0")
                step = ast.AugAssign(counter, ast.Add(), ast.Constant(1))
                self.loop(ast.Compare(counter, [ast.Lt()], bounds[-1:]), node.body, [step])
            case ast.Return() | ast.Break() | ast.Continue():
                if isinstance(node, ast.Return):
                    f.lines.append(f"ret i64 {self.word(node.value) if node.value else 0}")
                else:
                    f.jump(self.loops[-1][isinstance(node, ast.Break)])
                f.start(f.fresh())
                return True
            case _:
                raise SyntaxError(f"not allowed in a stub: {ast.unparse(node)}")
        return False

    def loop(self, condition: ast.expr, body: list[ast.stmt], step: list[ast.stmt]) -> None:
        f = self.f
        top, inside, again, done = (f.fresh() for _ in range(4))
        f.jump(top)
        f.start(top)
        self.test(condition, inside, done)
        self.loops.append((again, done))
        for label, statements, following in ((inside, body, again), (again, step, top)):
            f.start(label)
            self.block(statements)
            f.jump(following)
        self.loops.pop()
        f.start(done)

    def assign(self, target: ast.expr, word: str) -> None:
        if isinstance(target, ast.Subscript):
            field: Field = self.static(target.value)
            self.f.store(self.word(target.slice), field.offset, word, field.size)
            return
        assert isinstance(target, ast.Name)
        if target.id not in self.variables:
            self.variables.add(target.id)
            self.f.prologue.append(f"%{target.id}.var = alloca i64")
        self.f.lines.append(f"store i64 {word}, ptr %{target.id}.var")

    def static(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant():
                return node.value
            case ast.Name() if node.id not in self.variables:
                return self.namespace[node.id]
            case ast.Attribute():
                return getattr(self.static(node.value), node.attr)
            case ast.UnaryOp(op=ast.Not()) if isinstance(known := self.static(node.operand), bool):
                return not known
            case ast.BoolOp() if self.static(node.values[0]) is isinstance(node.op, ast.Or):
                return isinstance(node.op, ast.Or)
        return _DYNAMIC

    def test(self, node: ast.expr, yes: str, no: str) -> None:
        f = self.f
        match node:
            case ast.UnaryOp(op=ast.Not()):
                self.test(node.operand, no, yes)
            case ast.BoolOp():
                is_and = isinstance(node.op, ast.And)
                for part in node.values:
                    following = f.fresh()
                    self.test(part, *((following, no) if is_and else (yes, following)))
                    f.start(following)
                    if self.static(part) is (not is_and):
                        break
                f.jump(yes if is_and else no)
            case ast.Compare(ops=[ast.In() | ast.NotIn() as op], comparators=[ast.Tuple(elts=choices)]):
                anyone = ast.BoolOp(ast.Or(), [ast.Compare(node.left, [ast.Eq()], [choice]) for choice in choices])
                self.test(anyone, *((yes, no) if isinstance(op, ast.In) else (no, yes)))
            case ast.Compare():
                left = self.word(node.left)
                for relation, comparator in zip(node.ops, node.comparators, strict=True):
                    right = self.word(comparator)
                    f.only_if(f.compare(_PREDICATES[type(relation)], left, right), no)
                    left = right
                f.jump(yes)
            case _:
                f.branch(f.compare("ne", self.word(node), 0), yes, no)

    def word(self, node: ast.expr) -> str:
        f = self.f
        known = self.static(node)
        if isinstance(known, int | str):
            return f.module.string(known) if isinstance(known, str) else str(int(known))
        if known is not _DYNAMIC:
            return f.module.symbol(known.name if isinstance(known, Symbol) else known.__name__)
        match node:
            case ast.Name():
                return f.emit(f"load i64, ptr %{node.id}.var")
            case ast.Subscript():
                field: Field = self.static(node.value)
                return f.load(self.word(node.slice), field.offset, field.size)
            case ast.BinOp():
                return f.emit(f"{_OPERATORS[type(node.op)]} i64 {self.word(node.left)}, {self.word(node.right)}")
            case ast.UnaryOp(op=ast.USub() | ast.Invert()):
                return f.emit(f"sub i64 {0 if isinstance(node.op, ast.USub) else -1}, {self.word(node.operand)}")
            case ast.IfExp() if (known := self.static(node.test)) is not _DYNAMIC:
                return self.word(node.body if known else node.orelse)
            case ast.IfExp():
                return self.choose(node.test, node.body, node.orelse)
            case ast.BoolOp() | ast.Compare() | ast.UnaryOp():
                return self.choose(node, ast.Constant(1), ast.Constant(0))
            case ast.Call():
                return self.call(self.static(node.func), [self.word(argument) for argument in node.args])
        raise SyntaxError(f"not allowed in a stub: {ast.unparse(node)}")

    def choose(self, condition: ast.expr, chosen: ast.expr, other: ast.expr) -> str:
        f = self.f
        yes, no, done = f.fresh(), f.fresh(), f.fresh()
        self.test(condition, yes, no)
        arrivals = []
        for label, node in ((yes, chosen), (no, other)):
            f.start(label)
            arrivals.append((self.word(node), f.label))
            f.jump(done)
        f.start(done)
        return f.phi(arrivals)

    def call(self, callee: Any, words: list[str]) -> str:
        f = self.f
        if callee is call:
            return f.emit(f"call i64 {f.pointer(words[0], 0)}({', '.join('i64 ' + word for word in words[1:])})")
        if callee is c_int:
            return f.emit(f"sext i32 {f.emit(f'trunc i64 {words[0]} to i32')} to i64")
        if callee is below:
            return f.emit(f"zext i1 {f.compare('ult', *words)} to i64")
        if callee is wide_mod:
            left, right, modulus = (f.emit(f"zext i64 {word} to i128") for word in words)
            product = f.emit(f"mul i128 {left}, {right}")
            return f.emit(f"trunc i128 {f.emit(f'urem i128 {product}, {modulus}')} to i64")
        if callee is set_bits:
            return f.emit(f"atomicrmw or ptr {f.pointer(words[0], 0)}, i64 {words[1]} seq_cst")
        if callee is scratch:
            return f.scratch(int(words[0]))
        if getattr(callee, "name", "") == "PyErr_Format":  # The one variadic function.
            return f.emit(f"call i64 (...) {f.module.callee(callee.name)}({', '.join('i64 ' + w for w in words)})")
        name = callee.name if isinstance(callee, Symbol) else callee.__name__
        self.callees[name] = None
        return f.call(name, *words)
