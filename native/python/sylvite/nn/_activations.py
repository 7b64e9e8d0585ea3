"""Layers without weights."""

from typing import Any

from sylvite import ops
from sylvite._core import Error
from sylvite.nn._cell import Cell


class _Applied(Cell):
    """Calls its operator."""

    operator: Any

    def construct(self, x: Any) -> Any:
        return self.operator(x)


def _layer(name: str, function: Any) -> type[Cell]:
    return type(name, (_Applied,), {"operator": staticmethod(function), "__module__": "sylvite.nn._activations"})


ReLU, ReLU6 = _layer("ReLU", ops.relu), _layer("ReLU6", ops.relu6)
Sigmoid, Tanh, SiLU = _layer("Sigmoid", ops.sigmoid), _layer("Tanh", ops.tanh), _layer("SiLU", ops.silu)
HSigmoid, HSwish = _layer("HSigmoid", ops.hardsigmoid), _layer("HSwish", ops.hardswish)
Softplus, Softsign = _layer("Softplus", ops.softplus), _layer("Softsign", ops.softsign)
Identity = _layer("Identity", ops.identity)


class Dropout(_Applied):
    """Does nothing, as in any inference."""

    operator = staticmethod(ops.identity)

    def __init__(self, keep_prob: float = 0.5, p: float | None = None, dtype: Any = None) -> None:
        pass


class Softmax(Cell):
    def __init__(self, axis: Any = -1) -> None:
        self.axis = axis

    def construct(self, x: Any) -> Any:
        return ops.softmax(x, self.axis)


class LogSoftmax(Softmax):
    def construct(self, x: Any) -> Any:
        return ops.log_softmax(x, self.axis)


class LeakyReLU(Cell):
    def __init__(self, alpha: float = 0.2) -> None:
        self.alpha = alpha

    def construct(self, x: Any) -> Any:
        return ops.leaky_relu(x, self.alpha)


class ELU(Cell):
    def __init__(self, alpha: float = 1.0) -> None:
        self.alpha = alpha

    def construct(self, x: Any) -> Any:
        return ops.elu(x, self.alpha)


class GELU(Cell):
    def __init__(self, approximate: bool = True) -> None:
        self.approximate = approximate

    def construct(self, x: Any) -> Any:
        return ops.gelu(x, "tanh" if self.approximate else "none")


class Flatten(Cell):
    def __init__(self, start_dim: int = 1, end_dim: int = -1) -> None:
        self.start_dim, self.end_dim = start_dim, end_dim

    def construct(self, x: Any) -> Any:
        return ops.flatten(x, start_dim=self.start_dim, end_dim=self.end_dim)


def get_activation(name: str) -> Cell:
    layers = (
        ReLU,
        ReLU6,
        Sigmoid,
        Tanh,
        SiLU,
        HSigmoid,
        HSwish,
        Softplus,
        Softsign,
        Softmax,
        LogSoftmax,
        LeakyReLU,
        ELU,
        GELU,
    )
    by_name = {layer.__name__.lower(): layer for layer in layers}
    if name.lower() not in by_name:
        raise Error(f"there is no activation {name!r}; there are {', '.join(by_name)}")
    return by_name[name.lower()]()
