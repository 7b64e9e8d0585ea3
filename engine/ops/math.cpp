#include "engine/ops/math.h"

#include <numbers>

#include "engine/ops/control.h"
#include "engine/ops/shape.h"
#include "engine/ops/transcendental.h"

namespace sylvite {
namespace {

/// By squaring, one bit of the exponent at a time. A larger exponent overflows unless the base is -1, 0 or 1.
Value integer_power(Value base, Value exponent) {
  constexpr int exponent_bits = 6;
  const Value size = abs(cast(exponent, Element::int64));
  const Value odd = size - size / 2 * 2;
  Value rest = minimum(size, odd + ((1 << exponent_bits) - 2));
  Value result = scalar_like(base, 1);
  for (int bit = 0; bit < exponent_bits; ++bit) {
    const Value half = rest / 2;
    result = select(equal(half * 2, rest), result, result * base);
    base = base * base;
    rest = half;
  }
  return select(less(exponent, 0), 1 / result, result);
}

}  // namespace

Value in_working_type(Value x, const std::function<Value(Value)>& build) {
  return cast(build(cast(x, working_type(x.element()))), x.element());
}

Value ceil(Value x) { return -floor(-x); }

Value sign(Value x) { return select(less(0, x), 1, select(less(x, 0), scalar_like(x, -1), x)); }

Value clip(Value x, Operand low, Operand high) { return minimum(maximum(x, low), high); }

Value pow(Value base, Value exponent) {
  if (is_float(base.element())) return map(Function::power, {base, cast(exponent, base.element())});
  if (!is_float(exponent.element())) return integer_power(base, exponent);
  // A whole power that float64 computes just short of its integer must not be truncated to the one below.
  const Value real = pow(cast(base, Element::float64), exponent);
  return cast(select(less(abs(real - round(real)), abs(real) * 1e-13), round(real), real), base.element());
}

Value floor_divide(Value a, Value b) {
  if (is_float(a.element())) return round((a - floor_remainder(a, b)) / b);
  const Value quotient = a / b;
  const Value rounded_up = logical_and(logical_not(equal(quotient * b, a)), logical_not(equal(less(a, 0), less(b, 0))));
  return quotient - cast(rounded_up, a.element());
}

Value remainder(Value a, Value b) { return is_float(a.element()) ? map(Function::remainder, {a, b}) : a - a / b * b; }

Value floor_remainder(Value a, Value b) {
  if (!is_float(a.element())) return a - floor_divide(a, b) * b;
  const Value rest = remainder(a, b);
  const Value zero = select(less(b, 0), scalar_like(a, -0.0), 0);
  return select(equal(rest, 0), zero, select(equal(less(rest, 0), less(b, 0)), rest, rest + b));
}

Value relu(Value x) {
  return composite("ReLU", {x}, [&] { return maximum(x, 0); });
}

Value leaky_relu(Value x, Operand slope) {
  const Value factor = slope.value ? slope.value : scalar_like(x, slope.number);
  return composite("LeakyReLU", {x, factor}, [&] { return select(less(x, 0), x * factor, x); });
}

Value elu(Value x, double alpha) {
  const Value factor = scalar_like(x, alpha);
  return composite("ELU", {x, factor}, [&] { return select(less(x, 0), expm1_of_small(x) * factor, x); });
}

Value sigmoid(Value x) {
  return composite("Sigmoid", {x}, [&] { return 1 / (exp(-x) + 1); });
}

Value swish(Value x, double alpha) {
  const Value factor = scalar_like(x, alpha);
  return composite("Swish", {x, factor}, [&] { return x * sigmoid(x * factor); });
}

Value hard_sigmoid(Value x, double slope, double offset) {
  const Values operands{x, scalar_like(x, slope), scalar_like(x, offset)};
  return composite("HardSigmoid", operands, [&] { return clip(x * operands[1] + operands[2], 0, 1); });
}

Value hard_swish(Value x) {
  return composite("HardSwish", {x}, [&] { return x * hard_sigmoid(x, 1.0 / 6, 0.5); });
}

Value softplus(Value x) {
  return composite("Softplus", {x}, [&] { return maximum(x, 0) + log1p(exp(-abs(x))); });
}

Value softsign(Value x) {
  return composite("Softsign", {x}, [&] { return x / (abs(x) + 1); });
}

Value gelu(Value x) {
  return composite("GELU", {x}, [&] { return x * 0.5 * (erf(x * (std::numbers::sqrt2 / 2)) + 1); });
}

Value gelu_tanh(Value x) {
  constexpr double scale = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return composite("GELUTanh", {x}, [&] { return x * 0.5 * (tanh((x + x * x * x * 0.044715) * scale) + 1); });
}

Value reduce_mean(Value x, const Ints& axes) {
  Dim count = 1;
  for (const int64_t axis : axes) count = count * x.size(axis);
  const Element wide = working_type(x.element());
  return cast(reduce_sum(cast(x, wide), axes) / dim_value(x.graph(), count, wide), x.element());
}

Value reduce_log_sum_exp(Value x, const Ints& axes) {
  return in_working_type(x, [&](Value wide) {
    const Value largest = reduce_max(wide, axes);
    const Value shift = select(less(abs(largest), infinity), largest, 0);
    return log(reduce_sum(exp(wide - shift), axes)) + shift;
  });
}

Value arg_extreme(Function function, Value x, int64_t axis) {
  return composite(function == Function::maximum ? "ArgMax" : "ArgMin", {x},
                   [&] {
                     check(x.graph(), is_less(0, x.size(axis)), "an empty axis has no extreme");
                     const Value is_extreme = logical_or(equal(x, reduce(function, x, {axis})), is_nan(x));

                     return reduce_min(select(is_extreme, positions_along(x, axis), size_limit), {axis});
                   },
                   {.axes = {x.axis(axis)}});
}

Value softmax(Value x, const Ints& axes) {
  const auto build = [&] {
    // Subtracting the maximum keeps exp finite.
    const Value weights = exp(x - reduce_max(x, axes));
    return weights * (1 / reduce_sum(weights, axes));
  };
  return composite("Softmax", {x}, build, {.axes = resolve_axes(x, axes)});
}

Value log_softmax(Value x, const Ints& axes) {
  const auto build = [&] {
    const Value shifted = x - reduce_max(x, axes);
    // The largest weight is 1. Leaving it out of the sum keeps the digits of a probability close to 1.
    const Value is_largest = equal(shifted, 0);
    const Value ties = reduce_sum(cast(is_largest, x.element()), axes) - 1;
    return shifted - log1p(reduce_sum(select(is_largest, 0, exp(shifted)), axes) + ties);
  };
  return composite("LogSoftmax", {x}, build, {.axes = resolve_axes(x, axes)});
}

Value along_axis(Value x, Value like, int64_t axis) {
  return unsqueeze(x, axis_range(x.rank(), like.rank() - like.axis(axis)));
}

Value positions_along(Value like, int64_t axis, Element element) {
  return along_axis(cast(iota(like.graph(), like.size(axis)), element), like, axis);
}

}  // namespace sylvite
