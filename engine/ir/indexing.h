// Which elements of its operands one element of a node's result comes from. The evaluator and the planner share it.
#pragma once

#include <functional>

#include "engine/ir/graph.h"

namespace sylvite {

/// A position in a tensor: one dim for each axis, in terms of loop variables.
using Index = std::vector<Dim>;

struct Loop {
  std::string name;
  Dim extent;
  [[nodiscard]] Dim variable() const { return Dim::variable(name, extent); }
  friend bool operator==(const Loop&, const Loop&) = default;
};
using Loops = std::vector<Loop>;

/// Hands out loops whose names differ from each other and from every size's.
class LoopNames {
 public:
  Loop loop(const Dim& extent);
  Loops loops(const Shape& shape);

 private:
  int count_ = 0;
};

Index index_of(const Loops& loops);
Shape extents_of(const Loops& loops);
/// The offset of an element under the given strides.
Dim address_of(const Index& index, const Shape& strides);
/// The index of the element at this position in row-major order.
Index unravel(const Dim& position, const Shape& shape);

/// The sizes of the axes that a reduce, a contract or a blend sums over.
Shape summed_sizes(const Node& node);

/// How the roundings of a reduce or a contract are ordered. docs/targets.md defines the last two.
enum class Order : uint8_t { any, sequential, in_lanes };
inline constexpr int64_t exact_lanes = 16;
Order order_of_sum(const Node& node);
/// Whether it is an exact minimum or maximum of floats. Its zero is +0, so that the order does not matter.
inline bool unsigns_zero(const Node& node) {
  return node.graph->is_exact && is_float(node.types[0].element) && order_of_sum(node) == Order::any;
}

/// The position in an operand of a view, map or sum. `summed` is the position along `summed_sizes`.
/// For a gather, the data's indexed axis is left at zero.
Index operand_index(const Node& node, size_t operand, const Index& index, const Index& summed = {});

/// Where the element at `index` of an operand of a concat or a pad lands in the result.
Index result_index(const Node& node, const Index& index, const Dim& concat_start = 0);

}  // namespace sylvite
