// Sines, cosines and remainders, which need their argument reduced exactly. Numbers are as in elementary.h.
#pragma once

#include "engine/ir/elementary.h"

namespace sylvite::elementary {

/// A float64 as a sum of two numbers of 26 bits, whose products with other such numbers are exact.
template <typename Number>
std::vector<Number> halves(const Number& x) {
  constexpr int dropped = 27;
  const Number bits = bits_of(x);
  const Number high = reinterpret(((bits + literal(bits, 1 << (dropped - 1))) >> dropped) << dropped, x.element());
  return {high, x - high};
}

/// x / (pi / 2) as a whole number, right modulo 4, and a fraction of at most a half. `parts` add up to x.
template <typename Number>
std::pair<Number, Number> quarter_turns(const std::vector<Number>& parts) {
  // The binary digits of 2 / pi, 26 at a time.
  constexpr std::array digits{0x28be60d, 0x2e4e441, 0x14a7f09, 0x357d1f5, 0xd37703,
                              0x1b62959, 0x24f10e4, 0x41fe51,  0x18eaf7a};
  Number whole = literal(parts[0], 0);
  Number fraction = whole;
  Number lost = whole;
  int place = 0;
  for (const int digit : digits) {
    place -= 26;
    for (const Number& part : parts) {
      const Number term = part * literal(part, std::ldexp(digit, place));
      const Number wrapped = term - (round(term * literal(part, 0.25)) * literal(part, 4));
      const Number sum = fraction + wrapped;
      // Only a float64 has the digits to notice what the sums round off.
      if (parts.size() > 1) lost = lost + (fraction - sum + wrapped);
      const Number carry = round(sum);
      whole = whole + carry;
      fraction = sum - carry;
    }
  }
  return {whole, fraction + lost};
}

/// The sine of x plus `shift` quarter turns. It is NaN for a float64 beyond the range of float32.
template <typename Number>
Number sine(const Number& x, int shift) {
  const bool is_wide = x.element() == Element::float64;
  const Number is_in_range =
      less(magnitude(convert(x, Element::float64)), Number(Scalar::real(Element::float64, 0x1p128)));
  const Number wide = convert(select(is_in_range, x, literal(x, 0)), Element::float64);
  const auto [whole, fraction] = quarter_turns(is_wide ? halves(wide) : std::vector{wide});
  const Number angle = convert(fraction * literal(wide, std::numbers::pi / 2), x.element());
  std::vector<double> even{1};
  std::vector<double> odd{1};
  for (int power = 2; power <= (is_wide ? 16 : 10); power += 2) {
    even.push_back(-odd.back() / power);
    odd.push_back(even.back() / (power + 1));
  }
  const Number quadrant = convert(whole + literal(wide, shift), Element::int32);
  const auto lacks = [&](int bit) { return equal(quadrant & literal(quadrant, bit), literal(quadrant, 0)); };
  const Number size = select(lacks(1), angle * polynomial(angle * angle, odd), polynomial(angle * angle, even));
  const Number result = select(is_in_range, select(lacks(2), size, literal(x, 0) - size), literal(x, not_a_number));
  return shift == 0 ? select(less(magnitude(x), literal(x, 0x1p-27)), x, result) : result;
}

/// C's fmod. It is NaN for a quotient above 2^100, and for a float64 above 2^1023 that the divisor does not exceed.
template <typename Number>
Number remainder(const Number& a, const Number& b) {
  const Number divisor = convert(magnitude(b), Element::float64);
  Number rest = convert(magnitude(a), Element::float64);
  const Number zero = literal(rest, 0);
  const Number is_reached = less(rest / divisor, literal(rest, 0x1p100));
  // What a rounded quotient leaves over is a float64, so each round is exact. It takes off 52 bits.
  for (int round_number = 0; round_number < 2; ++round_number) {
    for (const Number& factor : halves(round(rest / divisor))) {
      for (const Number& part : halves(divisor)) rest = rest - factor * part;
    }
  }
  const Number size = convert(select(less(rest, zero), rest + divisor, magnitude(rest)), a.element());
  const Number result = select(is_reached, flip_sign(size, sign_bit(a)), literal(a, not_a_number));
  return select(less(magnitude(a), magnitude(b)), a, result);
}

}  // namespace sylvite::elementary
