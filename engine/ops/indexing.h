// Indexing by values. Negative indices count from the end, and one that is out of range ends the call with an error.
#pragma once

#include "engine/ops/core.h"

namespace sylvite {

/// NumPy's `take`.
Value take(Value data, Value indices, int64_t axis);
/// Each row of `indices` names a position in the first axes of `data`, which gets the matching part of `updates`.
Value put(Value data, Value indices, Value updates, Function function = Function::none);

}  // namespace sylvite
