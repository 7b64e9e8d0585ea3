#include "halide_gen/overlap.h"

#include "halide_gen/lowered.h"
#include "halide_gen/tiling.h"

namespace sylvite::halide_gen {
namespace {

namespace ir = Halide::Internal;
using Halide::Expr;

class DropFirstTotals : public ir::IRMutator {
 public:
  explicit DropFirstTotals(int count) : count_(count) {}

 protected:
  using IRMutator::visit;
  ir::Stmt visit(const ir::Store* store) override {
    const auto* const ramp = store->index.as<ir::Ramp>();
    const bool is_dropped = ir::can_prove((ramp != nullptr ? ramp->base : store->index) < count_);
    return is_dropped ? ir::Evaluate::make(0) : ir::Stmt(store);
  }

 private:
  int count_;
};

class SkipOverlap : public ir::IRMutator {
 public:
  explicit SkipOverlap(const Overlap& overlap) : overlap_(overlap) {}

 protected:
  using IRMutator::visit;

  ir::Stmt visit(const ir::For* loop) override {
    const Expr is_short = (tile_ + 1) * overlap_.rows - overlap_.extent >= overlap_.skipped;
    if (loop->name.starts_with(totals_name))
      return ir::IfThenElse::make(is_short, DropFirstTotals(overlap_.skipped * overlap_.columns).mutate(loop), loop);

    const std::string last_name = loop->name.substr(loop->name.rfind('.') + 1);
    const Expr trip = variable(loop->name);
    if (last_name == row_in_tile_name) {
      return ir::For::make(loop->name, loop->min, loop->extent,
                           overlap_.unrolls ? ir::ForType::Unrolled : loop->for_type, loop->partition_policy,
                           loop->device_api, ir::IfThenElse::make(trip >= overlap_.skipped || !is_short, loop->body));
    }
    const int tiles = last_name == overlap_.row_loop ? 1 : last_name == row_block_name ? overlap_.tiles_in_block : 0;
    const ir::ScopedValue<Expr> inside(tile_, tile_ + trip * tiles);
    return IRMutator::visit(loop);
  }

 private:
  const Overlap& overlap_;
  Expr tile_ = 0;  ///< Its number along the rows.
};

}  // namespace

ir::Stmt skip_overlap(const ir::Stmt& body, const Overlap& overlap) {
  return ir::unroll_loops(SkipOverlap(overlap).mutate(body));
}

}  // namespace sylvite::halide_gen
