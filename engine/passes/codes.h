// The integers that stand for a float tensor. Those of an integer product's result are computed without floats, so that
// a vector unit that has none can go from layer to layer.
#pragma once

#include "engine/ir/graph.h"

namespace sylvite {

/// `x / steps + zero`, rounded and saturated, as the zero's type. The steps are a constant.
Value codes_of(Value x, Value steps, const Scalar& zero);

}  // namespace sylvite
