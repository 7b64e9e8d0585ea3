#include "engine/ir/indexing.h"

#include <algorithm>

#include "engine/ir/infer.h"

namespace sylvite {
namespace {

/// Goes through a flat position only within each smallest run of axes that has as many elements on both sides,
/// which keeps division out of all the others.
Index reshaped_index(const Shape& from, const Shape& to, const Index& index) {
  Index result(from.size(), 0);
  size_t from_start = 0;
  size_t to_start = 0;
  while (from_start < from.size()) {
    size_t from_end = from_start + 1;
    size_t to_end = to_start;
    Dim from_count = from[from_start];
    Dim to_count = 1;
    Dim flat = 0;
    while (from_count != to_count && (from_end < from.size() || to_end < to.size())) {
      if (to_end < to.size() && (from_end == from.size() || estimate(to_count) <= estimate(from_count))) {
        flat = flat * to[to_end] + index[to_end];
        to_count = to_count * to[to_end++];
      } else {
        from_count = from_count * from[from_end++];
      }
    }
    std::ranges::copy(unravel(flat, {from.begin() + from_start, from.begin() + from_end}), &result[from_start]);
    from_start = from_end;
    to_start = to_end;
  }
  return result;
}

/// A size that is 1 only in some runs then pins the position to 0.
Dim broadcast_position(const Dim& position, const Dim& from, const Dim& to) {
  if (from == to) return position;
  return position * is_less(1, from);
}

Index contracted_index(const Node& node, size_t operand, const Index& index, const Index& summed) {
  const Contraction contraction = contraction_of(node);
  Index result;
  for (const char letter : contraction.operands.at(operand)) {
    const size_t kept = contraction.result.find(letter);
    const Dim& position = kept != std::string::npos ? index[kept] : summed[contraction.summed.find(letter)];
    result.push_back(node.operands[operand].shape()[result.size()] == 1 ? 0 : position);
  }
  return result;
}

}  // namespace

// Importers drop control characters from the names of sizes, and the text form refuses them.
Loop LoopNames::loop(const Dim& extent) { return {"\x01" + std::to_string(count_++), extent}; }

Loops LoopNames::loops(const Shape& shape) {
  Loops result;
  for (const Dim& extent : shape) result.push_back(loop(extent));
  return result;
}

Index index_of(const Loops& loops) {
  Index index;
  for (const Loop& loop : loops) index.push_back(loop.variable());
  return index;
}

Shape extents_of(const Loops& loops) {
  Shape extents;
  for (const Loop& loop : loops) extents.push_back(loop.extent);
  return extents;
}

Dim address_of(const Index& index, const Shape& strides) {
  Dim address = 0;
  for (size_t axis = 0; axis < index.size(); ++axis) address = address + index[axis] * strides[axis];
  return address;
}

Index unravel(const Dim& position, const Shape& shape) {
  const Shape strides = dense_strides(shape);
  Index index(shape.size(), 0);
  Dim above = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    const Dim quotient = floor_divide(position, strides[axis]);
    index[axis] = quotient - above * shape[axis];
    above = quotient;
  }
  return index;
}

Shape summed_sizes(const Node& node) {
  Shape sizes;
  if (node.op == Op::contract) {
    const Contraction contraction = contraction_of(node);
    for (const char letter : contraction.summed) sizes.push_back(contraction.size_by_letter.at(letter));
  } else if (node.op == Op::reduce || node.op == Op::blend) {
    for (const int64_t axis : node.attributes.axes) sizes.push_back(node.operands[0].size(axis));
  }
  return sizes;
}

Order order_of_sum(const Node& node) {
  const Function function = node.attributes.function;
  const bool rounds = node.op == Op::contract || function == Function::add || function == Function::multiply;
  if (!node.graph->is_exact || !is_float(node.types[0].element) || !rounds) return Order::any;
  const Ints& axes = node.attributes.axes;
  const Value x = node.operands[0];
  const bool has_rows =
      !axes.empty() && axes.back() == x.rank() - 1 && (axes.size() == 1 || std::ssize(axes) == x.rank());
  return has_rows && !proves_at_most(x.size(-1), exact_lanes - 1) ? Order::in_lanes : Order::sequential;
}

Index operand_index(const Node& node, size_t operand, const Index& index, const Index& summed) {
  const Attributes& attributes = node.attributes;
  const Shape& source = node.operands[operand].shape();
  const Shape& shape = node.types[0].shape;
  if (node.op == Op::reshape) return reshaped_index(source, shape, index);
  if (node.op == Op::contract) return contracted_index(node, operand, index, summed);
  if (node.op == Op::gather) {
    const auto first = index.begin() + attributes.axes[0];
    const auto last = first + node.operands[1].rank();
    if (operand == 1) return {first, last};
    Index result(index.begin(), first);
    result.emplace_back(0);
    result.insert(result.end(), last, index.end());
    return result;
  }
  Index result(index.begin(), index.begin() + std::ssize(source));
  for (size_t axis = 0; axis < source.size(); ++axis) {
    if (node.op == Op::map || node.op == Op::broadcast) {
      result[axis] = broadcast_position(index[axis], source[axis], shape[axis]);
    }
    if (node.op == Op::slice) result[axis] = attributes.starts[axis] + index[axis] * attributes.steps[axis];
  }
  for (size_t i = 0; i < attributes.axes.size(); ++i) {
    const int64_t axis = attributes.axes[i];
    if (node.op == Op::transpose) result[axis] = index[i];
    if (node.op == Op::reduce || node.op == Op::blend) result[axis] = summed[i];
    if (node.op == Op::unfold) {
      result[axis] = index[axis] * attributes.steps[i] + index[source.size() + i] * attributes.dilations[i];
    }
  }
  return result;
}

Index result_index(const Node& node, const Index& index, const Dim& concat_start) {
  const Attributes& attributes = node.attributes;
  Index result = index;
  if (node.op == Op::concat) result[attributes.axes[0]] = index[attributes.axes[0]] + concat_start;
  for (size_t axis = 0; node.op == Op::pad && axis < index.size(); ++axis) {
    result[axis] = attributes.starts[axis] + index[axis] * attributes.steps[axis];
  }
  return result;
}

}  // namespace sylvite
