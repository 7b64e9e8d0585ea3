#include "engine/ops/transcendental.h"

#include <numbers>

#include "engine/ops/control.h"
#include "engine/ops/math.h"

namespace sylvite {
namespace {

// Past this, x * x + 1 rounds to x * x in every format.
constexpr double large = 1e9;

Value named(const std::string& name, Value x, const std::function<Value(Value)>& build) {
  return composite(name, {x}, [&] { return in_working_type(x, build); });
}

/// A function for which f(-x) is -f(x), from its values for x above 0.
Value odd(const std::string& name, Value given, const std::function<Value(Value)>& build) {
  return named(name, given, [&](Value x) {
    const Value size = build(abs(x));
    return select(equal(x, 0), x, select(less(x, 0), -size, size));
  });
}

/// Finite wherever its result is.
Value half_exp(Value x) {
  const Value root = exp(x * 0.5);
  return root * 0.5 * root;
}

}  // namespace

Value log1p(Value x) {
  return named("Log1p", x, [](Value x) {
    // The rounding error of the sum is put back.
    const Value sum = x + 1;
    const Value error = (x - (sum - 1)) / sum;
    return select(equal(sum, 1), x, log(sum) + select(equal(error, error), error, 0));
  });
}

Value expm1_of_small(Value x) {
  const Value half = tanh(x * 0.5);
  return 2 * half / (1 - half);
}

Value expm1(Value x) {
  return named("Expm1", x, [](Value x) { return select(less(x, 1), expm1_of_small(x), exp(x) - 1); });
}

Value tan(Value x) {
  return named("Tan", x, [](Value x) { return sin(x) / cos(x); });
}

Value asin(Value x) {
  return named("Asin", x, [](Value x) { return atan(x / sqrt((1 - x) * (1 + x))); });
}

Value acos(Value x) {
  return named("Acos", x, [](Value x) { return 2 * atan(sqrt((1 - x) / (1 + x))); });
}

Value atan(Value x) {
  return odd("Atan", x, [](Value x) {
    // Halving the angle twice brings its tangent below 0.2, where the series is short.
    Value tangent = minimum(x, 1 / x);
    for (int halving = 0; halving < 2; ++halving) tangent = tangent / (sqrt(tangent * tangent + 1) + 1);
    const Value square = tangent * tangent;
    Value series = scalar_like(x, 0);
    for (int power = x.element() == Element::float64 ? 23 : 11; power > 0; power -= 2)
      series = 4.0 / power - series * square;
    return select(less(x, 1e-9), x, select(less(1, x), std::numbers::pi / 2 - tangent * series, tangent * series));
  });
}

Value sinh(Value x) {
  return odd("Sinh", x, [](Value x) {
    const Value small = expm1_of_small(x);
    const Value half = half_exp(x);
    return select(less(x, 1), (small + small / (small + 1)) * 0.5, half - 0.25 / half);
  });
}

Value cosh(Value x) {
  return named("Cosh", x, [](Value x) {
    const Value half = half_exp(abs(x));
    return half + 0.25 / half;
  });
}

Value asinh(Value x) {
  return odd("Asinh", x, [](Value x) {
    return select(less(large, x), log(x) + std::numbers::ln2, log1p(x + x * x / (sqrt(x * x + 1) + 1)));
  });
}

Value acosh(Value x) {
  return named("Acosh", x, [](Value x) {
    return select(less(large, x), log(x) + std::numbers::ln2, log1p(x - 1 + sqrt(x - 1) * sqrt(x + 1)));
  });
}

Value atanh(Value x) {
  return odd("Atanh", x, [](Value x) { return log1p((x + x) / (1 - x)) * 0.5; });
}

}  // namespace sylvite
