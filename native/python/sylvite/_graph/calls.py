"""Names, attributes and calls."""

import ast
import builtins
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from types import FunctionType, MethodType
from typing import Any

from sylvite._core import Error
from sylvite._graph.join import ANYTHING, UNBOUND
from sylvite._graph.machine import FLAGS, RESULT, Frame, Key, Machine, usable
from sylvite._graph.natives import CHANGING_METHODS, PLAIN_TYPES, REPLACED, is_pure
from sylvite._graph.source import Closure, closure_of, local_names
from sylvite._guards import ABSENT
from sylvite._tensor import Tensor

DEEPEST_CALLS = 40
USE_PYNATIVE = "do it outside construct, or debug with context.PYNATIVE_MODE"


def _is_ours(function: Any) -> bool:
    """Sylvite's own functions build the graph directly. Its layers are read like a user's, which guards them."""
    module = getattr(function, "__module__", None) or ""
    return module.startswith("sylvite.") and (
        not module.startswith("sylvite.nn.") or module.endswith("_cell") or isinstance(function, type)
    )


class Calls(Machine):
    depth = 0

    def run_body(self, function: Closure) -> Any:
        raise NotImplementedError

    def key_of(self, name: str) -> Key | None:
        frame: Frame | None = self.frame
        while frame and name not in frame.names:
            frame = frame.outer
        return (frame, name) if frame else None

    def look_up(self, name: str) -> Any:
        function, guards = self.frame.function, self.trace.guards
        if key := self.key_of(name):
            value = self.variables.get(key, UNBOUND)
        elif name in function.cells:
            value = guards.attribute(function.cells[name], "cell_contents")
        elif (value := guards.entry(function.globals, name)) is ABSENT:
            value = getattr(builtins, name, UNBOUND)
        if value is UNBOUND or value is ANYTHING:
            raise Error(f"`{name}` is not defined")
        return usable(value)

    def attribute(self, owner: Any, name: str) -> Any:
        if isinstance(owner, (Tensor, *PLAIN_TYPES)):
            return getattr(owner, name)
        if isinstance(found := inspect.getattr_static(type(owner), name, None), property):
            return self.call(found.fget, owner)
        return self.trace.guards.attribute(owner, name)

    def _getattr(self, owner: Any, name: str, *default: Any) -> Any:
        if default and self.trace.guards.optional_attribute(owner, name) is ABSENT:
            return default[0]
        return self.attribute(owner, name)

    def special(self, owner: Any, name: str, *arguments: Any) -> Any:
        """Calls a method such as `__getitem__`."""
        if not hasattr(type(owner), name):
            raise Error(f"a {type(owner).__name__} has no {name}")
        return self.call(getattr(owner, name), *arguments)

    @contextmanager
    def new_frame(self, function: Closure, node: ast.AST, outer: Frame | None) -> Iterator[None]:
        if self.depth > DEEPEST_CALLS:
            raise Error(f"calls nest more than {DEEPEST_CALLS} deep; if a tensor ends this recursion, write a loop")
        caller, frame = getattr(self, "frame", None), Frame(function, local_names(node), outer)
        self.frame, self.depth = frame, self.depth + 1
        self.variables |= {(frame, flag): False for flag in FLAGS} | {(frame, RESULT): ANYTHING}
        try:
            yield
        finally:
            self.frame, self.depth = caller or frame, self.depth - 1
            if not frame.is_captured:
                self.variables = {key: value for key, value in self.variables.items() if key[0] is not frame}

    def _interpret(self, function: Closure, *arguments: Any, **named: Any) -> Any:
        bound = function.signature.bind(*arguments, **named)
        bound.apply_defaults()
        with self.new_frame(function, function.node, function.outer):
            self.variables |= {(self.frame, name): value for name, value in bound.arguments.items()}
            return self.run_body(function)

    def _read_function(self, function: FunctionType) -> Closure:
        for part in ("__code__", "__defaults__", "__kwdefaults__"):
            if getattr(function, part) is not None:
                self.trace.guards.attribute(function, part)
        return closure_of(function)

    def _native(self, function: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
        def within_graph(argument: Any) -> Any:
            return partial(self.call, argument) if isinstance(argument, FunctionType | MethodType) else argument

        result = function(*map(within_graph, arguments), **{name: within_graph(each) for name, each in named.items()})
        # An iterator could be used up on one path and not on another.
        return list(result) if isinstance(result, Iterator) else result

    def _resolve(self, function: Any) -> Callable[..., Any]:
        owner = getattr(function, "__self__", None)
        if isinstance(function, Closure):
            return partial(self._interpret, function)
        if isinstance(function, partial):
            return partial(self.call, function.func, *function.args, **function.keywords)
        if isinstance(owner, PLAIN_TYPES) and not isinstance(function, MethodType):
            if function.__name__ in CHANGING_METHODS:
                self.check_mutable(owner)
            return partial(self._native, function)
        own: dict[Any, Callable[..., Any]] = {
            len: lambda sized: self.special(sized, "__len__"),
            getattr: self._getattr,
            hasattr: lambda target, name: self._getattr(target, name, ABSENT) is not ABSENT,
        }
        if inspect.isroutine(function) or isinstance(function, type) or not inspect.isfunction(type(function).__call__):
            if replacement := own.get(function) or REPLACED.get(function):
                return replacement
            if is_pure(function):
                return partial(self._native, function)
        elif callable(function):
            return self._resolve(function.__call__)
        if _is_ours(function):
            return function  # type: ignore[no-any-return]
        if isinstance(function, MethodType):
            return partial(self.call, function.__func__, owner)
        if isinstance(function, FunctionType) and not (function.__module__ or "").startswith(("numpy", "random")):
            return partial(self._interpret, self._read_function(function))
        name = getattr(function, "__qualname__", type(function).__name__)
        raise Error(f"a graph cannot call {name}, which would run once and not in every call; {USE_PYNATIVE}")

    def call(self, function: Any, /, *arguments: Any, **named: Any) -> Any:
        if not callable(function):
            raise Error(f"a {type(function).__name__} cannot be called")
        return self._resolve(function)(*arguments, **named)
