#include "engine/ir/scalar.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>

#include "engine/ir/format.h"

namespace sylvite {
namespace {

static_assert(std::endian::native == std::endian::little, "tensors are stored as little-endian bytes");

/// A float of 16 bits: a sign, an exponent and a mantissa.
struct Half {
  static constexpr uint64_t sign_bit = 0x8000;
  explicit Half(Element element) : mantissa(element == Element::float16 ? 10 : 7) {}

  [[nodiscard]] double decode(uint64_t bits) const {
    const uint64_t size = bits & (sign_bit - 1);
    const int steps = std::max(static_cast<int>(size >> mantissa) - 1, 0);
    const double value = std::ldexp(size - (steps << mantissa), steps + least_exponent - mantissa);
    const double special = size == infinite ? infinity : std::numeric_limits<double>::quiet_NaN();
    return std::copysign(size < infinite ? value : special, (bits & sign_bit) != 0 ? -1 : 1);
  }

  [[nodiscard]] uint64_t encode(float value) const {
    const uint64_t sign = std::signbit(value) ? sign_bit : 0;
    if (!std::isfinite(value)) return sign | infinite | (std::isnan(value) ? 1 << (mantissa - 1) : 0);
    // A mantissa that rounds up carries into the exponent.
    const int exponent = std::max(std::ilogb(value), least_exponent);
    const auto units = static_cast<uint64_t>(std::nearbyint(std::ldexp(std::abs(value), mantissa - exponent)));
    return sign | std::min(units + ((exponent - least_exponent) << mantissa), infinite);
  }

  int mantissa;
  int least_exponent = 2 - (1 << (14 - mantissa));
  uint64_t infinite = sign_bit - (1 << mantissa);
};

Scalar from_bits(Element element, uint64_t bits) {
  if (is_half(element)) return Scalar::real(element, Half(element).decode(bits));
  if (element == Element::float32) return Scalar::real(element, std::bit_cast<float>(static_cast<uint32_t>(bits)));
  if (element == Element::float64) return Scalar::real(element, std::bit_cast<double>(bits));
  return Scalar::integer(element, static_cast<int64_t>(bits));
}

// A double has over twice a float's digits, so computing in double and rounding again gives the float result.
template <typename Operation>
Scalar arithmetic(const Scalar& a, const Scalar& b, Operation operation) {
  if (is_float(a.element())) return Scalar::real(a.element(), operation(a.as_real(), b.as_real()));
  return from_bits(a.element(), operation(a.bits(), b.bits()));
}

template <typename Relation>
Scalar compare(const Scalar& a, const Scalar& b, Relation relation) {
  const auto truth = [](bool holds) { return Scalar::integer(Element::boolean, holds ? 1 : 0); };
  if (is_float(a.element())) return truth(relation(a.as_real(), b.as_real()));
  if (a.element() == Element::uint64) return truth(relation(a.bits(), b.bits()));
  return truth(relation(a.as_integer(), b.as_integer()));
}

}  // namespace

Scalar Scalar::real(Element element, double value) {
  if (element == Element::uint64) return from_bits(element, static_cast<uint64_t>(value));
  if (!is_float(element)) return integer(element, static_cast<int64_t>(value));
  Scalar result;
  result.element_ = element;
  result.real_ = element == Element::float32 ? static_cast<float>(value) : value;
  if (is_half(element)) result.real_ = Half(element).decode(Half(element).encode(static_cast<float>(value)));
  return result;
}

Scalar Scalar::integer(Element element, int64_t value) {
  if (working_type(element) == Element::float32) return real(element, static_cast<float>(value));
  if (element == Element::float64) return real(element, static_cast<double>(value));
  const int unused = 64 - (8 * byte_size(element));
  const uint64_t top = static_cast<uint64_t>(value) << unused;
  Scalar result;
  result.element_ = element;
  result.integer_ =
      is_signed_integer(element) ? static_cast<int64_t>(top) >> unused : static_cast<int64_t>(top >> unused);
  if (element == Element::boolean) result.integer_ = value != 0 ? 1 : 0;
  return result;
}

Scalar Scalar::load(Element element, const std::byte* address) {
  uint64_t bits = 0;
  std::memcpy(&bits, address, byte_size(element));
  return from_bits(element, bits);
}

Scalar Scalar::lowest(Element element) {
  if (is_float(element)) return real(element, -infinity);
  return from_bits(element, is_signed_integer(element) ? uint64_t{1} << ((8 * byte_size(element)) - 1) : 0);
}

Scalar Scalar::highest(Element element) {
  return is_float(element) ? real(element, infinity) : from_bits(element, ~lowest(element).bits());
}

void Scalar::store(std::byte* address) const {
  const uint64_t bytes = bits();
  std::memcpy(address, &bytes, byte_size(element_));
}

double Scalar::as_real() const {
  if (is_float(element_)) return real_;
  return element_ == Element::uint64 ? static_cast<double>(bits()) : static_cast<double>(integer_);
}

uint64_t Scalar::bits() const {
  if (is_half(element_)) return Half(element_).encode(static_cast<float>(real_));
  if (element_ == Element::float32) return std::bit_cast<uint32_t>(static_cast<float>(real_));
  if (element_ == Element::float64) return std::bit_cast<uint64_t>(real_);
  return static_cast<uint64_t>(integer_) & (~uint64_t{0} >> (64 - (8 * byte_size(element_))));
}

Scalar operator+(const Scalar& a, const Scalar& b) { return arithmetic(a, b, std::plus{}); }
Scalar operator-(const Scalar& a, const Scalar& b) { return arithmetic(a, b, std::minus{}); }
Scalar operator*(const Scalar& a, const Scalar& b) { return arithmetic(a, b, std::multiplies{}); }

Scalar operator/(const Scalar& a, const Scalar& b) {
  if (is_signed_integer(a.element())) return Scalar::integer(a.element(), a.as_integer() / b.as_integer());
  return arithmetic(a, b, std::divides{});
}

Scalar operator&(const Scalar& a, const Scalar& b) { return from_bits(a.element(), a.bits() & b.bits()); }
Scalar operator|(const Scalar& a, const Scalar& b) { return from_bits(a.element(), a.bits() | b.bits()); }
Scalar operator^(const Scalar& a, const Scalar& b) { return from_bits(a.element(), a.bits() ^ b.bits()); }
Scalar operator<<(const Scalar& a, int count) { return from_bits(a.element(), a.bits() << count); }

Scalar operator>>(const Scalar& a, int count) {
  if (is_signed_integer(a.element())) return Scalar::integer(a.element(), a.as_integer() >> count);
  return from_bits(a.element(), a.bits() >> count);
}

Scalar operator!(const Scalar& a) { return Scalar::integer(Element::boolean, 1 - a.as_integer()); }
Scalar less(const Scalar& a, const Scalar& b) { return compare(a, b, std::less{}); }
Scalar less_equal(const Scalar& a, const Scalar& b) { return compare(a, b, std::less_equal{}); }
Scalar equal(const Scalar& a, const Scalar& b) { return compare(a, b, std::equal_to{}); }
Scalar select(const Scalar& condition, const Scalar& a, const Scalar& b) { return condition.as_integer() != 0 ? a : b; }
Scalar multiply_add(const Scalar& a, const Scalar& b, const Scalar& c) { return a * b + c; }
Scalar floor(const Scalar& a) { return Scalar::real(a.element(), std::floor(a.as_real())); }
Scalar round(const Scalar& a) { return Scalar::real(a.element(), std::nearbyint(a.as_real())); }
Scalar sqrt(const Scalar& a) { return Scalar::real(a.element(), std::sqrt(a.as_real())); }

Scalar convert(const Scalar& a, Element element) {
  if (a.element() == Element::uint64 && element == Element::float32) {
    return Scalar::real(element, static_cast<float>(a.bits()));
  }
  const bool through_double = is_float(a.element()) || (a.element() == Element::uint64 && is_float(element));
  return through_double ? Scalar::real(element, a.as_real()) : Scalar::integer(element, a.as_integer());
}

Scalar reinterpret(const Scalar& a, Element element) { return from_bits(element, a.bits()); }

std::string format_as(const Scalar& scalar) {
  if (working_type(scalar.element()) == Element::float32) return formatted("{}", static_cast<float>(scalar.as_real()));
  if (scalar.element() == Element::float64) return formatted("{}", scalar.as_real());
  return scalar.element() == Element::uint64 ? std::to_string(scalar.bits()) : std::to_string(scalar.as_integer());
}

}  // namespace sylvite
