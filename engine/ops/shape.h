// Operators that move elements without computing: squeezing, slicing, splitting, padding and tiling.
#pragma once

#include "engine/ops/core.h"

namespace sylvite {

Value shape_of(Value x);
/// A tensor that holds one number everywhere.
Value full(Graph& graph, const Shape& shape, const Scalar& value);
Value zeros(Graph& graph, const Type& type);
Value truth(Graph& graph, bool holds = true);

/// One size may be -1, for as many as are left.
Value reshape_with_rest(Value x, Shape shape);
Value squeeze(Value x, const Ints& axes);
/// `axes` are positions in the result.
Value unsqueeze(Value x, Ints axes);
/// To a matrix whose rows are the axes before `axis`.
Value flatten(Value x, int64_t axis);
inline Value flatten_all(Value x) { return reshape(x, {product(x.shape())}); }
/// Replaces `count` axes from `axis` on with others.
Value regroup(Value x, int64_t axis, int64_t count, const Shape& sizes);
Value swap_axes(Value x, int64_t first, int64_t second);
Value move_axis(Value x, int64_t from, int64_t to);
Value stack(const Values& pieces, int64_t axis);

/// `count` elements from `start` along one axis.
Value narrow(Value x, int64_t axis, const Dim& start, const Dim& count, int64_t step = 1);
/// One position of an axis, which stays.
inline Value slice_at(Value x, int64_t axis, const Dim& position) { return narrow(x, axis, position, 1); }
/// One position of an axis, which goes away.
Value element_at(Value x, int64_t axis, const Dim& position);
/// Python's `start:end:step`: negative positions count from the end, and both are clamped.
Value slice_range(Value x, int64_t axis, const Dim& start, const Dim& end, int64_t step);
Value flip(Value x, const Ints& axes);
Values split(Value x, int64_t axis, const Shape& sizes);
Value tile(Value x, const Shape& repeats);
/// NumPy's `repeat`: each element of an axis, `count` times in a row.
Value repeat_each(Value x, int64_t axis, const Dim& count);

enum class Border : uint8_t { reflect, edge, wrap };

/// A negative amount crops. `steps`, if given, also spreads the elements apart.
Value pad(Value x, const Shape& before, const Shape& after, Operand fill, Ints steps = {});
Value pad(Value x, const Shape& before, const Shape& after, Border border);

}  // namespace sylvite
