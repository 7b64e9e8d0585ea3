"""Operators that make tensors or move their elements."""

import math
from typing import Any

from sylvite import _core
from sylvite._dtypes import float32, int64
from sylvite._trace import current
from sylvite.ops._arithmetic import equal
from sylvite.ops._base import Value, axes_of, integer, primitive, promoted, size_of, sizes_of, value_of


def _integers(numbers: Any) -> list[int]:
    return [integer(each, "an axis") for each in (numbers if isinstance(numbers, tuple | list) else [numbers])]


def shape(x: Any) -> Any:
    return x.shape


def rank(x: Any) -> Any:
    return x.ndim


def size(x: Any) -> Any:
    return x.size


def dtype(x: Any) -> Any:
    return x.dtype


@primitive
def reshape(x: Any, shape: Any) -> Value:
    return _core.reshape(value_of(x), sizes_of(shape))


def ravel(x: Any, order: str = "C", *, start_dim: int = 0, end_dim: int = -1) -> Any:
    if order != "C":
        raise _core.Error('tensors flatten in order "C" only')
    sizes = x.shape or (1,)
    end = end_dim % len(sizes) + 1
    return reshape(x, (*sizes[:start_dim], math.prod(sizes[start_dim:end]), *sizes[end:]))


def flatten(x: Any, order: str = "C", *, start_dim: int = 1, end_dim: int = -1) -> Any:
    """Keeps the first axis."""
    return ravel(x, order, start_dim=start_dim, end_dim=end_dim)


@primitive
def transpose(x: Any, axes: Any = ()) -> Value:
    value = value_of(x)
    return _core.transpose(value, _integers(axes) or list(reversed(range(value.rank))))


@primitive
def swapaxes(x: Any, axis0: int, axis1: int) -> Value:
    return _core.swap_axes(value_of(x), *_integers([axis0, axis1]))


@primitive
def expand_dims(x: Any, axis: Any) -> Value:
    return _core.unsqueeze(value_of(x), _integers(axis))


@primitive
def squeeze(x: Any, axis: Any = None) -> Value:
    value = value_of(x)
    ones = [position for position, each in enumerate(value.sizes()) if each == 1]
    return _core.squeeze(value, ones if axis is None or axis == () else _integers(axis))


@primitive
def broadcast_to(x: Any, shape: Any) -> Value:
    """A size of -1 stays as it is."""
    value, sizes = value_of(x), sizes_of(shape)
    own = [1] * (len(sizes) - value.rank) + value.sizes()
    return _core.broadcast(value, [own[axis] if each == -1 else each for axis, each in enumerate(sizes)])


@primitive
def tile(x: Any, multiples: Any) -> Value:
    value, repeats = value_of(x), sizes_of(multiples)
    return _core.tile(
        _core.unsqueeze(value, list(range(len(repeats) - value.rank))), [1] * (value.rank - len(repeats)) + repeats
    )


@primitive
def flip(x: Any, dims: Any) -> Value:
    return _core.flip(value_of(x), _integers(dims))


@primitive
def concat(tensors: Any, axis: int = 0) -> Value:
    return _core.concat(promoted(*tensors), integer(axis, "an axis"))


@primitive
def stack(tensors: Any, axis: int = 0) -> Value:
    return _core.stack(promoted(*tensors, weak_float=float32), integer(axis, "an axis"))


@primitive
def split(x: Any, split_size_or_sections: Any, axis: int = 0) -> tuple[Value, ...]:
    """Into pieces of one size, of which the last may be smaller, or of the listed sizes."""
    value, sizes = value_of(x), split_size_or_sections
    [along] = axes_of(value, axis)
    if not isinstance(sizes, tuple | list):
        total, each = integer(x.shape[along], "the number of pieces"), integer(sizes, "a size")
        sizes = [min(each, total - start) for start in range(0, total, each)]
    return tuple(_core.split(value, along, sizes_of(sizes)))


def split_evenly(x: Any, axis: int = 0, output_num: int = 1) -> Any:
    return split(x, [x.shape[axis] // output_num] * output_num, axis)


def unstack(x: Any, axis: int = 0) -> Any:
    return tuple(squeeze(piece, axis) for piece in split(x, 1, axis))


@primitive
def pad_axes(x: Any, paddings: Any, mode: str = "constant", value: Any = 0) -> Value:
    """`paddings` has a pair for each axis."""
    given, borders = value_of(x), {"reflect": 0, "replicate": 1, "circular": 2}
    before, after = (sizes_of([pair[side] for pair in paddings]) for side in (0, 1))
    if mode.lower() == "constant":
        return _core.pad(given, before, after, value_of(value or 0, given.element))
    if mode.lower() not in borders:
        raise _core.Error(f"there is no padding mode {mode!r}; there are constant, {', '.join(borders)}")
    return _core.mirror(given, before, after, borders[mode.lower()])


def pad(x: Any, padding: Any, mode: str = "constant", value: Any = 0) -> Any:
    """`padding` is flat, and starts with the last axis."""
    pairs = list(zip(padding[::2], padding[1::2], strict=True))
    return pad_axes(x, [(0, 0)] * (x.ndim - len(pairs)) + pairs[::-1], mode, value)


@primitive
def full(size: Any, fill_value: Any, dtype: Any = None) -> Value:
    return _core.broadcast(value_of(fill_value, dtype), sizes_of(size))


def fill(dtype: Any, shape: Any, value: Any) -> Any:
    return full(shape, value, dtype)


def zeros(size: Any, dtype: Any = float32) -> Any:
    return full(size, 0, dtype)


def ones(size: Any, dtype: Any = float32) -> Any:
    return full(size, 1, dtype)


def zeros_like(x: Any, dtype: Any = None) -> Any:
    return full(x.shape, 0, dtype or x.dtype)


def ones_like(x: Any, dtype: Any = None) -> Any:
    return full(x.shape, 1, dtype or x.dtype)


@primitive
def arange(start: Any, end: Any = None, step: Any = 1, *, dtype: Any = None) -> Value:
    first, last = (0, start) if end is None else (start, end)
    count = -((first - last) // step)
    if isinstance(count, int | float):
        count = max(int(count), 0)
    else:
        # A quotient stays a symbolic size only if it cannot be negative.
        count = size_of(((last - first) * (step // abs(step)) + abs(step) - 1).clip(0) // abs(step))
    is_whole = not any(isinstance(number, float) for number in (first, last, step))
    positions = value_of(current().graph.iota(count), int64 if is_whole else "float64")
    numbers = positions * value_of(step, positions.element) + value_of(first, positions.element)
    return value_of(numbers, dtype or (int64 if is_whole else float32))


@primitive
def one_hot(indices: Any, depth: Any, on_value: Any = 1, off_value: Any = 0, axis: int = -1) -> Value:
    hot = _core.one_hot(value_of(indices), size_of(depth), integer(axis, "an axis"))
    return _core.map("select", [hot, *promoted(on_value, off_value, weak_float=float32)])


def eye(n: Any, m: Any = None, dtype: Any = float32) -> Any:
    return equal(expand_dims(arange(n), 1), arange(n if m is None else m)).astype(dtype)


@primitive
def tril(x: Any, diagonal: Any = 0) -> Value:
    return _core.triangle(value_of(x), value_of(diagonal, int64), False)


@primitive
def triu(x: Any, diagonal: Any = 0) -> Value:
    return _core.triangle(value_of(x), value_of(diagonal, int64), True)
