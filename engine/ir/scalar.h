// One number of any element type, with the machine operations that functions.h builds on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>

#include "engine/ir/element.h"

namespace sylvite {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

class Scalar {
 public:
  Scalar() = default;
  /// Rounds to a float type, or truncates to an integer type that can hold the value.
  static Scalar real(Element element, double value);
  /// Wraps to an integer type, or rounds to a float type.
  static Scalar integer(Element element, int64_t value);
  static Scalar load(Element element, const std::byte* address);
  /// The ends of the type's order: for floats, the infinities.
  static Scalar lowest(Element element);
  static Scalar highest(Element element);

  void store(std::byte* address) const;
  [[nodiscard]] Element element() const { return element_; }
  [[nodiscard]] double as_real() const;
  /// Of an integer or a bool. A uint64 keeps its bits.
  [[nodiscard]] int64_t as_integer() const { return integer_; }
  /// The bytes in memory, as a little-endian number.
  [[nodiscard]] uint64_t bits() const;

 private:
  Element element_ = Element::float32;
  double real_ = 0;
  int64_t integer_ = 0;
};

// Operands have one type. Integers wrap. Integer division truncates, and its caller rules out 0 and -1 as divisors.
Scalar operator+(const Scalar& a, const Scalar& b);
Scalar operator-(const Scalar& a, const Scalar& b);
Scalar operator*(const Scalar& a, const Scalar& b);
Scalar operator/(const Scalar& a, const Scalar& b);
Scalar operator&(const Scalar& a, const Scalar& b);
Scalar operator|(const Scalar& a, const Scalar& b);
Scalar operator^(const Scalar& a, const Scalar& b);
Scalar operator<<(const Scalar& a, int count);
Scalar operator>>(const Scalar& a, int count);
Scalar operator!(const Scalar& a);
Scalar less(const Scalar& a, const Scalar& b);
Scalar less_equal(const Scalar& a, const Scalar& b);
Scalar equal(const Scalar& a, const Scalar& b);
Scalar select(const Scalar& condition, const Scalar& a, const Scalar& b);
/// May round once or twice: the evaluator rounds twice.
Scalar multiply_add(const Scalar& a, const Scalar& b, const Scalar& c);
Scalar floor(const Scalar& a);
/// Ties go to the even number.
Scalar round(const Scalar& a);
Scalar sqrt(const Scalar& a);
/// The caller keeps a float within the range of an integer type.
Scalar convert(const Scalar& a, Element element);
Scalar reinterpret(const Scalar& a, Element element);

/// The shortest text that reads back as the same number.
std::string format_as(const Scalar& scalar);

}  // namespace sylvite
