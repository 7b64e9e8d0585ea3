// Operators that pick elements by their values, so that the size of a result comes from data.
#pragma once

#include "engine/ops/core.h"

namespace sylvite {

/// The positions at which a vector of bools is true, as int64.
Value true_positions(Value mask);
/// The position of each element that is not zero, as a column.
Value nonzero(Value x);

struct Unique {
  Value first;    ///< Where each distinct row first occurs.
  Value inverse;  ///< For each row, which of them it equals.
  Value counts;
};
/// The distinct rows of a matrix, in ascending order or else in the order in which they occur. NaN equals NaN.
Unique unique_rows(Value rows, bool is_sorted);

/// For each batch and class, picks up to `most` boxes in the order of their scores, leaving out any whose
/// intersection over union with an earlier one is above `overlap`. `coordinates` is [batch, boxes, 4]: two opposite
/// corners, or a centre and the sides. `scores` and `is_candidate` are [batch, classes, boxes]. Gives rows of batch,
/// class and box.
Value suppress_overlaps(Value coordinates, bool are_centred, Value scores, Value is_candidate, Value most,
                        Value overlap);

}  // namespace sylvite
