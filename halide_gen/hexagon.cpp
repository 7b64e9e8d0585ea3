#include "halide_gen/hexagon.h"

#include "halide_gen/hide.h"
#include "halide_gen/lowered.h"

namespace sylvite::halide_gen {
namespace {

namespace ir = Halide::Internal;

class Mender : public ir::IRMutator {
 protected:
  using IRMutator::visit;

  ir::Stmt visit(const ir::For* loop) override {
    const ir::ScopedValue<Halide::Expr> inside(drift_, variable(loop->name) * zero_);
    return IRMutator::visit(loop);
  }

  // Halide keeps what neighbouring trips both load, and then shuffles some vectors wrongly.
  Halide::Expr visit(const ir::Load* load) override {
    return drift_.defined() && load->param.defined() ? shifted(IRMutator::visit(load), drift_) : IRMutator::visit(load);
  }

  Halide::Expr visit(const ir::Cast* cast) override {
    return ir::Cast::make(cast->type, to_narrow(cast->value, cast->type));
  }

  Halide::Expr visit(const ir::Call* call) override {
    if (call->is_intrinsic(ir::Call::saturating_cast))
      return Halide::saturating_cast(call->type, to_narrow(call->args[0], call->type));
    // LLVM turns a selection between two numbers that it has compared into sfmin or sfmax, which treat NaN and zeros
    // otherwise. So it must not see which numbers those were.
    if (call->is_intrinsic(ir::Call::strict_lt) && call->args[0].type() == Halide::Float(32)) {
      const Halide::Expr hidden =
          Halide::reinterpret<float>(Halide::reinterpret<int32_t>(mutate(call->args[0])) ^ zero_);
      return ir::Call::make(call->type, call->name, {hidden, mutate(call->args[1])}, call->call_type);
    }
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
    return mutate(value) ^ ir::Broadcast::make(Halide::cast(from.element_of(), zero_), from.lanes());
  }

  // engine/runtime/device.c has this function, out of both compilers' sight.
  Halide::Expr zero_ = ir::Call::make(Halide::Int(32), "sylvite_zero", {}, ir::Call::PureExtern);
  Halide::Expr drift_;
};

}  // namespace

ir::Stmt mend_for_hexagon(const ir::Stmt& body) { return Mender().mutate(body); }

}  // namespace sylvite::halide_gen
