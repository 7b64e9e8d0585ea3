// Elementwise composites and reductions.
#pragma once

#include "engine/ops/core.h"

namespace sylvite {

Value ceil(Value x);
Value sign(Value x);
Value clip(Value x, Operand low, Operand high);
/// The exponent may have another type. The result has the base's.
Value pow(Value base, Value exponent);

/// Python's `//` and `%`: the quotient rounds down, and the remainder has the divisor's sign.
Value floor_divide(Value a, Value b);
Value floor_remainder(Value a, Value b);

Value relu(Value x);
Value leaky_relu(Value x, Operand slope);
Value elu(Value x, double alpha);
Value sigmoid(Value x);
Value hard_sigmoid(Value x, double slope, double offset);
Value hard_swish(Value x);
Value softplus(Value x);
Value softsign(Value x);
Value gelu(Value x);
Value gelu_tanh(Value x);

/// These keep the reduced axes, with size 1.
inline Value reduce_sum(Value x, const Ints& axes) { return reduce(Function::add, x, axes); }
inline Value reduce_max(Value x, const Ints& axes) { return reduce(Function::maximum, x, axes); }
inline Value reduce_min(Value x, const Ints& axes) { return reduce(Function::minimum, x, axes); }
Value reduce_mean(Value x, const Ints& axes);
/// The first position of the minimum or the maximum, or of a NaN, as int32.
Value arg_extreme(Function function, Value x, int64_t axis);

Value softmax(Value x, const Ints& axes);
Value log_softmax(Value x, const Ints& axes);

/// `x` scaled to mean 0 and variance 1 over `axes`, then the mean and the reciprocal of the deviation.
Values standardize(Value x, const Ints& axes, double epsilon);
/// Over the axes from `axis` on. Gives what `standardize` does. `bias` is optional.
Values layer_norm(Value x, Value scale, Value bias, int64_t axis, double epsilon);
/// The statistics describe axis 1, or the axes from there on.
Value batch_norm(Value x, Value scale, Value bias, Value mean, Value variance, double epsilon);
Value instance_norm(Value x, Value scale, Value bias, double epsilon);

/// `x` shaped to broadcast against `like` from `axis` on.
Value along_axis(Value x, Value like, int64_t axis);

}  // namespace sylvite
