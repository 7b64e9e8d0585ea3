// Spares a last tile some of the rows that the one before it has done.
#pragma once

#include <Halide.h>

#include <string>

namespace sylvite::halide_gen {

/// The loops that a schedule makes of a tile's row loop, besides the one that keeps its name.
inline constexpr const char* row_in_tile_name = "row_in_tile";
inline constexpr const char* row_block_name = "block";

struct Overlap {
  std::string row_loop;
  Halide::Expr extent;
  int rows;  ///< Of a tile.
  int columns;
  int tiles_in_block;
  int skipped;   ///< The first rows of a tile, if it overlaps by that many.
  bool unrolls;  ///< The epilogue's loop over the rows, which the schedule has had to leave.
};

Halide::Internal::Stmt skip_overlap(const Halide::Internal::Stmt& body, const Overlap& overlap);

}  // namespace sylvite::halide_gen
