// ONNX's constants, and its operators on shapes and positions.
#include "engine/ops/shape.h"

#include <algorithm>
#include <cmath>

#include "engine/ir/format.h"
#include "engine/onnx/operator.h"
#include "engine/ops/fold.h"

namespace sylvite::onnx {
namespace {

Value import_constant(Call& call) {
  if (const AttributeProto* value = call.attribute("value"); value != nullptr && value->tensor) {
    return constant(call.graph, tensor_of(*value->tensor));
  }
  for (const std::string_view name : {"value_float", "value_floats", "value_int", "value_ints"}) {
    const AttributeProto* value = call.attribute(name);
    if (value == nullptr) continue;
    const bool is_real = name.starts_with("value_float");
    const int64_t count = is_real ? std::ssize(value->reals) : std::ssize(value->integers);
    const Ints shape = name.ends_with('s') ? Ints{count} : Ints{};
    return constant(call.graph, is_real
                                    ? Tensor::of(shape, std::vector<float>(value->reals.begin(), value->reals.end()))
                                    : Tensor::of(shape, value->integers));
  }
  call.refuse_unread_attributes();
  fail("it has no value");
}

Value import_constant_of_shape(Call& call) {
  const AttributeProto* value = call.attribute("value");
  const Tensor fill = value != nullptr && value->tensor ? tensor_of(*value->tensor) : Tensor(Element::float32, {});
  return broadcast(reshape(constant(call.graph, fill), {}), call.sizes(0));
}

Value import_shape(Call& call) {
  return slice_range(shape_of(call[0]), 0, call.integer("start", 0), call.integer("end", size_limit), 1);
}

Value import_reshape(Call& call) {
  const Value x = call[0];
  Shape shape = call.sizes(1);
  const bool zero_copies = !call.flag("allowzero");
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (zero_copies && shape[axis] == 0) shape[axis] = x.size(axis);
  }
  return reshape_with_rest(x, shape);
}

Value import_squeeze(Call& call) {
  const Value x = call[0];
  Ints axes = fixed_sizes(call.list("axes", 1, 13).value_or(Shape{}));
  if (!axes.empty()) return squeeze(x, axes);
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (is_equal(x.size(axis), 1) != 0 && x.size(axis).value() == 1) axes.push_back(axis);
  }
  return squeeze(x, axes);
}

Value import_transpose(Call& call) {
  Ints axes = call.integers("perm");
  if (axes.empty()) std::ranges::reverse(axes = axis_range(0, call[0].rank()));
  return transpose(call[0], axes);
}

Values import_split(Call& call) {
  const int64_t axis = call.integer("axis", 0);
  Shape sizes = call.list("split", 1, 13).value_or(Shape{});
  call.only("num_outputs", static_cast<int64_t>(call.output_count()));
  if (sizes.empty()) {
    // From opset 18 the last piece may be smaller.
    const Dim& total = call[0].size(axis);
    const auto count = static_cast<int64_t>(call.output_count());
    sizes.assign(count, ceil_divide(total, count));
    if (call.opset >= 18 && count > 0) sizes.back() = total - sizes[0] * (count - 1);
  }
  if (sizes.size() != call.output_count())
    fail("{} do not fit {}", bracketed(sizes), counted(call.output_count(), "output"));
  return split(call[0], axis, sizes);
}

Value import_slice(Call& call) {
  Value x = call[0];
  const Shape starts = call.required_list("starts", 1, 10);
  const Shape ends = call.required_list("ends", 2, 10);
  const std::optional<Shape> named = call.list("axes", 3, 10);
  const Ints axes = named ? fixed_sizes(*named) : axis_range(0, std::ssize(starts));
  const Ints steps = call.optional(4) ? fixed_sizes(call.sizes(4)) : Ints(starts.size(), 1);
  if (ends.size() != starts.size() || axes.size() != starts.size() || steps.size() != starts.size()) {
    fail("starts, ends, axes and steps differ in length");
  }
  for (size_t i = 0; i < starts.size(); ++i) x = slice_range(x, axes[i], starts[i], ends[i], steps[i]);
  return x;
}

Value import_pad(Call& call) {
  const Value x = call[0];
  const Shape pads = call.required_list("pads", 1, 11);
  const Ints axes = call.optional(3) ? resolve_axes(x, fixed_sizes(call.sizes(3))) : axis_range(0, x.rank());
  if (pads.size() != 2 * axes.size()) fail("the pads {} do not fit {} axes", bracketed(pads), axes.size());
  Shape before(x.rank(), 0);
  Shape after(x.rank(), 0);
  for (size_t i = 0; i < axes.size(); ++i) {
    before[axes[i]] = pads[i];
    after[axes[i]] = pads[axes.size() + i];
  }
  const double number = call.real("value", 0);
  const size_t mode = call.choice("mode", {"constant", "reflect", "edge", "wrap"});
  if (mode > 0) return pad(x, before, after, static_cast<Border>(mode - 1));
  return pad(x, before, after, call.optional(2) ? Operand(call[2]) : Operand(number));
}

Value import_range(Call& call) {
  call.only("stash_type", static_cast<int64_t>(Element::float32));
  const Element element = call[0].element();
  for (Value& input : call.inputs) input = input ? cast(input, working_type(element)) : input;
  const Value start = reshape(call[0], {});
  const Value delta = reshape(call[2], {});
  Dim count;
  if (is_float(start.element())) {
    const Value steps = reshape((call.known(1) - call.known(0)) / call.known(2), {});
    const double rounded = std::ceil(steps.attributes().tensor.at(0).as_real());
    if (!(rounded <= size_limit)) fail("the range is too long");
    count = static_cast<int64_t>(std::max(rounded, 0.0));
  } else {
    const Dim distance = product(call.sizes(1)) - product(call.sizes(0));
    if (product(call.sizes(2)) == 0) fail("a range cannot take the step 0");
    count = maximum(-floor_divide(-distance, product(call.sizes(2))), 0);
  }
  return cast(start + cast(iota(call.graph, count), start.element()) * delta, element);
}

}  // namespace

Operators shape_operators() {
  return {
      {"Constant", import_constant},
      {"ConstantOfShape", import_constant_of_shape},
      {"Range", import_range},
      {"Shape", import_shape},
      {"Size", [](Call& call) { return dim_value(call.graph, product(call[0].shape())); }},
      {"Reshape", import_reshape},
      {"Flatten", [](Call& call) { return flatten(call[0], call.integer("axis", 1)); }},
      {"Squeeze", import_squeeze},
      {"Unsqueeze", [](Call& call) { return unsqueeze(call[0], fixed_sizes(call.required_list("axes", 1, 13))); }},
      {"Transpose", import_transpose},
      {"Expand", [](Call& call) { return broadcast(call[0], broadcast_shape(call[0].shape(), call.sizes(1))); }},
      {"Tile", [](Call& call) { return tile(call[0], call.sizes(1)); }},
      {"Concat", [](Call& call) { return concat(call.variadic(), call.integer("axis")); }},
      {"Split", import_split},
      {"Slice", import_slice},
      {"Pad", import_pad},
  };
}

}  // namespace sylvite::onnx
