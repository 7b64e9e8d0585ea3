"""Expressions. What depends on no tensor is worked out at once, as Python would."""

import ast
import enum
import inspect
import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from sylvite import _core, ops
from sylvite._graph.calls import USE_PYNATIVE, Calls
from sylvite._graph.machine import Frame, Truth
from sylvite._graph.natives import PLAIN_TYPES, Range, is_dynamic, negated, truth
from sylvite._graph.source import Closure, FunctionNode
from sylvite._number import Number
from sylvite._tensor import NOT_KNOWN, Tensor

OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod, ast.Pow: operator.pow, ast.MatMult: operator.matmul,
    ast.BitAnd: operator.and_, ast.BitOr: operator.or_, ast.BitXor: operator.xor, ast.LShift: operator.lshift,
    ast.RShift: operator.rshift, ast.USub: operator.neg, ast.UAdd: operator.pos, ast.Invert: operator.invert,
    ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}  # fmt: skip
WAYS_OUT = {
    "Try": "test the condition with `if`",
    "Global": "keep what changes in a Parameter",
    "Import": "import at the top of the file",
    "ImportFrom": "import at the top of the file",
    "Match": "use `if` and `elif`",
    "Yield": "return a list",
    "YieldFrom": "return a list",
}


class GraphError(_core.Error):
    """An error that says where in the user's source it is."""


@dataclass(frozen=True)
class Choice:
    """One of some cells or functions, picked at run time. Calling it makes the branches."""

    call: Callable[..., Any]

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.call(*arguments, **named)


class Expressions(Calls):
    # Of the loops being built, those that could be unrolled instead, which is better than branching on their counters.
    loops_kept_by_choice = 0

    @contextmanager
    def located(self, node: ast.expr | ast.stmt) -> Iterator[None]:
        source = self.frame.function.source
        if source.is_library:
            yield
            return
        self.graph.origin = source.place(node.lineno)
        try:
            yield
        except GraphError:
            raise
        except Exception as error:
            cause = str(error) if isinstance(error, _core.Error) else f"{type(error).__name__}: {error}"
            raise GraphError(
                f"{source.name}:{node.lineno}: {cause}\n    {source.lines[node.lineno - 1].strip()}"
            ) from error

    def visit(self, node: ast.expr | ast.stmt) -> Any:
        kind = type(node).__name__
        with self.located(node):
            if not (method := getattr(self, f"_visit_{kind}", None)):
                raise _core.Error(f"graph mode cannot take this `{kind}`; {WAYS_OUT.get(kind, USE_PYNATIVE)}")
            return method(node)

    def place(self, node: ast.expr | ast.stmt) -> str:
        return "" if self.frame.function.source.is_library else f" at line {node.lineno}"

    def bind(self, target: ast.expr, value: Any) -> None:
        raise NotImplementedError

    def condition(self, node: ast.expr) -> Truth:
        """Only truth matters here, so the operands of `and` and `or` may differ in type."""
        if isinstance(node, ast.BoolOp):
            return self._short_circuit(node, [partial(self.condition, value) for value in node.values])  # type: ignore[no-any-return]
        with self.located(node):
            if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
                return negated(self.condition(node.operand))  # type: ignore[no-any-return]
            return truth(self._compare(node, truth) if isinstance(node, ast.Compare) else self.visit(node))  # type: ignore[no-any-return]

    def _short_circuit(self, node: ast.BoolOp | ast.Compare, operands: list[Callable[[], Any]]) -> Any:
        first = operands[0]()
        if len(operands) == 1:
            return first
        paths: list[Callable[[], Any]] = [partial(self._short_circuit, node, operands[1:]), lambda: first]
        is_or = isinstance(node, ast.BoolOp) and isinstance(node.op, ast.Or)
        return self.branch(truth(first), paths[is_or], paths[not is_or], self.place(node))

    def items_of(self, iterable: Any) -> list[Any]:
        if isinstance(iterable, Range):
            raise _core.Error(NOT_KNOWN.format("the length of this range"))
        return list(
            iterable
            if isinstance(iterable, PLAIN_TYPES) or type(iterable).__module__ == "builtins"
            else self.special(iterable, "__iter__")
        )

    def operate(self, kind: ast.AST, *operands: Any) -> Any:
        if isinstance(kind, ast.Is | ast.IsNot):
            if is_dynamic(operands) and any(isinstance(operand, bool) for operand in operands):
                raise _core.Error(NOT_KNOWN.format("`is`"))
            return (operands[0] is operands[1]) == isinstance(kind, ast.Is)
        if isinstance(kind, ast.In | ast.NotIn):
            item, container = operands
            found = (
                self.call(any, [item == each for each in self.items_of(container)])
                if is_dynamic(operands) and not isinstance(container, dict)
                else item in container
            )
            return found if isinstance(kind, ast.In) else negated(found)
        for operand in operands:
            method = getattr(type(operand), f"__{OPERATORS[type(kind)].__name__.rstrip('_')}__", None)
            if inspect.isfunction(method) and not isinstance(operand, Tensor | enum.Enum):
                raise _core.Error(f"graph mode cannot apply an operator to a {type(operand).__name__}; call a method")
        return OPERATORS[type(kind)](*operands)

    def _one_of(self, index: Any, items: list[Any], use: Callable[[Any], Any]) -> Any:
        """Branches by halves to the item at an index that is known at run time."""
        if len(items) == 1:
            return use(items[0])
        half = len(items) // 2
        earlier = partial(self._one_of, index, items[:half], use)
        return self.branch(index < half, earlier, partial(self._one_of, index - half, items[half:], use))

    def subscript(self, container: Any, key: Any) -> Any:
        if not isinstance(key, Tensor) or isinstance(container, Tensor | dict):
            return self.special(container, "__getitem__", key)
        if isinstance(container, np.ndarray):
            return ops.items(container, key)
        items = self.items_of(container)
        index = ops.items(ops.arange(len(items)), key).item()
        if all(type(item) is type(items[0]) and type(item) in (int, float) for item in items):
            return ops.items(np.array(items), index).item()
        if self.loops_kept_by_choice and isinstance(index, Number):
            raise _core.Error(NOT_KNOWN.format("this index"))
        if isinstance(index, int):
            return items[index]
        if all(map(callable, items)):
            return Choice(
                lambda *given, **named: self._one_of(index, items, lambda item: self.call(item, *given, **named))
            )
        return self._one_of(index, items, lambda item: item)

    def function(self, node: FunctionNode) -> Closure:
        """A function that is defined inside the one being read."""
        kinds, given = inspect.Parameter, node.args
        positional = [(each, kinds.POSITIONAL_ONLY) for each in given.posonlyargs] + [
            (each, kinds.POSITIONAL_OR_KEYWORD) for each in given.args
        ]
        defaults = [None] * (len(positional) - len(given.defaults)) + list(given.defaults)
        listed = [
            *((each, kind, default) for (each, kind), default in zip(positional, defaults, strict=True)),
            (given.vararg, kinds.VAR_POSITIONAL, None),
            *(
                (each, kinds.KEYWORD_ONLY, default)
                for each, default in zip(given.kwonlyargs, given.kw_defaults, strict=True)
            ),
            (given.kwarg, kinds.VAR_KEYWORD, None),
        ]
        parameters = [
            kinds(each.arg, kind, default=self.visit(default) if default else kinds.empty)
            for each, kind, default in listed
            if each
        ]
        frame: Frame | None = self.frame
        while frame:
            frame.is_captured, frame = True, frame.outer
        outer = self.frame.function
        return Closure(node, outer.source, inspect.Signature(parameters), outer.globals, outer.cells, self.frame)

    def _spread(self, nodes: list[ast.expr]) -> list[Any]:
        parts = [
            self.items_of(self.visit(node.value)) if isinstance(node, ast.Starred) else [self.visit(node)]
            for node in nodes
        ]
        return [item for part in parts for item in part]

    def _comprehend(
        self, node: ast.ListComp | ast.GeneratorExp | ast.SetComp | ast.DictComp, make: Callable[[], Any]
    ) -> list[Any]:
        def walk(clauses: list[ast.comprehension], items: list[Any]) -> Iterator[Any]:
            for item in items:
                self.bind(clauses[0].target, item)
                # bool() refuses a condition that only the run can decide.
                if all(bool(self.condition(test)) for test in clauses[0].ifs):
                    yield from (
                        walk(clauses[1:], self.items_of(self.visit(clauses[1].iter))) if clauses[1:] else [make()]
                    )

        outermost = self.items_of(self.visit(node.generators[0].iter))
        with self.new_frame(self.frame.function, node, self.frame):
            return list(walk(node.generators, outermost))

    def _visit_Constant(self, node: ast.Constant) -> Any:
        return node.value

    def _visit_Name(self, node: ast.Name) -> Any:
        return self.look_up(node.id)

    def _visit_Attribute(self, node: ast.Attribute) -> Any:
        return self.attribute(self.visit(node.value), node.attr)

    def _visit_Subscript(self, node: ast.Subscript) -> Any:
        return self.subscript(self.visit(node.value), self.visit(node.slice))

    def _visit_Slice(self, node: ast.Slice) -> slice:
        return slice(*(part and self.visit(part) for part in (node.lower, node.upper, node.step)))

    def _visit_Tuple(self, node: ast.Tuple) -> Any:
        return tuple(self._spread(node.elts))

    def _visit_List(self, node: ast.List) -> Any:
        return self._spread(node.elts)

    def _visit_Set(self, node: ast.Set) -> Any:
        return set(self._spread(node.elts))

    def _visit_Dict(self, node: ast.Dict) -> Any:
        parts = [
            {self.visit(key): self.visit(value)} if key else self.visit(value)
            for key, value in zip(node.keys, node.values, strict=True)
        ]
        return {key: value for part in parts for key, value in part.items()}

    def _visit_ListComp(self, node: ast.ListComp | ast.GeneratorExp | ast.SetComp) -> Any:
        return self._comprehend(node, lambda: self.visit(node.elt))

    _visit_GeneratorExp = _visit_ListComp

    def _visit_SetComp(self, node: ast.SetComp) -> Any:
        return set(self._visit_ListComp(node))

    def _visit_DictComp(self, node: ast.DictComp) -> Any:
        return dict(self._comprehend(node, lambda: (self.visit(node.key), self.visit(node.value))))

    def _visit_JoinedStr(self, node: ast.JoinedStr) -> str:
        return "".join(map(self.visit, node.values))

    def _visit_FormattedValue(self, node: ast.FormattedValue) -> str:
        if is_dynamic(value := self.visit(node.value)):
            raise _core.Error(NOT_KNOWN.format("a string"))
        converted = {ord("r"): repr, ord("s"): str, ord("a"): ascii}.get(node.conversion, lambda same: same)(value)
        return format(converted, self.visit(node.format_spec) if node.format_spec else "")

    def _visit_NamedExpr(self, node: ast.NamedExpr) -> Any:
        self.bind(node.target, value := self.visit(node.value))
        return value

    def _visit_Lambda(self, node: ast.Lambda) -> Closure:
        return self.function(node)

    def _visit_UnaryOp(self, node: ast.UnaryOp) -> Any:
        if not isinstance(node.op, ast.Not):
            return self.operate(node.op, self.visit(node.operand))
        operand = self.condition(node.operand) if isinstance(node.operand, ast.BoolOp) else self.visit(node.operand)
        result = negated(truth(operand))
        # As in MindSpore, `not` of a tensor is a tensor.
        return ops.cast(result, bool) if isinstance(operand, Tensor) and not isinstance(operand, Number) else result

    def _visit_BinOp(self, node: ast.BinOp) -> Any:
        return self.operate(node.op, self.visit(node.left), self.visit(node.right))

    def _visit_BoolOp(self, node: ast.BoolOp) -> Any:
        return self._short_circuit(node, [partial(self.visit, value) for value in node.values])

    def _visit_Compare(self, node: ast.Compare) -> Any:
        return self._compare(node, lambda result: result)

    def _compare(self, node: ast.Compare, convert: Callable[[Any], Any]) -> Any:
        seen = [self.visit(node.left)]

        def compare(position: int) -> Any:
            seen[position + 1 :] = [self.visit(node.comparators[position])]
            return convert(self.operate(node.ops[position], *seen[position:]))

        return self._short_circuit(node, [partial(compare, position) for position in range(len(node.ops))])

    def _visit_IfExp(self, node: ast.IfExp) -> Any:
        return self.branch(
            self.condition(node.test),
            partial(self.visit, node.body),
            partial(self.visit, node.orelse),
            self.place(node),
        )

    def _visit_Call(self, node: ast.Call) -> Any:
        function, arguments = self.visit(node.func), self._spread(node.args)
        if function is super and not arguments:
            arguments = [self.look_up("__class__"), self.look_up(next(iter(self.frame.function.signature.parameters)))]
        parts = [{each.arg: self.visit(each.value)} if each.arg else self.visit(each.value) for each in node.keywords]
        return self.call(function, *arguments, **{name: value for part in parts for name, value in part.items()})
