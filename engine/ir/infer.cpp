#include "engine/ir/infer.h"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "engine/ir/format.h"

namespace sylvite {
namespace {

const Type truth_value{Element::boolean, {}};

void need_count(const Node& node, std::string_view what, size_t given, size_t needed) {
  if (given != needed) fail("{} needs {} {}, not {}", node.op, needed, what, given);
}

void need_same(const Node& node, const std::vector<Type>& a, const std::vector<Type>& b, std::string_view what) {
  if (a != b) fail("{} of {} differ: ({}) and ({})", what, node.op, joined(a), joined(b));
}

void need_distinct_axes(const Node& node) {
  const Ints& axes = node.attributes.axes;
  for (const int64_t axis : axes) {
    if (axis < 0 || axis >= node.operands[0].rank() || std::ranges::count(axes, axis) > 1) {
      fail("{} are not distinct axes of {}", bracketed(axes), node.operands[0].type());
    }
  }
}

int64_t only_axis(const Node& node) {
  need_count(node, "axis", node.attributes.axes.size(), 1);
  need_distinct_axes(node);
  return node.attributes.axes[0];
}

void need_steps(const Node& node, const Ints& steps, size_t count, bool may_be_negative) {
  need_count(node, "steps", steps.size(), count);
  for (const int64_t step : steps) {
    if (step == 0 || step > size_limit || step < (may_be_negative ? -size_limit : 0)) {
      fail("{} cannot take the step {}", node.op, step);
    }
  }
}

void need_domain(Function function, Element element) {
  if (!takes(function, element)) fail("{} does not take {}", function, element);
}

void need_reduction(Function function, Element element) {
  if (!identity_of(function, element)) fail("{} is not a reduction", function);
  need_domain(function, element);
}

void need_indices(Value indices) {
  if (indices.element() != Element::int32 && indices.element() != Element::int64) {
    fail("indices are int32 or int64, not {}", indices.element());
  }
}

Element element_attribute(const Node& node) {
  if (!node.attributes.element) fail("{} needs an element type", node.op);
  return *node.attributes.element;
}

/// Joins a size into `size`, where 1 stretches to anything.
bool stretch(Dim& size, const Dim& other) {
  if (size == 1) size = other;
  return other == 1 || other == size;
}

Type map_type(const Node& node) {
  const Function function = node.attributes.function;
  if (function == Function::none) fail("map needs a function");
  need_count(node, "operands", node.operands.size(), traits(function).arity);
  Type type{node.operands.back().element(), {}};
  need_domain(function, type.element);
  for (size_t i = 0; i < node.operands.size(); ++i) {
    const Type& operand = node.operands[i].type();
    bool fits = operand.element == (function == Function::select && i == 0 ? Element::boolean : type.element);
    if (type.shape.empty()) type.shape = operand.shape;
    fits &= operand.shape.empty() || operand.shape.size() == type.shape.size();
    for (size_t axis = 0; fits && axis < operand.shape.size(); ++axis) {
      fits = stretch(type.shape[axis], operand.shape[axis]);
    }
    if (!fits) fail("{} cannot combine {}", function, joined(types_of(node.operands)));
  }
  if (converts(function)) type.element = element_attribute(node);
  if (const Element from = node.operands[0].element();
      function == Function::reinterpret &&
      (byte_size(from) != byte_size(type.element) || !takes(function, type.element))) {
    fail("cannot read the bits of {} as {}", from, type.element);
  }
  if (traits(function).compares) type.element = Element::boolean;
  return type;
}

Type contract_type(const Node& node) {
  const Contraction contraction = contraction_of(node);
  const Element left = node.operands[0].element();
  const Element right = node.operands[1].element();
  const auto is_narrow = [](Element element) { return is_integer(element) && byte_size(element) < 4; };
  Type type{is_narrow(left) && is_narrow(right) ? Element::int32 : left, {}};
  if (left == Element::boolean || (left != right && !(is_narrow(left) && is_narrow(right)))) {
    fail("cannot multiply {} by {}", node.operands[0].type(), node.operands[1].type());
  }
  for (const char letter : contraction.result) type.shape.push_back(contraction.size_by_letter.at(letter));
  return type;
}

Type concat_type(const Node& node) {
  if (node.operands.empty()) fail("concat needs an operand");
  const int64_t axis = only_axis(node);
  Type type = node.operands[0].type();
  type.shape[axis] = 0;
  for (const Value operand : node.operands) {
    Type joined_so_far = operand.type();
    if (operand.rank() > axis) joined_so_far.shape[axis] = type.shape[axis];
    if (joined_so_far != type) fail("cannot join {} along axis {}", joined(types_of(node.operands)), axis);
    type.shape[axis] = type.shape[axis] + operand.size(axis);
  }
  return type;
}

Type gather_type(const Node& node) {
  const int64_t axis = only_axis(node);
  need_indices(node.operands[1]);
  Type type = node.operands[0].type();
  const Shape& picks = node.operands[1].shape();
  type.shape.insert(type.shape.erase(type.shape.begin() + axis), picks.begin(), picks.end());
  return type;
}

Type scatter_type(const Node& node) {
  const Type& data = node.operands[0].type();
  const Value indices = node.operands[1];
  need_indices(indices);
  if (node.attributes.function != Function::none) need_reduction(node.attributes.function, data.element);
  const int64_t depth = indices.size(-1).value();
  if (depth > std::ssize(data.shape)) fail("cannot index {} with {}", data, indices.type());
  Type updates{data.element, {indices.shape().begin(), indices.shape().end() - 1}};
  updates.shape.insert(updates.shape.end(), data.shape.begin() + depth, data.shape.end());
  need_same(node, {node.operands[2].type()}, {updates}, "the updates and their places");
  return data;
}

Type sort_type(const Node& node) {
  const Value keys = node.operands[0];
  if (keys.element() != Element::int32 && keys.element() != Element::int64)
    fail("sort takes int32 or int64, not {}", keys.element());
  need_count(node, "size", node.attributes.shape.size(), 1);
  Type type{Element::int32, keys.shape()};
  type.shape[keys.axis(-1)] = node.attributes.shape[0];
  return type;
}

Type view_type(const Node& node) {
  const Attributes& attributes = node.attributes;
  const Type& source = node.operands[0].type();
  const size_t rank = source.shape.size();
  Type type{source.element, attributes.shape};
  if (node.op == Op::transpose) {
    need_count(node, "axes", attributes.axes.size(), rank);
    need_distinct_axes(node);
    type.shape.clear();
    for (const int64_t axis : attributes.axes) type.shape.push_back(source.shape[axis]);
  } else if (node.op == Op::unfold) {
    need_distinct_axes(node);
    need_steps(node, attributes.steps, attributes.axes.size(), false);
    need_steps(node, attributes.dilations, attributes.axes.size(), false);
    need_count(node, "sizes", type.shape.size(), rank + attributes.axes.size());
  } else if (node.op != Op::reshape) {
    need_count(node, "sizes", type.shape.size(), rank);
  }
  if (node.op == Op::slice || node.op == Op::pad) {
    need_count(node, "starts", attributes.starts.size(), rank);
    need_steps(node, attributes.steps, rank, node.op == Op::slice);
  }
  if (node.op == Op::pad && (attributes.tensor.size() != 1 || attributes.tensor.element() != source.element)) {
    fail("pad needs one {} to fill with", source.element);
  }
  return type;
}

std::vector<Type> loop_types(const Node& node) {
  const Region& body = node.regions[0];
  std::vector<Type> types = types_of(node.operands);
  std::vector<Type> next = types_of(body.results);
  need_same(node, types, types_of(body.arguments), "the operands and the arguments");
  if (node.op == Op::while_loop) {
    if (types.empty() || types[0] != truth_value) fail("the first value of a while is its condition, a bool[]");
  } else {
    need_count(node, "trip count", node.attributes.shape.size(), 1);
    next.resize(std::min(next.size(), types.size()));
  }
  need_same(node, types, next, "the values before and after the body");
  for (size_t i = next.size(); i < body.results.size(); ++i) {
    Type& stacked = types.emplace_back(body.results[i].type());
    stacked.shape.insert(stacked.shape.begin(), node.attributes.shape[0]);
  }
  return types;
}

Type blend_type(const Node& node) {
  const Tensor& matrix = node.attributes.tensor;
  const auto is_short = [](int64_t side) { return side >= 2 && side <= blend_limit; };
  if (!matrix.is_defined() || matrix.element() != Element::float32 || matrix.shape().size() != 2 ||
      !std::ranges::all_of(matrix.shape(), is_short))
    fail("blend needs a float32 matrix whose sides are from 2 to {}", blend_limit);
  if (!std::ranges::all_of(matrix.values<float>(), [](float entry) { return entry == 0 || std::isnormal(entry); }))
    fail("blend cannot take an infinity, a NaN or a subnormal number in its matrix");
  Type type = node.operands[0].type();
  Dim& size = type.shape[only_axis(node)];
  if (type.element != matrix.element() || size != matrix.shape()[1])
    fail("a {} cannot blend axis {} of {}", matrix.type(), only_axis(node), type);
  size = matrix.shape()[0];
  return type;
}

std::vector<Type> result_types(const Node& node) {
  const Attributes& attributes = node.attributes;
  switch (node.op) {
    case Op::argument: fail("arguments belong at the head of a region");
    case Op::constant:
      if (!attributes.tensor.is_defined()) fail("constant needs a value");
      return {attributes.tensor.type()};
    case Op::dims:
      need_count(node, "values", attributes.values.size(), product(attributes.shape).value());
      if (is_float(element_attribute(node))) fail("dims are integers");
      return {{element_attribute(node), attributes.shape}};
    case Op::iota: need_count(node, "size", attributes.shape.size(), 1); return {{Element::int64, attributes.shape}};
    case Op::map: return {map_type(node)};
    case Op::reduce: {
      Type type = node.operands[0].type();
      need_reduction(attributes.function, type.element);
      need_distinct_axes(node);
      for (const int64_t axis : attributes.axes) type.shape[axis] = 1;
      return {type};
    }
    case Op::contract: return {contract_type(node)};
    case Op::blend: return {blend_type(node)};
    case Op::concat: return {concat_type(node)};
    case Op::gather: return {gather_type(node)};
    case Op::scatter: return {scatter_type(node)};
    case Op::sort: return {sort_type(node)};
    case Op::read: return {node.graph->parameter(attributes.text).initial.type()};
    case Op::write:
      need_same(node, types_of(node.operands), {node.graph->parameter(attributes.text).initial.type()},
                "the value and the parameter");
      return {};
    case Op::check: need_same(node, types_of(node.operands), {truth_value}, "the condition and its type"); return {};
    case Op::bind: need_same(node, types_of(node.operands), {{Element::int64, {}}}, "the size and its type"); return {};
    case Op::push: return {};
    case Op::pop: return {{element_attribute(node), attributes.shape}};
    case Op::if_else:
      need_same(node, types_of(node.operands), {truth_value}, "the condition and its type");
      need_same(node, types_of(node.regions[0].results), types_of(node.regions[1].results), "the branches");
      return types_of(node.regions[0].results);
    case Op::while_loop:
    case Op::repeat: return loop_types(node);
    case Op::call: return types_of(node.regions[0].results);
    default: return {view_type(node)};
  }
}

/// Nonzero if `count` positions from `start`, `step` apart and each `reach` long, lie within `size`.
Dim stays_within(const Dim& size, const Dim& start, int64_t step, const Dim& count, const Dim& reach = 1) {
  const Dim last = start + (count - 1) * step;
  const Dim outside = is_less(step > 0 ? start : last, 0) + is_less(size, (step > 0 ? last : start) + reach);
  return 1 - minimum(outside, 1) * is_less(0, count);
}

}  // namespace

void check_type(const Type& type) {
  if (type.shape.size() > rank_limit) fail("a value has {} axes; the limit is {}", type.shape.size(), rank_limit);
  // Views such as a convolution's windows never exist in memory, so only each axis is limited here.
  for (const Dim& size : type.shape) {
    if (size.is_constant() && (size.value() < 0 || size.value() > size_limit)) {
      fail("{} has a size outside the limits of 0 and {}", type, size_limit);
    }
  }
}

std::vector<Type> infer_types(const Node& node) {
  const OpTraits& kind = traits(node.op);
  if (kind.operands >= 0) need_count(node, "operands", node.operands.size(), kind.operands);
  need_count(node, "regions", node.regions.size(), kind.regions);
  for (const Value operand : node.operands) {
    if (!operand || &operand.graph() != node.graph) fail("an operand of {} is not a value of this graph", node.op);
  }
  for (const Region& region : node.regions) {
    if (node.op == Op::if_else || node.op == Op::call) need_count(node, "arguments", region.arguments.size(), 0);
  }
  std::vector<Type> types = result_types(node);
  // A loop over an empty axis slices it at its counter, and never runs.
  const bool may_not_run = node.op == Op::slice && !is_fixed(node.attributes.starts);
  if (!may_not_run && std::ranges::count(requirements(node), Dim(0)) > 0) throw Error(describe_requirement(node));
  std::ranges::for_each(types, check_type);
  return types;
}

Shape requirements(const Node& node) {
  const Attributes& attributes = node.attributes;
  const Shape& shape = attributes.shape;
  Shape conditions;
  for (const Dim& size : shape) conditions.push_back(is_less(-1, size));
  if (node.operands.empty()) return conditions;
  const Shape& source = node.operands[0].shape();
  if (node.op == Op::sort) conditions.push_back(is_less(shape[0], source.back() + 1));
  if (node.op == Op::reshape) conditions.push_back(is_equal(product(source), product(shape)));
  for (size_t axis = 0; axis < source.size(); ++axis) {
    if (node.op == Op::broadcast) {
      conditions.push_back(maximum(is_equal(source[axis], shape[axis]), is_equal(source[axis], 1)));
    } else if (node.op == Op::slice) {
      conditions.push_back(stays_within(source[axis], attributes.starts[axis], attributes.steps[axis], shape[axis]));
    } else if (node.op == Op::pad) {
      conditions.push_back(stays_within(shape[axis], attributes.starts[axis], attributes.steps[axis], source[axis]));
    } else if (node.op == Op::unfold) {
      const auto window = static_cast<size_t>(std::ranges::find(attributes.axes, axis) - attributes.axes.begin());
      if (window == attributes.axes.size()) {
        conditions.push_back(is_equal(source[axis], shape[axis]));
        continue;
      }
      const Dim reach = (shape[source.size() + window] - 1) * attributes.dilations[window] + 1;
      conditions.push_back(stays_within(source[axis], 0, attributes.steps[window], shape[axis], reach));
    }
  }
  // An index is clamped into its axis, which then cannot be empty.
  if (node.op == Op::gather || node.op == Op::scatter) {
    const Dim places = node.op == Op::gather
                           ? source[attributes.axes[0]]
                           : product({source.begin(), source.begin() + node.operands[1].size(-1).value()});
    conditions.push_back(maximum(is_less(0, places), is_less(product(node.operands[1].shape()), 1)));
  }
  return conditions;
}

std::string describe_requirement(const Node& node) {
  const std::string shape = bracketed(node.attributes.shape);
  if (node.op == Op::sort)
    return formatted("cannot take {} elements from an axis of size {}", node.attributes.shape[0],
                     node.operands[0].size(-1));
  if (node.op == Op::bind) return formatted("a size from data is negative, or over the limit of {}", size_limit);
  if (node.op == Op::pop) return formatted("the stack {} does not hold {}", quote(node.attributes.text), shape);
  if (node.op == Op::gather || node.op == Op::scatter) return "an index points into an empty axis";
  if (node.operands.empty() || node.op == Op::repeat) return formatted("{} has the negative size {}", node.op, shape);
  return formatted("cannot {} {} to {}", node.op, bracketed(node.operands[0].shape()), shape);
}

Contraction contraction_of(const Node& node) {
  const std::string& text = node.attributes.text;
  const size_t comma = text.find(',');
  const size_t arrow = text.find("->");
  if (arrow == std::string::npos || comma > arrow) fail("{} is not a contraction like \"mk,kn->mn\"", quote(text));
  Contraction contraction{
      {text.substr(0, comma), text.substr(comma + 1, arrow - comma - 1)}, text.substr(arrow + 2), {}, {}};
  bool fits = true;
  for (size_t side = 0; side < 2; ++side) {
    const std::string& letters = contraction.operands[side];
    const Shape& shape = node.operands[side].shape();
    fits &= letters.size() == shape.size();
    for (size_t axis = 0; fits && axis < letters.size(); ++axis) {
      const auto [entry, is_new] = contraction.size_by_letter.emplace(letters[axis], shape[axis]);
      const bool is_summed = contraction.result.find(letters[axis]) == std::string::npos;
      if (is_new && is_summed) contraction.summed += letters[axis];
      fits = std::isalpha(static_cast<unsigned char>(letters[axis])) != 0 &&
             (is_summed ? entry->second == shape[axis] : stretch(entry->second, shape[axis]));
    }
  }
  // The order of an exact sum. It puts a convolution's channels innermost, as they are in memory.
  std::ranges::sort(contraction.summed);
  for (const char letter : contraction.result) {
    fits &= contraction.size_by_letter.contains(letter) && std::ranges::count(contraction.result, letter) == 1;
  }
  if (!fits) fail("cannot contract {} as {}", joined(types_of(node.operands)), quote(text));
  return contraction;
}

}  // namespace sylvite
