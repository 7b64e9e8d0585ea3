#include "halide_gen/hexagon.h"

#include <utility>

namespace sylvite::halide_gen {
namespace {

namespace ir = Halide::Internal;

class Mender : public ir::IRMutator {
 public:
  explicit Mender(Halide::Expr never) : never_(std::move(never)) {}

 protected:
  using IRMutator::visit;

  // LLVM turns a selection by a comparison into sfmin or sfmax, which treat NaN and zeros otherwise.
  Halide::Expr visit(const ir::Select* choice) override {
    if (choice->type.is_vector() || choice->type.bits() != 32) return IRMutator::visit(choice);
    return ir::Select::make(mutate(choice->condition) != never_, mutate(choice->true_value),
                            mutate(choice->false_value));
  }

  Halide::Expr visit(const ir::Cast* cast) override {
    return ir::Cast::make(cast->type, to_narrow(cast->value, cast->type));
  }

  Halide::Expr visit(const ir::Call* call) override {
    if (call->is_intrinsic(ir::Call::saturating_cast))
      return Halide::saturating_cast(call->type, to_narrow(call->args[0], call->type));
    // Halide rounds through an integer, which overflows.
    if (!call->is_intrinsic(ir::Call::round)) return IRMutator::visit(call);
    return ir::Call::make(call->type, call->type.bits() == 32 ? "nearbyintf" : "nearbyint", {mutate(call->args[0])},
                          ir::Call::PureExtern);
  }

 private:
  // Halide joins a shift and a narrowing into one instruction, which drops the high bits of the count.
  Halide::Expr to_narrow(const Halide::Expr& value, const Halide::Type& to) {
    const Halide::Type from = value.type();
    if (to.is_scalar() || to.bits() >= from.bits()) return mutate(value);
    return mutate(value) ^ ir::Broadcast::make(Halide::cast(from.element_of(), never_), from.lanes());
  }

  Halide::Expr never_;
};

}  // namespace

ir::Stmt mend_for_hexagon(const ir::Stmt& body, const Halide::Expr& never) { return Mender(never).mutate(body); }

}  // namespace sylvite::halide_gen
