// Rules that turn a gather or a scatter with regular, constant indices back into the slicing that it was exported from.
#include <algorithm>

#include "engine/ops/fold.h"
#include "engine/ops/shape.h"
#include "engine/passes/passes.h"

namespace sylvite {
namespace {

/// Indices `first + row * row_step + column * step` are a slice, or sliding windows over one.
Value gather_as_view(const Match& match) {
  const Value data = match.root.operand(0);
  const Tensor& indices = *constant_of(match.root.operand(1));
  const int64_t axis = match.root.attributes().axes[0];
  if (indices.size() == 0) return {};
  const int64_t columns = indices.shape().empty() ? 1 : indices.shape().back();
  const int64_t rows = indices.size() / columns;
  const auto at = [&](int64_t position) { return indices.at(position).as_integer(); };
  for (int64_t i = 0; i < indices.size(); ++i) {
    if (at(i) < 0 || !proves_at_most(at(i), data.size(axis) - 1)) return {};
  }
  const int64_t step = columns > 1 ? at(1) - at(0) : 1;
  const int64_t row_step = rows > 1 ? at(columns) - at(0) : 1;
  if (step == 0 || (rows > 1 && (step < 0 || row_step <= 0))) return {};
  for (int64_t i = 0; i < indices.size(); ++i) {
    if (at(i) != at(0) + (i / columns * row_step) + (i % columns * step)) return {};
  }
  if (rows == 1) return reshape(narrow(data, axis, at(0), columns, step), match.root.shape());
  const Value tail = narrow(data, axis, at(0), data.size(axis) - at(0));
  Ints order = axis_range(0, data.rank());
  order.insert(order.begin() + axis + 1, data.rank());
  return reshape(transpose(unfold(tail, {axis}, {rows}, {columns}, {row_step}, {step}), order), match.root.shape());
}

/// `data` with the box from `starts` on replaced by `box`, which already fits it on the axes before `axis`.
Value paste(Value data, Value box, const Ints& starts, int64_t axis) {
  if (axis == std::ssize(starts)) return box;
  const Dim end = box.size(axis) + starts[axis];
  const Value middle = paste(narrow(data, axis, starts[axis], box.size(axis)), box, starts, axis + 1);
  return concat({narrow(data, axis, 0, starts[axis]), middle, narrow(data, axis, end, data.size(axis) - end)}, axis);
}

/// Indices that count through a box in row-major order are an assignment to a slice.
Value scatter_as_concat(const Match& match) {
  const Value data = match.root.operand(0);
  const Tensor& indices = *constant_of(match.root.operand(1));
  if (match.root.attributes().function != Function::none || indices.size() == 0) return {};
  const int64_t depth = indices.shape().back();
  const int64_t rows = indices.size() / depth;
  Ints starts(depth);
  Shape shape = data.shape();
  int64_t period = 1;
  for (int64_t axis = depth - 1; axis >= 0; --axis) {
    const auto at = [&](int64_t row) { return indices.at((row * depth) + axis).as_integer(); };
    const int64_t last = at(rows - 1);
    starts[axis] = at(0);
    if (starts[axis] < 0 || last < starts[axis] || !proves_at_most(last, data.size(axis) - 1)) return {};
    const int64_t size = last - starts[axis] + 1;
    for (int64_t row = 0; row < rows; ++row) {
      if (at(row) != starts[axis] + (row / period % size)) return {};
    }
    shape[axis] = size;
    period *= size;
  }
  return period == rows ? paste(data, reshape(match.root.operand(2), shape), starts, 0) : Value{};
}

}  // namespace

std::vector<Rule> indexing_rules() {
  const Pattern indices = Pattern::any(Op::constant);
  return {
      {"gather a progression", Pattern::node(Op::gather, {Pattern(), indices}), gather_as_view},
      {"scatter to a box", Pattern::node(Op::scatter, {Pattern(), indices, Pattern()}), scatter_as_concat},
  };
}

}  // namespace sylvite
