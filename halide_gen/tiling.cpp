#include "halide_gen/tiling.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "halide_gen/bytes.h"

namespace sylvite::halide_gen {
namespace {

// The model of a core: each cycle it starts two loads and two multiply-adds, and a total is ready four cycles later.
constexpr double loads_a_cycle = 2;
constexpr double updates_a_cycle = 2;
constexpr double update_latency = 4;
// A long product with no totals to spare loses a sixth of its speed, since updates are not started in a perfect order.
constexpr double cycles_of_slack = 1;
constexpr double cycles_for_loop = 0.5;
// Among tiles that keep the arithmetic busy, fewer loads win, and vector loads may come from further away.
constexpr double cycles_for_load = 0.1;
constexpr double cycles_for_vector_load = 0.05;
// A symbolic extent is judged at this size, so that tiles suit short inputs and powers of two.
constexpr double short_extent = 16;
constexpr int most_vectors = 8;
// LLVM loads a wider tile's vectors too early, and then keeps a total on the stack.
constexpr int registers_for_vector = 4;
// Up to this many rows cost little more than one, since the weights' memory sets the pace.
constexpr int most_spare_rows = 4;
// Above this share of useful rows, a second tile is not worth its code.
constexpr double enough_useful = 0.95;

bool blends(const Kernel& kernel) { return std::ranges::count(kernel.terms, Term::Kind::blend, &Term::kind) > 0; }

bool fuses_natively(const Algorithm& algorithm) {
  return algorithm.isa.has_fma && !algorithm.isa.is_jitted && !algorithm.kernel.is_exact && !algorithm.kernel.dot;
}

double size_of(const Dim& extent) { return extent.is_constant() ? estimate(extent) : short_extent; }

/// The share of a loop's tiles that is not overlap or padding.
double useful_share(const Dim& extent, int tile) {
  return size_of(extent) / (std::ceil(size_of(extent) / tile) * tile);
}

/// The registers for factors and products, if `held` vectors of one factor stay while the other's go by.
int working_registers(const Algorithm& algorithm, int held) {
  switch (byte_sums_of(algorithm)) {
    case ByteSums::pairs: return held + 3;
    case ByteSums::halves: return (2 * held) + 4;
    case ByteSums::plain: break;
  }
  return held + (algorithm.kernel.dot ? 2 : 1);
}

/// Cycles for each useful update, or infinity if the tile does not fit the registers.
double cost_of(const Algorithm& algorithm, const Tile& tile) {
  const Kernel& kernel = algorithm.kernel;
  const Term& reduction = kernel.terms[kernel.reductions()[0]];
  const int totals = tile.vectors * tile.rows;
  int loads = 0;
  int vector_loads = 0;
  int held = totals;
  for (const size_t factor : reduction.operands) {
    const bool is_vector = kernel.varies(factor, kernel.vector_loop);
    const int count =
        (is_vector ? tile.vectors : 1) * (tile.rows > 1 && kernel.varies(factor, tile.row_loop) ? tile.rows : 1);
    loads += count;
    vector_loads += is_vector ? count : 0;
    held = std::min(held, count);
  }
  // LLVM unrolls a window's taps, and holds all their weights.
  const bool is_window = vector_loads == loads;
  const int busy = algorithm.isa.loads_first() || (algorithm.isa.is_jitted && is_window)
                       ? loads
                       : working_registers(algorithm, held < totals ? held : 0);
  if (totals + busy > algorithm.isa.registers) return std::numeric_limits<double>::infinity();
  if (fuses_natively(algorithm) && tile.rows > 1 && tile.vectors > algorithm.isa.registers / registers_for_vector)
    return std::numeric_limits<double>::infinity();
  const double latency = update_latency + (kernel.panel != 0 && !blends(kernel) ? cycles_of_slack : 0);
  const double cycles = std::max({loads / loads_a_cycle, totals / updates_a_cycle, latency}) + cycles_for_loop +
                        (loads * cycles_for_load) + (vector_loads * cycles_for_vector_load);
  double useful = totals * useful_share(kernel.loop(kernel.vector_loop).extent, tile.columns());
  if (tile.rows > 1) useful *= useful_share(kernel.loop(tile.row_loop).extent, tile.rows);
  return cycles / useful;
}

/// Whether tiles this wide stay inside the vector loop, or inside its padded panels.
bool fits_columns(const Algorithm& algorithm, const Tile& tile) {
  const Kernel& kernel = algorithm.kernel;
  const Dim& extent = kernel.loop(kernel.vector_loop).extent;
  if (kernel.panel == 0) return tile.vectors == 1 || proves_at_most(tile.columns(), extent);
  // Wider blocks of blended weights would not stay in the first cache.
  if (blends(kernel)) return tile.columns() == (tile.lanes > 1 ? kernel.panel : 1);
  // A lone row is as fast as memory. Without prefetches, it takes several panels at once to keep memory busy.
  if (kernel.streams && tile.rows == 1 && tile.columns() > kernel.panel && !algorithm.isa.is_jitted) return false;
  const int64_t padded = extent.is_constant() ? panel_count(extent, kernel.panel).value() * kernel.panel : kernel.panel;
  return padded % tile.columns() == 0 && (tile.columns() % kernel.panel == 0 || kernel.panel % tile.columns() == 0);
}

/// The cheapest tile of up to `most_rows` rows, along any loop but `unwanted`.
Tile best_tile(const Algorithm& algorithm, Width width, int most_rows, const std::string& unwanted = {}) {
  const Kernel& kernel = algorithm.kernel;
  const Dim& extent = kernel.loop(kernel.vector_loop).extent;
  const Dim room = algorithm.isa.has_fixed_lanes ? algorithm.lanes() : kernel.panel != 0 ? kernel.panel : extent;
  Tile best{.lanes = fitting_lanes(room, algorithm.lanes(), width)};
  double least = std::numeric_limits<double>::infinity();
  for (const Loop& loop : kernel.loops) {
    const bool has_rows = loop.name != kernel.vector_loop && loop.name != unwanted && !kernel.is_blend_loop(loop.name);
    const int64_t length = !has_rows ? 1 : loop.extent.is_constant() ? loop.extent.value() : size_limit;
    for (int rows = 1; rows <= std::min<int64_t>(length, most_rows); ++rows) {
      for (int vectors = 1; vectors <= most_vectors; ++vectors) {
        const Tile tile{best.lanes, vectors, rows, rows > 1 ? loop.name : ""};
        // Of equal tiles, that of the inner loop wins: its rows are closer together.
        if (const double cost = cost_of(algorithm, tile); cost <= least && fits_columns(algorithm, tile)) {
          least = cost;
          best = tile;
        }
      }
    }
  }
  return best;
}

}  // namespace

int rows_to_skip(const Algorithm& algorithm, const Tile& tile) {
  const Dim& rows = algorithm.kernel.loop(tile.row_loop).extent;
  // A browser gains nothing measurable, and would have more to fetch and optimise.
  if (algorithm.isa.is_jitted || algorithm.isa.has_fixed_lanes) return 0;
  if (!algorithm.kernel.is_large_tile() || algorithm.kernel.panel == 0 || useful_share(rows, tile.rows) > enough_useful)
    return 0;
  return tile.rows - (static_cast<int>(size_of(rows)) % tile.rows);
}

int lanes_for_update(const Algorithm& algorithm, const Tile& tile) {
  const bool is_tall = tile.lanes > 1 && tile.rows >= tile.vectors && tile.columns() == algorithm.kernel.panel;
  return is_tall && fuses_natively(algorithm) ? tile.columns() : tile.lanes;
}

Tile choose_tile(const Algorithm& algorithm, Width width) {
  const Kernel& kernel = algorithm.kernel;
  if (width >= Width::narrow) return best_tile(algorithm, width, 1);
  Tile tile = best_tile(algorithm, width, algorithm.isa.most_rows);
  // A width that has nothing new repeats the tile before it, and is then left out.
  if (width == Width::full || kernel.panel == 0 || tile.rows == 1 || kernel.loop(tile.row_loop).extent.is_constant())
    return tile;
  if (width == Width::spare && kernel.streams) {
    tile.rows = std::clamp(tile.rows - 1, 2, most_spare_rows);
    tile.has_spare_rows = true;
    return tile;
  }
  const Tile turned = best_tile(algorithm, width, algorithm.isa.most_rows, tile.row_loop);
  const Term& reduction = kernel.terms[kernel.reductions()[0]];
  const auto is_shared = [&](size_t factor) { return !kernel.varies(factor, turned.row_loop); };
  return turned.rows > 1 && std::ranges::any_of(reduction.operands, is_shared) ? turned : tile;
}

}  // namespace sylvite::halide_gen
