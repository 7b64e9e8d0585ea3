// The parts of a product of activations and weights, for the passes that change their types.
#pragma once

#include "engine/ops/core.h"

namespace sylvite {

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

/// Whether a contract uses each element of its first factor for several results, unlike a depthwise convolution.
bool has_columns(Value product);

}  // namespace sylvite
