"""What a variable is where two paths meet. A template is its value with a Slot for each part that the graph carries."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from sylvite import _core
from sylvite._dtypes import KIND_ORDER
from sylvite._guards import is_same
from sylvite._number import Number
from sylvite._structure import children_of, rebuilt
from sylvite._tensor import Tensor
from sylvite._trace import current
from sylvite.ops._base import Value, is_number, value_of

# The value on a path where it cannot matter, such as one that has returned.
ANYTHING = object()
UNBOUND = object()


@dataclass(frozen=True)
class Unusable:
    """In place of a variable's value. It is an error only if the variable is read."""

    reason: str


@dataclass(frozen=True, eq=False)
class Slot:
    type: _core.Type
    is_number: bool

    @property
    def kind(self) -> int:
        return KIND_ORDER[np.dtype(self.type.element).kind]


class MismatchError(Exception):
    """Its arguments describe the two values."""


def describe(value: Any) -> str:
    if value is UNBOUND:
        return "not assigned"
    if slot := _slot_for(value):
        return ("a bool", "an int", "a float")[slot.kind] if slot.is_number else str(slot.type)
    if (children := children_of(value)) is not None:
        return f"a {type(value).__name__} of {len(children)}"
    return repr(value) if value is None or isinstance(value, str) else f"a {type(value).__name__}"


def _slot_for(value: Any) -> Slot | None:
    if isinstance(value, Tensor):
        return Slot(value._value.type() if value._is_traced else value._type(), isinstance(value, Number))
    if is_number(value):
        return Slot(_core.Type(np.dtype(type(value)).name, []), True)
    return value if isinstance(value, Slot) else None


def _widened(a: Any, b: Any) -> Slot:
    """A Python number gives way to a tensor, as in arithmetic."""
    first, second = _slot_for(a), _slot_for(b)
    if first and second:
        if second.is_number and second.kind <= first.kind:
            return first
        if first.is_number and first.kind <= second.kind:
            return second
        if first.type == second.type:
            return first
    raise MismatchError(describe(a), describe(b))


def joined(a: Any, b: Any) -> Any:
    """The template that covers both, after their regions have closed. It is `a` itself if that will do."""
    if isinstance(a, Unusable) or isinstance(b, Unusable):
        return a if isinstance(a, Unusable) else b
    a, b = (b if a is ANYTHING else a), (a if b is ANYTHING else b)
    left, right = children_of(a), children_of(b)
    if left is not None and right is not None and type(a) is type(b) and len(left) == len(right):
        if isinstance(a, dict) and list(a) != list(b):
            raise MismatchError(f"a dict of {list(a)}", f"a dict of {list(b)}")
        children = list(map(joined, left, right))
        return a if all(new is old for new, old in zip(children, left, strict=True)) else rebuilt(a, children)
    is_out_of_scope = isinstance(a, Tensor) and a._is_traced and a._scope not in current().scopes
    return a if is_same(a, b) and not is_out_of_scope else _widened(a, b)


def slots_of(template: Any) -> Iterator[Slot]:
    if isinstance(template, Slot):
        yield template
    for child in children_of(template) or ():
        yield from slots_of(child)


def carried_values(template: Any, value: Any) -> Iterator[Value]:
    """What goes into each slot, built in the current region."""
    if value is ANYTHING:
        yield from (current().graph.zeros(slot.type) for slot in slots_of(template))
    elif isinstance(template, Slot):
        yield _core.broadcast_like(value_of(value, template.type.element), template.type)
    elif children := children_of(template):
        for child, part in zip(children, children_of(value) or (), strict=True):
            yield from carried_values(child, part)


def filled(template: Any, values: Iterator[Value]) -> Any:
    if isinstance(template, Slot):
        return (Number.of if template.is_number else Tensor._of_value)(next(values))
    if not any(slots_of(template)):
        return template
    return rebuilt(template, [filled(child, values) for child in children_of(template) or ()])
