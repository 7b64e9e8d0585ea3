#include "engine/ops/resample.h"

#include <cmath>
#include <utility>

#include "engine/ir/format.h"
#include "engine/ops/control.h"
#include "engine/ops/math.h"
#include "engine/ops/shape.h"

namespace sylvite {
namespace {

// Up to this many taps are one expression, and more are a reduction.
constexpr int64_t most_taps_unrolled = 4;
constexpr int64_t most_grid_axes = 4;

Value rounded(Value position, Filter::Rounding rounding) {
  switch (rounding) {
    case Filter::Rounding::half_down: return ceil(position - 0.5);
    case Filter::Rounding::half_up: return floor(position + 0.5);
    case Filter::Rounding::down: return floor(position);
    case Filter::Rounding::up: return ceil(position);
    default: return round(position);
  }
}

/// The whole positions that a filter reads, as floats, and their weights. Both have a new last axis.
struct Taps {
  Value positions, weights;
  int64_t count;
};

Taps taps_around(Value position, const Filter& filter) {
  const Value centre = unsqueeze(position, {-1});
  if (filter.kind == Filter::Kind::nearest) {
    return {rounded(centre, filter.rounding), broadcast(scalar_like(centre, 1), centre.shape()), 1};
  }
  const bool is_cubic = filter.kind == Filter::Kind::cubic;
  const auto reach = static_cast<int64_t>(std::ceil((is_cubic ? 2 : 1) * filter.stretch));
  const Value offsets = cast(iota(position.graph(), 2 * reach), position.element()) - static_cast<double>(reach - 1);
  const Value positions = floor(centre) + offsets;
  const Value d = abs(positions - centre) / filter.stretch;
  const double a = filter.cubic_slope;
  const Value cubic = select(less(d, 1), ((a + 2) * d - (a + 3)) * d * d + 1, (((d - 5) * d + 8) * d - 4) * a);
  return {positions, is_cubic ? select(less(d, 2), cubic, 0) : maximum(1 - d, 0), 2 * reach};
}

Value is_inside(Value positions, Value size) { return logical_and(less_equal(0, positions), less(positions, size)); }

/// Integers are blended as floats, and rounded.
Value blended(Value x, const std::function<Value(Value)>& blend) {
  if (is_float(x.element())) return in_working_type(x, blend);
  return cast(round(blend(cast(x, byte_size(x.element()) < 4 ? Element::float32 : Element::float64))), x.element());
}

Value reflected(Value position, Value size, bool align_corners) {
  const double low = align_corners ? 0 : -0.5;
  const Value period = maximum(2 * (align_corners ? size - 1 : size), 1);
  const Value offset = position - low;
  return abs(offset - round(offset / period) * period) + low;
}

}  // namespace

Value resample(Value x, int64_t axis, Value positions, const Filter& filter) {
  axis = x.axis(axis);
  check(x.graph(), is_less(0, x.size(axis)) + is_equal(positions.size(0), 0), "an empty axis cannot be resized");
  Taps taps = taps_around(positions, filter);
  const Value indices = cast(taps.positions, Element::int32);
  if (taps.count == 1) return gather(x, squeeze(indices, {1}), axis);
  if (filter.skips_outside) {
    taps.weights =
        select(is_inside(taps.positions, dim_value(x.graph(), x.size(axis), Element::float64)), taps.weights, 0);
  }
  const Value total = reduce_sum(taps.weights, {1});
  return blended(x, [&](Value real) {
    const Value weights = cast(taps.weights / select(equal(total, 0), 1, total), real.element());
    if (taps.count > most_taps_unrolled) {
      const Value read = gather(real, indices, axis);
      return squeeze(reduce_sum(read * along_axis(weights, read, axis), {axis + 1}), {axis + 1});
    }
    Value sum;
    for (int64_t tap = 0; tap < taps.count; ++tap) {
      const Value term =
          gather(real, element_at(indices, 1, tap), axis) * along_axis(element_at(weights, 1, tap), x, axis);
      sum = sum ? sum + term : term;
    }
    return sum;
  });
}

Value grid_sample(Value x, Value grid, const Filter& filter, Outside outside, Coordinates unit) {
  const bool align_corners = unit == Coordinates::centres;
  const int64_t axes = x.rank() - 2;
  if (axes < 1 || axes > most_grid_axes || grid.rank() != x.rank())
    fail("cannot sample {} on {}", x.type(), grid.type());
  Graph& graph = x.graph();
  Shape grid_shape = grid.shape();
  grid_shape.front() = x.size(0);
  grid_shape.back() = axes;
  const Value coordinates = cast(expect_shape(grid, grid_shape, "the grid"), working_type(grid.element()));

  // Each corner is a row of x, with the channels last, and a weight.
  std::vector<std::pair<Value, Value>> corners{
      {positions_along(element_at(coordinates, -1, 0), 0), scalar_like(coordinates, 1)}};
  for (int64_t axis = 2; axis < x.rank(); ++axis) {
    const Value size = dim_value(graph, x.size(axis), coordinates.element());
    const Value given = element_at(coordinates, -1, x.rank() - 1 - axis);
    const Value share = (given + 1) * 0.5;
    Taps taps = taps_around(unit == Coordinates::elements ? given
                            : align_corners               ? share * (size - 1)
                                                          : share * size - 0.5,
                            filter);
    if (outside == Outside::zeros) taps.weights = select(is_inside(taps.positions, size), taps.weights, 0);
    if (outside == Outside::reflection) taps.positions = round(reflected(taps.positions, size, align_corners));
    const Value indices = cast(clip(taps.positions, 0, size - 1), Element::int32);
    for (const auto& [row, weight] : std::exchange(corners, {})) {
      for (int64_t tap = 0; tap < taps.count; ++tap) {
        corners.emplace_back(row * dim_value(graph, x.size(axis), Element::int32) + element_at(indices, -1, tap),
                             weight * element_at(taps.weights, -1, tap));
      }
    }
  }
  const auto blend = [&](Value real) {
    const Value rows = flatten(move_axis(real, 1, -1), x.rank() - 1);
    Value sum = scalar_like(real, 0);
    for (const auto& [row, weight] : corners) {
      const Value factor = unsqueeze(cast(weight, real.element()), {-1});
      sum = sum + select(equal(factor, 0), 0, gather(rows, row, 0) * factor);
    }
    return move_axis(sum, -1, 1);
  };
  return composite("GridSample", {x, grid}, [&] { return blended(x, blend); });
}

Value affine_grid(Value matrices, const Shape& sizes, bool align_corners) {
  Graph& graph = matrices.graph();
  const int64_t axes = std::ssize(sizes);
  return in_working_type(expect_shape(matrices, {matrices.size(0), axes, axes + 1}, "the transform"), [&](Value wide) {
    const Value columns = unsqueeze(wide, axis_range(1, axes + 1));
    Value grid = element_at(columns, -1, axes);
    for (int64_t axis = 0; axis < axes; ++axis) {
      const Value steps = cast(iota(graph, sizes[axis]), wide.element());
      const Value size = dim_value(graph, sizes[axis], wide.element());
      const Value line = (align_corners ? 2 * steps / maximum(size - 1, 1) : (2 * steps + 1) / size) - 1;
      grid = grid + element_at(columns, -1, axes - 1 - axis) * along_axis(line, grid, axis + 1);
    }
    return grid;
  });
}

}  // namespace sylvite
