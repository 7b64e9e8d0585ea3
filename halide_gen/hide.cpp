#include "halide_gen/hide.h"

#include <utility>

#include "halide_gen/lowered.h"

namespace sylvite::halide_gen {
namespace {

namespace ir = Halide::Internal;

class HideNegativeIndices : public ir::IRMutator {
 public:
  explicit HideNegativeIndices(Halide::Expr zero) : zero_(std::move(zero)) {}

 protected:
  using IRMutator::visit;

  Halide::Expr visit(const ir::Load* load) override {
    const ir::Interval range = ir::bounds_of_expr_in_scope(load->index, ir::Scope<ir::Interval>::empty_scope());
    const bool is_negative = range.has_lower_bound() && ir::is_negative_const(ir::simplify(range.min));
    return is_negative ? shifted(IRMutator::visit(load), zero_) : IRMutator::visit(load);
  }

 private:
  Halide::Expr zero_;
};

class PinLoads : public ir::IRMutator {
 public:
  explicit PinLoads(Halide::Expr zero) : zero_(std::move(zero)) {}

 protected:
  using IRMutator::visit;

  ir::Stmt visit(const ir::For* loop) override {
    const ir::ScopedValue<Halide::Expr> inside(innermost_, variable(loop->name));
    return IRMutator::visit(loop);
  }

  // A tile's first allocation is its totals, and their producer is the reduction.
  ir::Stmt visit(const ir::Allocate* allocation) override {
    if (offset_.defined() || !innermost_.defined()) return IRMutator::visit(allocation);
    const ir::ScopedValue<Halide::Expr> inside(offset_, innermost_ * zero_);
    return IRMutator::visit(allocation);
  }

  ir::Stmt visit(const ir::ProducerConsumer* stage) override {
    return offset_.defined() && stage->is_producer ? stage : IRMutator::visit(stage);
  }

  Halide::Expr visit(const ir::Load* load) override {
    if (!offset_.defined() || !load->param.defined()) return IRMutator::visit(load);
    return shifted(IRMutator::visit(load), offset_);
  }

 private:
  Halide::Expr zero_;
  Halide::Expr innermost_;
  Halide::Expr offset_;
};

class HideSelections : public ir::IRMutator {
 public:
  explicit HideSelections(Halide::Expr zero) : zero_(std::move(zero)) {}

 protected:
  using IRMutator::visit;

  Halide::Expr visit(const ir::Select* choice) override {
    const bool is_less = ir::Call::as_intrinsic(choice->condition, {ir::Call::strict_lt}) != nullptr;
    const bool may_be_floats = choice->type.bits() >= 32 && (choice->type.is_float() || choice->type.is_vector());
    if (is_less || !may_be_floats) return IRMutator::visit(choice);
    return ir::Select::make(mutate(choice->condition), hidden(mutate(choice->true_value), zero_),
                            mutate(choice->false_value));
  }

 private:
  Halide::Expr zero_;
};

}  // namespace

Halide::Expr hidden(const Halide::Expr& x, const Halide::Expr& zero) {
  const Halide::Type bits = x.type().with_code(halide_type_uint);
  return Halide::reinterpret(x.type(), Halide::reinterpret(bits, x) ^ Halide::cast(bits, zero));
}

Halide::Expr shifted(const Halide::Expr& expr, const Halide::Expr& offset) {
  const auto* const load = expr.as<ir::Load>();
  const auto* const ramp = load->index.as<ir::Ramp>();
  const Halide::Expr index =
      ramp != nullptr ? ir::Ramp::make(ramp->base + offset, ramp->stride, ramp->lanes) : load->index + offset;
  return ir::Load::make(load->type, load->name, index, load->image, load->param, load->predicate,
                        ir::ModulusRemainder());
}

ir::Stmt pin_epilogue_loads(const ir::Stmt& body, const Halide::Expr& zero) { return PinLoads(zero).mutate(body); }

ir::Stmt hide_selections(const ir::Stmt& body, const Halide::Expr& zero) { return HideSelections(zero).mutate(body); }

ir::Stmt hide_negative_indices(const ir::Stmt& body, const Halide::Expr& zero) {
  return HideNegativeIndices(zero).mutate(body);
}

}  // namespace sylvite::halide_gen
