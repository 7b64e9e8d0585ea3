// Sums of four products of bytes on x86, where the processor has no instruction for them.
#pragma once

#include "halide_gen/algorithm.h"

namespace sylvite::halide_gen {

enum class ByteSums : uint8_t {
  plain,   ///< Left to Halide.
  pairs,   ///< Neighbouring products are added in 16 bits, which only small weights allow.
  halves,  ///< The even bytes and the odd bytes are widened where they lie, and multiplied apart.
};

ByteSums byte_sums_of(const Algorithm& algorithm);
/// Halide's own code would widen the bytes in order, and then shuffle the products across lanes.
Halide::Internal::Stmt sum_bytes_within_lanes(const Halide::Internal::Stmt& body, ByteSums form);

}  // namespace sylvite::halide_gen
