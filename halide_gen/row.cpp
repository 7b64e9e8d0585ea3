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

struct Stage {
  Func totals;
  int lanes;
};

class RowReductions {
 public:
  RowReductions(Algorithm& algorithm, const Loops& rows, Width width)
      : algorithm_(algorithm), rows_(Algorithm::variables(rows)), width_(width) {}

  /// Defines the reduction's result. Gives the least extent that its last loop must have.
  int define(size_t position) {
    const Term& term = algorithm_.kernel.terms[position];
    const Loop& last = term.loops.back();
    const bool is_ordered = term.order == Order::in_lanes;
    const int lanes = lanes_for(term);
    const Dim vectors = floor_divide(last.extent, lanes);
    const bool has_rest = vectors * lanes != last.extent;

    Func partial = add_stage("partial", lanes, Algorithm::identity(term));
    Scope scope = scope_over(term, vectors);
    scope[last.name] = scope[last.name] * lanes + lane;
    at(partial, lane) = algorithm_.step(term, at(partial, lane), scope);
    if (has_rest && !is_ordered) {
      // The last vector overlaps the one before, and its lanes that were counted already keep their totals.
      algorithm_.domain({term.loops.begin(), term.loops.end() - 1}, scope);
      const Expr extent = algorithm_.index(last.extent);
      scope[last.name] = extent - lanes + lane;
      at(partial, lane) = Halide::select(lane >= lanes - extent % lanes,
                                         algorithm_.step(term, at(partial, lane), scope), at(partial, lane));
    }
    for (int half = lanes / 2; half > 0; half /= 2)
      partial = add_stage("halved", half, algorithm_.join(term.function, at(partial, lane), at(partial, lane + half)));
    Expr& result = algorithm_.results[position] = at(partial, 0);

    if (has_rest && is_ordered) {
      const Func rest = add_stage("rest", 1, Algorithm::identity(term));
      scope = scope_over(term, last.extent - vectors * lanes);
      scope[last.name] += algorithm_.index(vectors * lanes);
      at(rest, lane) = algorithm_.step(term, at(rest, lane), scope);
      result = algorithm_.join(term.function, result, at(rest, 0));
    }
    return is_ordered ? 0 : lanes;
  }

  const Var lane{"lane"};
  std::vector<Stage> stages;

 private:
  [[nodiscard]] int lanes_for(const Term& term) const {
    if (term.order != Order::any) return term.order == Order::in_lanes ? exact_lanes : 1;
    const Dim& extent = term.loops.back().extent;
    const bool is_short = !extent.is_constant() && estimate(extent) < long_row;
    return fitting_lanes(extent, is_short ? lanes_for_short_rows : chains * algorithm_.lanes(), width_);
  }

  [[nodiscard]] Halide::FuncRef at(const Func& stage, const Expr& place) const {
    std::vector<Expr> arguments{place};
    arguments.insert(arguments.end(), rows_.begin(), rows_.end());
    return stage(arguments);
  }

  Func add_stage(const std::string& name, int lanes, const Expr& initial) {
    const Func totals = stages.emplace_back(Stage{Func(name), lanes}).totals;
    at(totals, lane) = initial;
    return totals;
  }

  /// With the reduction's loops, the last of which has `trips`.
  [[nodiscard]] Scope scope_over(const Term& term, const Dim& trips) const {
    Loops loops = term.loops;
    loops.back().extent = trips;
    Scope scope = algorithm_.own_scope();
    algorithm_.domain(loops, scope);
    return scope;
  }

  Algorithm& algorithm_;
  std::vector<Var> rows_;
  Width width_;
};

}  // namespace

Scheduled schedule_row(Algorithm& algorithm, Width width) {
  const Kernel& kernel = algorithm.kernel;
  Loops rows = kernel.loops;
  std::erase_if(rows, [&](const Loop& loop) { return !kernel.is_row_loop(loop.name); });
  RowReductions reductions(algorithm, rows, width);
  std::map<size_t, int> least_extents;
  for (const size_t position : kernel.reductions()) least_extents[position] = reductions.define(position);

  Scheduled result = schedule_map(algorithm, width);
  for (const auto& [position, least] : least_extents)
    result.require(algorithm, kernel.terms[position].loops.back().extent, least);
  const Halide::LoopLevel level(result.output, rows.empty() ? Var::outermost() : Var(rows.back().name));
  const Var& lane = reductions.lane;
  for (auto& [stage, lanes] : reductions.stages) {
    const bool is_vector = lanes > 1 && kernel.vectors == Vectors::all;
    stage.compute_at(level).store_in(Halide::MemoryType::Stack).bound(lane, 0, lanes);
    if (is_vector) stage.vectorize(lane);
    for (int update = 0; update < stage.num_update_definitions(); ++update) {
      std::vector<Halide::VarOrRVar> order{lane};
      for (const Halide::RVar& summed : stage.rvars(update)) order.emplace_back(summed);
      stage.update(update).reorder(order);
      if (is_vector) stage.update(update).vectorize(lane);
    }
  }
  return result;
}

}  // namespace sylvite::halide_gen
