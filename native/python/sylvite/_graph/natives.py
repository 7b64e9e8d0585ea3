"""The functions that run as they are while a graph is built. Their result must depend on their arguments alone."""

import builtins
import functools
import itertools
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from sylvite import _core, ops
from sylvite._dtypes import bool_, float64, int64
from sylvite._number import Number
from sylvite._structure import leaves_of
from sylvite._tensor import Tensor
from sylvite.ops._base import integer, value_of

BUILTINS = """
abs callable complex dict divmod enumerate filter format frozenset id issubclass list map pow repr reversed set slice
sorted str sum super tuple zip
"""
NUMPY = """
arange array asarray bartlett blackman clip concatenate cumsum dtype expand_dims eye finfo full hamming hanning iinfo
linspace max mean min ones ones_like outer pad prod reshape stack sum tile transpose tri tril triu where zeros
zeros_like
"""
PURE = {
    *(getattr(builtins, name) for name in BUILTINS.split()),
    *(getattr(np, name) for name in NUMPY.split()),
    *(
        functools.partial,
        functools.reduce,
        itertools.chain,
        itertools.pairwise,
        itertools.product,
        itertools.accumulate,
    ),
    *(function for function in vars(math).values() if callable(function)),
    *(getattr(operator, name) for name in "add sub mul truediv floordiv mod pow neg matmul getitem".split()),
}
# Their methods are pure, or are among those that change the object.
PLAIN_TYPES = (
    str,
    bytes,
    int,
    float,
    tuple,
    list,
    dict,
    set,
    frozenset,
    range,
    slice,
    np.ndarray,
    np.generic,
    np.dtype,
)
CHANGING_METHODS = set(
    "append extend insert pop remove clear sort reverse update setdefault popitem add discard fill put resize".split()
)


@dataclass(frozen=True)
class Range:
    """A range with a bound that is known at run time."""

    start: Any
    stop: Any
    step: int


def is_dynamic(*values: Any) -> bool:
    return any(isinstance(leaf, Tensor) for leaf in leaves_of(values))


def as_number(x: Tensor, dtype: Any) -> Any:
    return x if isinstance(x, Number) and x.dtype == dtype else Number.of(_core.reshape(value_of(x, dtype), []))


def truth(x: Any) -> Any:
    if not isinstance(x, Tensor):
        return bool(x)
    x._check_truth()
    return as_number(x, bool_)


def negated(condition: Any) -> Any:
    return not condition if isinstance(condition, bool) else ops.logical_not(condition)


def _range(*bounds: Any) -> range | Range:
    for bound in bounds:
        if isinstance(bound, Tensor) and bound.dtype.kind == "f":
            raise _core.Error(f"range needs integers, not {bound.dtype}")
    numbers = [as_number(bound, int64) if isinstance(bound, Tensor) else bound for bound in bounds]
    if not is_dynamic(numbers):
        return range(*numbers)
    start, stop, step = [0, *numbers, 1] if len(numbers) == 1 else [*numbers, 1][:3]
    return Range(start, stop, range(0, 0, integer(step, "a range's step")).step)


def _conversion(kind: type, dtype: Any) -> Callable[..., Any]:
    return lambda *given: as_number(given[0], dtype) if is_dynamic(given) else kind(*given)


def _extreme(builtin: Callable[..., Any], pairwise: Callable[..., Any]) -> Callable[..., Any]:
    def apply(*given: Any, **named: Any) -> Any:
        items = list(given[0] if len(given) == 1 else given)
        if named or not is_dynamic(items):
            return builtin(items, **named)
        for item in items:
            truth(item)
        return functools.reduce(pairwise, items)

    return apply


def _connective(builtin: Callable[..., bool], pairwise: Callable[..., Any]) -> Callable[..., Any]:
    def apply(items: Any) -> Any:
        truths = [truth(item) for item in items]
        return functools.reduce(pairwise, truths) if is_dynamic(truths) else builtin(truths)

    return apply


def _mathematical(
    function: Callable[..., Any], traced: Callable[..., Any], result: Any = float64
) -> Callable[..., Any]:
    def apply(*given: Any) -> Any:
        return (
            as_number(traced(as_number(given[0], float64)), result)
            if is_dynamic(given) and len(given) == 1
            else function(*given)
        )

    return apply


def _type(x: Any) -> type:
    return x.python_type if isinstance(x, Number) else type(x)


def _tensor(data: Any, dtype: Any = None) -> Any:
    return Tensor._of_value(value_of(data, dtype)) if is_dynamic(data) else Tensor(data, dtype)


# What stands in for a function that would ask a tensor for its value.
REPLACED: dict[Any, Callable[..., Any]] = {
    range: _range,
    bool: lambda x=False: truth(x),
    int: _conversion(int, int64),
    float: _conversion(float, float64),
    min: _extreme(min, ops.minimum),
    max: _extreme(max, ops.maximum),
    any: _connective(any, ops.logical_or),
    all: _connective(all, ops.logical_and),
    type: _type,
    isinstance: lambda x, kinds: issubclass(_type(x), kinds),
    round: _mathematical(round, ops.round, int64),
    math.floor: _mathematical(math.floor, ops.floor, int64),
    math.ceil: _mathematical(math.ceil, ops.ceil, int64),
    **{
        getattr(math, name): _mathematical(getattr(math, name), getattr(ops, name))
        for name in ("sqrt", "exp", "log", "tanh", "sin", "cos", "tan")
    },
    Tensor: _tensor,
}


def is_pure(function: Any) -> bool:
    if isinstance(function, type) and issubclass(function, tuple | BaseException | np.generic | ops.Primitive):
        return True
    return isinstance(function, np.ufunc) or function in PURE
