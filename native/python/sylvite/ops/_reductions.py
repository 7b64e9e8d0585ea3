"""Reductions. Without an axis, they reduce over all."""

from collections.abc import Callable
from functools import partial
from typing import Any

from sylvite import _core
from sylvite._dtypes import bool_
from sylvite.ops._base import Operator, Value, as_float, axes_of, integer, primitive, promoted, value_of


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
