#include "engine/ops/linear.h"

#include "engine/ir/elementary.h"
#include "engine/ir/format.h"
#include "engine/ops/control.h"
#include "engine/ops/math.h"
#include "engine/ops/shape.h"

namespace sylvite {
namespace {

/// Gives an operand of a batched product its leading sizes, except those that are plainly 1, and its summed size.
Value fit_operand(Value x, const Shape& batch, int64_t summed_axis, const Dim& depth) {
  Shape shape = x.shape();
  shape[x.axis(summed_axis)] = depth;
  x = expect_shape(x, shape, "an operand of the matrix product");
  for (size_t back = 1; back + 2 <= shape.size(); ++back) {
    Dim& size = shape[shape.size() - 2 - back];
    if (size != 1) size = batch[batch.size() - back];
  }
  return broadcast(x, shape);
}

/// Calls `multiply` on matrices, and takes out the axis that it added to a vector.
Value on_matrices(Value a, Value b, const std::function<Value(Value, Value)>& multiply) {
  if (a.rank() == 0 || b.rank() == 0) fail("cannot multiply {} by {} as matrices", a.type(), b.type());
  const Value left = a.rank() == 1 ? unsqueeze(a, {0}) : a;
  const Value right = b.rank() == 1 ? unsqueeze(b, {1}) : b;
  Ints added;
  if (a.rank() == 1) added.push_back(-2);
  if (b.rank() == 1) added.push_back(-1);
  return squeeze(multiply(left, right), added);
}

Value multiply_matrices(Value a, Value b) {
  const Shape batch =
      broadcast_shape({a.shape().begin(), a.shape().end() - 2}, {b.shape().begin(), b.shape().end() - 2});
  const Dim depth = b.size(-2).is_constant() ? b.size(-2) : a.size(-1);
  if (is_equal(a.size(-1), b.size(-2)) == 0) fail("cannot multiply {} by {} as matrices", a.type(), b.type());
  const std::string letters = std::string("ABCDEFGHIJKLMNOP").substr(0, batch.size());
  const auto own_letters = [&](Value x) { return letters.substr(letters.size() + 2 - x.rank()); };
  const Value left = fit_operand(a, batch, -1, depth);
  const Value right = fit_operand(b, batch, -2, depth);
  return contract(left, right, formatted("{}mk,{}kn->{}mn", own_letters(a), own_letters(b), letters));
}

}  // namespace

Value matmul(Value a, Value b) {
  return composite("MatMul", {a, b}, [&] { return on_matrices(a, b, multiply_matrices); });
}

Codes retyped(const Codes& given, Element to) {
  if (given.codes.element() == to || byte_size(given.codes.element()) != 1) return given;
  // Flipping a top bit moves a zero point by 128.
  const bool is_signed = to == Element::int8;
  const Value shift = dim_value(given.codes.graph(), is_signed ? -128 : 128, Element::int32);
  return {reinterpret(map(Function::bit_xor, {given.codes, is_signed ? 128.0 : -128.0}), to),
          given.zero ? cast(given.zero, Element::int32) + shift : shift};
}

Value without_zero_points(Value products, const Dim& depth, const Centre& a, const Centre& b) {
  // (a - x)(b - y) = ab - x * sum(b) - (sum(a) - depth * x) * y
  const Value x = a.zero ? cast(a.zero, Element::int32) : Value{};
  if (x) products = products - x * b.sums();
  if (!b.zero) return products;
  const Value centred = x ? a.sums() - dim_value(products.graph(), depth, Element::int32) * x : a.sums();
  return products - centred * cast(b.zero, Element::int32);
}

Value integer_matmul(Value a, Value b, Value a_zero, Value b_zero) {
  const auto multiply = [&](Value rows, Value columns) {
    Codes left{rows, a_zero && a_zero.rank() == 1 ? unsqueeze(a_zero, {1}) : a_zero};
    Codes right{columns, b_zero};
    // Processors multiply unsigned bytes by signed ones.
    if (columns.is(Op::constant)) {
      left = retyped(left, Element::uint8);
      right = retyped(right, Element::int8);
    }
    Graph& graph = rows.graph();
    const Dim depth = columns.size(-2).is_constant() ? columns.size(-2) : rows.size(-1);
    const auto row_sums = [&] { return reduce_sum(cast(left.codes, Element::int32), {-1}); };
    // A product with ones, because a reduce would first need the weights as int32, which does not fold.
    const auto column_sums = [&] {
      const Value ones = depth.is_constant()
                             ? constant(graph, Tensor::of({1, depth.value()}, std::vector<uint8_t>(depth.value(), 1)))
                             : full(graph, {1, depth}, Scalar::integer(Element::uint8, 1));
      return multiply_matrices(ones, right.codes);
    };
    return without_zero_points(multiply_matrices(left.codes, right.codes), depth, {left.zero, row_sums},
                               {right.zero, column_sums});
  };
  return composite("MatMulInteger", {a, b, a_zero, b_zero}, [&] { return on_matrices(a, b, multiply); });
}

Value determinant(Value x) {
  if (x.rank() < 2) fail("{} is not a matrix", x.type());
  Shape shape = x.shape();
  shape.back() = x.size(-2);
  return in_working_type(expect_shape(x, shape, "the matrix"), [&](Value wide) {
    const auto eliminate = [&](const Dim& trip, const Values& carried) -> Values {
      const Value matrix = carried[0];
      const Value rows = positions_along(matrix, -2);
      const Value here = dim_value(x.graph(), trip, Element::int32);
      const Value column = slice_at(matrix, -1, trip);
      const Value best = arg_extreme(Function::maximum, select(less(rows, here), -1, abs(column)), -2);
      const Value lead = reduce_sum(select(equal(rows, best), matrix, 0), {-2});
      const Value pivot = slice_at(lead, -1, trip);
      const Value swapped = select(equal(rows, best), slice_at(matrix, -2, trip), matrix);
      const Value factors = select(equal(pivot, 0), 0, slice_at(swapped, -1, trip) / pivot);
      return {swapped - factors * lead, carried[1] * select(equal(best, here), pivot, -pivot)};
    };
    shape.back() = shape[shape.size() - 2] = 1;
    const Value one = broadcast(scalar_like(wide, 1), shape);
    return squeeze(x.size(-2) == 0 ? one : repeat(x.graph(), x.size(-2), {wide, one}, eliminate)[1], {-2, -1});
  });
}

Value nearest_code(Value steps, Value zero) {
  const Element code = zero.element();
  const Value middle = cast(zero, steps.element());
  // The cast saturates, and takes NaN to 0.
  if (steps.element() != Element::float32 || code != Element::uint8) return cast(round(steps) + middle, code);
  // The same in half the instructions.
  constexpr double shifter = elementary::float_format(Element::float32).shifter();
  const Value lowest = -middle;
  const Value highest = UINT8_MAX - middle;
  const Value above = select(less(lowest, steps), steps, lowest);
  const Value shifted = select(less(highest, above), highest, above) + shifter;
  return cast(reinterpret(shifted, Element::int32), code) + zero;
}

Value quantize(Value x, Value scale, Value zero) {
  return composite("Quantize", {x, scale, zero}, [&] { return nearest_code(cast(x, scale.element()) / scale, zero); });
}

Value dequantize(Value x, Value scale, Value zero) {
  return composite("Dequantize", {x, scale, zero}, [&] {
    const Value wide = cast(x, Element::int32);
    return cast(zero ? wide - cast(zero, Element::int32) : wide, scale.element()) * scale;
  });
}

Values quantize_dynamically(Value x) {
  return composite_values("DynamicQuantize", {x}, [&] {
    const Ints axes = axis_range(0, x.rank());
    const Value low = minimum(reshape(reduce_min(x, axes), {}), 0);
    const Value high = maximum(reshape(reduce_max(x, axes), {}), 0);
    const Value scale = select(equal(high, low), 1, (high - low) / 255);
    const Value zero = cast(round(-(low / scale)), Element::uint8);
    return Values{quantize(x, scale, zero), scale, zero};
  });
}

}  // namespace sylvite
