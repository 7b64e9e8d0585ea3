// Layers that scale by statistics.
#pragma once

#include "engine/ops/core.h"

namespace sylvite {

/// `x` scaled to mean 0 and variance 1 over `axes`, then the mean and the reciprocal of the deviation.
Values standardize(Value x, const Ints& axes, double epsilon);
/// Over the axes from `axis` on. Gives what `standardize` does. `bias` is optional.
Values layer_norm(Value x, Value scale, Value bias, int64_t axis, double epsilon);
/// Over the axes from `axis` on. The result has the type of `scale`.
Value rms_norm(Value x, Value scale, int64_t axis, double epsilon);
/// The statistics describe axis 1, or the axes from there on.
Value batch_norm(Value x, Value scale, Value bias, Value mean, Value variance, double epsilon);
Value instance_norm(Value x, Value scale, Value bias, double epsilon);
/// `scale` and `bias` have an element for each channel.
Value group_norm(Value x, Value scale, Value bias, int64_t groups, double epsilon);

}  // namespace sylvite
