"""Seeded random Python programs: nested loops, branches, early exits, state and assignment into tensors.

Their numbers stay whole and small, so eager and compiled runs must agree exactly.
"""

import random

HEAD = """
from sylvite import Parameter, Tensor, int32, nn, ops


class Program(nn.Cell):
    def __init__(self):
        super().__init__()
        self.count = Parameter(Tensor(1, int32))
        self.memory = Parameter(Tensor([1, 2, 3, 4], int32))
"""


class Writer:
    """`a` and `b` are tensors of shape (), `v` and `w` of shape (4,), and `n` and `m` Python integers."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.loops = 0
        self.may_call = False

    def choose(self, *options):
        return self.random.choice(options)()

    def digit(self):
        return str(self.random.randint(-3, 5))

    def number(self, depth=2):
        leaves = [self.digit, lambda: "n", lambda: "m"]
        if depth == 0:
            return self.choose(*leaves)
        return self.choose(
            *leaves,
            lambda: f"({self.number(depth - 1)} {self.random.choice('+-*')} {self.number(depth - 1)})",
            lambda: f"({self.number(depth - 1)} // {self.random.choice([2, -3])})",
            lambda: f"int({self.scalar(depth - 1)})",
            lambda: f"min({self.number(depth - 1)}, {self.number(depth - 1)})",
        )

    def scalar(self, depth=2):
        leaves = [lambda: "a", lambda: "b", lambda: "(self.count + 0)"]
        if depth == 0:
            return self.choose(*leaves)
        return self.choose(
            *leaves,
            lambda: f"({self.scalar(depth - 1)} {self.random.choice('+-*')} {self.number(depth - 1)})",
            lambda: f"({self.scalar(depth - 1)} {self.random.choice(['and', 'or', '-'])} {self.scalar(depth - 1)})",
            lambda: f"({self.scalar(depth - 1)} if {self.condition(depth - 1)} else {self.scalar(depth - 1)})",
            lambda: f"{self.vector(depth - 1)}[{self.number(0)} % 4]",
            lambda: f"{self.vector(depth - 1)}.{self.random.choice(['sum', 'max'])}()",
            lambda: f"ops.assign(self.count, {self.scalar(depth - 1)} % 11)",
            lambda: "self.helper(a, b, v, w, n, m)[0]" if self.may_call else "a",
        )

    def vector(self, depth=2):
        leaves = [lambda: "v", lambda: "w", lambda: "self.memory"]
        if depth == 0:
            return self.choose(*leaves)
        return self.choose(
            *leaves,
            lambda: f"({self.vector(depth - 1)} {self.random.choice('+-')} {self.scalar(depth - 1)})",
            lambda: f"{self.vector(depth - 1)}[::-1]",
            lambda: f"ops.stack([x + {self.digit()} for x in {self.vector(0)}])",
        )

    def condition(self, depth=2):
        def relation():
            return self.random.choice(["<", "<=", "==", "!=", ">"])

        leaves = [
            lambda: f"{self.scalar(depth and 1)} {relation()} {self.number(0)}",
            lambda: f"{self.number(depth and 1)} {relation()} {self.number(0)}",
            lambda: f"{self.digit()} < {self.scalar(0)} {relation()} {self.scalar(0)}",
        ]
        if depth == 0:
            return self.choose(*leaves)
        return self.choose(
            *leaves,
            lambda: f"not {self.scalar(0)} % 2",
            lambda: f"({self.condition(depth - 1)} {self.random.choice(['and', 'or'])} {self.condition(depth - 1)})",
        )

    def result(self):
        return [f"return {self.scalar(1)} + 0, {self.vector(1)} + b, {self.number(1)}"]

    def loop(self, depth):
        self.loops += 1
        name = f"i{self.loops}"
        trips = self.choose(lambda: "3", lambda: "20", lambda: "n % 4", lambda: "int(a) % 3")
        head = self.choose(
            lambda: [f"for {name} in range({trips}):", f"    m = (m + {name}) % 7"],
            lambda: [f"for {name} in (a, b + 1):", f"    b = ({name} + b) % 9"],
            lambda: [f"{name} = 0", f"while {name} < {trips} and {self.condition(1)}:", f"    {name} += 1"],
            lambda: [
                f"{name} = a % 3",
                "while True:",
                f"    {name} = {name} + 1",
                f"    if {name} > 3:",
                "        break",
            ],
        )
        return head + self.block(depth - 1, in_loop=True)

    def statement(self, depth, in_loop):
        simple = [
            lambda: [f"{self.random.choice('ab')} = {self.scalar()} % 13 - 4"],
            lambda: [f"{self.random.choice('vw')} = {self.vector()} % 13"],
            lambda: [f"{self.random.choice('nm')} = {self.number()} % 9 - 2"],
            lambda: ["a, b, n, m = b, a, m, n"],
            lambda: [f"v[{self.number(0)} % 4] = {self.scalar(1)} % 7"],
            lambda: [f"w[1:3] += {self.digit()}"],
            lambda: [f"self.memory = {self.vector(1)} % 17"],
        ]
        exits = [self.result, *([lambda: ["break"], lambda: ["continue"]] * 2 if in_loop else [])]
        nested = [
            lambda: [f"if {self.condition()}:", *self.block(depth - 1, in_loop)],
            lambda: [
                f"if {self.condition()}:",
                *self.block(depth - 1, in_loop),
                "else:",
                *self.block(depth - 1, in_loop),
            ],
            lambda: self.loop(depth),
            lambda: [*self.loop(depth), "else:", *self.block(depth - 1, in_loop)],
        ]
        return self.choose(
            *simple,
            *[lambda: [f"if {self.condition()}:", "    " + self.choose(*exits)[0]]] * 2,
            *nested * 2 * (depth > 0),
        )

    def block(self, depth, in_loop, length=2):
        return ["    " + line for _ in range(self.random.randint(1, length)) for line in self.statement(depth, in_loop)]

    def method(self, name, depth):
        body = ["    v, w = v + 0, w + 0", *self.block(depth, False, 4), "    " + self.result()[0]]
        return "".join(f"    {line}\n" for line in [f"def {name}(self, a, b, v, w, n, m):", *body])


def random_program(seed):
    writer = Writer(seed)
    helper = writer.method("helper", 1)
    writer.may_call = True
    return f"{HEAD}\n{helper}\n{writer.method('construct', 3)}"
