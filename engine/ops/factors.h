// The parts of a product of activations and weights, for the passes that change their types.
#pragma once

#include "engine/ops/core.h"

namespace sylvite {

/// What a convolution pads and slides over, or else the factor itself.
Value beneath_windows(Value factor);
/// The factor again, over another source. `convert` makes its padding from the old one.
Value same_windows(Value factor, Value source, const std::function<Value(Value)>& convert);

/// `x` with `fill` after it, up to `shape`. A tensor that is padded with the same already is padded further.
Value extend(Value x, const Shape& shape, const Scalar& fill);

/// Whether a contract uses each element of its first factor for several results, unlike a depthwise convolution.
bool has_columns(Value product);

}  // namespace sylvite
