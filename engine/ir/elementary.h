// exp, log, tanh, erf and pow from additions, multiplications and bit operations, so that they vectorise everywhere.
// A Number is a Scalar in the evaluator and an expression in Halide; it offers the operations of scalar.h.
#pragma once

#include <cmath>
#include <limits>
#include <numbers>
#include <utility>
#include <vector>

#include "engine/ir/scalar.h"

namespace sylvite::elementary {

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

struct FloatFormat {
  Element bits;  ///< The signed integer of the same width.
  int mantissa;
  int bias;
  int exp_terms, log_terms;  ///< How many terms of each series reach half a unit in the last place.
  double exp_low, exp_high;  ///< Beyond these, exp is 0 or infinity.
  double ln2_head;           ///< ln 2 cut short, so that its product with any exponent is exact...
  double ln2_tail;           ///< ...and the rest of it.

  /// Adding this rounds to an integer, and leaves that in the low bits.
  [[nodiscard]] constexpr double shifter() const { return 1.5 * static_cast<double>(int64_t{1} << mantissa); }
};

constexpr FloatFormat float_format(Element element) {
  if (element == Element::float32) return {Element::int32, 23, 127, 6, 5, -104, 89, 0x1.62ep-1, 3.1946184945309415e-5};
  return {Element::int64, 52, 1023, 12, 11, -746, 710, 0x1.62e42fep-1, 1.8206359985041462e-09};
}

/// A constant of the same type as `like`.
template <typename Number>
Number literal(const Number& like, double value) {
  return Number(Scalar::real(like.element(), value));
}

template <typename Number>
Number bits_of(const Number& x) {
  return reinterpret(x, float_format(x.element()).bits);
}

template <typename Number>
Number sign_bit(const Number& x) {
  return bits_of(x) & bits_of(literal(x, -0.0));
}

/// Flips the sign of `x` where `sign`, a result of sign_bit, is set.
template <typename Number>
Number flip_sign(const Number& x, const Number& sign) {
  return reinterpret(bits_of(x) ^ sign, x.element());
}

template <typename Number>
Number magnitude(const Number& x) {
  return reinterpret(bits_of(x) & Number(Scalar::highest(float_format(x.element()).bits)), x.element());
}

/// These give `x` if either is NaN. Each is one instruction, as a minimum or maximum is not in WebAssembly.
template <typename Number>
Number at_most(const Number& x, const Number& limit) {
  return select(less(limit, x), limit, x);
}

template <typename Number>
Number at_least(const Number& x, const Number& limit) {
  return select(less(x, limit), limit, x);
}

template <typename Number>
Number at_most(const Number& x, double limit) {
  return at_most(x, literal(x, limit));
}

template <typename Number>
Number at_least(const Number& x, double limit) {
  return at_least(x, literal(x, limit));
}

/// Coefficients run from the constant term up.
template <typename Number>
Number polynomial(const Number& x, const std::vector<double>& coefficients) {
  Number sum = literal(x, coefficients.back());
  for (size_t i = coefficients.size() - 1; i-- > 0;) sum = multiply_add(sum, x, literal(x, coefficients[i]));
  return sum;
}

/// The same by Estrin's scheme. Its chain of dependent instructions is half as long, and so is a processor's wait.
template <typename Number>
Number shallow_polynomial(Number x, const std::vector<double>& coefficients) {
  std::vector<Number> terms;
  for (const double coefficient : coefficients) terms.push_back(literal(x, coefficient));
  for (; terms.size() > 1; x = x * x) {
    std::vector<Number> pairs;
    for (size_t i = 0; i < terms.size(); i += 2)
      pairs.push_back(i + 1 < terms.size() ? multiply_add(terms[i + 1], x, terms[i]) : terms[i]);
    terms = std::move(pairs);
  }
  return terms[0];
}

template <typename Number>
Number power_of_two(const Number& exponent, Element element) {
  const FloatFormat format = float_format(element);
  return reinterpret((exponent + literal(exponent, format.bias)) << format.mantissa, element);
}

/// The integer n and the fraction f for which exp(x) = 2^n * (1 + f).
template <typename Number>
std::pair<Number, Number> split_exp(const Number& x) {
  const FloatFormat format = float_format(x.element());
  const Number shifter = literal(x, format.shifter());
  const Number shifted = multiply_add(x, literal(x, std::numbers::log2e), shifter);
  const Number n = shifted - shifter;
  const Number r = multiply_add(n, literal(x, -format.ln2_tail), multiply_add(n, literal(x, -format.ln2_head), x));
  std::vector<double> taylor{0.5};
  for (int term = 1; term < format.exp_terms; ++term) taylor.push_back(taylor.back() / (term + 2));
  return {bits_of(shifted) - bits_of(shifter), multiply_add(r * r, polynomial(r, taylor), r)};
}

template <typename Number>
Number exp(const Number& x) {
  const FloatFormat format = float_format(x.element());
  // Masked scores land here often, and an underflow is slow on some CPUs: compute exp(0) for them instead.
  const Number vanishes = less(x, literal(x, format.exp_low));
  const auto [n, fraction] = split_exp(select(vanishes, literal(x, 0), at_most(x, format.exp_high)));
  // Two factors reach both the denormals and the largest numbers.
  const Number half = n >> 1;
  const Number first = power_of_two(half, x.element());
  return select(vanishes, literal(x, 0), multiply_add(fraction, first, first) * power_of_two(n - half, x.element()));
}

/// In float32 it rounds x / ln 2, and gives 0 in place of most denormals.
template <typename Number>
Number decay(const Number& x) {
  if (x.element() == Element::float64) return elementary::exp(literal(x, 0) - magnitude(x));
  const FloatFormat format = float_format(x.element());
  const Number exponent = at_least(magnitude(x) * literal(x, -std::numbers::log2e), -format.bias);
  // Adding this leaves a float's biased exponent in the low bits.
  const Number shifter = literal(x, format.shifter() + format.bias);
  const Number shifted = exponent + shifter;
  // A minimax fit of 2^f from -1/2 to 1/2, to 9.2e-8.
  const Number rest = shallow_polynomial(exponent - (shifted - shifter),
                                         {1, 0.693146978, 0.240222421, 5.55073374e-2, 9.67151281e-3, 1.32647272e-3});
  return rest * reinterpret(bits_of(shifted) << format.mantissa, x.element());
}

template <typename Number>
Number tanh(const Number& x) {
  // Past 20 the result rounds to 1 in both formats.
  const Number limited = at_most(magnitude(x), 20);
  const auto [n, fraction] = split_exp(limited + limited);
  const Number scale = power_of_two(n, x.element());
  const Number exp_minus_one = multiply_add(fraction, scale, scale - literal(x, 1));
  return flip_sign(exp_minus_one / (exp_minus_one + literal(x, 2)), sign_bit(x));
}

template <typename Number>
Number log(const Number& x) {
  const FloatFormat format = float_format(x.element());
  const Number denormal = less(x, literal(x, std::ldexp(1, 1 - format.bias)));
  const Number normal = select(denormal, x * literal(x, std::ldexp(1, format.mantissa)), x);
  // x = 2^n * m, with m between sqrt(1/2) and sqrt(2).
  const Number exponent = (bits_of(normal) - bits_of(literal(x, std::numbers::sqrt2 / 2))) >> format.mantissa;
  const Number m = reinterpret(bits_of(normal) - (exponent << format.mantissa), x.element());
  const Number n = convert(exponent, x.element()) - select(denormal, literal(x, format.mantissa), literal(x, 0));
  // log(m) = 2 atanh(s).
  const Number s = (m - literal(x, 1)) / (m + literal(x, 1));
  std::vector<double> series(format.log_terms);
  for (int term = 0; term < format.log_terms; ++term) series[term] = 2.0 / ((2 * term) + 1);
  const Number small = multiply_add(n, literal(x, format.ln2_tail), s * polynomial(s * s, series));
  const Number ordinary = multiply_add(n, literal(x, format.ln2_head), small);
  const Number not_positive = select(equal(x, literal(x, 0)), literal(x, -infinity), literal(x, not_a_number));
  return select(less(literal(x, 0), x), select(less(x, literal(x, infinity)), ordinary, x), not_positive);
}

/// erf(x) = 2 / sqrt(pi) * exp(-x^2) * the sum of x (2 x^2)^n / (1 * 3 * ... * (2n + 1)), in which nothing cancels.
template <typename Number>
Number erf_by_series(const Number& x) {
  // Past 6 the result rounds to 1.
  const Number limited = at_most(magnitude(x), 6);
  const Number square = limited * limited;
  std::vector<double> series{2 * std::numbers::inv_sqrtpi};
  for (int n = 1; n < 100; ++n) series.push_back(series.back() * 2 / ((2 * n) + 1));
  const Number size = limited * polynomial(square, series) * elementary::exp(literal(x, 0) - square);
  return flip_sign(select(equal(limited, literal(x, 6)), literal(x, 1), at_most(size, 1)), sign_bit(x));
}

/// In float32, a rational fit of erf(x) / x in x^2 on [0, 3.925], by reweighted least squares, to 1.9e-8.
template <typename Number>
Number erf(const Number& x) {
  if (x.element() == Element::float64) return erf_by_series(x);
  const Number limited = at_most(magnitude(x), 3.925);
  const Number square = limited * limited;
  const Number above = shallow_polynomial(
      square, {1.128379146, 1.905949962e-1, 5.276946624e-2, 3.772604537e-3, 2.848449707e-4, 2.046020628e-6});
  const Number below =
      shallow_polynomial(square, {1, 5.022431476e-1, 1.141832381e-1, 1.498330649e-2, 1.163871379e-3, 3.804777983e-5});
  return flip_sign(at_most(limited * above / below, 1), sign_bit(x));
}

/// Takes a whole power by squaring where it can, so that 2 to the 3 is 8 in float64 too.
template <typename Number>
Number by_squaring(const Number& x, const Number& y, const Number& otherwise) {
  constexpr int bits = 6;
  Number product = literal(x, 1);
  Number square = x;
  Number rest = magnitude(y);
  for (int bit = 0; bit < bits; ++bit) {
    const Number higher = floor(rest * literal(x, 0.5));
    product = select(equal(higher + higher, rest), product, product * square);
    square = square * square;
    rest = higher;
  }
  const Number in_range = less(literal(x, 0x1p-1022), product) & less(product, literal(x, infinity));
  const Number result = select(less(y, literal(x, 0)), literal(x, 1) / product, product);
  return select(equal(floor(y), y) & equal(rest, literal(x, 0)) & in_range, result, otherwise);
}

/// With the special cases of C's pow.
template <typename Number>
Number pow(const Number& x, const Number& y) {
  // The logarithm's error grows with y, so it is taken in float64.
  const Number wide = convert(y, Element::float64) * elementary::log(convert(magnitude(x), Element::float64));
  const Number one = literal(x, 1);
  Number size = select(equal(magnitude(x), one) & equal(y, y), one, convert(elementary::exp(wide), x.element()));
  if (x.element() == Element::float64) {
    size = select(equal(y, literal(x, 0.5)), sqrt(magnitude(x)), by_squaring(magnitude(x), y, size));
  }
  const Number half = y * literal(x, 0.5);
  const Number whole = equal(floor(y), y);
  const Number with_sign = select(whole & !equal(floor(half), half), flip_sign(size, sign_bit(x)), size);
  const Number complex = less(x, literal(x, 0)) & less(literal(x, -infinity), x) & !whole;
  Number result = select(complex, literal(x, not_a_number), with_sign);
  // The first powers are products, so that rules can make them so without changing a bit.
  result = select(equal(y, literal(x, 3)), x * x * x, select(equal(y, literal(x, 2)), x * x, result));
  return select(equal(y, literal(x, 0)) | equal(x, one), one, select(equal(y, one), x, result));
}

}  // namespace sylvite::elementary
