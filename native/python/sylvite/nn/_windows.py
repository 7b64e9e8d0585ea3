"""Convolution and pooling."""

from typing import Any

from sylvite import ops
from sylvite._core import Error
from sylvite._dtypes import float32
from sylvite.nn._cell import Cell
from sylvite.nn._layers import weight
from sylvite.ops._network import per_axis


class _Convolution(Cell):
    axes: int

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any,
        stride: Any = 1,
        pad_mode: str = "same",
        padding: Any = 0,
        dilation: Any = 1,
        group: int = 1,
        has_bias: bool = False,
        weight_init: Any = "normal",
        bias_init: Any = "zeros",
        dtype: Any = float32,
    ) -> None:
        if in_channels % group or out_channels % group:
            raise Error(f"{group} groups do not divide {in_channels} and {out_channels} channels")
        self.weight = weight(
            weight_init, out_channels, in_channels // group, *per_axis(kernel_size, self.axes), dtype=dtype
        )
        self.bias = weight(bias_init, out_channels, dtype=dtype) if has_bias else None
        self.stride, self.pad_mode, self.padding, self.dilation, self.group = stride, pad_mode, padding, dilation, group

    def construct(self, x: Any) -> Any:
        return ops.conv(x, self.weight, self.bias, self.stride, self.pad_mode, self.padding, self.dilation, self.group)


class Conv1d(_Convolution):
    axes = 1


class Conv2d(_Convolution):
    axes = 2


class MaxPool2d(Cell):
    def __init__(
        self,
        kernel_size: Any = 1,
        stride: Any = 1,
        pad_mode: str = "valid",
        padding: Any = 0,
        dilation: Any = 1,
        *,
        ceil_mode: bool = False,
    ) -> None:
        self.kernel_size, self.stride, self.pad_mode, self.padding = kernel_size, stride, pad_mode, padding
        self.dilation, self.ceil_mode = dilation, ceil_mode

    def construct(self, x: Any) -> Any:
        return ops.max_pool(
            x, self.kernel_size, self.stride, self.pad_mode, self.padding, self.dilation, self.ceil_mode
        )


class AvgPool2d(Cell):
    def __init__(
        self,
        kernel_size: Any = 1,
        stride: Any = 1,
        pad_mode: str = "valid",
        padding: Any = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
    ) -> None:
        self.kernel_size, self.stride, self.pad_mode, self.padding = kernel_size, stride, pad_mode, padding
        self.ceil_mode, self.count_include_pad = ceil_mode, count_include_pad

    def construct(self, x: Any) -> Any:
        return ops.avg_pool(
            x, self.kernel_size, self.stride, self.pad_mode, self.padding, self.ceil_mode, self.count_include_pad
        )


class AdaptiveAvgPool2d(Cell):
    def __init__(self, output_size: Any) -> None:
        self.output_size = per_axis(output_size, 2)

    def construct(self, x: Any) -> Any:
        if self.output_size == [1, 1]:
            return x.mean((-2, -1), True)
        for axis, count in zip((-1, -2), self.output_size[::-1], strict=True):
            size, rest = x.shape[axis], (slice(None),) * (-1 - axis)
            windows = [x[(..., slice(i * size // count, -(-(i + 1) * size // count)), *rest)] for i in range(count)]
            x = ops.concat([window.mean(axis, True) for window in windows], axis)
        return x
