// Integers narrower than a byte, and weights that are quantised to them in blocks.
#pragma once

#include "engine/ops/core.h"

namespace sylvite {

/// Each byte of the last axis as 8 / `bits` integers of 8 bits, the lowest first.
Value unpack_bits(Value bytes, int bits, bool is_signed);

/// Each is [columns, blocks, ...], with a block's packed codes along the last axis of `bytes`.
struct BlockWeights {
  Value bytes;
  Value scales;
  Value zero_points;  ///< Or one number.
  int bits;
};

/// `matmul` with the weights `(code - zero point) * scale`. The last block may be longer than the rows of `x` need.
Value block_matmul(Value x, const BlockWeights& weights);

}  // namespace sylvite
