"""Statements other than loops."""

import ast
from functools import partial
from typing import Any, NoReturn

from sylvite import _core, ops
from sylvite._graph.expressions import Expressions
from sylvite._graph.join import ANYTHING, Unusable
from sylvite._graph.machine import BROKE, CONTINUED, FLAGS, RESULT, RETURNED, Unreachable, usable
from sylvite._graph.natives import negated
from sylvite._graph.source import Closure
from sylvite._parameter import Parameter
from sylvite._structure import children_of
from sylvite._tensor import Tensor


class Raised(BaseException):
    """Carries an exception that the user's code raises whatever the tensors hold."""


def _holds(value: Any, part: Any) -> bool:
    return value is part or any(_holds(child, part) for child in children_of(value) or ())


def nothing() -> None:
    pass


class Statements(Expressions):
    def run_body(self, function: Closure) -> Any:
        node = function.node
        if isinstance(node, ast.Lambda):
            return self.visit(node.body)
        self.block([*node.body, ast.copy_location(ast.Return(None), node)])
        with self.located(node):
            return usable(self.hidden(RESULT))

    def unless_left(self, run: Any, flags: tuple[str, ...] = FLAGS) -> None:
        """Runs what follows a statement that may have been a `return`, a `break` or a `continue`."""
        if not flags:
            run()
            return

        def go_on() -> None:
            self.set_hidden(flags[0], False)
            if flags[0] == RETURNED:
                self.set_hidden(RESULT, ANYTHING)
            self.unless_left(run, flags[1:])

        self.branch(self.hidden(flags[0]), partial(self.set_hidden, flags[0], True), go_on)

    def block(self, statements: list[ast.stmt]) -> None:
        for position, statement in enumerate(statements):
            if any(self.hidden(flag) is not False for flag in FLAGS):
                self.unless_left(partial(self.block, statements[position:]))
                return
            self.visit(statement)

    def bind(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Name):
            if not (key := self.key_of(target.id)):
                raise _core.Error(f"`{target.id}` would outlast the call; keep what changes in a Parameter")
            self.variables[key] = value
        elif isinstance(target, ast.Tuple | ast.List):
            self._unpack(target.elts, self.items_of(value))
        elif isinstance(target, ast.Subscript):
            self._bind_item(target, self.visit(target.value), self.visit(target.slice), value)
        else:
            assert isinstance(target, ast.Attribute)
            parameter = self.call(getattr, self.visit(target.value), target.attr, None)
            if not isinstance(parameter, Parameter):
                raise _core.Error(f"a graph cannot set the attribute `{target.attr}`; make it a Parameter in __init__")
            ops.assign(parameter, value)

    def _unpack(self, targets: list[ast.expr], items: list[Any]) -> None:
        for position, target in enumerate(targets):
            if isinstance(target, ast.Starred) and len(items) + 1 >= len(targets):
                end = len(items) - (len(targets) - 1 - position)
                items[position:end] = [items[position:end]]
        if len(items) != len(targets):
            raise _core.Error(f"cannot unpack {len(items)} values into {len(targets)}")
        for target, item in zip(targets, items, strict=True):
            self.bind(target.value if isinstance(target, ast.Starred) else target, item)

    def _bind_item(self, target: ast.Subscript, container: Any, key: Any, value: Any) -> None:
        if isinstance(container, Parameter):
            ops.assign(container, ops.with_items(container, key, value))
            return
        is_frozen = id(container) in self.frozen and not self.trace.guards.is_outside(container)
        if not is_frozen:
            self.check_mutable(container)
        if isinstance(container, Tensor):
            if isinstance(target.value, ast.Subscript) and isinstance(self.visit(target.value.value), Tensor):
                raise _core.Error("x[i][j] = ... would change a copy; write x[i, j] = ...")
            changed = ops.with_items(container, key, value)
        else:
            # Other paths still need a list or a dict from before the region, so this one gets a copy.
            changed = container.copy() if is_frozen else container
            self.special(changed, "__setitem__", key, value)
        if changed is container:
            return
        self.bind(target.value, changed)
        # Python would change it under its other names too.
        for name, other in self.variables.items():
            if _holds(other, container):
                self.variables[name] = Unusable(
                    f"`{name[1]}` holds a {type(container).__name__} that was assigned into under another name"
                    f"{self.place(target)}; use that name, or assign into a .copy()"
                )

    def _fail(self, exception: BaseException) -> NoReturn:
        if len(self.trace.scopes) == 1:
            raise Raised(exception)
        self.graph.fail(f"{type(exception).__name__}: {exception}".removesuffix(": "))
        raise Unreachable

    def _visit_Expr(self, node: ast.Expr) -> None:
        self.visit(node.value)

    def _visit_Pass(self, node: ast.Pass | ast.Nonlocal) -> None:
        pass

    _visit_Nonlocal = _visit_Pass

    def _visit_Assign(self, node: ast.Assign) -> None:
        value = self.visit(node.value)
        for target in node.targets:
            self.bind(target, value)

    def _visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.bind(node.target, self.visit(node.value))

    def _visit_AugAssign(self, node: ast.AugAssign) -> None:
        if isinstance(target := node.target, ast.Subscript):
            container, key = self.visit(target.value), self.visit(target.slice)
            old, store = self.subscript(container, key), partial(self._bind_item, target, container, key)
        else:
            old, store = self.visit(target), partial(self.bind, target)
        new = self.operate(node.op, old, self.visit(node.value))
        if isinstance(old, list):
            self.check_mutable(old)
            old[:], new = new, old
        store(new)

    def _visit_Delete(self, node: ast.Delete) -> None:
        for target in node.targets:
            if isinstance(target, ast.Subscript):
                self.check_mutable(container := self.visit(target.value))
                del container[self.visit(target.slice)]
            else:
                self.bind(target, Unusable(f"`{ast.unparse(target)}` has been deleted"))

    def _visit_FunctionDef(self, node: ast.FunctionDef) -> None:
        decorators, function = [self.visit(each) for each in node.decorator_list], self.function(node)
        for decorator in reversed(decorators):
            function = self.call(decorator, function)
        self.variables[self.frame, node.name] = function

    def _visit_Return(self, node: ast.Return) -> None:
        self.set_hidden(RESULT, node.value and self.visit(node.value))
        self.set_hidden(RETURNED, True)

    def _visit_Break(self, node: ast.Break) -> None:
        self.set_hidden(BROKE, True)

    def _visit_Continue(self, node: ast.Continue) -> None:
        self.set_hidden(CONTINUED, True)

    def _visit_If(self, node: ast.If) -> None:
        self.branch(
            self.condition(node.test),
            partial(self.block, node.body),
            partial(self.block, node.orelse),
            self.place(node),
        )

    def _visit_Raise(self, node: ast.Raise) -> None:
        exception = self.visit(node.exc) if node.exc else RuntimeError
        self._fail(exception() if isinstance(exception, type) else exception)

    def _visit_Assert(self, node: ast.Assert) -> None:
        def fail() -> None:
            self._fail(AssertionError(self.visit(node.msg) if node.msg else ast.unparse(node.test)))

        self.branch(negated(self.condition(node.test)), fail, nothing)
