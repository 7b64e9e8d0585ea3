// The tile family: matrix products, convolutions, pooling. A tile of totals stays in registers for the whole
// reduction, and the maps that follow are applied as it is stored.
#include <algorithm>

#include "halide_gen/matrix.h"

namespace sylvite::halide_gen {
namespace {

using Halide::Func;
using Halide::TailStrategy;
using Halide::Var;
using LoopOrder = std::vector<Halide::VarOrRVar>;

// Weights larger than this do not stay in cache while the rows go by, so the rows go by for each panel instead...
constexpr double cached_weight_bytes = 128 << 10;
// ...in blocks that stay in cache themselves.
constexpr int rows_in_block = 128;
// An epilogue is unrolled over the tile up to this many instructions. A longer one loops over a copy on the stack.
constexpr int most_unrolled_cost = 100;
constexpr int registers_for_chain = 7;
// A window's last loop is unrolled up to this length.
constexpr int64_t most_unrolled_taps = 5;

struct Names {
  Var column;
  Var row;
  Var lane{"lane"};
  Var vector{"vector"};
  Var row_in_tile{row_in_tile_name};
  Var block{row_block_name};
};

/// The factor that all the tile's rows share, if it is too large for the cache.
std::optional<size_t> large_shared_factor(const Kernel& kernel, const Term& reduction, const Tile& tile) {
  for (const size_t factor : reduction.operands) {
    const double bytes = estimate(product(extents_of(reduction.loops)) * kernel.loop(kernel.vector_loop).extent) *
                         byte_size(kernel.terms[factor].element);
    const bool is_shared =
        kernel.varies(factor, kernel.vector_loop) && (tile.rows == 1 || !kernel.varies(factor, tile.row_loop));
    if (is_shared && bytes > cached_weight_bytes) return factor;
  }
  return std::nullopt;
}

/// The panels of weights that are too large for the cache, if it pays to fetch them ahead.
std::optional<Stream> stream_of(const Algorithm& algorithm, const Term& reduction, const Tile& tile) {
  const Kernel& kernel = algorithm.kernel;
  // A tile that reads several panels at once draws on memory faster than bursts of loads do.
  if (algorithm.isa.is_jitted && tile.columns() > kernel.panel) return std::nullopt;
  const std::optional<size_t> factor = large_shared_factor(kernel, reduction, tile);
  if (kernel.panel == 0 || !factor || (tile.rows == 1 && !kernel.streams)) return std::nullopt;
  const Term& load = kernel.terms[*factor];
  Dim count = panel_count(kernel.loop(kernel.vector_loop).extent, kernel.panel) * kernel.panel;
  for (const Loops* loops : {&kernel.loops, &reduction.loops}) {
    for (const Loop& loop : *loops)
      count = count * (loop.name != kernel.vector_loop && kernel.varies(*factor, loop.name) ? loop.extent : 1);
  }
  const int64_t depth = kernel.dot ? reduction.loops.back().extent.value() * tile.steps : 1;
  const auto is_read = [&](const Loop& loop) { return kernel.varies(*factor, loop.name); };
  if (load.kind != Term::Kind::load || !count.is_constant() || !std::ranges::all_of(reduction.loops, is_read))
    return std::nullopt;
  return Stream{buffer_name(load.buffer),
                static_cast<int>(std::max<int64_t>(tile.columns(), kernel.panel) * depth * byte_size(load.element)),
                count.value() * byte_size(load.element)};
}

/// The loops around a tile, innermost first.
LoopOrder outer_loops(const Kernel& kernel, const Term& reduction, const Tile& tile) {
  std::vector<Var> loops = Algorithm::variables(kernel.loops);
  if (const std::optional<size_t> weights = large_shared_factor(kernel, reduction, tile)) {
    std::ranges::stable_partition(loops, [&](const Var& loop) { return !kernel.varies(*weights, loop.name()); });
  }
  return {loops.begin(), loops.end()};
}

/// Unrolls a stage over the tile, inside the `summed` loops.
void fill_registers(Halide::Stage stage, const Names& names, const Tile& tile, const LoopOrder& summed) {
  LoopOrder order{names.lane, names.column};
  // The factor with fewer values stays in registers while the other's go by.
  if (tile.rows > 1) order.insert(order.end() - (tile.rows < tile.vectors ? 1 : 0), names.row);
  order.insert(order.end(), summed.begin(), summed.end());
  stage.split(names.column, names.column, names.lane, tile.lanes, TailStrategy::RoundUp)
      .reorder(order)
      .unroll(names.column);
  if (tile.lanes > 1) stage.vectorize(names.lane);
  if (tile.rows > 1) stage.unroll(names.row);
}

void store_in_tile(Func stage, const Halide::LoopLevel& level, const Names& names, const Tile& tile) {
  stage.compute_at(level).store_in(Halide::MemoryType::Stack).bound_extent(names.column, tile.columns());
  if (tile.rows > 1) stage.bound_extent(names.row, tile.rows);
}

}  // namespace

Scheduled schedule_tile(Algorithm& algorithm, Width width) {
  const Kernel& kernel = algorithm.kernel;
  const size_t position = kernel.reductions()[0];
  const Term& reduction = kernel.terms[position];
  const bool is_matrix = width == Width::matrix;
  const Tile tile = is_matrix ? matrix_tile(algorithm).value() : choose_tile(algorithm, width);
  const Dim& columns = kernel.loop(kernel.vector_loop).extent;
  // A panel cannot shift, nor can a vector that is longer than the loop. Their spare lanes are computed and not stored.
  const bool is_fixed = algorithm.isa.has_fixed_lanes && tile.lanes > 1;
  const bool is_padded = kernel.panel != 0 || (is_fixed && !proves_at_most(tile.columns(), columns));
  const bool has_tail = is_padded && floor_divide(columns, tile.columns()) * tile.columns() != columns;
  const bool has_scalar_stores = kernel.vectors == Vectors::reduction || (is_fixed && has_tail);
  const bool is_strided = stride_of(kernel.store().dim, kernel.vector_loop) != Dim(1) || has_scalar_stores;
  const bool is_staged = is_matrix || has_tail || is_strided ||
                         cost_from(kernel, position + 1) * tile.rows * tile.vectors > most_unrolled_cost;

  std::vector<Var> axes = Algorithm::variables(kernel.loops);
  std::ranges::stable_partition(axes, [&](const Var& axis) { return axis.name() == kernel.vector_loop; });
  Scope own = algorithm.own_scope();
  if (tile.has_spare_rows)
    own[tile.row_loop] = Halide::min(own[tile.row_loop], algorithm.index(kernel.loop(tile.row_loop).extent) - 1);
  Scope scope = own;
  const Halide::RDom summed = algorithm.domain(reduction.loops, scope);
  Func totals(totals_name);
  if (is_matrix) {
    for (const Loop& loop : reduction.loops) scope[loop.name] = 0;
    totals(axes) = algorithm.step(reduction, Algorithm::identity(reduction), scope);
  } else {
    totals(axes) = Algorithm::identity(reduction);
    totals(axes) = algorithm.step(reduction, totals(axes), scope);
  }
  Func staged("staged");
  algorithm.results[position] = totals(axes);
  // The matrix unit leaves its totals on the stack.
  if (is_staged && !is_matrix) {
    const size_t copied = has_scalar_stores && kernel.vectors == Vectors::all ? kernel.store().operands[0] : position;
    staged(axes) = algorithm.value(copied, own);
    algorithm.results[copied] = staged(axes);
  }
  Scheduled result{.output = algorithm.output(), .stream = stream_of(algorithm, reduction, tile)};

  const Names names{Var(kernel.vector_loop), Var(tile.rows > 1 ? tile.row_loop : "no_row")};
  Func& output = result.output;
  const TailStrategy tail = is_padded ? TailStrategy::GuardWithIf : TailStrategy::ShiftInwards;
  // A long epilogue works on several vectors at once, whose chains of dependent instructions then overlap.
  int together =
      is_staged && !has_tail && !is_strided ? std::min(tile.vectors, algorithm.isa.registers / registers_for_chain) : 1;
  while (tile.vectors % together != 0) --together;
  output.split(names.column, names.column, names.vector, tile.columns(), tail)
      .split(names.vector, names.vector, names.lane, tile.lanes * together);
  if (!is_padded) result.require(algorithm, columns, tile.columns());
  LoopOrder order{names.lane, names.vector};
  LoopOrder outer = outer_loops(kernel, reduction, tile);
  const Halide::LoopLevel level(output, outer[0]);
  if (tile.rows > 1) {
    const Dim& rows = kernel.loop(tile.row_loop).extent;
    // Rounding down would leave a length of 128 a second block of one tile, which reads all the weights again.
    const int tiles_in_block = (rows_in_block + tile.rows - 1) / tile.rows;
    output.split(names.row, names.row, names.row_in_tile, tile.rows,
                 tile.has_spare_rows ? TailStrategy::GuardWithIf : TailStrategy::ShiftInwards);
    result.require(algorithm, rows, tile.has_spare_rows ? 2 : tile.rows);
    order.emplace_back(names.row_in_tile);
    if (!tile.has_spare_rows && large_shared_factor(kernel, reduction, tile) &&
        !proves_at_most(rows, int64_t{2} * rows_in_block)) {
      output.split(names.row, names.block, names.row, tiles_in_block, TailStrategy::GuardWithIf);
      outer.emplace_back(names.block);
    }
    if (const int skipped = width == Width::full ? rows_to_skip(algorithm, tile) : 0; skipped > 0) {
      result.overlap = {tile.row_loop, algorithm.index(rows), tile.rows, tile.columns(), tiles_in_block, skipped,
                        !is_staged};
    } else if (!is_staged) {
      output.unroll(names.row_in_tile);
    }
  }
  order.insert(order.end(), outer.begin(), outer.end());
  output.reorder(order);
  if (tile.lanes > 1 && !has_scalar_stores) output.vectorize(names.lane);
  if (!is_staged) output.unroll(names.vector);

  store_in_tile(totals, level, names, tile);
  if (is_matrix) return result;
  fill_registers(totals, names, tile, {});
  if (is_staged) {
    store_in_tile(staged, level, names, tile);
    fill_registers(staged, names, tile, {});
  }
  LoopOrder steps;
  for (int i = kernel.dot ? 1 : 0; i < summed.dimensions(); ++i) steps.emplace_back(summed[i]);
  Tile update = tile;
  update.lanes = lanes_for_update(algorithm, tile);
  fill_registers(totals.update(), names, update, steps);
  if (kernel.dot) {
    LoopOrder inner{summed[0], names.lane, names.column};
    if (tile.rows > 1) inner.emplace_back(names.row);
    inner.insert(inner.end(), steps.begin(), steps.end());
    totals.update().reorder(inner);
    if (kernel.vectors != Vectors::none) totals.update().atomic().vectorize(summed[0]);
  } else if (kernel.panel == 0 && !algorithm.isa.is_jitted &&
             proves_at_most(reduction.loops.back().extent, most_unrolled_taps) &&
             reduction.loops.back().extent.is_constant()) {
    totals.update().unroll(summed[0]);
  }
  return result;
}

}  // namespace sylvite::halide_gen
