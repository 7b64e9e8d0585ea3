// Fetches the next tile's weights from memory while the rows go by this tile's. A processor would fetch them only as
// the first rows read them, and wait.
#pragma once

#include "halide_gen/algorithm.h"

namespace sylvite::halide_gen {

/// The stage that blends a block of weights, for the loop that follows it.
inline constexpr const char* blended_name = "blended";

struct Stream {
  std::string buffer;
  int bytes_for_step;       ///< How much of it a tile reads in each step of its reduction.
  int64_t bytes;            ///< All of it.
  int bytes_for_block = 0;  ///< How much of it is blended at a time.
};

/// WebAssembly cannot prefetch, so there weights are loaded in bursts before they are needed.
/// `zero` is a number that LLVM cannot see through.
Halide::Internal::Stmt fetch_ahead(const Halide::Internal::Stmt& body, const Stream& stream, const Isa& isa,
                                   const Halide::Expr& zero);

}  // namespace sylvite::halide_gen
