"""Variables, and the two ways in which they pass through control flow that only the run can decide."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from sylvite import _core
from sylvite._graph.join import ANYTHING, UNBOUND, MismatchError, Unusable, carried_values, filled, joined, slots_of
from sylvite._graph.source import Closure
from sylvite._number import Number
from sylvite._structure import children_of
from sylvite._trace import Trace
from sylvite.ops._base import Value, value_of

# Hidden variables of each frame. `return`, `break` and `continue` set a flag, and what follows runs unless it is set.
RESULT, RETURNED, BROKE, CONTINUED = HIDDEN = ("<result>", "<returned>", "<broke>", "<continued>")
FLAGS = (RETURNED, BROKE, CONTINUED)
VALUE = "<value>"

# True, False, or a bool that is known at run time.
Truth = bool | Number


@dataclass(eq=False)
class Frame:
    function: Closure
    names: set[str]
    outer: Frame | None
    is_captured: bool = False


Key = tuple[Frame, str]
Variables = dict[Key, Any]


class Unreachable(BaseException):
    """Leaves a region whose run ends in an error."""


@dataclass
class Path:
    """A region, and the variables at its end. None if it never gets there."""

    region: _core.Region
    scope: object
    variables: Variables | None


def _containers(values: Any) -> Iterator[int]:
    for value in values:
        if isinstance(value, list | dict | set):
            yield id(value)
        yield from _containers(children_of(value) or ())


def _title(name: str) -> str:
    return {RESULT: "the result", VALUE: "this expression"}.get(name, f"`{name}`")


class Machine:
    """The variables of all frames are in one table, so that a closure's changes also pass through branches."""

    frame: Frame

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.graph = trace.graph
        self.variables: Variables = {}
        self.frozen: set[int] = set()

    def hidden(self, name: str) -> Any:
        return self.variables[self.frame, name]

    def set_hidden(self, name: str, value: Any) -> None:
        self.variables[self.frame, name] = value

    def check_mutable(self, container: Any) -> None:
        kind = type(container).__name__
        if self.trace.guards.is_outside(container):
            raise _core.Error(f"a graph cannot change a {kind} from outside construct; copy it, or use a Parameter")
        if id(container) in self.frozen:
            raise _core.Error(
                f"this {kind} cannot change under a condition or in a loop that is decided at run time; "
                "assign into a tensor of the full size instead"
            )

    def _follow(
        self, types: list[_core.Type], start: Callable[[list[Value]], Variables], run: Callable[[], Any]
    ) -> Path:
        before, frozen, scope = self.variables, self.frozen, object()
        ends: list[Variables] = []

        def build(arguments: list[Value]) -> list[Value]:
            with self.trace.scope(scope):
                self.variables = start(arguments)
                self.frozen = frozen | set(_containers(self.variables.values()))
                try:
                    value = run()
                except Unreachable:
                    return []
                ends.append(self.variables | {(self.frame, VALUE): value})
            return []

        try:
            return Path(self.graph.region(types, build), scope, ends[0] if ends else None)
        finally:
            self.variables, self.frozen = before, frozen

    def _at_end(self, path: Path, key: Key) -> Any:
        if path.variables is None:
            return ANYTHING
        has_returned = path.variables[self.frame, RETURNED] is True
        is_dead = has_returned and key[0] is self.frame and key[1] not in (*HIDDEN, VALUE)
        return ANYTHING if is_dead else path.variables.get(key, UNBOUND)

    def _finish(self, path: Path, templates: Variables, first: Callable[[], list[Value]] = list) -> None:
        def build() -> None:
            with self.trace.scope(path.scope):
                parts = (carried_values(template, self._at_end(path, key)) for key, template in templates.items())
                path.region.results = first() + [value for part in parts for value in part]

        self.graph.within(path.region, build)

    def branch(self, condition: Truth, then: Callable[[], Any], otherwise: Callable[[], Any], place: str = "") -> Any:
        """Gives what the branch that runs gives."""
        if isinstance(condition, bool):
            return then() if condition else otherwise()
        paths = [self._follow([], lambda _: dict(self.variables), run) for run in (then, otherwise)]
        templates: Variables = {}
        for key in {key: None for path in paths for key in path.variables or ()}:
            try:
                templates[key] = joined(*(self._at_end(path, key) for path in paths))
            except MismatchError as mismatch:
                first, second = mismatch.args
                templates[key] = Unusable(
                    f"{_title(key[1])} is {first} on one path and {second} on another{place}, which is chosen at run "
                    "time; give it a value of one type and shape on both"
                )
        for path in paths:
            self._finish(path, templates)
        results = iter(self.graph.branch(value_of(condition), [path.region for path in paths]))
        if not templates:
            raise Unreachable
        self.variables = {key: filled(template, results) for key, template in templates.items()}
        return usable(self.variables.pop((self.frame, VALUE)))

    def loop(self, condition: Truth, trip: Callable[[], Truth], place: str) -> None:
        """`trip` runs the body and tests the condition again.

        It takes every variable to be unchanged, and builds the body again until that is true of all the others.
        """
        initial, templates = dict(self.variables), dict(self.variables)
        at_head: Variables = {(self.frame, flag): False for flag in FLAGS} | {(self.frame, RESULT): ANYTHING}

        def start(arguments: list[Value]) -> Variables:
            values = iter(arguments[1:])
            return {key: filled(template, values) for key, template in templates.items()} | at_head

        def widen(key: Key, value: Any) -> Any:
            try:
                return joined(templates.get(key, UNBOUND), value)
            except MismatchError as mismatch:
                before, after = mismatch.args
                unusable = Unusable(
                    f"{_title(key[1])} is {before} before the loop{place} and {after} after its body; give it a "
                    "value of its final type and shape before the loop"
                )
            if condition is not True or key in at_head:
                return unusable
            # The body runs at least once, so what it leaves is good after the loop.
            initial[key], at_head[key] = ANYTHING, unusable
            return joined(ANYTHING, value)

        is_settled = False
        while not is_settled:
            types = [slot.type for template in templates.values() for slot in slots_of(template)]
            path = self._follow([_core.Type("bool", []), *types], start, trip)
            again = path.variables.pop((self.frame, VALUE)) if path.variables else False
            widened = {key: widen(key, self._at_end(path, key)) for key in path.variables or ()}
            is_settled = all(template is templates.get(key, UNBOUND) for key, template in widened.items())
            templates.update(widened)

        self._finish(path, templates, lambda: [value_of(again)])
        values = [value for key, template in templates.items() for value in carried_values(template, initial.get(key))]
        results = iter(self.graph.loop([value_of(condition), *values], path.region)[1:])
        self.variables = {key: filled(template, results) for key, template in templates.items()}


def usable(value: Any) -> Any:
    if isinstance(value, Unusable):
        raise _core.Error(value.reason)
    return value
