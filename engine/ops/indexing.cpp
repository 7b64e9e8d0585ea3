#include "engine/ops/indexing.h"

#include "engine/ir/format.h"
#include "engine/ops/fold.h"
#include "engine/ops/math.h"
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

Value checked_along(Value indices, const Dim& size) {
  return checked_indices(indices, dim_value(indices.graph(), size, indices.element()),
                         formatted("an axis of size {}", size));
}

/// Reads the first axes of `data` at one position for each. The positions broadcast.
Value gather_at(Value data, const Values& positions) {
  Value flat = scalar_like(positions.at(0), 0);
  for (int64_t axis = 0; axis < std::ssize(positions); ++axis) {
    flat = flat * dim_value(data.graph(), data.size(axis), flat.element()) + positions[axis];
  }
  const Shape indexed(data.shape().begin(), data.shape().begin() + std::ssize(positions));
  return gather(regroup(data, 0, std::ssize(positions), {product(indexed)}), flat, 0);
}

Values coordinates_of(Value indices, int64_t axis) {
  axis = indices.axis(axis);
  Values positions;
  for (int64_t each = 0; each < indices.rank(); ++each) {
    positions.push_back(each == axis ? indices
                                     : broadcast(positions_along(indices, each, indices.element()), indices.shape()));
  }
  return positions;
}

}  // namespace

Value take(Value data, Value indices, int64_t axis) {
  const Dim& size = data.size(axis);
  if (const auto known = product(indices.shape()) == 1 ? known_dims(indices) : std::nullopt) {
    // One index that is known, at least in terms of sizes, is a slice.
    const Dim& index = known->front();
    check(data.graph(), is_less(index, size) * is_less(-size - 1, index),
          formatted("an index is out of range for an axis of size {}", size));
    const Value row = element_at(data, axis, index + size * is_less(index, 0));
    return unsqueeze(row, axis_range(data.axis(axis), data.axis(axis) + indices.rank()));
  }
  return gather(data, checked_along(indices, size), axis);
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

Value take_rows(Value data, Value indices, int64_t batch_axes) {
  const int64_t depth = indices.size(-1).value();
  if (batch_axes < 0 || batch_axes >= indices.rank() || depth < 1 || batch_axes + depth > data.rank()) {
    fail("cannot index {} with {}", data.type(), indices.type());
  }
  Values positions;
  for (int64_t axis = 0; axis < batch_axes; ++axis) {
    check(data.graph(), is_equal(data.size(axis), indices.size(axis)),
          "the data and the indices differ in a batch size");
    positions.push_back(positions_along(element_at(indices, -1, 0), axis, indices.element()));
  }
  for (int64_t i = 0; i < depth; ++i)
    positions.push_back(checked_along(element_at(indices, -1, i), data.size(batch_axes + i)));
  return gather_at(data, positions);
}

Value rows_along(Value indices, int64_t axis) { return stack(coordinates_of(indices, axis), -1); }

Value gather_along(Value data, Value indices, int64_t axis) { return gather_at(data, coordinates_of(indices, axis)); }

Value take_along(Value data, Value indices, int64_t axis) {
  const std::string message = formatted("cannot index {} with {}", data.type(), indices.type());
  if (data.rank() != indices.rank()) throw Error(message);
  for (int64_t each = 0; each < data.rank(); ++each) {
    if (each != data.axis(axis)) check(data.graph(), is_less(indices.size(each), data.size(each) + 1), message);
  }
  return gather_along(data, checked_along(indices, data.size(axis)), axis);
}

Value one_hot(Value indices, const Dim& depth, int64_t axis) {
  const Value wide = unsqueeze(cast(indices, Element::int64), {axis});
  return equal(wide, along_axis(iota(indices.graph(), depth), wide, axis));
}

Value diagonal_numbers(Graph& graph, const Dim& rows, const Dim& columns) {
  return iota(graph, columns) - unsqueeze(iota(graph, rows), {1});
}

Value triangle(Value x, Operand diagonal, bool upper) {
  const Value numbers = diagonal_numbers(x.graph(), x.size(-2), x.size(-1));
  return select(upper ? less_equal(diagonal, numbers) : less_equal(numbers, diagonal), x, 0);
}

}  // namespace sylvite
