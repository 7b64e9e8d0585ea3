// The map family: one vectorised loop inside the others. The rows of a blend go together, to share their loads.
#include <algorithm>
#include <bit>

#include "halide_gen/schedule.h"

namespace sylvite::halide_gen {

namespace {

constexpr int long_chain = 20;

}  // namespace

int fitting_lanes(const Dim& extent, int lanes, Width width) {
  if (width == Width::scalar) return 1;
  return extent.is_constant() ? static_cast<int>(std::bit_floor<uint64_t>(std::min<int64_t>(extent.value(), lanes)))
                              : lanes;
}

int cost_from(const Kernel& kernel, size_t first) {
  int cost = 0;
  for (size_t i = first; i < kernel.terms.size(); ++i) {
    cost += kernel.terms[i].kind == Term::Kind::load ? 1 : traits(kernel.terms[i].function).cost;
  }
  return cost;
}

Scheduled schedule_map(Algorithm& algorithm, Width width) {
  const Kernel& kernel = algorithm.kernel;
  Scheduled result{algorithm.output()};
  const std::vector<Halide::Var> loops = Algorithm::variables(kernel.loops);
  std::vector<Halide::VarOrRVar> order(loops.begin(), loops.end());
  std::ranges::stable_partition(order,
                                [&](const Halide::VarOrRVar& loop) { return kernel.is_blend_loop(loop.name()); });
  for (const Halide::Var& loop : algorithm.blend_variables()) result.output.reorder(order).unroll(loop);
  if (kernel.vector_loop.empty()) return result;

  // Narrow results fill a vector only if several vectors of floats go into it, and a long chain of dependent
  // instructions needs a second chain beside it.
  const bool wants_two = byte_size(kernel.store().element) < 4 || cost_from(kernel, 0) > long_chain;
  const int widening = wants_two && !algorithm.isa.has_fixed_lanes && width < Width::narrow ? 2 : 1;
  const Dim& extent = kernel.loop(kernel.vector_loop).extent;
  const int lanes = fitting_lanes(extent, algorithm.lanes() * widening, width);
  if (lanes == 1) return result;
  result.require(algorithm, extent, lanes);
  const Halide::Var along(kernel.vector_loop);
  const Halide::Var lane("lane");
  order.insert(order.begin(), lane);
  result.output.split(along, along, lane, lanes, Halide::TailStrategy::ShiftInwards).reorder(order).vectorize(lane);
  return result;
}

}  // namespace sylvite::halide_gen
