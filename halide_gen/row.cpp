// The row family: softmax, norms, and dot products. Each reduction keeps a partial total in every lane, adds the
// lanes up as a tree, and is computed once for a row of results.
#include "halide_gen/schedule.h"

namespace sylvite::halide_gen {
namespace {

using Halide::Expr;
using Halide::Func;
using Halide::Var;

// Independent vectors of totals, which hide the latency of adding to one.
constexpr int chains = 4;
// A symbolic extent is taken to be short, like a sentence, unless it is a multiple of something long.
constexpr int lanes_for_short_rows = 16;
constexpr double long_row = 1024;

struct RowReduction {
  std::vector<Func> stages;
  int lanes;
};

RowReduction define_reduction(Algorithm& algorithm, size_t position, const Loops& rows, Width width) {
  const Term& term = algorithm.kernel.terms[position];
  const Loop& last = term.loops.back();
  const bool is_short = !last.extent.is_constant() && estimate(last.extent) < long_row;
  const int lanes = fitting_lanes(last.extent, is_short ? lanes_for_short_rows : chains * algorithm.lanes(), width);
  const Var lane("lane");
  const auto at = [&](const Func& stage, const Expr& place) {
    std::vector<Expr> arguments{place};
    for (const Var& row : Algorithm::variables(rows)) arguments.emplace_back(row);
    return stage(arguments);
  };

  Func partial("partial");
  at(partial, lane) = Algorithm::identity(term);
  Loops loops = term.loops;
  loops.back().extent = floor_divide(last.extent, lanes);
  Scope scope = algorithm.own_scope();
  algorithm.domain(loops, scope);
  scope[last.name] = scope[last.name] * lanes + lane;
  at(partial, lane) = algorithm.step(term, at(partial, lane), scope);
  if (loops.back().extent * lanes != last.extent) {
    // The last vector overlaps the one before, and its lanes that were counted already keep their totals.
    loops.pop_back();
    algorithm.domain(loops, scope);
    const Expr extent = algorithm.index(last.extent);
    scope[last.name] = extent - lanes + lane;
    at(partial, lane) = Halide::select(lane >= lanes - extent % lanes, algorithm.step(term, at(partial, lane), scope),
                                       at(partial, lane));
  }

  RowReduction result{{partial}, lanes};
  for (int half = lanes / 2; half > 0; half /= 2) {
    Func halved("halved");
    at(halved, lane) =
        algorithm.join(term.function, at(result.stages.back(), lane), at(result.stages.back(), lane + half));
    result.stages.push_back(halved);
  }
  algorithm.results[position] = at(result.stages.back(), 0);
  return result;
}

}  // namespace

Scheduled schedule_row(Algorithm& algorithm, Width width) {
  const Kernel& kernel = algorithm.kernel;
  Loops rows = kernel.loops;
  std::erase_if(rows, [&](const Loop& loop) { return !kernel.is_row_loop(loop.name); });
  std::map<size_t, RowReduction> reductions;
  for (const size_t position : kernel.reductions())
    reductions[position] = define_reduction(algorithm, position, rows, width);

  Scheduled result = schedule_map(algorithm, width);
  const Halide::LoopLevel level(result.output, rows.empty() ? Var::outermost() : Var(rows.back().name));
  const Var lane("lane");
  for (auto& [position, reduction] : reductions) {
    result.require(algorithm, kernel.terms[position].loops.back().extent, reduction.lanes);
    int lanes = reduction.lanes;
    for (Func& stage : reduction.stages) {
      stage.compute_at(level).store_in(Halide::MemoryType::Stack).bound(lane, 0, lanes);
      if (lanes > 1) stage.vectorize(lane);
      for (int update = 0; update < stage.num_update_definitions(); ++update) {
        std::vector<Halide::VarOrRVar> order{lane};
        for (const Halide::RVar& summed : stage.rvars(update)) order.emplace_back(summed);
        stage.update(update).reorder(order);
        if (lanes > 1) stage.update(update).vectorize(lane);
      }
      lanes /= 2;
    }
  }
  return result;
}

}  // namespace sylvite::halide_gen
