// The column family: reductions across an outer axis that a whole column of results shares, such as a softmax over
// channels. Each lane is a column, and a strip of columns is reduced and then used while it is still in cache.
#include "halide_gen/schedule.h"

namespace sylvite::halide_gen {
namespace {

// Long enough for the prefetcher to follow each row of the strip.
constexpr int64_t most_columns = 256;
constexpr int vectors_in_symbolic_strip = 4;

}  // namespace

Scheduled schedule_column(Algorithm& algorithm, Width width) {
  using Halide::Var;
  const Kernel& kernel = algorithm.kernel;
  const Dim& extent = kernel.loop(kernel.vector_loop).extent;
  const int lanes = fitting_lanes(extent, algorithm.lanes(), width);
  int strip = width < Width::narrow ? lanes * vectors_in_symbolic_strip : lanes;
  if (extent.is_constant()) {
    const Dim strips = ceil_divide(extent, most_columns);
    strip = static_cast<int>(std::min(ceil_divide(extent, strips * lanes).value(), extent.value() / lanes)) * lanes;
  }

  const Var column(kernel.vector_loop);
  std::vector<Var> shared{column};
  std::vector<Halide::VarOrRVar> within;
  for (const Var& loop : Algorithm::variables(kernel.loops)) {
    if (!kernel.is_row_loop(loop.name())) within.emplace_back(loop);
    if (kernel.is_row_loop(loop.name()) && !loop.same_as(column)) shared.push_back(loop);
  }
  std::vector<Halide::Func> stages;
  for (const size_t position : kernel.reductions()) {
    const Term& reduction = kernel.terms[position];
    Scope scope = algorithm.own_scope();
    algorithm.domain(reduction.loops, scope);
    Halide::Func& totals = stages.emplace_back("totals");
    totals(shared) = Algorithm::identity(reduction);
    totals(shared) = algorithm.step(reduction, totals(shared), scope);
    algorithm.results[position] = totals(shared);
  }
  Scheduled result{algorithm.output()};

  const Var lane("lane");
  const Var vector("vector");
  const auto vectorize = [&](Halide::Stage stage, const Var& along, const std::vector<Halide::VarOrRVar>& around) {
    std::vector<Halide::VarOrRVar> order{lane, vector};
    order.insert(order.end(), around.begin(), around.end());
    stage.split(along, vector, lane, lanes, Halide::TailStrategy::RoundUp).reorder(order);
    if (lanes > 1) stage.vectorize(lane);
  };
  result.require(algorithm, extent, strip);
  const Var in_strip("in_strip");
  result.output.split(column, column, in_strip, strip, Halide::TailStrategy::ShiftInwards);
  within.insert(within.end(), shared.begin(), shared.end());
  vectorize(result.output, in_strip, within);
  for (Halide::Func& totals : stages) {
    totals.compute_at(result.output, column).store_in(Halide::MemoryType::Stack).bound_extent(column, strip);
    const std::vector<Halide::RVar> summed = totals.rvars();
    vectorize(totals, column, {});
    vectorize(totals.update(), column, {summed.begin(), summed.end()});
  }
  return result;
}

}  // namespace sylvite::halide_gen
