// Chooses the tile of results that a product or a window keeps in registers.
#pragma once

#include "halide_gen/schedule.h"

namespace sylvite::halide_gen {

struct Tile {
  int lanes = 1;
  int vectors = 1;  ///< Along the vector loop.
  int rows = 1;
  std::string row_loop{};       ///< Empty if there is one row.
  bool has_spare_rows = false;  ///< Whether rows past the end repeat the last one, and are not stored.

  [[nodiscard]] int columns() const { return lanes * vectors; }
};

Tile choose_tile(const Algorithm& algorithm, Width width);

}  // namespace sylvite::halide_gen
