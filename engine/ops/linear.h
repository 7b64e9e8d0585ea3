// Matrix products, in floats and in 8-bit integers, and the conversions between the two.
#pragma once

#include "engine/ops/core.h"

namespace sylvite {

/// NumPy's `matmul`.
Value matmul(Value a, Value b);

/// Integers that stand for their difference from an optional zero point.
struct Codes {
  Value codes;
  Value zero{};
};

/// The same differences, with bytes of the other signedness if need be.
Codes retyped(const Codes& given, Element to);

/// A factor's optional zero point, and how to add up its codes, which only the other factor's zero point needs.
struct Centre {
  Value zero;
  std::function<Value()> sums;
};

/// The sums of `depth` products of differences, from those of the codes. So the product itself stays 8 bits wide.
Value without_zero_points(Value products, const Dim& depth, const Centre& a, const Centre& b);
/// `matmul(a - a_zero, b - b_zero)`, exactly, in int32. A zero point is optional; it is one number, or one for each
/// row of `a` or column of `b`.
Value integer_matmul(Value a, Value b, Value a_zero, Value b_zero);

/// Of the last two axes, by elimination with partial pivoting.
Value determinant(Value x);

/// `zero` plus the nearest whole number of `steps`, saturating in the type of `zero`.
Value nearest_code(Value steps, Value zero);
/// `scale` and `zero` broadcast against `x`. The result has the type of `zero`.
Value quantize(Value x, Value scale, Value zero);
/// `zero` is optional.
Value dequantize(Value x, Value scale, Value zero);
/// To uint8 over the range of `x` and 0. Gives the integers, the scale and the zero point.
Values quantize_dynamically(Value x);

}  // namespace sylvite
