#include "halide_gen/hexagon.h"

#include <utility>

namespace sylvite::halide_gen {
namespace {

namespace ir = Halide::Internal;

class MendFloats : public ir::IRMutator {
 public:
  explicit MendFloats(Halide::Expr never) : never_(std::move(never)) {}

 protected:
  using IRMutator::visit;

  // LLVM turns a selection by a comparison into sfmin or sfmax, which treat NaN and zeros otherwise.
  Halide::Expr visit(const ir::Select* choice) override {
    if (choice->type.is_vector() || choice->type.bits() != 32) return IRMutator::visit(choice);
    return ir::Select::make(mutate(choice->condition) != never_, mutate(choice->true_value),
                            mutate(choice->false_value));
  }

  // Halide rounds through an integer, which overflows.
  Halide::Expr visit(const ir::Call* call) override {
    if (!call->is_intrinsic(ir::Call::round)) return IRMutator::visit(call);
    return ir::Call::make(call->type, call->type.bits() == 32 ? "nearbyintf" : "nearbyint", {mutate(call->args[0])},
                          ir::Call::PureExtern);
  }

 private:
  Halide::Expr never_;
};

}  // namespace

ir::Stmt mend_hexagon_floats(const ir::Stmt& body, const Halide::Expr& never) { return MendFloats(never).mutate(body); }

}  // namespace sylvite::halide_gen
