"""LLVM modules and functions as text, which is far quicker to build than llvmlite's objects."""

from __future__ import annotations

LIKELY, UNLIKELY = ", !prof !0", ", !prof !1"
_INT_TYPES = {1: "i8", 2: "i16", 4: "i32", 8: "i64"}


class Module:
    def __init__(self) -> None:
        self._definitions: list[str] = []
        self._defined: set[str] = set()
        self._external: dict[str, bool] = {}
        self._weights = [(100000, 1), (1, 100000)]

    def symbol(self, name: str) -> str:
        self._external.setdefault(name, False)
        return f'ptrtoint (ptr @"{name}" to i64)'

    def callee(self, name: str) -> str:
        self._external[name] = True
        return f'@"{name}"'

    def weights(self, percentage: int) -> str:
        pair = percentage + 1, 101 - percentage
        if pair not in self._weights:
            self._weights.append(pair)
        return f", !prof !{self._weights.index(pair)}"

    def string(self, text: str) -> str:
        name, data = f"text.{len(self._definitions)}", text.encode() + b"\0"
        escaped = "".join(f"\\{byte:02x}" for byte in data)
        self.constant(name, f'[{len(data)} x i8] c"{escaped}"')
        return self.symbol(name)

    def constant(self, name: str, content: str) -> str:
        if name not in self._defined:
            self.define(name, f'@"{name}" = private constant {content}')
        return f'@"{name}"'

    def define(self, name: str, text: str) -> None:
        self._defined.add(name)
        self._definitions.append(text)

    def __str__(self) -> str:
        lines = list(self._definitions)
        for name, is_function in self._external.items():
            if name not in self._defined:
                # `nobuiltin`, or LLVM would turn pow(x, 2) into x * x, which rounds differently.
                function = f'declare i64 @"{name}"() nonlazybind nobuiltin nounwind'
                lines.append(function if is_function else f'@"{name}" = external global [0 x i8]')
        lines += [f'!{index} = !{{!"branch_weights", i32 {a}, i32 {b}}}' for index, (a, b) in enumerate(self._weights)]
        return "\n".join(lines)


class Function:
    """Words and addresses are both `i64`."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.prologue: list[str] = []
        self.lines: list[str] = []
        self.label = "entry"
        self._names = 0

    def fresh(self) -> str:
        self._names += 1
        return f"t{self._names}"

    def emit(self, expression: str) -> str:
        name = "%" + self.fresh()
        self.lines.append(f"{name} = {expression}")
        return name

    def start(self, label: str) -> None:
        self.label = label
        self.lines.append(f"{label}:")

    def jump(self, label: str) -> None:
        self.lines.append(f"br label %{label}")

    def branch(self, condition: str, yes: str, no: str, weights: str = "") -> None:
        self.lines.append(f"br i1 {condition}, label %{yes}, label %{no}{weights}")

    def only_if(self, condition: str, otherwise: str, weights: str = "") -> None:
        """Carry on here if the condition holds."""
        label = self.fresh()
        self.branch(condition, label, otherwise, weights)
        self.start(label)

    def phi(self, arrivals: list[tuple[str, str]], kind: str = "i64") -> str:
        return self.emit(f"phi {kind} " + ", ".join(f"[{value}, %{label}]" for value, label in arrivals))

    def compare(self, predicate: str, left: str | int, right: str | int) -> str:
        return self.emit(f"icmp {predicate} i64 {left}, {right}")

    def scratch(self, length: int) -> str:
        name = "%" + self.fresh()
        self.prologue += [f"{name}.p = alloca [{length} x i8], align 16", f"{name} = ptrtoint ptr {name}.p to i64"]
        return name

    def pointer(self, base: str, offset: int) -> str:
        pointer = self.emit(f"inttoptr i64 {base} to ptr")
        return self.emit(f"getelementptr i8, ptr {pointer}, i64 {offset}") if offset else pointer

    def load(self, base: str, offset: int, size: int = 8, volatile: bool = False) -> str:
        """Widened to a word: four bytes with their sign, fewer without."""
        value = self.emit(f"load {'volatile ' * volatile}{_INT_TYPES[size]}, ptr {self.pointer(base, offset)}")
        return value if size == 8 else self.emit(f"{'sext' if size == 4 else 'zext'} {_INT_TYPES[size]} {value} to i64")

    def store(self, base: str, offset: int, value: str, size: int = 8) -> None:
        if size != 8:
            value = self.emit(f"trunc i64 {value} to {_INT_TYPES[size]}")
        self.lines.append(f"store {_INT_TYPES[size]} {value}, ptr {self.pointer(base, offset)}")

    def call(self, name: str, *words: str) -> str:
        return self.emit(f"call i64 {self.module.callee(name)}({', '.join('i64 ' + word for word in words)})")

    def finish(self, name: str, parameters: list[str], attributes: str = "", linkage: str = "hidden") -> None:
        listed = ", ".join(parameter if " " in parameter else "i64 " + parameter for parameter in parameters)
        header = f'define {linkage} i64 @"{name}"({listed}) nounwind "no-jump-tables"="true" {attributes} {{'
        self.module.define(name, "\n".join([header, "entry:", *self.prologue, *self.lines, "}"]))
