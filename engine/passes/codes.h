// The bytes that stand for a float tensor. Those of an integer product's result are computed without floats, so that a
// vector unit that has none can go from layer to layer.
#pragma once

#include "engine/ir/graph.h"

namespace sylvite {

/// `x / steps + zero`, rounded and saturated, as uint8. The steps are a constant.
Value codes_of(Value x, Value steps, int64_t zero);

}  // namespace sylvite
