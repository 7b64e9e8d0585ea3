// A Halide expression with the operations of engine/ir/scalar.h, so that engine/ir/compute.h can build it.
#pragma once

#include <Halide.h>

#include "engine/ir/scalar.h"

namespace sylvite::halide_gen {

Halide::Type halide_type(Element element);

class Number {
 public:
  explicit Number(Halide::Expr value) : expr(std::move(value)) {}
  explicit Number(const Scalar& scalar);
  [[nodiscard]] Element element() const;

  Halide::Expr expr;
};

/// Stands for a multiply-add until `resolve_multiply_adds` knows whether the target fuses it.
Number multiply_add(const Number& a, const Number& b, const Number& c);
Halide::Expr resolve_multiply_adds(const Halide::Expr& expr, bool fuse);
bool is_multiply_add(const Halide::Internal::Call& call);

Number operator+(const Number& a, const Number& b);
Number operator-(const Number& a, const Number& b);
Number operator*(const Number& a, const Number& b);
Number operator/(const Number& a, const Number& b);
Number operator&(const Number& a, const Number& b);
Number operator|(const Number& a, const Number& b);
Number operator^(const Number& a, const Number& b);
Number operator<<(const Number& a, int count);
Number operator>>(const Number& a, int count);
Number operator!(const Number& a);
Number less(const Number& a, const Number& b);
Number less_equal(const Number& a, const Number& b);
Number equal(const Number& a, const Number& b);
Number select(const Number& condition, const Number& a, const Number& b);
Number floor(const Number& a);
Number round(const Number& a);
Number sqrt(const Number& a);
Number convert(const Number& a, Element element);
Number reinterpret(const Number& a, Element element);

}  // namespace sylvite::halide_gen
