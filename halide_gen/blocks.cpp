// A product whose packed weights are blended as it goes. A block of a panel is blended into the first cache, and used
// by a block of rows, whose totals wait on the stack.
#include <algorithm>
#include <bit>
#include <numeric>
#include <tuple>

#include "halide_gen/tiling.h"

namespace sylvite::halide_gen {
namespace {

using Halide::Func;
using Halide::TailStrategy;
using Halide::Var;

// The rows of a panel in a block of weights, and in one of totals. With WebAssembly's panels, both fit a first-level
// cache and Emscripten's default stack.
constexpr int64_t most_rows = 576;
// A lone tile reads each blended weight once, so all of them must still be in that cache.
constexpr int64_t most_bytes_for_lone_tile = 20 << 10;
// A block's sums are so short that their loop counts. For browsers, unroll.cpp does this.
constexpr int steps_in_short_trip = 4;

/// The loops that neither a vector nor a blend takes.
Loops row_loops(const Algorithm& algorithm) {
  const std::vector<Var> places = algorithm.blend_variables();
  Loops loops = algorithm.kernel.loops;
  std::erase_if(loops, [&](const Loop& loop) {
    return loop.name == algorithm.kernel.vector_loop || std::ranges::count(places, loop.name, &Var::name) > 0;
  });
  return loops;
}

template <typename Item, typename... Lists>
std::vector<Item> chained(const Lists&... lists) {
  std::vector<Item> all;
  (all.insert(all.end(), lists.begin(), lists.end()), ...);
  return all;
}

struct Block {
  int steps;  ///< Of the reduction.
  int tiles;
};

Block choose_block(const Algorithm& algorithm, const Tile& tile, const Dim& rows, int64_t depth) {
  int64_t places = 1;
  for (const Var& place : algorithm.blend_variables()) places *= algorithm.kernel.loop(place.name()).extent.value();
  int64_t tiles = std::max<int64_t>(most_rows / places / tile.rows, 1);
  if (rows.is_constant()) {
    const Dim needed = ceil_divide(rows, tile.rows);
    tiles = ceil_divide(needed, ceil_divide(needed, tiles)).value();
  }
  const int64_t room =
      proves_at_most(rows, tile.rows)
          ? std::min(most_rows, most_bytes_for_lone_tile / tile.columns() / byte_size(Element::float32))
          : most_rows;
  return {static_cast<int>(std::gcd(depth, std::bit_floor<uint64_t>(room / places))), static_cast<int>(tiles)};
}

Stream panels_of(const Kernel& kernel, const Term& reduction, const Tile& tile, const Block& block) {
  const size_t load = kernel.beneath_blends(reduction.operands[1]);
  const int64_t taps = product(extents_of(kernel.blended_taps(reduction.operands[1]))).value();
  const int64_t bytes = taps * byte_size(kernel.terms[load].element);
  const Dim columns = panel_count(kernel.loop(kernel.vector_loop).extent, kernel.panel) * kernel.panel;
  return {.buffer = buffer_name(kernel.terms[load].buffer),
          .bytes_for_step = static_cast<int>(bytes * tile.lanes),
          .bytes = (columns * reduction.loops[0].extent * bytes).value(),
          .bytes_for_block = static_cast<int>(bytes * tile.columns() * block.steps)};
}

}  // namespace

bool suits_blocks(const Algorithm& algorithm) {
  const Kernel& kernel = algorithm.kernel;
  const Term& reduction = kernel.terms[kernel.reductions()[0]];
  if (kernel.panel == 0 || kernel.is_exact || kernel.terms[reduction.operands[1]].kind != Term::Kind::blend)
    return false;
  const Loops rows = row_loops(algorithm);
  return rows.size() == 1 && !kernel.varies(reduction.operands[1], rows[0].name) &&
         !kernel.varies(reduction.operands[0], kernel.vector_loop) && reduction.loops.size() == 1 &&
         !kernel.is_blend_loop(reduction.loops[0].name) && reduction.loops[0].extent.is_constant() &&
         kernel.loop(kernel.vector_loop).extent.is_constant();
}

Scheduled schedule_blocks(Algorithm& algorithm, Width width) {
  using Exprs = std::vector<Halide::Expr>;
  using Vars = std::vector<Var>;
  using Order = std::vector<Halide::VarOrRVar>;
  const Kernel& kernel = algorithm.kernel;
  const size_t position = kernel.reductions()[0];
  const Term& reduction = kernel.terms[position];
  const Loop& depth = reduction.loops[0];
  const Loop rows = row_loops(algorithm)[0];
  const Tile tile = choose_tile(algorithm, width);
  const Block size = choose_block(algorithm, tile, rows.extent, depth.extent.value());
  const int rows_in_block = size.tiles * tile.rows;
  const Vars places = algorithm.blend_variables();
  const Var column(kernel.vector_loop);
  const Var row(rows.name);
  const Var step(depth.name);
  const Var block("block");
  const Var part("part");

  // The algorithm. Each part of the reduction has a sum of its own, which also keeps the rounding error small.
  Scope scope = algorithm.own_scope();
  scope[depth.name] = step;
  Func blended(blended_name);
  blended(chained<Var>(Vars{column, step}, places)) = algorithm.value(reduction.operands[1], scope);

  const Halide::RDom steps(0, size.steps);
  const Halide::Expr last_row = algorithm.index(rows.extent) - 1;
  if (floor_divide(rows.extent, tile.rows) * tile.rows != rows.extent) scope[rows.name] = Halide::min(row, last_row);
  scope[depth.name] = part * size.steps + steps;
  algorithm.results[reduction.operands[1]] = blended(chained<Halide::Expr>(Exprs{column, scope[depth.name]}, places));
  Func totals(totals_name);
  const Vars axes = chained<Var>(Vars{column, row, part}, places);
  totals(axes) = Algorithm::identity(reduction);
  totals(axes) = algorithm.step(reduction, totals(axes), scope);

  Halide::RDom walk(0, tile.rows, 0, size.tiles, 0, algorithm.index(depth.extent) / size.steps);
  const auto [row_in_tile, each_tile, each_part] = std::tuple(walk.x, walk.y, walk.z);
  const Halide::Expr first_row = block * rows_in_block + each_tile * tile.rows;
  walk.where(first_row <= last_row);
  Func gathered("gathered");
  const auto total = [&](const Halide::Expr& row_in_block, const Halide::Expr& which) {
    return gathered(chained<Halide::Expr>(Exprs{column, row_in_block}, places, Exprs{which}));
  };
  total(row, block) = Algorithm::identity(reduction);
  const Halide::Expr own_row = each_tile * tile.rows + row_in_tile;
  const Halide::Expr sum = totals(chained<Halide::Expr>(Exprs{column, first_row + row_in_tile, each_part}, places));
  total(own_row, block) = algorithm.join(reduction.function, total(own_row, block), sum);
  algorithm.results[position] = total(row % rows_in_block, row / rows_in_block);
  Scheduled result{.output = algorithm.output(), .stream = panels_of(kernel, reduction, tile, size)};

  // The schedule.
  const Var lane("lane");
  const Var vector("vector");
  result.output.split(column, column, vector, tile.columns(), TailStrategy::GuardWithIf)
      .split(vector, vector, lane, tile.lanes)
      .split(row, block, row, rows_in_block, TailStrategy::GuardWithIf)
      .reorder(chained<Halide::VarOrRVar>(Order{lane, vector, row}, places, Order{column, block}));
  // Halide would take a large buffer of any other memory type from the heap.
  gathered.compute_at(result.output, column).store_in(Halide::MemoryType::Register);
  gathered.bound_extent(column, tile.columns()).bound(row, 0, rows_in_block).bound_extent(block, 1);
  blended.compute_at(gathered, each_part).store_in(Halide::MemoryType::Register).bound_extent(column, tile.columns());
  totals.compute_at(gathered, each_tile).store_in(Halide::MemoryType::Register);
  totals.bound_extent(column, tile.columns()).bound_extent(row, tile.rows);
  const auto in_vectors = [&](Halide::Stage stage, int lanes) {
    stage.split(column, column, lane, lanes, TailStrategy::RoundUp);
    if (lanes > 1) stage.vectorize(lane);
  };
  for (const Halide::Stage& stage :
       {Halide::Stage(gathered), gathered.update(), Halide::Stage(totals), Halide::Stage(blended)}) {
    in_vectors(stage, tile.lanes);
  }
  in_vectors(totals.update(), lanes_for_update(algorithm, tile));
  if (tile.lanes > 1) result.output.vectorize(lane);
  gathered.update()
      .reorder(chained<Halide::VarOrRVar>(Order{lane, column, row_in_tile, each_tile}, places, Order{each_part}))
      .unroll(column)
      .unroll(row_in_tile);
  totals.unroll(column).unroll(row).update().reorder(lane, column, row, steps).unroll(column).unroll(row);
  if (!algorithm.isa.is_jitted) totals.update().unroll(steps, std::min(size.steps, steps_in_short_trip));
  // The last blend's rows go by fastest, so that few results of an earlier one wait in registers.
  Vars by_blend = places;
  std::ranges::stable_partition(
      by_blend, [&](const Var& place) { return depends_on(kernel.terms[reduction.operands[1]].dim, place.name()); });
  blended.reorder(chained<Halide::VarOrRVar>(Order{lane}, by_blend, Order{column, step}));
  for (const Var& place : places) blended.unroll(place);
  return result;
}

}  // namespace sylvite::halide_gen
