"""`x[key]` and `x[key] = value`, as in NumPy. Indices and the bounds of slices may be known only at run time."""

import math
from typing import Any

from sylvite import _core
from sylvite._dtypes import bool_, int64
from sylvite._number import weighted_sum
from sylvite._tensor import Tensor
from sylvite._trace import current
from sylvite.ops._arithmetic import select
from sylvite.ops._base import Value, integer, primitive, size_of, value_of
from sylvite.ops._shapes import arange

FAR = 2**62


def _parts(x: Value, key: Any) -> list[Any]:
    """A slice or an index value for each axis, with None where a new axis goes."""
    parts = list(key) if isinstance(key, tuple) else [key]
    ellipses = [position for position, part in enumerate(parts) if part is ...] or [len(parts)]
    missing = x.rank - sum(part is not None and part is not ... for part in parts)
    if missing < 0 or len(ellipses) > 1:
        raise _core.Error(f"too many indices for {x.type()}")
    parts[ellipses[0] : ellipses[0] + 1] = [slice(None)] * missing
    parts = [part if part is None or isinstance(part, slice) else value_of(part) for part in parts]
    for index in (part for part in parts if isinstance(part, Value)):
        if "int" not in index.element:
            way_out = "; a mask would make the size depend on the data, so use ops.select" * (index.element == "bool")
            raise _core.Error(f"an index is an integer, not {index.type()}{way_out}")
    return [value_of(part, int64) if isinstance(part, Value) and part.element != "int32" else part for part in parts]


def _is_known(bound: Any) -> bool:
    value = bound._graph_value() if isinstance(bound, Tensor) else None
    return value is None or value.holds_sizes() or value.constant() is not None


def _sliced(x: Value, axis: int, part: slice) -> Value:
    step = 1 if part.step is None else integer(part.step, "a slice's step")
    if _is_known(part.start) and _is_known(part.stop):
        ends = (0, FAR) if step > 0 else (FAR, -FAR)
        start, stop = (
            end if bound is None else size_of(bound) for bound, end in zip((part.start, part.stop), ends, strict=True)
        )
        return _core.slice_range(x, axis, start, stop, step)
    is_bounded = part.start is not None and part.stop is not None and step != 0
    distance = weighted_sum((1, part.stop), (-1, part.start)) if is_bounded else {}
    if list(distance) != [None]:
        raise _core.Error("this slice's length is not known when compiling; write it like x[i : i + 4]")
    positions = arange(0, distance[None], step) + part.start
    # NumPy would cut the slice short, and its shape cannot change here.
    size = Tensor._of_value(x).shape[axis]
    is_whole = ((positions >= 0) & (positions < size)).all() & (part.stop >= 0)
    _core.check(
        _core.reshape(value_of(is_whole), []), "a slice with run-time bounds must lie within its axis, from 0 up"
    )
    return _core.take(x, value_of(positions), axis)


def _picked_together(x: Value, indices: dict[int, Value], adjacent: bool) -> Value:
    """The indices broadcast against each other, and their axes become one that a single gather picks from."""
    sizes, graph = Tensor._of_value(x).shape, current().graph
    flat: Any = 0
    for axis, index in indices.items():
        flat = flat * sizes[axis] + Tensor._of_value(_core.take(graph.iota(size_of(sizes[axis])), index, 0))
    others = [axis for axis in range(x.rank) if axis not in indices]
    place = min(indices) if adjacent else 0
    shape = [sizes[axis] for axis in others]
    shape.insert(place, math.prod(sizes[axis] for axis in indices))
    merged = _core.reshape(_core.transpose(x, [*others[:place], *indices, *others[place:]]), list(map(size_of, shape)))
    return _core.take(merged, value_of(flat), place)


def _selected(x: Value, parts: list[Any]) -> Value:
    x = _core.unsqueeze(x, [axis for axis, part in enumerate(parts) if part is None])
    for axis, part in enumerate(parts):
        if isinstance(part, slice):
            x = _sliced(x, axis, part)
    indices = {axis: part for axis, part in enumerate(parts) if isinstance(part, Value)}
    arrays = sum(index.rank > 0 for index in indices.values())
    adjacent = not indices or max(indices) - min(indices) < len(indices)
    if arrays > 1 or (arrays == 1 and not adjacent):
        return _picked_together(x, indices, adjacent)
    for axis, index in reversed(indices.items()):
        x = _core.take(x, index, axis)
    return x


@primitive
def items(x: Any, key: Any) -> Value:
    value = value_of(x)
    return _selected(value, _parts(value, key))


def _replaced(x: Value, parts: list[Any], new: Value, axis: int) -> Value:
    """Axis by axis: takes the part out, replaces within it, and puts it back. `new` has all of the axes."""
    if axis == len(parts):
        return new
    part = parts[axis]
    if isinstance(part, slice) and part.start is part.stop is part.step is None:
        return _replaced(x, parts, new, axis + 1)
    positions = _selected(current().graph.iota(x.sizes()[axis]), [part])
    if isinstance(part, slice) and part.step is None and _is_known(part.start) and _is_known(part.stop):
        before = _sliced(x, axis, slice(0 if part.start is None else part.start))
        inner = _replaced(_sliced(x, axis, part), parts, new, axis + 1)
        end = Tensor._of_value(before).shape[axis] + Tensor._of_value(inner).shape[axis]
        return _core.concat([before, inner, _sliced(x, axis, slice(end, None))], axis)
    inner = _replaced(_core.take(x, _core.reshape(positions, [-1]), axis), parts, new, axis + 1)
    rows = _core.put(_core.swap_axes(x, 0, axis), _core.reshape(positions, [-1, 1]), _core.swap_axes(inner, 0, axis))
    return _core.swap_axes(rows, 0, axis)


@primitive
def with_items(x: Any, key: Any, value: Any) -> Any:
    """What `x` is after `x[key] = value`."""
    old = value_of(x)
    new = value_of(value, old.element)
    if hasattr(key, "dtype") and key.dtype == bool_:
        if any(size != 1 for size in new.sizes()):
            raise _core.Error("a mask can only be assigned one number; use ops.select")
        mask = value_of(key)
        return select(_core.unsqueeze(mask, list(range(mask.rank, old.rank))), _core.reshape(new, []), old)
    parts = _parts(old, key)
    place = _selected(old, parts)
    new = _core.broadcast_like(_core.squeeze(new, list(range(new.rank - place.rank))), place.type())
    if any(isinstance(part, Value) and part.rank > 0 for part in parts):
        flat = _core.reshape(old, [-1])
        positions = _selected(_core.reshape(current().graph.iota(flat.sizes()[0]), old.sizes()), parts)
        return _core.reshape(_core.put(flat, _core.unsqueeze(positions, [-1]), new), old.sizes())
    kept = [part for part in parts if not isinstance(part, Value)]
    new = _core.squeeze(new, [axis for axis, part in enumerate(kept) if part is None])
    parts = [part for part in parts if part is not None]
    return _replaced(
        old, parts, _core.unsqueeze(new, [axis for axis, part in enumerate(parts) if isinstance(part, Value)]), 0
    )


@primitive
def gather(x: Any, indices: Any, axis: int = 0) -> Value:
    return _core.take(value_of(x), value_of(indices), integer(axis, "an axis"))


@primitive
def gather_nd(x: Any, indices: Any) -> Value:
    return _core.take_rows(value_of(x), value_of(indices), 0)


@primitive
def gather_elements(x: Any, dim: int, index: Any) -> Value:
    return _core.take_along(value_of(x), value_of(index), integer(dim, "an axis"))


@primitive
def tensor_scatter_update(x: Any, indices: Any, updates: Any) -> Value:
    value = value_of(x)
    return _core.put(value, value_of(indices), value_of(updates, value.element))


def slice_by_size(x: Any, begin: Any, size: Any) -> Any:
    """A size of -1 reaches the end."""
    ends = [
        None if isinstance(count, int) and count == -1 else start + count
        for start, count in zip(begin, size, strict=True)
    ]
    return x[tuple(map(slice, begin, ends))]


def strided_slice(x: Any, begin: Any, end: Any, strides: Any) -> Any:
    return x[tuple(map(slice, begin, end, strides))]
