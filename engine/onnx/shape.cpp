// ONNX's constants, and its operators on shapes and positions.
#include "engine/ops/shape.h"

#include <algorithm>

#include "engine/ir/format.h"
#include "engine/onnx/operator.h"
#include "engine/ops/fold.h"
#include "engine/ops/math.h"

namespace sylvite::onnx {
namespace {

Datum import_constant(Call& call) {
  if (const AttributeProto* value = call.attribute("value"); value != nullptr && value->tensor) {
    return constant_from(call.graph, *value->tensor);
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
  const Value fill =
      value != nullptr && value->tensor ? constant_from(call.graph, *value->tensor).tensor() : zeros(call.graph, {});
  return broadcast(reshape(fill, {}), call.sizes(0));
}

Value import_shape(Call& call) {
  return slice_range(shape_of(call[0]), 0, call.integer("start", 0), call.integer("end", size_limit), 1);
}

/// A size from data may turn out to be 0 or -1, which are resolved before it is bound.
Value import_reshape(Call& call) {
  const Value x = call[0];
  const bool zero_copies = !call.flag("allowzero");
  Values sizes;
  for (const auto& [source, index] : call.entries(1)) {
    const Value size = cast(element_at(flatten_all(source), 0, index), Element::int64);
    const bool may_copy = zero_copies && std::ssize(sizes) < x.rank() && !size.is(Op::dims);
    sizes.push_back(may_copy ? select(equal(size, 0), dim_value(call.graph, x.size(std::ssize(sizes))), size) : size);
  }
  const auto known = [&](Value size) {
    const std::optional<Shape> dims = known_dims(size);
    return dims && call.scope.import.can_be_size(dims->front()) ? std::optional(dims->front()) : std::nullopt;
  };
  const bool states_rest = std::ranges::count(sizes, Dim(-1), known) > 0;
  Value rest;
  Shape shape;
  for (const Value size : sizes) {
    if (!known(size) && !states_rest && !rest) {
      rest = dim_value(call.graph, product(x.shape())) / -reshape(reduce(Function::multiply, stack(sizes, 0), {0}), {});
    }
    shape.push_back(known(size) ? known(size).value()
                                : call.scope.size_from(rest ? select(equal(size, -1), rest, size) : size, 0, false));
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
  Shape sizes = call.opset < 13 ? call.dims("split") : call.optional(1) ? call.sizes(1) : Shape{};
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

/// Gives a size's long formula a name, so that it does not grow with each node that follows.
Value with_plain_size(Value x, int64_t axis) {
  return narrow(x, axis, 0, bind_size(dim_value(x.graph(), x.size(axis))));
}

Value import_slice(Call& call) {
  Value x = call[0];
  const Shape starts = call.required_list("starts", 1, 10);
  const Shape ends = call.required_list("ends", 2, 10);
  const std::optional<Shape> named = call.list("axes", 3, 10);
  const Ints axes = named ? fixed_sizes(*named) : axis_range(0, std::ssize(starts));
  const Ints steps = call.optional(4) ? fixed_sizes(call.offsets(4)) : Ints(starts.size(), 1);
  if (ends.size() != starts.size() || axes.size() != starts.size() || steps.size() != starts.size()) {
    fail("starts, ends, axes and steps differ in length");
  }
  for (size_t i = 0; i < starts.size(); ++i) {
    x = slice_range(x, axes[i], starts[i], ends[i], steps[i]);
    if (call.scope.import.comes_from_data({starts[i], ends[i]})) x = with_plain_size(x, axes[i]);
  }
  return x;
}

Value import_pad(Call& call) {
  const Value x = call[0];
  const Shape pads = call.required_list("pads", 1, 11);
  const Ints axes = call.optional(3) ? resolve_axes(x, fixed_sizes(call.offsets(3))) : axis_range(0, x.rank());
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
  const auto number = [&](size_t position) { return cast(reshape(call[position], {}), working_type(element)); };
  const Value start = number(0);
  const Value delta = number(2);
  check(logical_not(equal(delta, 0)), "a range cannot take the step 0");
  const auto is_known = [](Value x) { return known_dims(x).has_value(); };
  Dim count;
  if (is_known(start) && is_known(number(1)) && is_known(delta)) {
    count = maximum(-floor_divide(call.offset(0) - call.offset(1), call.offset(2)), 0);
  } else {
    const Value distance = number(1) - start;
    count = bind_size(maximum(is_float(element) ? ceil(distance / delta) : -floor_divide(-distance, delta), 0));
  }
  return cast(start + cast(iota(call.graph, count), start.element()) * delta, element);
}

}  // namespace

Operators shape_operators() {
  return {
      {"Constant", {import_constant, "No strings or sparse values."}},
      {"ConstantOfShape", import_constant_of_shape},
      {"Range", {import_range, stashes_float32}},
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
