// What each scalar function computes. Every input has one defined result, and the evaluator and the Halide
// generator both instantiate this file, so no target can have its own opinion.
#pragma once

#include <span>

#include "engine/ir/error.h"
#include "engine/ir/function.h"
#include "engine/ir/periodic.h"

namespace sylvite::elementary {

template <typename Number>
Number negate(const Number& x) {
  return is_float(x.element()) ? flip_sign(x, bits_of(literal(x, -0.0))) : literal(x, 0) - x;
}

/// Floats truncate and saturate, with NaN going to 0. Integers wrap.
template <typename Number>
Number cast(const Number& x, Element to) {
  if (x.element() == to) return x;
  if (is_half(x.element())) return cast(convert(x, Element::float32), to);
  if (is_half(to)) return convert(cast(x, Element::float32), to);
  if (to == Element::boolean) return !equal(x, literal(x, 0));
  if (!is_float(x.element()) || is_float(to)) return convert(x, to);
  const int value_bits = (8 * byte_size(to)) - (is_signed_integer(to) ? 1 : 0);
  const Number ordered = at_least(select(equal(x, x), x, literal(x, 0)), Scalar::lowest(to).as_real());
  if (value_bits <= float_format(x.element()).mantissa) {
    return convert(convert(at_most(ordered, Scalar::highest(to).as_real()), byte_size(to) < 4 ? Element::int32 : to),
                   to);
  }
  // The largest integer is not a float, but the power of two after it is.
  const Number fits = less(ordered, literal(x, std::ldexp(1, value_bits)));
  return select(fits, convert(select(fits, ordered, literal(x, 0)), to), Number(Scalar::highest(to)));
}

/// Integers truncate. Dividing one by zero gives zero, and the lowest one by -1 wraps.
template <typename Number>
Number divide(const Number& a, const Number& b) {
  if (is_float(a.element())) return a / b;
  const Number zero = literal(a, 0);
  const Number by_zero = equal(b, zero);
  if (!is_signed_integer(a.element())) return select(by_zero, zero, a / select(by_zero, literal(a, 1), b));
  const Number by_minus_one = equal(b, literal(a, -1));
  const Number quotient = a / select(by_zero | by_minus_one, literal(a, 1), b);
  return select(by_zero, zero, select(by_minus_one, negate(a), quotient));
}

/// By one bit of the count at a time, as WebAssembly shifts all lanes alike. A negative or long count shifts all out.
template <typename Number>
Number shift(Number x, const Number& count, bool left) {
  const int width = 8 * byte_size(x.element());
  const Number zero = literal(x, 0);
  const Number emptied = left || !is_signed_integer(x.element()) ? zero : x >> (width - 1);
  for (int step = 1; step < width; step *= 2) {
    x = select(equal(count & literal(x, step), zero), x, left ? x << step : x >> step);
  }
  return select(less(count, zero) | !less(count, literal(x, width)), emptied, x);
}

/// NaN wins. Of two zeros, the first wins.
template <typename Number>
Number extreme(const Number& a, const Number& b, bool largest) {
  if (a.element() == Element::boolean) return largest ? a | b : a & b;
  const Number beaten = largest ? less(a, b) : less(b, a);
  Number winner = select(beaten, b, a);
  if (!is_float(a.element())) return winner;
  // The selection is one instruction on every target, and all bits set are a NaN.
  const Number bits = bits_of(winner);
  return reinterpret(bits | select(equal(b, b), literal(bits, 0), literal(bits, -1)), a.element());
}

}  // namespace sylvite::elementary

namespace sylvite {

template <typename Number>
Number compute(Function function, Element result, std::span<const Number> operands) {
  namespace math = elementary;
  const Number& a = operands.front();
  const Number& b = operands.back();
  if (is_half(b.element()) && !converts(function)) {
    std::vector<Number> wide;
    for (const Number& operand : operands) wide.push_back(math::cast(operand, working_type(operand.element())));
    return math::cast(compute<Number>(function, working_type(result), wide), result);
  }
  switch (function) {
    case Function::cast: return math::cast(a, result);
    case Function::reinterpret: return reinterpret(a, result);
    case Function::negate: return math::negate(a);
    case Function::abs:
      return is_float(result) ? math::magnitude(a) : select(less(a, math::literal(a, 0)), math::negate(a), a);
    case Function::floor: return floor(a);
    case Function::round: return round(a);
    case Function::sqrt: return sqrt(a);
    case Function::exp: return math::exp(a);
    case Function::decay: return math::decay(a);
    case Function::log: return math::log(a);
    case Function::tanh: return math::tanh(a);
    case Function::erf: return math::erf(a);
    case Function::sin: return math::sine(a, 0);
    case Function::cos: return math::sine(a, 1);
    case Function::logical_not: return !a;
    case Function::add: return a + b;
    case Function::subtract: return a - b;
    case Function::multiply: return a * b;
    case Function::divide: return math::divide(a, b);
    case Function::remainder: return math::remainder(a, b);
    case Function::power: return math::pow(a, b);
    case Function::minimum: return math::extreme(a, b, false);
    case Function::maximum: return math::extreme(a, b, true);
    case Function::equal: return equal(a, b);
    case Function::less: return less(a, b);
    case Function::less_equal: return less_equal(a, b);
    case Function::logical_and:
    case Function::bit_and: return a & b;
    case Function::logical_or:
    case Function::bit_or: return a | b;
    case Function::bit_xor: return a ^ b;
    case Function::shift_left: return math::shift(a, b, true);
    case Function::shift_right: return math::shift(a, b, false);
    case Function::select: return select(a, operands[1], b);
    case Function::none: break;
  }
  throw Error("a map needs a function");
}

/// One step of a reduction or a scatter. Without a function, the new value replaces the old.
template <typename Number>
Number accumulate(Function function, const Number& old, const Number& value) {
  if (function == Function::none) return value;
  const std::array<Number, 2> operands{old, value};
  return compute<Number>(function, old.element(), operands);
}

}  // namespace sylvite
