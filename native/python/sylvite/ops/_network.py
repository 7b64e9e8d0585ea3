"""Products, windows, norms and recurrent layers, as functions of their weights."""

from typing import Any

from sylvite import _core
from sylvite.ops._arithmetic import add
from sylvite.ops._base import Value, integer, primitive, promoted, value_of
from sylvite.ops._shapes import reshape, swapaxes


def per_axis(setting: Any, count: int) -> list[int]:
    """One number for every axis, or one for each. MindSpore also writes leading ones for the batch and the channels."""
    numbers = list(setting)[-count:] if isinstance(setting, tuple | list) else [setting]
    if len(numbers) not in (1, count):
        raise _core.Error(f"{setting!r} does not fit {count} spatial axes")
    return [integer(number, "a window") for number in numbers] * (count // len(numbers))


def _window(
    count: int, stride: Any, pad_mode: str, padding: Any, dilation: Any = 1, ceil: bool = False
) -> _core.Window:
    """`padding` is one number, one for each axis, or a pair for each: top, bottom, left, right."""
    has_pairs = isinstance(padding, tuple | list) and len(padding) == 2 * count
    before, after = (per_axis(padding[side::2] if has_pairs else padding, count) for side in (0, 1))
    if pad_mode.lower() not in ("same", "valid", "pad"):
        raise _core.Error(f'pad_mode is "same", "valid" or "pad", not {pad_mode!r}')
    if pad_mode.lower() != "pad" and any(before + after):
        raise _core.Error(f'padding needs pad_mode="pad", not {pad_mode!r}')
    return _core.Window(
        per_axis(stride, count), per_axis(dilation, count), before, after, pad_mode.lower() == "same", ceil
    )


@primitive
def matmul(x: Any, y: Any) -> Value:
    a, b = promoted(x, y)
    return _core.cast(_core.matmul(a, b), a.element)


def matmul_transposed(x: Any, y: Any, transpose_a: bool = False, transpose_b: bool = False) -> Any:
    return matmul(swapaxes(x, -1, -2) if transpose_a else x, swapaxes(y, -1, -2) if transpose_b else y)


def dense(x: Any, weight: Any, bias: Any = None) -> Any:
    """`weight` is [outputs, inputs]."""
    product = matmul_transposed(x, weight, transpose_b=True)
    return product if bias is None else add(product, bias)


def bias_add(x: Any, bias: Any) -> Any:
    return add(x, reshape(bias, (-1,) + (1,) * (x.ndim - 2)))


@primitive
def conv(
    x: Any,
    weight: Any,
    bias: Any = None,
    stride: Any = 1,
    pad_mode: str = "valid",
    padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
) -> Value:
    """Over as many spatial axes as the weights have. "same" puts an odd pad at the bottom and the right."""
    given, weights, *biases = promoted(x, weight, *([] if bias is None else [bias]), at_least=float)
    window = _window(weights.rank - 2, stride, pad_mode, padding, dilation)
    return _core.conv(given, weights, biases[0] if biases else None, window, groups)


@primitive
def max_pool(
    x: Any,
    kernel_size: Any = 1,
    strides: Any = 1,
    pad_mode: str = "valid",
    padding: Any = 0,
    dilation: Any = 1,
    ceil_mode: bool = False,
) -> Value:
    value = value_of(x)
    count = value.rank - 2
    return _core.max_pool(
        value, per_axis(kernel_size, count), _window(count, strides, pad_mode, padding, dilation, ceil_mode)
    )


@primitive
def avg_pool(
    x: Any,
    kernel_size: Any = 1,
    strides: Any = 1,
    pad_mode: str = "valid",
    padding: Any = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Value:
    """The padding of "same" never counts."""
    value = value_of(x)
    count = value.rank - 2
    window = _window(count, strides, pad_mode, padding, ceil=ceil_mode)
    return _core.average_pool(
        value, per_axis(kernel_size, count), window, count_include_pad and pad_mode.lower() == "pad"
    )


@primitive
def batch_norm(x: Any, running_mean: Any, running_var: Any, weight: Any, bias: Any, eps: float = 1e-5) -> Value:
    given, scale, shift, mean, variance = promoted(x, weight, bias, running_mean, running_var, at_least=float)
    return _core.batch_norm(given, scale, shift, mean, variance, float(eps))


@primitive
def layer_norm_from(x: Any, gamma: Any, beta: Any, axis: int, epsilon: float) -> Value:
    given, scale, shift = promoted(x, gamma, beta, at_least=float)
    return _core.layer_norm(given, scale, shift, axis, float(epsilon))[0]


@primitive
def recurrent(x: Any, weights: Any, biases: Any, initial: Any, lengths: Any, reverse: bool) -> tuple[Value, ...]:
    """One direction of an LSTM (gates i, f, g, o; two initial states) or a GRU (gates r, z, n; one)."""
    given = value_of(x)
    order = (0, 3, 1, 2) if len(initial) == 2 else (1, 0, 2)

    def in_onnx_order(tensor: Any) -> Value:
        gates = _core.split(value_of(tensor, given.element), 0, [tensor.shape[0] // len(order)] * len(order))
        return _core.concat([gates[gate] for gate in order], 0)

    states = [value_of(state, given.element) for state in initial]
    weights, biases = ([in_onnx_order(tensor) for tensor in tensors] for tensors in (weights, biases))
    return tuple(
        _core.recurrent(
            len(initial) == 2, given, weights, biases, states, None if lengths is None else value_of(lengths), reverse
        )
    )
