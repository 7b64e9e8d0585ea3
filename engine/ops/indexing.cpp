#include "engine/ops/indexing.h"

#include "engine/ir/format.h"
#include "engine/ops/fold.h"
#include "engine/ops/shape.h"

namespace sylvite {
namespace {

/// The indices counted from the front. `sizes` broadcasts against them.
Value checked_indices(Value indices, Value sizes, const std::string& range) {
  const Value valid = logical_and(less_equal(-sizes, indices), less(indices, sizes));
  check(reshape(reduce(Function::minimum, valid, axis_range(0, valid.rank())), {}),
        "an index is out of range for " + range);
  return select(less(indices, 0), indices + sizes, indices);
}

}  // namespace

Value take(Value data, Value indices, int64_t axis) {
  const Dim& size = data.size(axis);
  const std::string range = formatted("an axis of size {}", size);
  if (const auto known = product(indices.shape()) == 1 ? known_dims(indices) : std::nullopt) {
    // One index that is known, at least in terms of sizes, is a slice.
    const Dim& index = known->front();
    check(data.graph(), is_less(index, size) * is_less(-size - 1, index), "an index is out of range for " + range);
    const Value row = element_at(data, axis, index + size * is_less(index, 0));
    return unsqueeze(row, axis_range(data.axis(axis), data.axis(axis) + indices.rank()));
  }
  return gather(data, checked_indices(indices, dim_value(data.graph(), size, indices.element()), range), axis);
}

Value put(Value data, Value indices, Value updates, Function function) {
  const int64_t depth = indices.size(-1).value();
  if (depth > data.rank()) fail("cannot index {} with {}", data.type(), indices.type());
  const Shape indexed(data.shape().begin(), data.shape().begin() + depth);
  Shape shape(indices.shape().begin(), indices.shape().end() - 1);
  shape.insert(shape.end(), data.shape().begin() + depth, data.shape().end());
  const Value sizes = dims(data.graph(), indexed, {indices.element(), {depth}});
  const Value places = checked_indices(indices, sizes, "the sizes " + bracketed(indexed));
  return scatter(data, places, expect_shape(updates, shape, "the updates"), function);
}

}  // namespace sylvite
