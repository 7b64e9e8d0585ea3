// Products of bytes on Intel's matrix unit (AMX), whose registers hold up to 16 rows of 64 bytes. A panel of packed
// weights is already laid out as it needs.
#pragma once

#include "halide_gen/tiling.h"

namespace sylvite::halide_gen {

/// The tile for the matrix unit, if there is one and the kernel suits it.
std::optional<Tile> matrix_tile(const Algorithm& algorithm);

/// The stage `totals` must be defined as the first product of each sum. This makes it compute the whole sums.
Halide::Internal::Stmt use_matrix_unit(const Halide::Internal::Stmt& body, const Algorithm& algorithm,
                                       const Tile& tile);

/// Where in the buffer a call loads a matrix register from, if it does.
Halide::Expr matrix_offset(const Halide::Internal::Call& call, const std::string& buffer);

}  // namespace sylvite::halide_gen
