#include "engine/ops/normalization.h"

#include "engine/ir/format.h"
#include "engine/ops/control.h"
#include "engine/ops/math.h"
#include "engine/ops/shape.h"

namespace sylvite {

Values standardize(Value x, const Ints& axes, double epsilon) {
  // Two passes: the mean of squares minus the squared mean cancels when the mean is large.
  const Value wide = cast(x, working_type(x.element()));
  const Value mean = reduce_mean(wide, axes);
  const Value centred = wide - mean;
  const Value reciprocal = 1 / sqrt(reduce_mean(centred * centred, axes) + epsilon);
  return {cast(centred * reciprocal, x.element()), mean, reciprocal};
}

Values layer_norm(Value x, Value scale, Value bias, int64_t axis, double epsilon) {
  const Ints axes = axis_range(x.axis(axis), x.rank());
  const auto build = [&] {
    Values results = standardize(x, axes, epsilon);
    results[0] = bias ? results[0] * scale + bias : results[0] * scale;
    return results;
  };
  return composite_values("LayerNorm", {x, scale, bias}, build, {.axes = axes});
}

Value rms_norm(Value x, Value scale, int64_t axis, double epsilon) {
  const Ints axes = axis_range(x.axis(axis), x.rank());
  const auto normalize = [&](Value wide) { return wide * (1 / sqrt(reduce_mean(wide * wide, axes) + epsilon)); };
  return composite("RMSNorm", {x, scale}, [&] { return cast(in_working_type(x, normalize), scale.element()) * scale; },
                   {.axes = axes});
}

Value batch_norm(Value x, Value scale, Value bias, Value mean, Value variance, double epsilon) {
  return composite("BatchNorm", {x, scale, bias, mean, variance}, [&] {
    const auto per_channel = [&](Value statistic) {
      return along_axis(cast(statistic, x.element()), x, std::min<int64_t>(x.rank() - 1, 1));
    };
    const Value factor = per_channel(scale) / sqrt(per_channel(variance) + epsilon);
    return x * factor + (per_channel(bias) - per_channel(mean) * factor);
  });
}

Value instance_norm(Value x, Value scale, Value bias, double epsilon) {
  return composite("InstanceNorm", {x, scale, bias}, [&] {
    return standardize(x, axis_range(2, x.rank()), epsilon)[0] * along_axis(scale, x, 1) + along_axis(bias, x, 1);
  });
}

Value group_norm(Value x, Value scale, Value bias, int64_t groups, double epsilon) {
  return composite("GroupNorm", {x, scale, bias}, [&] {
    const Value grouped = regroup(x, 1, 1, {groups, floor_divide(x.size(1), groups)});
    const Value standard = reshape(standardize(grouped, axis_range(2, grouped.rank()), epsilon)[0], x.shape());
    return standard * along_axis(scale, x, 1) + along_axis(bias, x, 1);
  });
}

}  // namespace sylvite
