"""Python numbers whose value is known only when the graph runs."""

from __future__ import annotations

from typing import Any

from sylvite import _core
from sylvite._tensor import Tensor


class Number(Tensor):
    """A bool, an int64 or a float64 of shape () that mixes with tensors as a Python number does.

    An int also remembers how it is a sum of other ints, so that `x[4 * i : 4 * (i + 1)]` has a known length.
    """

    __slots__ = ("_terms",)
    _terms: dict[object, int]

    @staticmethod
    def of(value: _core.Value, terms: dict[object, int] | None = None) -> Any:
        """A plain Python number if the value is known."""
        if known := value.constant():
            return known.numpy().item()
        number = Number._of_value(value)
        number._terms = {object(): 1} if terms is None else terms
        return number

    @property
    def python_type(self) -> type:
        return {"b": bool, "i": int, "f": float}[self.dtype.kind]


def terms_of(number: Any) -> dict[object, int]:
    """The multiples of unknowns, and under None the constant, that an int adds up to."""
    if isinstance(number, Number):
        return number._terms
    return {id(number): 1} if isinstance(number, Tensor) else {None: number}


def weighted_sum(*parts: tuple[int, Any]) -> dict[object, int]:
    total: dict[object, int] = {None: 0}
    for weight, number in parts:
        for unknown, multiple in terms_of(number).items():
            total[unknown] = total.get(unknown, 0) + weight * multiple
    return {unknown: multiple for unknown, multiple in total.items() if multiple or unknown is None}
