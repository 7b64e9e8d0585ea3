// Reading a tensor between its elements: resizing, and sampling on a grid.
#pragma once

#include "engine/ops/core.h"

namespace sylvite {

struct Filter {
  enum class Kind : uint8_t { nearest, linear, cubic };
  enum class Rounding : uint8_t { half_down, half_up, down, up, half_even };

  Kind kind = Kind::nearest;
  Rounding rounding = Rounding::half_even;
  double cubic_slope = -0.75;  ///< The kernel's, at a distance of 1.
  double stretch = 1;          ///< Above 1, it widens the kernel, against aliasing.
  bool skips_outside = false;  ///< Otherwise the edge is repeated.
};

/// Replaces an axis with the values of `x` at `positions`, a vector of float64.
Value resample(Value x, int64_t axis, Value positions, const Filter& filter);

enum class Outside : uint8_t { zeros, border, reflection };
/// From -1 to 1 over the edges of the corner elements or over their centres, or else the elements' own numbers.
enum class Coordinates : uint8_t { edges, centres, elements };

/// `x` is [batch, channels, sizes...], and `grid` is [batch, places..., coordinates]. The last axis comes first.
Value grid_sample(Value x, Value grid, const Filter& filter, Outside outside, Coordinates unit);
/// The grid that matrices [batch, n, n + 1] make of n `sizes`.
Value affine_grid(Value matrices, const Shape& sizes, bool align_corners);

}  // namespace sylvite
