"""The graph that operators are adding to."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from sylvite import _core, context
from sylvite._guards import Guards

if TYPE_CHECKING:
    from sylvite._parameter import Parameter

ACTIVE: ContextVar[Trace | None] = ContextVar("trace", default=None)
# A weight is compiled in as a constant. One that has changed this often becomes state, which changes for free.
MOST_VALUES_COMPILED_IN = 2


class NewState(BaseException):
    """Starts the trace again, since a parameter that may have been read as a constant turns out to be assigned."""


class Trace:
    """With `eager`, it holds one operator, which is then evaluated."""

    def __init__(self, *, eager: bool = False, exporting: bool = False) -> None:
        self.graph = _core.Graph()
        self.graph.is_exact = bool(context._settings.exact)
        self.eager = eager
        self.exporting = exporting
        self.guards = Guards()
        self.scopes = [object()]
        self.assigned: dict[int, Parameter] = {}
        self.state: dict[int, tuple[str, Parameter]] = {}
        self.constants: set[int] = set()
        self.names: dict[int, str] = {}
        self.call: Callable[..., Any] = lambda function, *arguments, **named: function(*arguments, **named)

    @contextmanager
    def active(self) -> Iterator[Trace]:
        token = ACTIVE.set(self)
        try:
            yield self
        finally:
            ACTIVE.reset(token)

    @contextmanager
    def scope(self, token: object) -> Iterator[None]:
        """What is made inside a region is visible only while its scope is open."""
        self.scopes.append(token)
        try:
            yield
        finally:
            self.scopes.pop()

    def _state_name(self, parameter: Parameter) -> str:
        if id(parameter) not in self.state:
            name = self.names.get(id(parameter), parameter.name or "parameter")
            while any(name == taken for taken, _ in self.state.values()):
                name += "_"
            self.graph.parameter(name, parameter._contents())
            self.state[id(parameter)] = (name, parameter)
        return self.state[id(parameter)][0]

    def read(self, parameter: Parameter) -> _core.Value:
        contents = parameter._contents()
        if self.eager:
            return self.graph.constant(contents)
        changes_often = not self.exporting and parameter._count_compiled_values() > MOST_VALUES_COMPILED_IN
        if id(parameter) in self.assigned or changes_often:
            return self.graph.read(self._state_name(parameter))
        self.guards.attribute(parameter, "_array")
        self.constants.add(id(parameter))
        return self.graph.constant(contents)

    def write(self, parameter: Parameter, value: _core.Value) -> None:
        self.assigned[id(parameter)] = parameter
        if id(parameter) in self.constants:
            raise NewState
        _core.write(self._state_name(parameter), value)


def guarded(owner: object, name: str) -> Any:
    """An attribute that a graph, if one is being built, will depend on."""
    return getattr(owner, name) if (trace := ACTIVE.get()) is None else trace.guards.attribute(owner, name)


def current() -> Trace:
    if (trace := ACTIVE.get()) is None:
        raise _core.Error("this tensor belongs to a graph that is no longer being built; return it from construct")
    return trace
