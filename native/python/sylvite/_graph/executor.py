"""Calls a cell: finds the compiled model that fits the arguments and is still up to date, or makes one."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np

from sylvite import _core, context
from sylvite._graph.tracing import Output, Traced, Tracer, as_argument, is_variable_number
from sylvite._guards import is_same
from sylvite._model import build_model
from sylvite._parameter import Parameter
from sylvite._structure import children_of, leaves_of, map_leaves
from sylvite._tensor import Tensor

# A cell keeps this many compiled models, and forgets the oldest.
MOST_MODELS = 64


def signature_of(value: Any) -> Any:
    """Equal for the arguments that one graph may serve."""
    if (children := children_of(value)) is not None:
        return type(value), tuple(value) if isinstance(value, dict) else None, *map(signature_of, children)
    if isinstance(value, Tensor) and not isinstance(value, Parameter):
        return value._key
    if is_variable_number(value):
        return type(value)
    return (type(value), value) if isinstance(value, str | int | bytes | np.dtype | None) else id(value)


class Compiled:
    def __init__(self, traced: Traced, leaves: list[Any]) -> None:
        trace = traced.trace
        self.model = build_model(trace.graph, context.get_context("device_target"), runs_only_here=True)._loaded
        self.guards_hold = trace.guards.hold
        self.inputs = traced.inputs
        self.fixed = {position: leaf for position, leaf in enumerate(leaves) if position not in traced.inputs}
        self.result = traced.result
        self.state = list(trace.state.values())
        self.written = [
            (parameter, (self.model, name)) for name, parameter in self.state if id(parameter) in trace.assigned
        ]
        self.loaded = {name: parameter._array for name, parameter in self.state}

    def call(self, arrays: list[_core.Array]) -> Any:
        model = self.model
        for name, parameter in self.state:
            is_held = parameter._array is None and parameter._holder[0] is model  # type: ignore[index]
            if not is_held and parameter._contents() is not self.loaded[name]:
                model.set_state({name: parameter._contents().numpy()})
                self.loaded[name] = parameter._array
        results = model.call(arrays)
        for parameter, holder in self.written:
            parameter._array, parameter._holder = None, holder
        if type(self.result) is Output and not self.result.is_number:
            return Tensor._of_array(results[0])
        outputs = iter(results)

        def leave(leaf: Any) -> Any:
            if not isinstance(leaf, Output):
                return leaf
            return next(outputs).numpy().item() if leaf.is_number else Tensor._of_array(next(outputs))

        return map_leaves(leave, self.result)


class Executor:
    def __init__(self) -> None:
        self.models: dict[Hashable, list[Compiled]] = {}

    def call(self, cell: Any, arguments: tuple[Any, ...], named: dict[str, Any]) -> Any:
        # Calls with tensors alone are the ones whose overhead matters.
        try:
            key: Hashable = (context._settings, *[argument._key for argument in arguments])
            if not named and (known := self.models.get(key)) and known[0].guards_hold():
                return known[0].call([argument._array for argument in arguments])
        except AttributeError:
            pass
        arguments, named = map_leaves(as_argument, (arguments, named))
        leaves = leaves_of((arguments, named))
        for leaf in leaves:
            if isinstance(leaf, Tensor) and leaf._is_traced:
                leaf._graph_value()
        key = (context._settings, *map(signature_of, (*arguments, named) if named else arguments))
        known = [each for each in self.models.pop(key, []) if each.guards_hold()]
        fitting = [each for each in known if all(is_same(leaves[at], leaf) for at, leaf in each.fixed.items())]
        self.models[key] = known
        if not fitting:
            fitting = [Compiled(Tracer(cell, arguments, named, exporting=False).trace(), leaves)]
            known[:] = [*fitting, *known][:MOST_MODELS]
            if len(self.models) > MOST_MODELS:
                del self.models[next(iter(self.models))]
        inputs = (leaves[position] for position in fitting[0].inputs)
        return fitting[0].call([leaf._contents() if isinstance(leaf, Tensor) else _core.Array(leaf) for leaf in inputs])
