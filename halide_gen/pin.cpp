#include "halide_gen/pin.h"

#include <utility>

namespace sylvite::halide_gen {
namespace {

namespace ir = Halide::Internal;

class PinLoads : public ir::IRMutator {
 public:
  explicit PinLoads(Halide::Expr zero) : zero_(std::move(zero)) {}

 private:
  using IRMutator::visit;

  ir::Stmt visit(const ir::For* loop) override {
    const ir::ScopedValue<Halide::Expr> inside(innermost_, ir::Variable::make(Halide::Int(32), loop->name));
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
    return ir::Load::make(load->type, load->name, mutate(load->index) + offset_, load->image, load->param,
                          mutate(load->predicate), ir::ModulusRemainder());
  }

  Halide::Expr zero_;
  Halide::Expr innermost_;
  Halide::Expr offset_;
};

}  // namespace

ir::Stmt pin_epilogue_loads(const ir::Stmt& body, const Halide::Expr& zero) { return PinLoads(zero).mutate(body); }

}  // namespace sylvite::halide_gen
