"""Reductions. Without an axis, they reduce over all."""

from collections.abc import Callable
from functools import partial
from typing import Any

from sylvite import _core
from sylvite._dtypes import bool_
from sylvite.ops._base import Operator, Value, as_float, axes_of, integer, primitive, promoted, size_of, value_of


def _reduction(build: Callable[[Value, list[int]], Value], prepare: Callable[[Any], Value] = value_of) -> Operator:
    @primitive
    def apply(
        x: Any, axis: Any = None, keep_dims: bool = False, *, keepdims: bool = False, keepdim: bool = False
    ) -> Value:
        value = prepare(x)
        axes = axes_of(value, axis)
        result = build(value, axes)
        return result if keep_dims or keepdims or keepdim else _core.squeeze(result, axes)

    return apply


def _position(function: str) -> Operator:
    @primitive
    def apply(x: Any, axis: Any = None, keepdims: bool = False) -> Value:
        value = _core.reshape(value_of(x), [-1]) if axis is None else value_of(x)
        along = 0 if axis is None else integer(axis, "an axis")
        result = _core.arg_extreme(function, value, along)
        return result if keepdims else _core.squeeze(result, [along])

    return apply


def _countable(x: Any) -> Value:
    return promoted(value_of(x), at_least=int)[0]


sum = _reduction(partial(_core.reduce, "add"), _countable)
prod = _reduction(partial(_core.reduce, "multiply"), _countable)
mean = _reduction(_core.reduce_mean, as_float)
amax, amin = _reduction(partial(_core.reduce, "maximum")), _reduction(partial(_core.reduce, "minimum"))
any = _reduction(partial(_core.reduce, "maximum"), partial(value_of, dtype=bool_))
all = _reduction(partial(_core.reduce, "minimum"), partial(value_of, dtype=bool_))
argmax, argmin = _position("maximum"), _position("minimum")


@primitive
def cumsum(x: Any, axis: int) -> Value:
    return _core.cumulative("add", _countable(x), integer(axis, "an axis"), False)


@primitive
def cumprod(x: Any, axis: int) -> Value:
    return _core.cumulative("multiply", _countable(x), integer(axis, "an axis"), False)


def _with_positions(results: list[Value]) -> tuple[Value, Value]:
    return results[0], _core.cast(results[1], "int32")


@primitive
def sort(x: Any, axis: int = -1, descending: bool = False) -> tuple[Value, Value]:
    """The elements and their positions. Equal elements keep their order, and NaN is the largest."""
    return _with_positions(_core.sort(value_of(x), integer(axis, "an axis"), descending))


@primitive
def topk(x: Any, k: Any, dim: int = -1, largest: bool = True, sorted: bool = True) -> tuple[Value, Value]:
    """The first k of what `sort` gives."""
    return _with_positions(_core.top(value_of(x), integer(dim, "an axis"), size_of(k), largest))


@primitive
def einsum(equation: str, *operands: Any) -> Value:
    return _core.einsum(equation, promoted(*operands, at_least=int))


@primitive
def softmax(x: Any, axis: Any = -1) -> Value:
    value = as_float(x)
    return _core.softmax(value, axes_of(value, axis))


@primitive
def log_softmax(x: Any, axis: Any = -1) -> Value:
    value = as_float(x)
    return _core.log_softmax(value, axes_of(value, axis))


def softmax_cross_entropy_with_logits(logits: Any, labels: Any) -> Any:
    """The loss of each row, and its gradient."""
    return -sum(labels * log_softmax(logits), -1), softmax(logits) - labels
