// Running totals and sorting, as loops over whole slices.
#pragma once

#include "engine/ops/core.h"

namespace sylvite {

/// The totals up to each position, or up to the one before it.
Value cumulative(Function function, Value x, int64_t axis, bool exclusive = false);
Value cumulative_log_sum_exp(Value x, int64_t axis);

/// The sorted elements, and their int64 positions in `x`. Equal ones keep their order, and NaN is the largest.
Values sort(Value x, int64_t axis, bool descending);
/// The first `count` of what `sort` gives.
Values top(Value x, int64_t axis, const Dim& count, bool descending);

}  // namespace sylvite
