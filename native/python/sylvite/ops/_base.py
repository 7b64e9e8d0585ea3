"""How an operator gets values of the graph from its arguments, and how it runs where there is no graph."""

from collections.abc import Callable
from functools import wraps
from operator import index
from typing import Any

import numpy as np

from sylvite import _core
from sylvite._dtypes import DType, common_type, element_name, float32
from sylvite._number import Number
from sylvite._structure import leaves_of, map_leaves
from sylvite._tensor import NOT_KNOWN, Tensor
from sylvite._trace import ACTIVE, Trace, current

Value = _core.Value
Operator = Callable[..., Any]


def primitive(build: Operator) -> Operator:
    """An operator from a function that gives values of the current graph. Without a graph, they are evaluated."""

    def tensors(arguments: Any, named: Any) -> Any:
        return map_leaves(
            lambda leaf: Tensor._of_value(leaf) if isinstance(leaf, Value) else leaf, build(*arguments, **named)
        )

    @wraps(build)
    def run(*arguments: Any, **named: Any) -> Any:
        if ACTIVE.get() is not None:
            return tensors(arguments, named)
        with Trace(eager=True).active() as trace:
            result = tensors(arguments, named)
            for position, tensor in enumerate(leaves_of(result)):
                trace.graph.output(str(position), tensor._graph_value())
            arrays = iter(trace.graph.evaluate())
        return map_leaves(lambda _: Tensor._of_array(next(arrays)), result)

    return run


def is_number(x: Any) -> bool:
    return isinstance(x, Number) or type(x) in (bool, int, float)


def value_of(x: Any, dtype: Any = None) -> Value:
    """Any tensor, number, array or nested list of them."""
    if isinstance(x, tuple | list) and any(isinstance(leaf, Tensor) for leaf in leaves_of(x)):
        x = _core.stack(promoted(*x, weak_float=float32), 0)
    elif not isinstance(x, Tensor | Value):
        x = current().graph.constant(Tensor(x, dtype if is_number(x) else None)._contents())
    elif isinstance(x, Number) and dtype is None and x.python_type is float:
        dtype = float32
    value = x if isinstance(x, Value) else x._graph_value()
    return value if dtype is None else _core.cast(value, element_name(dtype))


def promoted(*operands: Any, at_least: type = bool, weak_float: DType | None = None) -> list[Value]:
    """The operands in their common type, which is at least of the kind that `at_least` has."""
    known = [x if is_number(x) else value_of(x) for x in operands]
    tensors = [np.dtype(x.element) for x in known if isinstance(x, Value)]
    numbers = [x.dtype if isinstance(x, Number) else np.dtype(type(x)) for x in known if is_number(x)]
    dtype = common_type(tensors, [*numbers, np.dtype(at_least)])
    for x in known:
        if isinstance(x, Number) and x.python_type is int and dtype.kind in "iu" and dtype != np.int64:
            _core.check(
                value_of(Number.of(value_of(value_of(x, dtype), np.int64)) == x), f"an int is out of bounds for {dtype}"
            )
    return [value_of(x, weak_float if weak_float and not tensors and dtype.kind == "f" else dtype) for x in known]


def as_float(x: Any) -> Value:
    return promoted(x, at_least=float, weak_float=float32)[0]


def size_of(size: Any) -> int | Value:
    """A number that decides a shape."""
    if isinstance(size, Tensor) and size._is_traced and size._graph_value().holds_sizes():
        return size._graph_value()
    return size if isinstance(size, Value) else integer(size, "a shape")


def sizes_of(shape: Any) -> list[int | Value]:
    is_list = isinstance(shape, tuple | list) or (isinstance(shape, Tensor | np.ndarray) and shape.ndim > 0)
    return [size_of(size) for size in (shape if is_list else [shape])]


def integer(number: Any, role: str) -> int:
    if isinstance(number, Tensor) and number._graph_value().constant() is None:
        raise _core.Error(NOT_KNOWN.format(role))
    try:
        return index(number)
    except TypeError as error:
        raise _core.Error(f"{role} needs an integer, not {number!r}") from error


def axes_of(x: Value, axis: Any) -> list[int]:
    """None and () mean every axis."""
    listed = () if axis is None else axis if isinstance(axis, tuple | list) else (axis,)
    return [x.axis(integer(each, "an axis")) for each in listed] or list(range(x.rank))
