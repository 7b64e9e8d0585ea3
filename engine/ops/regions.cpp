#include "engine/ops/regions.h"

#include "engine/ir/format.h"
#include "engine/ops/control.h"
#include "engine/ops/indexing.h"
#include "engine/ops/math.h"
#include "engine/ops/resample.h"
#include "engine/ops/shape.h"

namespace sylvite {
namespace {

/// The two pixels around each sample of each bin, along one axis: [bins, 2 * samples].
struct Neighbours {
  Value pixels, weights;
};

Neighbours neighbours_along(Value start, Value end, const Dim& size, const Dim& bins, const RegionPooling& pooling) {
  Graph& graph = start.graph();
  const auto real = [&](const Dim& number) { return dim_value(graph, number, start.element()); };
  const auto steps = [&](const Dim& count) { return cast(iota(graph, count), start.element()); };
  const Value side = maximum(end - start, pooling.least_side) / real(bins);
  const Dim samples = pooling.samples > 0 ? pooling.samples : bind_size(maximum(ceil(side), 0));
  const Value places =
      unsqueeze(start + unsqueeze(steps(bins), {1}) * side + (steps(samples) + 0.5) * side / real(samples), {2});
  const Value within = clip(places, 0, real(size - 1));
  const Value pixels = floor(within) + steps(2);
  const Value is_near = logical_and(less_equal(-1, places), less_equal(places, real(size)));
  return {flatten(cast(minimum(pixels, real(size - 1)), Element::int32), 1),
          flatten(select(is_near, 1 - abs(pixels - within), 0), 1)};
}

}  // namespace

Value pool_regions(Value x, Value corners, Value images, const RegionPooling& pooling) {
  if (x.rank() != 4) fail("{} is not a batch of images", x.type());
  Graph& graph = x.graph();
  corners = cast(expect_shape(corners, {images.size(0), 4}, "the regions"), working_type(x.element()));
  const Value batch = take(iota(graph, x.size(0)), images, 0);
  return in_working_type(x, [&](Value wide) {
    const Value pixels = flatten(move_axis(wide, 1, 3), 3);
    const auto region = [&](const Dim& trip, const Values&) -> Values {
      const auto corner = [&](int64_t i) { return reshape(element_at(slice_at(corners, 0, trip), 1, i), {}); };
      const Neighbours down = neighbours_along(corner(1), corner(3), x.size(2), pooling.bins[0], pooling);
      const Neighbours across = neighbours_along(corner(0), corner(2), x.size(3), pooling.bins[1], pooling);
      const auto size = [&](int64_t axis) { return dim_value(graph, x.size(axis), Element::int32); };
      const Value rows = cast(slice_at(batch, 0, trip), Element::int32) * size(2) + down.pixels;
      const Value weights = unsqueeze(unsqueeze(down.weights, {2, 3}) * across.weights, {4});
      const Value weighted = gather(pixels, unsqueeze(rows * size(3), {2, 3}) + across.pixels, 0) * weights;
      const Value total = move_axis(squeeze(reduce(pooling.function, weighted, {1, 3}), {1, 3}), 2, 0);
      const Value count = dim_value(graph, weighted.size(1) * weighted.size(3), wide.element()) / 4;
      return {select(equal(count, 0), 0, pooling.function == Function::add ? total / count : total)};
    };
    return repeat(graph, images.size(0), {}, region)[0];
  });
}

Value deformable_conv(Value x, Value weights, Value bias, Value offsets, Value mask, const Window& window,
                      int64_t groups, int64_t offset_groups) {
  const int64_t axes = x.rank() - 2;
  if (axes < 1 || weights.rank() != x.rank() || offsets.rank() != x.rank() || offset_groups < 1) {
    fail("cannot convolve {} with {} at {}", x.type(), weights.type(), offsets.type());
  }
  const Shape kernel(weights.shape().begin() + 2, weights.shape().end());
  const Shape places(offsets.shape().begin() + 2, offsets.shape().end());
  const Dim taps = product(kernel);
  // Each offset group becomes an image of its own, and the taps join the first spatial axis.
  const Dim images = x.size(0) * offset_groups;
  const Element wide = working_type(x.element());
  const Value moves = regroup(cast(offsets, wide), 0, 2, {images, taps, axes});
  Values coordinates;
  for (int64_t axis = axes - 1; axis >= 0; --axis) {
    coordinates.push_back(cast(tap_positions(x, kernel, window, axis), wide) + element_at(moves, 2, axis));
  }
  const Value grid = regroup(stack(coordinates, -1), 1, 2, {taps * places[0]});
  const Value grouped = regroup(x, 0, 2, {images, floor_divide(x.size(1), offset_groups)});
  Value read = regroup(grid_sample(grouped, grid, {Filter::Kind::linear}, Outside::zeros, Coordinates::elements), 2, 1,
                       {taps, places[0]});
  if (mask) read = read * regroup(mask, 0, 2, {images, 1, taps});
  Shape pointwise(weights.rank(), 1);
  pointwise[0] = weights.size(0);
  pointwise[1] = weights.size(1) * taps;
  return conv(regroup(read, 0, 3, {x.size(0), x.size(1) * taps}), reshape(weights, pointwise), bias, {}, groups);
}

}  // namespace sylvite
