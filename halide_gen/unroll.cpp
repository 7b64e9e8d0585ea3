#include "halide_gen/unroll.h"

#include <utility>

#include "halide_gen/lowered.h"
#include "halide_gen/relaxed.h"
#include "halide_gen/tiling.h"

namespace sylvite::halide_gen {
namespace {

namespace ir = Halide::Internal;
using Halide::Expr;

// More gain little, and take the browser longer to optimise. A loop of fewer than twice as many becomes one trip.
constexpr int steps_in_trip = 4;

/// LLVM would otherwise do all the steps of one total before the next total's, and so hold every step's factors.
class KeepOrder : public ir::IRMutator {
 protected:
  using IRMutator::visit;
  ir::Stmt visit(const ir::Store* store) override {
    return ir::Store::make(store->name, in_order(store->value), store->index, store->param, store->predicate,
                           store->alignment);
  }
};

class UnrollSteps : public ir::IRMutator {
 protected:
  using IRMutator::visit;

  ir::Stmt visit(const ir::For* loop) override {
    has_loop_ = false;
    ir::Stmt inside = IRMutator::visit(loop);
    if (std::exchange(has_loop_, true) || !loop->name.starts_with(totals_name)) return inside;
    const int64_t length = ir::as_const_int(loop->extent).value_or(INT32_MAX);
    const int count = length / 2 < steps_in_trip ? static_cast<int>(length) : steps_in_trip;
    const Expr trips = ir::simplify(loop->extent / count);
    const Expr trip = variable(loop->name);
    const ir::Stmt ordered = KeepOrder().mutate(loop->body);
    std::vector<ir::Stmt> steps;
    for (int i = 0; i < count; ++i) steps.push_back(ir::substitute(loop->name, loop->min + trip * count + i, ordered));
    const ir::Stmt rest = ir::substitute(loop->name, loop->min + trips * count + trip, ordered);
    return ir::Block::make(serial_loop(loop->name, trips, ir::Block::make(steps)),
                           serial_loop(loop->name, ir::simplify(loop->extent % count), rest));
  }

 private:
  bool has_loop_ = false;
};

}  // namespace

ir::Stmt unroll_steps(const ir::Stmt& body) { return UnrollSteps().mutate(body); }

}  // namespace sylvite::halide_gen
