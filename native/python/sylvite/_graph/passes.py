"""Rewrite passes that users write in Python."""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from sylvite import _core, context
from sylvite._graph.loops import Interpreter
from sylvite._tensor import Tensor
from sylvite._trace import Trace
from sylvite.ops._base import Value, value_of

# A pattern is tried on combinations of these, until one shows which operators it is made of.
EXAMPLE_TYPES = [
    *(_core.Type("float32", [4] * rank) for rank in (2, 4, 3, 1, 0)),
    _core.Type("int32", [4]),
    _core.Type("bool", [4, 4]),
]
MOST_EXAMPLES = 3000


@dataclass(eq=False)
class Pass:
    """What `register_pass` makes of a function."""

    definition: Callable[[], Any]
    run_only_once: bool
    examples: Sequence[Any] | None

    @property
    def name(self) -> str:
        return self.definition.__name__

    def __call__(self) -> Any:
        return self.definition()

    def _example(self, pattern: Callable[..., Any]) -> tuple[Trace, list[Value], Value]:
        count = len(inspect.signature(pattern).parameters)
        alike = ([each] * count for each in EXAMPLE_TYPES)
        mixed = itertools.islice(itertools.product(EXAMPLE_TYPES, repeat=count), MOST_EXAMPLES)
        choices = (
            itertools.chain(alike, mixed) if self.examples is None else [[Tensor(x)._type() for x in self.examples]]
        )
        errors = []
        for types in choices:
            with Trace().active() as trace:
                arguments = [trace.graph.input(str(position), each) for position, each in enumerate(types)]
                try:
                    return trace, arguments, _built(Interpreter(trace).call, pattern, arguments)
                except (_core.Error, TypeError, IndexError) as error:
                    errors.append(error)
        raise _core.Error(f"its pattern fails on the inputs tried; give register_pass some example_inputs: {errors[0]}")

    def rule(self, trace: Trace) -> _core.Rule:
        parts = self.definition()
        if not isinstance(parts, tuple | list) or len(parts) not in (2, 3) or not all(map(callable, parts)):
            raise _core.Error("it must return the functions (pattern, target) or (pattern, target, guard)")
        pattern, target, *guard = parts

        def rebuild(arguments: list[Value]) -> Value | None:
            try:
                return _built(trace.call, pattern, arguments)
            except _core.Error:
                return None

        def replace(arguments: list[Value]) -> Value | None:
            try:
                allowed = all(trace.call(each, *map(Tensor._of_value, arguments)) for each in guard)
                return _built(trace.call, target, arguments) if allowed else None
            except _core.Error as error:
                raise _core.Error(f'rule "{self.name}": {error}') from error

        _keep_alive, arguments, example = self._example(pattern)
        return _core.rule(self.name, arguments, example, rebuild, replace, self.run_only_once)


def _built(call: Callable[..., Any], function: Callable[..., Any], arguments: list[Value]) -> Value:
    result = call(function, *map(Tensor._of_value, arguments))
    if not isinstance(result, Tensor):
        raise _core.Error(
            f"{getattr(function, '__name__', function)} must give one tensor, not a {type(result).__name__}"
        )
    return value_of(result)


_registered: list[Pass] = []


def register_pass(
    definition: Callable[[], Any] | None = None,
    *,
    run_only_once: bool = False,
    example_inputs: Sequence[Any] | None = None,
) -> Any:
    """Registers a function that returns `(pattern, target)` or `(pattern, target, guard)`, all of the same tensors.

    It applies to every model that is compiled from then on, until nothing matches, or in one sweep.
    """
    if definition is None:
        return partial(register_pass, run_only_once=run_only_once, example_inputs=example_inputs)
    added = Pass(definition.definition if isinstance(definition, Pass) else definition, run_only_once, example_inputs)

    # Running a notebook's cell again replaces its pass.
    name = (added.definition.__module__, added.definition.__qualname__)
    if name[1].isidentifier():
        _registered[:] = [
            each for each in _registered if (each.definition.__module__, each.definition.__qualname__) != name
        ]
    _registered.append(added)
    context._invalidate()
    return added


def unregister_pass(rule: Any) -> None:
    kept = [each for each in _registered if rule is not each and rule is not each.definition]
    if len(kept) == len(_registered):
        raise _core.Error(f"{getattr(rule, 'name', rule)} is not a registered pass")
    _registered[:] = kept
    context._invalidate()


def apply_passes(trace: Trace) -> None:
    """The trace must be the active one."""
    rules = []
    for each in _registered:
        try:
            rules.append(each.rule(trace))
        except _core.Error as error:
            raise _core.Error(f'rule "{each.name}": {error}') from error
    trace.graph.rewrite(rules)
