"""From a call's arguments to a graph: its inputs, its outputs, and the Python around them."""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sylvite import _core, context
from sylvite._graph.loops import Interpreter
from sylvite._graph.machine import Unreachable
from sylvite._graph.passes import apply_passes
from sylvite._graph.source import Closure
from sylvite._graph.statements import Raised
from sylvite._number import Number
from sylvite._parameter import Parameter
from sylvite._structure import leaves_of, map_leaves, named_leaves, with_tuples
from sylvite._tensor import Tensor
from sylvite._trace import NewState, Trace
from sylvite.ops._base import value_of

# Numbers are tried one by one, to find those that decide a shape, if there are no more than this.
MOST_NUMBERS_TRIED = 8
MOST_ELEMENTS_SAVED = 16
_graph_numbers = itertools.count()


@dataclass(frozen=True)
class Output:
    """Stands for one of the graph's outputs in the structure of a result."""

    is_number: bool


@dataclass
class Traced:
    trace: Trace
    inputs: list[int]
    """The positions, among the leaves of the arguments, of those that are the graph's inputs."""
    result: Any

    def describe(self, depth: int = 100) -> str:
        """How each output is computed, as nested calls down to `depth` levels."""
        return "\n".join(value.describe(depth) for value in self.trace.graph.results())

    def __str__(self) -> str:
        return self.trace.graph.text(MOST_ELEMENTS_SAVED)


@dataclass(frozen=True)
class Placeholder:
    """An argument of which only the type is known."""

    type: _core.Type


@dataclass(frozen=True)
class Constant:
    """An argument that is compiled in."""

    value: Any


def as_argument(leaf: Any) -> Any:
    return Tensor(leaf) if isinstance(leaf, np.ndarray | np.generic) else leaf


def is_variable_number(leaf: Any) -> bool:
    """A bool usually picks a mode, and has only two values to compile for."""
    return type(leaf) is float or (type(leaf) is int and abs(leaf) < 2**63)


def shaped_result(result: Any, arguments: Sequence[Any]) -> Any:
    return result if any(result is argument for argument in arguments) else with_tuples(result)


def argument_names(function: Any, arguments: Sequence[Any], named: Mapping[str, Any]) -> list[str]:
    """The name of each leaf, in the order of `(arguments, named)`."""
    signature = inspect.signature(getattr(function, "construct", function))
    try:
        signature.bind(*arguments, **named)
    except TypeError as error:
        raise _core.Error(f"{title_of(function)} takes {signature}: {error}") from error
    bound = signature.bind_partial(*arguments).arguments
    return [name for name, _ in named_leaves({**bound, **named})]


def title_of(function: Any) -> str:
    return getattr(function, "__name__", type(function).__name__)


def save_graph(folder: Path | None, stage: str, graph: _core.Graph) -> None:
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{len(list(folder.iterdir()))}_{stage}.sylvite").write_text(graph.text(MOST_ELEMENTS_SAVED))


def rewrite(trace: Trace, title: str) -> None:
    """Applies the user's passes, and saves the graph after each pass if that is asked for."""
    folder = None
    if context.get_context("save_graphs"):
        numbered = (Path(context.get_context("save_graphs_path"), f"{number}_{title}") for number in _graph_numbers)
        folder = next(path for path in numbered if not path.exists())
    save_graph(folder, "parse", trace.graph)
    apply_passes(trace)
    if folder:
        trace.graph.copy({}).optimize(lambda stage, graph: save_graph(folder, stage, graph))


class Tracer:
    def __init__(self, function: Any, arguments: Sequence[Any], named: Mapping[str, Any], *, exporting: bool) -> None:
        self.function = function
        self.names = argument_names(function, arguments, named)
        self.arguments = map_leaves(as_argument, (tuple(arguments), dict(named)))
        self.exporting = exporting
        self.assigned: dict[int, Parameter] = {}

    def _build(self, interpreter: Interpreter, variable: set[int]) -> Traced:
        trace, inputs, positions = interpreter.trace, [], itertools.count()

        def enter(leaf: Any) -> Any:
            position = next(positions)
            if position in variable:
                inputs.append(position)
                return Number.of(trace.graph.input(self.names[position], _core.Type(np.dtype(type(leaf)).name, [])))
            if isinstance(leaf, Parameter) or not isinstance(leaf, Tensor | Placeholder):
                return trace.guards.watch(leaf.value if isinstance(leaf, Constant) else leaf)
            inputs.append(position)
            return Tensor._of_value(
                trace.graph.input(self.names[position], leaf.type if isinstance(leaf, Placeholder) else leaf._type())
            )

        arguments, named = map_leaves(enter, self.arguments)
        try:
            result = shaped_result(interpreter.call(self.function, *arguments, **named), [*arguments, *named.values()])
        except Unreachable:
            result = None
        for name, leaf in named_leaves(
            result, "" if isinstance(result, dict) or hasattr(result, "_fields") else "output"
        ):
            if isinstance(leaf, Closure):
                raise _core.Error(f"{title_of(self.function)} returns a function, which cannot leave the graph")
            if self._is_output(leaf):
                trace.graph.output(
                    name, leaf._graph_value() if isinstance(leaf, Tensor) else value_of(leaf, type(leaf).__name__)
                )
        return Traced(
            trace,
            inputs,
            map_leaves(lambda leaf: Output(isinstance(leaf, Number)) if self._is_output(leaf) else leaf, result),
        )

    def _is_output(self, leaf: Any) -> bool:
        return isinstance(leaf, Tensor) or (self.exporting and type(leaf) in (bool, int, float))

    def _attempt(self, variable: set[int], *, unroll_all: bool = False) -> Traced:
        while True:
            trace = Trace(exporting=self.exporting)
            trace.assigned = self.assigned
            parameters: dict[str, Parameter] = getattr(self.function, "parameters_dict", dict)()
            trace.names = {id(parameter): name for name, parameter in parameters.items()}
            interpreter = Interpreter(trace, unroll_all=unroll_all)
            try:
                with trace.active():
                    return self._build(interpreter, variable)
            except NewState:
                continue
            except Raised as raised:
                raise raised.args[0] from None
            except _core.Error as error:
                if not interpreter.kept_a_loop_by_choice:
                    raise
                # What a loop computed may decide a shape after it.
                try:
                    return self._attempt(variable, unroll_all=True)
                except _core.Error:
                    raise error from error.__cause__

    def trace(self) -> Traced:
        """Numbers among the arguments are inputs of the graph, unless it needs them when compiling."""
        numbers = {position for position, leaf in enumerate(leaves_of(self.arguments)) if is_variable_number(leaf)}

        try:
            traced = self._attempt(numbers)
        except _core.Error:
            if not numbers:
                raise
            traced = self._attempt(set())
            for position in sorted(numbers) if 1 < len(numbers) <= MOST_NUMBERS_TRIED else ():
                try:
                    traced = self._attempt(numbers.intersection(traced.inputs) | {position})
                except _core.Error:
                    continue
        with traced.trace.active():
            rewrite(traced.trace, title_of(self.function))
        return traced


def trace(cell: Any, /, *inputs: Any, **named: Any) -> Traced:
    """The graph of a cell or a function for these inputs, after the registered passes."""
    return Tracer(cell, inputs, named, exporting=False).trace()
