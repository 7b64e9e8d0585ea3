// Elementwise composites and reductions.
#pragma once

#include "engine/ops/core.h"

namespace sylvite {

/// Computes floats of 16 bits in float32, and rounds once.
Value in_working_type(Value x, const std::function<Value(Value)>& build);

inline Value is_nan(Value x) { return logical_not(equal(x, x)); }
Value ceil(Value x);
Value sign(Value x);
Value clip(Value x, Operand low, Operand high);
/// The exponent may have another type. The result has the base's.
Value pow(Value base, Value exponent);

/// C's `%` and `fmod`: the remainder has the dividend's sign.
Value remainder(Value a, Value b);
/// Python's `//` and `%`: the quotient rounds down, and the remainder has the divisor's sign.
Value floor_divide(Value a, Value b);
Value floor_remainder(Value a, Value b);

Value relu(Value x);
Value leaky_relu(Value x, Operand slope);
Value elu(Value x, double alpha);
Value sigmoid(Value x);
Value swish(Value x, double alpha);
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
Value reduce_log_sum_exp(Value x, const Ints& axes);
/// The first position of the minimum or the maximum, or of a NaN, as int32.
Value arg_extreme(Function function, Value x, int64_t axis);

Value softmax(Value x, const Ints& axes);
Value log_softmax(Value x, const Ints& axes);

/// `x` shaped to broadcast against `like` from `axis` on.
Value along_axis(Value x, Value like, int64_t axis);
/// 0, 1, ... along an axis of `like`, shaped to broadcast against it.
Value positions_along(Value like, int64_t axis, Element element = Element::int32);

}  // namespace sylvite
