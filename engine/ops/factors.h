// The parts of a product of activations and weights, for the passes that change their types.
#pragma once

#include "engine/ops/core.h"

namespace sylvite {

/// The most neighbouring products of bytes that one instruction adds up.
inline constexpr int64_t dot_depth = 4;

/// What a convolution pads and slides over, or else the factor itself.
Value beneath_windows(Value factor);
/// A view or a pad again, of another operand. `convert` makes its padding from the old one.
Value same_view(Value view, Value operand, const std::function<Value(Value)>& convert);
/// The factor again, over another source.
Value same_windows(Value factor, Value source, const std::function<Value(Value)>& convert);

/// The constant of 16-bit floats that the factor is a float32 copy of, or else the factor itself.
Value beneath_widening(Value factor);

/// `x` with `fill` after it, up to `shape`. A tensor that is padded with the same already is padded further.
Value extend(Value x, const Shape& shape, const Scalar& fill);

/// A constant in place of one of a contract's factors, with size 1 except where that is summed.
Value uniform_factor(Value product, size_t side, const Scalar& fill);

/// Whether a contract uses each element of its first factor for several results, unlike a depthwise convolution.
bool has_columns(Value product);

}  // namespace sylvite
