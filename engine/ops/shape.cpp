#include "engine/ops/shape.h"

#include <algorithm>

#include "engine/ir/format.h"
#include "engine/ops/fold.h"

namespace sylvite {
namespace {

void need_one_for_each_axis(Value x, const Shape& list, std::string_view what) {
  if (std::ssize(list) != x.rank()) fail("{} {} do not fit {}", what, bracketed(list), x.type());
}

/// The position that Python's slicing means, within [low, high].
Dim clamp_position(const Dim& position, const Dim& size, const Dim& low, const Dim& high) {
  // Exporters write "to the end" as a huge number.
  if (position.is_constant() && position.value() >= size_limit) return high;
  if (position.is_constant() && position.value() <= -size_limit) return minimum(low, high);
  return minimum(maximum(position + size * is_less(position, 0), low), high);
}

/// Where each position of a padded axis reads from.
Value border_sources(Graph& graph, const Dim& size, const Dim& before, const Dim& after, Border border) {
  const Value position = iota(graph, before + size + after) - dim_value(graph, before);
  if (border == Border::edge) return position;  // A gather clamps.
  const Value period = dim_value(graph, border == Border::wrap ? size : maximum(2 * size - 2, 1));
  const Value remainder = position - position / period * period;
  if (border == Border::wrap) return select(less(remainder, 0), remainder + period, remainder);
  return minimum(abs(remainder), period - abs(remainder));
}

}  // namespace

Value shape_of(Value x) { return dims(x.graph(), x.shape(), {Element::int64, {x.rank()}}); }

Value full(Graph& graph, const Shape& shape, const Scalar& value) {
  return broadcast(constant(graph, Tensor(value)), shape);
}

Value zeros(Graph& graph, const Type& type) { return full(graph, type.shape, Scalar::integer(type.element, 0)); }

Value truth(Graph& graph, bool holds) { return full(graph, {}, Scalar::integer(Element::boolean, holds ? 1 : 0)); }

Value reshape_with_rest(Value x, Shape shape) {
  const auto open = std::ranges::find(shape, Dim(-1));
  if (open == shape.end()) return reshape(x, shape);
  // Sizes on both sides cancel first, which also works when they are zero.
  Shape total = x.shape();
  Dim others = 1;
  for (const Dim& size : shape) {
    if (&size == &*open) continue;
    if (size == -1) fail("the shape {} has more than one -1", bracketed(shape));
    const auto twin = std::ranges::find(total, size);
    if (twin == total.end()) others = others * size;
    if (twin != total.end()) total.erase(twin);
  }
  const Dim rest = floor_divide(product(total), others);
  if (is_equal(rest * others, product(total)) == 0)
    fail("cannot reshape {} to {}", bracketed(x.shape()), bracketed(shape));
  *open = rest;
  return reshape(x, shape);
}

Value squeeze(Value x, const Ints& axes) {
  const Ints dropped = resolve_axes(x, axes);
  Shape expected = x.shape();
  Shape kept;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (std::ranges::count(dropped, axis) > 0) {
      expected[axis] = 1;
    } else {
      kept.push_back(x.size(axis));
    }
  }
  return reshape(expect_shape(x, expected, "the squeezed tensor"), kept);
}

Value unsqueeze(Value x, Ints axes) {
  const int64_t rank = x.rank() + std::ssize(axes);
  for (int64_t& axis : axes) axis += axis < 0 ? rank : 0;
  std::ranges::sort(axes);
  Shape shape = x.shape();
  for (const int64_t axis : axes) {
    if (axis < 0 || axis > std::ssize(shape) || std::ranges::count(axes, axis) > 1) {
      fail("cannot add the axes {} to {}", bracketed(axes), x.type());
    }
    shape.insert(shape.begin() + axis, 1);
  }
  return reshape(x, shape);
}

Value flatten(Value x, int64_t axis) {
  const auto middle = x.shape().begin() + (axis == x.rank() ? axis : x.axis(axis));
  return reshape(x, {product({x.shape().begin(), middle}), product({middle, x.shape().end()})});
}

Value regroup(Value x, int64_t axis, int64_t count, const Shape& sizes) {
  if (axis + count > x.rank()) fail("{} has too few axes", x.type());
  Shape shape = x.shape();
  shape.insert(shape.erase(shape.begin() + axis, shape.begin() + axis + count), sizes.begin(), sizes.end());
  return reshape(x, shape);
}

Value move_axis(Value x, int64_t from, int64_t to) {
  Ints order = axis_range(0, x.rank());
  order.erase(order.begin() + x.axis(from));
  order.insert(order.begin() + x.axis(to), x.axis(from));
  return transpose(x, order);
}

Value repeat_each(Value x, int64_t axis, const Dim& count) {
  axis = x.axis(axis);
  Shape repeated = x.shape();
  repeated.insert(repeated.begin() + axis + 1, count);
  return regroup(broadcast(unsqueeze(x, {axis + 1}), repeated), axis, 2, {x.size(axis) * count});
}

Value swap_axes(Value x, int64_t first, int64_t second) {
  Ints axes = axis_range(0, x.rank());
  std::swap(axes[x.axis(first)], axes[x.axis(second)]);
  return transpose(x, axes);
}

Value stack(const Values& pieces, int64_t axis) {
  Values slabs;
  for (const Value piece : pieces) slabs.push_back(unsqueeze(piece, {axis}));
  return concat(slabs, axis);
}

Value narrow(Value x, int64_t axis, const Dim& start, const Dim& count, int64_t step) {
  axis = x.axis(axis);
  Shape starts(x.rank(), 0);
  Ints steps(x.rank(), 1);
  Shape shape = x.shape();
  starts[axis] = start;
  steps[axis] = count == 1 ? 1 : step;
  shape[axis] = count;
  return slice(x, starts, steps, shape);
}

Value element_at(Value x, int64_t axis, const Dim& position) { return squeeze(narrow(x, axis, position, 1), {axis}); }

Value slice_range(Value x, int64_t axis, const Dim& start, const Dim& end, int64_t step) {
  if (step == 0) fail("a slice cannot take the step 0");
  step = std::clamp(step, -size_limit, size_limit);
  const Dim& size = x.size(axis);
  const Dim high = step > 0 ? size : size - 1;
  const Dim first = clamp_position(start, size, 0, high);
  const Dim last = clamp_position(end, size, step > 0 ? 0 : -1, high);
  const Dim distance = maximum(step > 0 ? last - first : first - last, 0);
  return narrow(x, axis, first, ceil_divide(distance, std::abs(step)), step);
}

Value flip(Value x, const Ints& axes) {
  for (const int64_t axis : axes) x = narrow(x, axis, x.size(axis) - 1, x.size(axis), -1);
  return x;
}

Values split(Value x, int64_t axis, const Shape& sizes) {
  Dim total = 0;
  for (const Dim& size : sizes) total = total + size;
  check(x.graph(), is_equal(total, x.size(axis)), formatted("cannot split {} into {}", x.size(axis), bracketed(sizes)));
  Values pieces;
  Dim start = 0;
  for (const Dim& size : sizes) {
    pieces.push_back(narrow(x, axis, start, size));
    start = start + size;
  }
  return pieces;
}

Value tile(Value x, const Shape& repeats) {
  need_one_for_each_axis(x, repeats, "the repeats");
  Shape single;
  Shape repeated;
  Shape merged;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    single.insert(single.end(), {1, x.size(axis)});
    repeated.insert(repeated.end(), {repeats[axis], x.size(axis)});
    merged.push_back(repeats[axis] * x.size(axis));
  }
  return reshape(broadcast(reshape(x, single), repeated), merged);
}

Value pad(Value x, const Shape& before, const Shape& after, Operand fill, Ints steps) {
  need_one_for_each_axis(x, before, "the pads");
  need_one_for_each_axis(x, after, "the pads");
  steps.resize(x.rank(), 1);
  Shape starts;
  Shape grown;
  Shape crops;
  Shape shape;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const Dim spread = (x.size(axis) - 1) * steps[axis] + 1;
    starts.push_back(maximum(before[axis], 0));
    grown.push_back(starts[axis] + spread + maximum(after[axis], 0));
    crops.push_back(starts[axis] - before[axis]);
    shape.push_back(before[axis] + spread + after[axis]);
  }
  const auto padded = [&](Value inner, const Scalar& outer) {
    return slice(embed(inner, starts, steps, grown, outer), crops, Ints(x.rank(), 1), shape);
  };
  const Value value = fill.value ? reshape(fill.value, {}) : scalar_like(x, fill.number);
  if (const Tensor* known = constant_of(value)) return padded(x, known->at(0));
  const Scalar no = Scalar::integer(Element::boolean, 0);
  const Value inside = padded(full(x.graph(), x.shape(), !no), no);
  return select(inside, padded(x, Scalar::integer(x.element(), 0)), value);
}

Value pad(Value x, const Shape& before, const Shape& after, Border border) {
  need_one_for_each_axis(x, before, "the pads");
  need_one_for_each_axis(x, after, "the pads");
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const Dim lead = maximum(before[axis], 0);
    const Dim trail = maximum(after[axis], 0);
    const Dim size = x.size(axis) + (before[axis] - lead) + (after[axis] - trail);
    x = narrow(x, axis, lead - before[axis], size);
    if (lead == 0 && trail == 0) continue;
    if (border == Border::reflect && proves_at_most(maximum(lead, trail) + 1, size)) {
      // One reflection is a copy of slices, which is faster than a gather.
      x = concat({narrow(x, axis, lead, lead, -1), x, narrow(x, axis, size - 2, trail, -1)}, axis);
    } else {
      x = gather(x, border_sources(x.graph(), size, lead, trail, border), axis);
    }
  }
  return x;
}

}  // namespace sylvite
