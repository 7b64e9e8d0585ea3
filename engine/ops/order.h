// Running totals and sorting.
#pragma once

#include "engine/ops/core.h"

namespace sylvite {

/// The totals up to each position, or up to the one before it.
Value cumulative(Function function, Value x, int64_t axis, bool exclusive = false);
Value cumulative_log_sum_exp(Value x, int64_t axis);

/// The first `count` elements in order, and their int64 positions in `x`. Equal ones keep their order, and NaN is the
/// largest.
Values top(Value x, int64_t axis, const Dim& count, bool descending);
inline Values sort(Value x, int64_t axis, bool descending) { return top(x, axis, x.size(axis), descending); }

}  // namespace sylvite
