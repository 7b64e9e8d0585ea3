// The schedule families. Each defines a kernel's pipeline and schedules it.
#pragma once

#include "halide_gen/overlap.h"
#include "halide_gen/prefetch.h"

namespace sylvite::halide_gen {

/// A last vector or tile is shifted back to overlap the one before, so a schedule needs no code for tails. That needs
/// each loop to be as long as its tile; for symbolic extents that may not be, a narrower schedule takes over.
/// A tile tries two more on the way: its rows along another loop, and spare rows. Other families take both as full.
/// Only a product that suits a matrix unit starts with that.
enum class Width : uint8_t { matrix, full, turned, spare, narrow, scalar };

struct Scheduled {
  Halide::Func output;
  Halide::Expr condition = Halide::Internal::const_true();  ///< On the sizes, for this schedule to be right.
  std::optional<Stream> stream{};
  std::optional<Overlap> overlap{};

  void require(const Algorithm& algorithm, const Dim& extent, int tile) {
    if (!extent.is_constant() && tile > 1) condition = condition && algorithm.index(extent) >= tile;
  }
};

Scheduled schedule_map(Algorithm& algorithm, Width width);
Scheduled schedule_row(Algorithm& algorithm, Width width);
Scheduled schedule_column(Algorithm& algorithm, Width width);
Scheduled schedule_tile(Algorithm& algorithm, Width width);
/// For a tile whose packed factor is blended.
bool suits_blocks(const Algorithm& algorithm);
Scheduled schedule_blocks(Algorithm& algorithm, Width width);

/// The widest vector of at most `lanes` that the extent fills.
int fitting_lanes(const Dim& extent, int lanes, Width width);
/// The summed cost of the terms from `first` on, in the units of FunctionTraits::cost.
int cost_from(const Kernel& kernel, size_t first);

}  // namespace sylvite::halide_gen
