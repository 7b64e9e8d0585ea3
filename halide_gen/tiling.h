// Chooses the tile of results that a product or a window keeps in registers.
#pragma once

#include "halide_gen/schedule.h"

namespace sylvite::halide_gen {

/// The stage that holds a tile.
inline constexpr const char* totals_name = "totals";

struct Tile {
  int lanes = 1;
  int vectors = 1;  ///< Along the vector loop.
  int rows = 1;
  std::string row_loop{};       ///< Empty if there is one row.
  bool has_spare_rows = false;  ///< Whether rows past the end repeat the last one, and are not stored.
  int steps = 1;                ///< Of the reduction, that one instruction takes.

  [[nodiscard]] int columns() const { return lanes * vectors; }
};

Tile choose_tile(const Algorithm& algorithm, Width width);

/// How many rows a second, shorter version of the tile should leave out, for where the last one overlaps. Often none.
int rows_to_skip(const Algorithm& algorithm, const Tile& tile);

/// Halide emits a multiply-add for each lane, and LLVM puts the vectors together again a column at a time. A tall tile
/// would then hold a register for each row, so it takes each row as one long vector.
int lanes_for_update(const Algorithm& algorithm, const Tile& tile);

}  // namespace sylvite::halide_gen
