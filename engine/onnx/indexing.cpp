// ONNX's operators that read or write at positions from data, and those that rearrange by position.
#include "engine/ops/indexing.h"

#include "engine/ir/format.h"
#include "engine/onnx/operator.h"
#include "engine/ops/attention.h"
#include "engine/ops/math.h"
#include "engine/ops/shape.h"

namespace sylvite::onnx {
namespace {

Value scatter_rows(Call& call, Value rows) {
  constexpr std::array functions{Function::none, Function::add, Function::multiply, Function::maximum,
                                 Function::minimum};
  const size_t mode = call.choice("reduction", {"none", "add", "mul", "max", "min", "mean"});
  if (mode < functions.size()) return put(call[0], rows, call[2], functions.at(mode));
  const Element element = call[0].element();
  const Element wide = is_float(element) ? Element::float64 : byte_size(element) < 8 ? Element::int64 : element;
  const Value one = full(call.graph, {}, Scalar::integer(wide, 1));
  const Value total = put(cast(call[0], wide), rows, cast(call[2], wide), Function::add);
  const Value count = put(broadcast(one, total.shape()), rows, broadcast(one, call[2].shape()), Function::add);
  return cast(is_float(element) ? total / count : floor_divide(total, count), element);
}

Value import_scatter_elements(Call& call) {
  if (call[1].rank() != call[0].rank()) fail("cannot index {} with {}", call[0].type(), call[1].type());
  return scatter_rows(call, rows_along(call[1], call.integer("axis", 0)));
}

Value import_tensor_scatter(Call& call) {
  const Value cache = call[0];
  const int64_t axis = cache.axis(call.integer("axis", -2));
  if (axis == 0) fail("axis 0 is the batch");
  const Dim& length = call[1].size(axis);
  Shape shape = cache.shape();
  shape[axis] = length;
  const Value starts = call.optional(2) ? call[2] : zeros(call.graph, {Element::int64, {cache.size(0)}});
  const Value places =
      unsqueeze(expect_shape(starts, {cache.size(0)}, "write_indices"), {1}) + iota(call.graph, length);
  const bool wraps = call.choice("mode", {"linear", "circular"}) == 1;
  return write_cache(cache, axis, wraps ? floor_remainder(places, dim_value(call.graph, cache.size(axis))) : places,
                     expect_shape(call[1], shape, "the update"));
}

Value import_one_hot(Call& call) {
  const Dim depth = call.size(1);
  const Value indices = cast(call[0], Element::int64);
  const Value counted =
      call.opset < 11 ? indices : select(less(indices, 0), indices + dim_value(call.graph, depth), indices);
  const Value values = reshape(call[2], {2});
  return select(one_hot(counted, depth, call.integer("axis", -1)), element_at(values, 0, 1), element_at(values, 0, 0));
}

Value import_eye(Call& call) {
  if (call[0].rank() != 2) fail("{} is not a matrix", call[0].type());
  const Value numbers = diagonal_numbers(call.graph, call[0].size(0), call[0].size(1));
  return cast(equal(numbers, dim_value(call.graph, call.integer("k", 0))), call.element("dtype", call[0].element()));
}

Value import_trilu(Call& call) {
  return triangle(call[0], call.optional(1) ? Operand(reshape(call[1], {})) : Operand(0), call.flag("upper", true));
}

Value import_reverse_sequence(Call& call) {
  const int64_t time = call.integer("time_axis", 0);
  if ((time != 0 && time != 1) || call.integer("batch_axis", 1) != 1 - time) fail("the axes must be 0 and 1");
  const Value x = move_axis(call[0], time, 1);
  const Value lengths = unsqueeze(expect_shape(call[1], {x.size(0)}, "sequence_lens"), {1});
  const Value steps = iota(call.graph, x.size(1));
  const Value sources = select(less(steps, lengths), lengths - 1 - steps, steps);
  return move_axis(take_rows(x, unsqueeze(sources, {-1}), 1), 1, time);
}

/// Whether the channel changes faster than the place in a block, and the block's side.
std::pair<bool, int64_t> read_blocks(Call& call) {
  const int64_t side = call.integer("blocksize");
  if (call[0].rank() != 4 || side < 1 || side > size_limit)
    fail("cannot cut {} into blocks of {}", call[0].type(), side);
  return {call.choice("mode", {"DCR", "CRD"}) == 0, side};
}

Value import_depth_to_space(Call& call) {
  const auto [channel_is_inner, side] = read_blocks(call);
  const Value x = call[0];
  const Dim channels = floor_divide(x.size(1), side * side);
  const Value blocks = channel_is_inner ? move_axis(regroup(x, 1, 1, {side, side, channels}), 3, 1)
                                        : regroup(x, 1, 1, {channels, side, side});
  return regroup(transpose(blocks, {0, 1, 4, 2, 5, 3}), 2, 4, {x.size(2) * side, x.size(3) * side});
}

Value import_space_to_depth(Call& call) {
  const auto [channel_is_inner, side] = read_blocks(call);
  const Value x = call[0];
  const Value cut = regroup(x, 2, 2, {floor_divide(x.size(2), side), side, floor_divide(x.size(3), side), side});
  const Value blocks = transpose(cut, {0, 1, 3, 5, 2, 4});
  return regroup(channel_is_inner ? move_axis(blocks, 1, 3) : blocks, 1, 3, {x.size(1) * side * side});
}

}  // namespace

Operators indexing_operators() {
  return {
      {"Gather", [](Call& call) { return take(call[0], call[1], call.integer("axis", 0)); }},
      {"GatherElements", [](Call& call) { return take_along(call[0], call[1], call.integer("axis", 0)); }},
      {"GatherND", [](Call& call) { return take_rows(call[0], call[1], call.integer("batch_dims", 0)); }},
      {"ScatterND", [](Call& call) { return scatter_rows(call, call[1]); }},
      {"ScatterElements", import_scatter_elements},
      {"Scatter", import_scatter_elements},
      {"TensorScatter", import_tensor_scatter},
      {"OneHot", import_one_hot},
      {"EyeLike", import_eye},
      {"Trilu", import_trilu},
      {"ReverseSequence", import_reverse_sequence},
      {"DepthToSpace", import_depth_to_space},
      {"SpaceToDepth", import_space_to_depth},
  };
}

}  // namespace sylvite::onnx
