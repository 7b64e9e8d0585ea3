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

/// The sizes of the axes that a reduce or a contract sums over.
Shape summed_sizes(const Node& node);

/// The position in an operand of a view, map, reduce or contract. `summed` is the position along `summed_sizes`.
/// For a gather, the data's indexed axis is left at zero.
Index operand_index(const Node& node, size_t operand, const Index& index, const Index& summed = {});

/// Where the element at `index` of an operand of a concat or a pad lands in the result.
Index result_index(const Node& node, const Index& index, const Dim& concat_start = 0);

}  // namespace sylvite
