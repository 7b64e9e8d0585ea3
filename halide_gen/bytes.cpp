#include "halide_gen/bytes.h"

namespace sylvite::halide_gen {
namespace {

namespace ir = Halide::Internal;
using Halide::Expr;

constexpr int byte_bits = 8;

Expr add_neighbours(const Expr& x, ir::VectorReduce::Operator how = ir::VectorReduce::Add) {
  return ir::VectorReduce::make(how, x, x.type().lanes() / 2);
}

Expr as_int32(const Expr& x) { return ir::Cast::make(Halide::Int(32, x.type().lanes()), x); }

/// The odd or the even bytes, each as an int16.
Expr half_of(const Expr& bytes, bool is_odd) {
  const Halide::Type type = bytes.type().widen().with_lanes(bytes.type().lanes() / 2);
  const Expr pairs = Halide::reinterpret(type.with_code(halide_type_uint), bytes);
  const Expr on_top = Halide::reinterpret(type, is_odd ? pairs : pairs << byte_bits);
  return Halide::reinterpret(type.with_code(halide_type_int), on_top >> byte_bits);
}

class SumWithinLanes : public ir::IRMutator {
 public:
  explicit SumWithinLanes(ByteSums form) : form_(form) {}

 protected:
  using IRMutator::visit;

  Expr visit(const ir::VectorReduce* sum) override {
    const auto* const widened = sum->value.as<ir::Cast>();
    const auto* const products =
        widened == nullptr ? nullptr : ir::Call::as_intrinsic(widened->value, {ir::Call::widening_mul});
    if (products == nullptr || products->type.bits() != 2 * byte_bits || sum->type.is_scalar() ||
        sum->type.element_of() != Halide::Int(32) || products->type.lanes() != 4 * sum->type.lanes())
      return IRMutator::visit(sum);
    if (form_ == ByteSums::pairs)
      return add_neighbours(as_int32(add_neighbours(products, ir::VectorReduce::SaturatingAdd)));
    const auto sum_of = [&](bool is_odd) {
      return add_neighbours(
          Halide::widening_mul(half_of(products->args[0], is_odd), half_of(products->args[1], is_odd)));
    };
    return sum_of(false) + sum_of(true);
  }

 private:
  ByteSums form_;
};

}  // namespace

ByteSums byte_sums_of(const Algorithm& algorithm) {
  const Kernel& kernel = algorithm.kernel;
  if (!kernel.dot || !algorithm.isa.has("x86")) return ByteSums::plain;
  const std::vector<size_t>& factors = kernel.terms[kernel.reductions()[0]].operands;
  const Element a = kernel.terms[factors[0]].element;
  const Element b = kernel.terms[factors[1]].element;
  if (byte_size(a) != 1 || byte_size(b) != 1) return ByteSums::plain;
  if (a != b && algorithm.isa.has_vnni()) return ByteSums::plain;
  return a != b && kernel.has_small_weights ? ByteSums::pairs : ByteSums::halves;
}

ir::Stmt sum_bytes_within_lanes(const ir::Stmt& body, ByteSums form) {
  return form == ByteSums::plain ? body : SumWithinLanes(form).mutate(ir::substitute_in_all_lets(body));
}

}  // namespace sylvite::halide_gen
