// Indexing by values. Negative indices count from the end, and one that is out of range ends the call with an error.
#pragma once

#include "engine/ops/core.h"

namespace sylvite {

/// NumPy's `take`.
Value take(Value data, Value indices, int64_t axis);
/// Each row of `indices` names a position in the first axes of `data`, which gets the matching part of `updates`.
Value put(Value data, Value indices, Value updates, Function function = Function::none);
/// What `put` would replace. The first `batch_axes` axes are common to both, and the indices leave them out.
Value take_rows(Value data, Value indices, int64_t batch_axes = 0);

/// For each index, its own position with the index in place of `axis`, as a row for `put` or `take_rows`.
Value rows_along(Value indices, int64_t axis);
/// NumPy's `take_along_axis`, without broadcasting. `gather_along` is for indices that are known to be in range.
Value take_along(Value data, Value indices, int64_t axis);
Value gather_along(Value data, Value indices, int64_t axis);

/// Whether each of `depth` classes, on a new axis, is the index.
Value one_hot(Value indices, const Dim& depth, int64_t axis);
/// The matrix of column minus row.
Value diagonal_numbers(Graph& graph, const Dim& rows, const Dim& columns);
/// Zeroes what is below, or above, a diagonal of the last two axes.
Value triangle(Value x, Operand diagonal, bool upper);

}  // namespace sylvite
