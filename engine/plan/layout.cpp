#include "engine/plan/layout.h"

#include <algorithm>
#include <limits>
#include <ranges>

#include "engine/ir/infer.h"
#include "engine/ops/core.h"

namespace sylvite {
namespace {

constexpr double outermost = std::numeric_limits<double>::infinity();

Ints order_of(const std::vector<double>& paces) {
  Ints order = axis_range(0, std::ssize(paces));
  std::ranges::stable_sort(order, std::greater{}, [&](int64_t axis) { return paces[axis]; });
  return order;
}

std::vector<double> dense_paces(const Shape& shape, const Ints& order) {
  std::vector<double> paces(shape.size());
  double pace = 1;
  for (const int64_t axis : std::views::reverse(order)) {
    paces[axis] = pace;
    pace *= std::max(estimate(shape[axis]), 1.0);
  }
  return paces;
}

std::vector<double> row_major(const Shape& shape) { return dense_paces(shape, axis_range(0, std::ssize(shape))); }

}  // namespace

double typical_count(const Shape& shape) {
  double count = 1;
  for (const Dim& size : shape) count *= estimate(size);
  return count;
}

Layouts::Layouts(const Graph& graph) {
  for_each_node(graph.body, [&](Node& node) {
    if (const Paces paces = after(node); !paces.empty()) {
      chosen_[node.result()] = dense_paces(node.types[0].shape, order_of(paces));
    }
  });
}

Layouts::Paces Layouts::paces(Value value) const {
  const auto found = chosen_.find(value);
  return found != chosen_.end() ? found->second : row_major(value.shape());
}

Ints Layouts::order(Value value) const { return order_of(paces(value)); }

Shape Layouts::strides(Value value) const {
  Shape strides(value.rank());
  Dim stride = 1;
  const Ints axes = order(value);
  for (const int64_t axis : std::views::reverse(axes)) {
    strides[axis] = stride;
    stride = stride * value.size(axis);
  }
  return strides;
}

int64_t Layouts::innermost_axis(Value value) const {
  Ints axes = order(value);
  std::erase_if(axes, [&](int64_t axis) { return value.size(axis) == 1; });
  return axes.empty() ? -1 : axes.back();
}

/// The operand that costs most to read out of order. Among equals, one whose layout a product has decided.
Value Layouts::leader(const Node& node) const {
  const auto weight = [&](Value operand) {
    const bool is_free = operand.is(Op::constant) || operand.is(Op::broadcast);
    return std::pair(is_free ? 0 : typical_count(operand.shape()), chosen_.contains(operand));
  };
  return std::ranges::max(node.operands, {}, weight);
}

Layouts::Paces Layouts::after_reshape(const Node& node) const {
  // Each new axis lies inside the old axis that its first step moves along.
  const Paces old_paces = paces(node.operands[0]);
  const Paces old_strides = row_major(node.operands[0].shape());
  Paces result = row_major(node.types[0].shape);
  for (double& stride : result) {
    size_t axis = 0;
    while (axis + 1 < old_strides.size() && (old_strides[axis] > stride || node.operands[0].shape()[axis] == 1)) ++axis;
    if (!old_strides.empty()) stride *= old_paces[axis] / old_strides[axis];
  }
  return result;
}

Layouts::Paces Layouts::after_contract(const Node& node) const {
  const Contraction letters = contraction_of(node);
  const Paces left = paces(node.operands[0]);
  Paces result;
  for (const char letter : letters.result) {
    const size_t axis = letters.operands[0].find(letter);
    const bool is_column = axis == std::string::npos && letters.size_by_letter.at(letter) != 1;
    result.push_back(is_column ? 0 : axis == std::string::npos ? outermost : left[axis]);
  }
  return result;
}

Layouts::Paces Layouts::after(const Node& node) const {
  const bool inherits = traits(node.op).is_view || node.op == Op::map || node.op == Op::reduce || node.op == Op::pad ||
                        node.op == Op::concat;
  if (node.op == Op::contract) return after_contract(node);
  if (!inherits || node.op == Op::broadcast) return {};
  const Value source = leader(node);
  if (node.op == Op::reshape) return chosen_.contains(source) ? after_reshape(node) : Paces{};
  if (node.op == Op::map && source.shape() != node.types[0].shape) return {};
  if (node.op != Op::transpose && node.op != Op::unfold && !chosen_.contains(source)) return {};
  const Paces before = paces(source);
  Paces result = before;
  const Ints& axes = node.attributes.axes;
  for (size_t i = 0; i < axes.size(); ++i) {
    if (node.op == Op::transpose) result[i] = before[axes[i]];
    // A window's axis goes outside the axis that it slides along, since that one is the longer.
    if (node.op == Op::unfold) result.push_back(before[axes[i]] * 1.5);
    if (node.op == Op::concat && source.size(axes[i]) == 1) result[axes[i]] = outermost;
  }
  return result;
}

}  // namespace sylvite
