"""Tensors: arrays in memory or, while a graph is being built, its values."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

import sylvite
from sylvite import _core
from sylvite._dtypes import DType, element_name
from sylvite._trace import ACTIVE, current

NOT_KNOWN = (
    "{} needs a value that is known when compiling, and this one is known only at run time; "
    "keep it a tensor, or compute it from attributes and shapes"
)


def _method(name: str, *, reflected: bool = False) -> Callable[..., Any]:
    """A method that is the function of this name in `sylvite.ops`."""

    def call(self: Tensor, *arguments: Any, **named: Any) -> Any:
        function = getattr(sylvite.ops, name)
        return function(arguments[0], self) if reflected else function(self, *arguments, **named)

    return call


def _comparison(name: str) -> Callable[[Tensor, Any], Any]:
    compare = _method(name)
    return lambda self, other: NotImplemented if other is None or isinstance(other, str) else compare(self, other)


def _spread(name: str) -> Callable[..., Any]:
    """A method that takes a shape or axes either as one tuple or as its items."""
    call = _method(name)
    return lambda self, *items: call(self, items[0] if items and isinstance(items[0], tuple | list) else items)


class Tensor:
    """`Tensor(data, dtype)` copies its data. Python floats become float32, and NumPy arrays keep their type."""

    __slots__ = ("_array", "_is_shared", "_key", "_scope", "_value")
    # NumPy then leaves `array + tensor` to this class.
    __array_priority__ = 100

    _array: _core.Array | None
    _value: _core.Value
    _scope: object
    _key: bytes

    def __init__(self, data: Any, dtype: Any = None) -> None:
        if isinstance(data, Tensor):
            data = data.asnumpy()
        try:
            array = np.asarray(data, None if dtype is None else element_name(dtype))
        except (ValueError, TypeError, OverflowError) as error:
            raise _core.Error(f"cannot make a tensor from this {type(data).__name__}: {error}") from error
        if dtype is None and array.dtype == np.float64 and not isinstance(data, np.ndarray | np.generic):
            array = array.astype(np.float32)
        self._hold(_core.Array(array))

    def _hold(self, array: _core.Array) -> None:
        self._array = array
        self._key = array.key()
        self._is_shared = False

    @staticmethod
    def _of_array(array: _core.Array) -> Tensor:
        tensor = object.__new__(Tensor)
        tensor._hold(array)
        return tensor

    @classmethod
    def _of_value(cls, value: _core.Value) -> Any:
        tensor = object.__new__(cls)
        tensor._array = None
        tensor._value = value
        tensor._scope = current().scopes[-1]
        return tensor

    @property
    def _is_traced(self) -> bool:
        return self._array is None

    def _contents(self) -> _core.Array:
        array = self._array or self._graph_value().constant()
        if array is None:
            raise _core.Error(NOT_KNOWN.format("this"))
        return array

    def _graph_value(self) -> _core.Value:
        trace = current()
        if self._array is None:
            if self._scope not in trace.scopes:
                raise _core.Error(
                    "this tensor was made in a branch, a loop or a call that has ended; return it from there"
                )
            return self._value
        if not trace.eager:
            if not self._is_shared:
                # No array that asnumpy gave out may change what the graph holds.
                self._array, self._is_shared = self._array.copy(), True
            trace.guards.attribute(self, "_array")
        return trace.graph.constant(self._array)

    def _type(self) -> _core.Type:
        return self._array.type() if self._array else self._graph_value().type()

    def asnumpy(self) -> NDArray[Any]:
        """The elements. The array shares their memory, unless a graph has taken them as a constant."""
        if (trace := ACTIVE.get()) is not None and not trace.eager and (known := self._graph_value().constant()):
            return known.copy().numpy()
        if trace is not None and not trace.eager:
            raise _core.Error(NOT_KNOWN.format("this"))
        return (self._contents().copy() if self._is_shared else self._contents()).numpy()

    @property
    def dtype(self) -> DType:
        return np.dtype(self._type().element)

    @property
    def shape(self) -> tuple[Any, ...]:
        """In a graph with symbolic sizes, those are numbers that are known at run time."""
        if self._array:
            return tuple(self._array.shape)
        from sylvite._number import Number

        return tuple(size if isinstance(size, int) else Number.of(size) for size in self._graph_value().sizes())

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> Any:
        return math.prod(self.shape)

    @property
    def T(self) -> Any:
        return self.transpose()

    def _known_number(self) -> Any:
        if self.size != 1:
            raise _core.Error(f"only a tensor of one element is a number, and this one is {self._type()}")
        return self.asnumpy().item()

    def item(self) -> Any:
        """In a graph, a number that is known at run time."""
        if ACTIVE.get() is None:
            return self._known_number()
        from sylvite._number import Number

        wide = {"b": "bool", "f": "float64"}.get(self.dtype.kind, "int64")
        return Number.of(_core.reshape(_core.cast(self._graph_value(), wide), []))

    def tolist(self) -> Any:
        return self.asnumpy().tolist()

    def _check_truth(self) -> None:
        if str(self._type()).partition("[")[2] not in ("]", "1]"):
            raise _core.Error(f"only shapes () and (1,) have a truth value, not {self._type()}; use .any() or .all()")

    def __bool__(self) -> bool:
        self._check_truth()
        return bool(self._known_number())

    def __int__(self) -> int:
        return int(self._known_number())

    def __float__(self) -> float:
        return float(self._known_number())

    def __index__(self) -> int:
        if self.dtype.kind == "f":
            raise TypeError(f"a tensor of {self.dtype} is not an integer")
        return int(self)

    def __len__(self) -> Any:
        if not self.shape:
            raise _core.Error("a tensor of shape () has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Tensor]:
        return iter([self[position] for position in range(len(self))])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.asnumpy(), dtype, copy=copy or None)

    def __setitem__(self, key: Any, value: Any) -> None:
        self._hold(sylvite.ops.with_items(self, key, value)._contents())

    def __reduce__(self) -> tuple[Any, ...]:
        return Tensor, (self.asnumpy(),)

    def __repr__(self) -> str:
        if self._is_traced:
            return "Tensor(in a graph)"
        return f"Tensor({np.array2string(self._contents().numpy(), separator=', ', prefix='Tensor(')}, {self.dtype})"

    __hash__ = object.__hash__
    __getitem__ = _method("items")
    __neg__, __abs__, __invert__, __pos__ = map(_method, ("neg", "abs", "logical_not", "identity"))
    __add__, __radd__ = _method("add"), _method("add", reflected=True)
    __sub__, __rsub__ = _method("sub"), _method("sub", reflected=True)
    __mul__, __rmul__ = _method("mul"), _method("mul", reflected=True)
    __truediv__, __rtruediv__ = _method("div"), _method("div", reflected=True)
    __floordiv__, __rfloordiv__ = _method("floor_div"), _method("floor_div", reflected=True)
    __mod__, __rmod__ = _method("floor_mod"), _method("floor_mod", reflected=True)
    __pow__, __rpow__ = _method("pow"), _method("pow", reflected=True)
    __matmul__, __rmatmul__ = _method("matmul"), _method("matmul", reflected=True)
    __and__ = __rand__ = _method("logical_and")
    __or__ = __ror__ = _method("logical_or")
    __xor__ = __rxor__ = _method("logical_xor")
    __lt__, __le__, __gt__, __ge__ = map(_method, ("less", "less_equal", "greater", "greater_equal"))
    __eq__, __ne__ = _comparison("equal"), _comparison("not_equal")

    reshape = view = _spread("reshape")
    transpose = permute = _spread("transpose")
    astype = to = _method("cast")
    copy = _method("identity")
    flatten = _method("ravel")
    unsqueeze = expand_dims = _method("expand_dims")
    clip = clamp = _method("clip")
    abs, exp, log, sqrt, tanh, sigmoid = map(_method, ("abs", "exp", "log", "sqrt", "tanh", "sigmoid"))
    floor, ceil, round, square, pow = map(_method, ("floor", "ceil", "round", "square", "pow"))
    sum, mean, prod, all, any = map(_method, ("sum", "mean", "prod", "all", "any"))
    max, min, argmax, argmin = map(_method, ("amax", "amin", "argmax", "argmin"))
    squeeze, swapaxes, broadcast_to, tile = map(_method, ("squeeze", "swapaxes", "broadcast_to", "tile"))
    split, matmul, masked_fill = map(_method, ("split", "matmul", "masked_fill"))
