"""A tree-walking interpreter for a tiny language, running Collatz and Fibonacci."""

import sys

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0


class Environment:
    def __init__(self, parent=None):
        self.values = {}
        self.parent = parent

    def lookup(self, name):
        if name in self.values:
            return self.values[name]
        if self.parent is None:
            raise NameError(name)
        return self.parent.lookup(name)


class Node:
    def evaluate(self, env):
        raise NotImplementedError


class Number(Node):
    def __init__(self, value):
        self.value = value

    def evaluate(self, env):
        return self.value


class Name(Node):
    def __init__(self, name):
        self.name = name

    def evaluate(self, env):
        return env.lookup(self.name)


class Binary(Node):
    def __init__(self, left, op, right):
        self.left = left
        self.op = op
        self.right = right

    def evaluate(self, env):
        left = self.left.evaluate(env)
        right = self.right.evaluate(env)
        if self.op == "+":
            return left + right
        elif self.op == "-":
            return left - right
        elif self.op == "*":
            return left * right
        elif self.op == "/":
            return left // right
        elif self.op == "%":
            return left % right
        elif self.op == "<":
            return left < right
        raise ValueError(f"unknown operator {self.op}")


class Assign(Node):
    def __init__(self, name, value):
        self.name = name
        self.value = value

    def evaluate(self, env):
        env.values[self.name] = self.value.evaluate(env)


class Block(Node):
    def __init__(self, *statements):
        self.statements = statements

    def evaluate(self, env):
        result = None
        for statement in self.statements:
            result = statement.evaluate(env)
        return result


class If(Node):
    def __init__(self, test, then, otherwise):
        self.test = test
        self.then = then
        self.otherwise = otherwise

    def evaluate(self, env):
        if self.test.evaluate(env):
            return self.then.evaluate(env)
        return self.otherwise.evaluate(env)


class While(Node):
    def __init__(self, test, *body):
        self.test = test
        self.body = Block(*body)

    def evaluate(self, env):
        while self.test.evaluate(env):
            self.body.evaluate(env)


class Function:
    def __init__(self, parameters, body, scope):
        self.parameters = parameters
        self.body = body
        self.scope = scope

    def call(self, arguments):
        env = Environment(self.scope)
        for name, value in zip(self.parameters, arguments):
            env.values[name] = value
        return self.body.evaluate(env)


class Call(Node):
    def __init__(self, name, *arguments):
        self.name = name
        self.arguments = arguments

    def evaluate(self, env):
        return env.lookup(self.name).call([argument.evaluate(env) for argument in self.arguments])


def main():
    n, i, steps, total = Name("n"), Name("i"), Name("steps"), Name("total")
    zero, one, two, three = Number(0), Number(1), Number(2), Number(3)
    recurse = Binary(Call("fib", Binary(n, "-", one)), "+", Call("fib", Binary(n, "-", two)))
    collatz = Block(
        Assign("steps", zero),
        While(
            Binary(one, "<", n),
            Assign("n", If(Binary(n, "%", two), Binary(Binary(n, "*", three), "+", one), Binary(n, "/", two))),
            Assign("steps", Binary(steps, "+", one)),
        ),
        steps,
    )
    program = Block(
        Assign("i", one),
        Assign("total", zero),
        While(
            Binary(i, "<", Number(int(50_000 * SCALE))),
            Assign("total", Binary(total, "+", Call("collatz", i))),
            Assign("total", Binary(total, "+", Call("fib", Binary(i, "%", Number(11))))),
            Assign("i", Binary(i, "+", one)),
        ),
        total,
    )
    env = Environment()
    env.values["fib"] = Function(["n"], If(Binary(n, "<", two), n, recurse), env)
    env.values["collatz"] = Function(["n"], collatz, env)
    print("total:", program.evaluate(env))


if __name__ == "__main__":
    main()
