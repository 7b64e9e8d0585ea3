"""Parameters: weights, and state that lasts from call to call."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sylvite import _core
from sylvite._dtypes import element_name, float32
from sylvite._tensor import Tensor
from sylvite._trace import ACTIVE, current


class Parameter(Tensor):
    """After a compiled call assigns it, its value stays in that model until something else needs it."""

    __slots__ = ("_compiled_values", "_holder", "_known_type", "_last_compiled", "_shape", "name", "requires_grad")
    _holder: tuple[_core.Model, str] | None

    def __init__(self, default_input: Any, name: str | None = None, requires_grad: bool = True) -> None:
        super().__init__(default_input)
        self.name = name
        self.requires_grad = requires_grad
        self._known_type = self._contents().type()
        self._shape = tuple(self._contents().shape)
        self._compiled_values = 0
        self._last_compiled: _core.Array | None = None

    def _hold(self, array: _core.Array) -> None:
        # It has no key, since a graph takes a parameter by identity.
        self._array, self._is_shared, self._holder = array, True, None

    @property
    def _is_traced(self) -> bool:
        return False

    def _contents(self) -> _core.Array:
        if self._array is None:
            assert self._holder
            model, name = self._holder
            self._array = _core.Array(model.get_state()[name])
        return self._array

    def _count_compiled_values(self) -> int:
        if self._last_compiled is not self._array:
            self._last_compiled = self._array
            self._compiled_values += 1
        return self._compiled_values

    def _graph_value(self) -> _core.Value:
        return current().read(self)

    def _type(self) -> _core.Type:
        return self._known_type

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def data(self) -> Parameter:
        return self

    def value(self) -> Tensor:
        """A snapshot."""
        return self.copy()  # type: ignore[no-any-return]

    def set_data(self, data: Any) -> Parameter:
        """Casts to the parameter's type. The shape must be the same, or that of one number."""
        if ACTIVE.get() is not None:
            from sylvite.ops import assign

            assign(self, data)
            return self
        array = np.asarray(data)
        if array.shape != self.shape and array.size != 1:
            raise _core.Error(f"parameter {self.name!r} has shape {self.shape}, and cannot take {array.shape}")
        filled = array.astype(self.dtype).reshape(self.shape if array.size != 1 else ())
        self._hold(_core.Array(np.broadcast_to(filled, self.shape)))
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Parameter, (self.asnumpy(), self.name, self.requires_grad)

    def __repr__(self) -> str:
        return f"Parameter({self.name!r}, {self._type()})"


def _random(name: str, shape: tuple[int, ...]) -> NDArray[Any]:
    """From NumPy's global generator, so that `np.random.seed` makes it repeatable."""
    fan_in, fan_out = (math.prod(shape[1:]), math.prod(shape[:1] + shape[2:])) if len(shape) > 1 else (1, 1)
    deviations = {"normal": 0.01, "he_normal": (2 / fan_in) ** 0.5, "xavier_normal": (2 / (fan_in + fan_out)) ** 0.5}
    bounds = {"uniform": 0.07, "he_uniform": (6 / fan_in) ** 0.5, "xavier_uniform": (6 / (fan_in + fan_out)) ** 0.5}
    for known in (*deviations, *bounds):
        if known.replace("_", "") == name.replace("_", ""):
            if known in deviations:
                return np.asarray(np.random.normal(0, deviations[known], shape))
            return np.asarray(np.random.uniform(-bounds[known], bounds[known], shape))
    raise _core.Error(f"there is no initializer {name!r}; there are zeros, ones, {', '.join([*deviations, *bounds])}")


def initializer(init: Any, shape: Any = None, dtype: Any = float32) -> Tensor:
    """A tensor from a number, an array, or a name such as "zeros", "ones", "normal" or "xavier_uniform"."""
    if isinstance(init, str):
        init = {"zeros": 0, "zero": 0, "ones": 1, "one": 1}.get(init.lower(), init.lower())
    sizes = np.shape(init) if shape is None else (shape,) if isinstance(shape, int) else tuple(shape)
    array = _random(init, sizes) if isinstance(init, str) else np.asarray(init)
    if array.ndim > 0 and array.squeeze().shape != tuple(size for size in sizes if size != 1):
        raise _core.Error(f"an initial value of shape {array.shape} does not fit {sizes}")
    return Tensor(array.reshape(sizes) if array.ndim else np.full(sizes, array), element_name(dtype))
