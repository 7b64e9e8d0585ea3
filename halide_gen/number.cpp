#include "halide_gen/number.h"

#include <cmath>
#include <functional>

namespace sylvite::halide_gen {
namespace {

using Halide::Expr;
using Halide::Internal::Call;

const char* fma_name(const Halide::Type& type) { return type.bits() == 32 ? "llvm.fma.f32" : "llvm.fma.f64"; }

/// Halide assumes that wide signed integers do not overflow. Unsigned ones wrap.
template <typename Operation>
Number wrapping(const Number& a, const Number& b, Operation operation) {
  const Halide::Type type = a.expr.type();
  if (!type.is_int() || type.bits() < 32) return Number(operation(a.expr, b.expr));
  const Halide::Type bits = type.with_code(halide_type_uint);
  return Number(Halide::cast(type, operation(Halide::cast(bits, a.expr), Halide::cast(bits, b.expr))));
}

class Unfuse : public Halide::Internal::IRGraphMutator {
 protected:
  using IRGraphMutator::visit;
  Expr visit(const Call* call) override {
    if (!is_multiply_add(*call)) return IRGraphMutator::visit(call);
    const Expr a = mutate(call->args[0]);
    const Expr b = mutate(call->args[1]);
    return a * b + mutate(call->args[2]);
  }
};

}  // namespace

Halide::Type halide_type(Element element) {
  const int bits = 8 * byte_size(element);
  if (element == Element::boolean) return Halide::Bool();
  if (element == Element::bfloat16) return Halide::BFloat(bits);
  return is_float(element) ? Halide::Float(bits) : is_signed_integer(element) ? Halide::Int(bits) : Halide::UInt(bits);
}

Number::Number(const Scalar& scalar) {
  using Halide::Internal::make_const;
  const Halide::Type type = halide_type(scalar.element());
  if (!type.is_float()) {
    expr = type.is_int() ? make_const(type, scalar.as_integer()) : make_const(type, scalar.bits());
  } else if (type.bits() > 16 && (std::isnormal(scalar.as_real()) || scalar.bits() == 0)) {
    expr = make_const(type, scalar.as_real());
  } else {
    // Halide compares constants as numbers, and would take -0 for 0.
    expr = Halide::reinterpret(type, make_const(type.with_code(halide_type_uint), scalar.bits()));
  }
}

Element Number::element() const {
  return find_element([&](const ElementTraits& row) { return halide_type(row.element) == expr.type(); }).value();
}

Number multiply_add(const Number& a, const Number& b, const Number& c) {
  const Halide::Type type = a.expr.type();
  if (!type.is_float()) return a * b + c;
  return Number(Call::make(type, fma_name(type), {a.expr, b.expr, c.expr}, Call::PureExtern));
}

bool is_multiply_add(const Call& call) { return call.name == fma_name(call.type); }

Expr resolve_multiply_adds(const Expr& expr, bool fuse) { return fuse ? expr : Unfuse().mutate(expr); }

Number operator+(const Number& a, const Number& b) { return wrapping(a, b, std::plus{}); }
Number operator-(const Number& a, const Number& b) { return wrapping(a, b, std::minus{}); }
Number operator*(const Number& a, const Number& b) { return wrapping(a, b, std::multiplies{}); }

Number operator/(const Number& a, const Number& b) {
  return Number(a.expr.type().is_int() ? Halide::div_round_to_zero(a.expr, b.expr) : a.expr / b.expr);
}

Number operator&(const Number& a, const Number& b) {
  return Number(a.expr.type().is_bool() ? a.expr && b.expr : a.expr & b.expr);
}

Number operator|(const Number& a, const Number& b) {
  return Number(a.expr.type().is_bool() ? a.expr || b.expr : a.expr | b.expr);
}

Number operator^(const Number& a, const Number& b) { return Number(a.expr ^ b.expr); }

Number operator<<(const Number& a, int count) {
  const Halide::Type type = a.expr.type();
  return Number(Halide::cast(type, Halide::cast(type.with_code(halide_type_uint), a.expr) << count));
}

Number operator>>(const Number& a, int count) { return Number(a.expr >> count); }
Number operator!(const Number& a) { return Number(!a.expr); }
Number less(const Number& a, const Number& b) { return Number(a.expr < b.expr); }
// Even in strict mode, Halide compiles a <= b as !(b < a), which is wrong for NaN.
Number less_equal(const Number& a, const Number& b) { return less(a, b) | equal(a, b); }
Number equal(const Number& a, const Number& b) { return Number(a.expr == b.expr); }

Number select(const Number& condition, const Number& a, const Number& b) {
  return Number(Halide::select(condition.expr, a.expr, b.expr));
}

Number floor(const Number& a) { return Number(Halide::floor(a.expr)); }
Number round(const Number& a) { return Number(Halide::round(a.expr)); }
Number sqrt(const Number& a) { return Number(Halide::sqrt(a.expr)); }

Number convert(const Number& a, Element element) {
  // Halide would join its own conversion with one to float16 that follows, and then emulate both.
  if (a.element() == Element::bfloat16)
    return reinterpret(convert(reinterpret(a, Element::uint16), Element::uint32) << 16, element);
  Number converted(Halide::cast(halide_type(element), a.expr));
  // Halide would join this with a later cast that wraps, into one that overflows or is slow. LLVM drops the two nots.
  if (is_float(a.element()) && is_integer(element)) return Number(~~converted.expr);
  if (element != Element::bfloat16) return converted;
  // Halide's conversion may turn a NaN into an infinity.
  const Number nan_bits(reinterpret(Scalar::real(element, std::nan("")), Element::uint16));
  return reinterpret(select(equal(a, a), reinterpret(converted, Element::uint16), nan_bits), element);
}

Number reinterpret(const Number& a, Element element) {
  return Number(Halide::reinterpret(halide_type(element), a.expr));
}

}  // namespace sylvite::halide_gen
