#include <bit>
#include <cmath>

#include "engine/ir/compute.h"
#include "tests/support/graphs.h"

namespace sylvite {
namespace {

using elementary::not_a_number;

Scalar apply(Function function, const std::vector<Scalar>& operands) {
  return compute<Scalar>(function, operands[0].element(), operands);
}

Scalar single(double value) { return Scalar::real(Element::float32, value); }
Scalar word(int64_t value) { return Scalar::integer(Element::int32, value); }

/// In units of the last place of the exact result.
void expect_within(double units, const Scalar& given, double exact, double argument) {
  const Scalar rounded = Scalar::real(given.element(), exact);
  if (std::isnan(exact) && std::isnan(given.as_real())) return;
  EXPECT_LE(std::abs(static_cast<double>(static_cast<int64_t>(given.bits() - rounded.bits()))), units)
      << "at " << argument << ": " << given.as_real() << " for " << exact;
}

/// Every exponent with a spread of mantissas and both signs, the special values, and more points near 1.
std::vector<Scalar> whole_range(Element element) {
  std::vector<Scalar> points;
  constexpr uint64_t count = 20011;
  const Element bits = element == Element::float32 ? Element::uint32 : Element::uint64;
  for (uint64_t i = 0; i < count; ++i) {
    const auto pattern = static_cast<int64_t>(Scalar::highest(bits).bits() / count * i);
    points.push_back(reinterpret(Scalar::integer(bits, pattern), element));
    points.push_back(Scalar::real(element, (static_cast<double>(i) / count * 210) - 110));
    points.push_back(Scalar::real(element, static_cast<double>(i) / count * 5));
  }
  for (const double special :
       {0.0, -0.0, infinity, -infinity, not_a_number, 88.72, 88.73, 709.7, 709.8, -745.0, 1e-45, 5e-324}) {
    points.push_back(Scalar::real(element, special));
  }
  return points;
}

TEST(Function, AgreesWithLibmOverTheWholeRange) {
  for (const Element element : {Element::float32, Element::float64}) {
    for (const Scalar& point : whole_range(element)) {
      const double x = point.as_real();
      expect_within(1, apply(Function::exp, {point}), std::exp(x), x);
      expect_within(3, apply(Function::log, {point}), std::log(x), x);
      expect_within(4, apply(Function::tanh, {point}), std::tanh(x), x);
      expect_within(element == Element::float32 ? 8 : 32, apply(Function::erf, {point}), std::erf(x), x);
      const double angle = std::abs(x) < 0x1p128 ? x : not_a_number;
      expect_within(3, apply(Function::sin, {point}), std::sin(angle), x);
      expect_within(3, apply(Function::cos, {point}), std::cos(angle), x);
      if (HasFailure()) return;
    }
  }
}

TEST(Function, DecayIsAsCloseAsItsArgumentAllows) {
  for (const Scalar& point : whole_range(Element::float32)) {
    const double size = std::abs(point.as_real());
    const Scalar given = apply(Function::decay, {point});
    if (size > 87) {
      ASSERT_TRUE(given.as_real() >= 0 && given.as_real() <= (size > 88 ? 0 : 2e-38)) << "at " << size;
    } else {
      expect_within(4 + (2 * size), given, std::exp(-size), size);
    }
  }
  EXPECT_EQ(apply(Function::decay, {single(0)}).as_real(), 1);
  EXPECT_TRUE(std::isnan(apply(Function::decay, {single(not_a_number)}).as_real()));
  expect_within(1, apply(Function::decay, {Scalar::real(Element::float64, 700)}), std::exp(-700), 700);
}

TEST(Function, RemainderIsExact) {
  for (const Element element : {Element::float32, Element::float64}) {
    const std::vector<Scalar> points = whole_range(element);
    for (const double y : {0.1, -3.0, 1e-40, 6.283185307179586, 1e30, 0.0, infinity}) {
      const Scalar divisor = Scalar::real(element, y);
      for (size_t i = 0; i < points.size() && !HasFailure(); i += 7) {
        const double x = points[i].as_real();
        const double exact = std::abs(x / divisor.as_real()) < 0x1p100 ? std::fmod(x, divisor.as_real()) : not_a_number;
        expect_within(0, apply(Function::remainder, {points[i], divisor}), exact, x);
      }
    }
  }
}

TEST(Function, PowerHasTheSpecialCasesOfC) {
  const std::vector<double> points{0.0, -0.0, 1,     -1,   0.5, -0.5,     2,         -2,          3,
                                   -3,  7.25, 1e-30, 1e30, 100, infinity, -infinity, not_a_number};
  for (const double x : points) {
    for (const double y : points) {
      expect_within(1, apply(Function::power, {single(x), single(y)}),
                    std::pow(single(x).as_real(), single(y).as_real()), y);
    }
  }
}

TEST(Function, WholePowersAndSquareRootsAreExactInFloat64) {
  const auto power = [](double x, double y) {
    return apply(Function::power, {Scalar::real(Element::float64, x), Scalar::real(Element::float64, y)}).as_real();
  };
  for (int x = -10; x <= 10; ++x) {
    double product = 1;
    for (int y = 0; y <= 15; ++y, product *= x) {
      EXPECT_EQ(power(x, y), product);
      EXPECT_EQ(power(x, -y), 1 / product);
    }
    EXPECT_EQ(power(x * x, 0.5), std::abs(x));
  }
  EXPECT_EQ(power(2, 63), 0x1p63);
  EXPECT_EQ(power(0x1p20, -53), 0x1p-1060);
  EXPECT_EQ(power(2, infinity), infinity);
}

TEST(Function, CastsFromFloatsSaturate) {
  const auto cast = [](double value, Element element) { return format_as(elementary::cast(single(value), element)); };
  EXPECT_EQ(cast(-3.9, Element::int32), "-3");
  EXPECT_EQ(cast(3e9, Element::int32), "2147483647");
  EXPECT_EQ(cast(-infinity, Element::int64), "-9223372036854775808");
  EXPECT_EQ(cast(1e30, Element::uint64), "18446744073709551615");
  EXPECT_EQ(cast(300, Element::uint8), "255");
  EXPECT_EQ(cast(-1, Element::uint8), "0");
  EXPECT_EQ(cast(not_a_number, Element::int8), "0");
  EXPECT_EQ(cast(1e-30, Element::boolean), "1");
}

TEST(Function, IntegerDivisionTruncatesAndNeverTraps) {
  EXPECT_EQ(apply(Function::divide, {word(-7), word(2)}).as_integer(), -3);
  EXPECT_EQ(apply(Function::divide, {word(7), word(0)}).as_integer(), 0);
  EXPECT_EQ(apply(Function::divide, {word(INT32_MIN), word(-1)}).as_integer(), INT32_MIN);
}

TEST(Function, ExtremesPropagateNan) {
  for (const Function function : {Function::minimum, Function::maximum}) {
    EXPECT_TRUE(std::isnan(apply(function, {single(not_a_number), single(1)}).as_real()));
    EXPECT_TRUE(std::isnan(apply(function, {single(1), single(not_a_number)}).as_real()));
    EXPECT_EQ(format_as(apply(function, {single(-0.0), single(0)})), "-0");
  }
}

}  // namespace
}  // namespace sylvite
