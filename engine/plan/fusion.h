// Decides which values are stored in memory. Every other value is computed inside the kernel that needs it.
#pragma once

#include <unordered_set>

#include "engine/plan/layout.h"

namespace sylvite {

using ValueSet = std::unordered_set<Value, ValueHash>;

/// Whether a kernel's expression can hold the node. The others are steps of their own.
bool is_expression(const Node& node);
/// Whether it uses each element of its operands several times, and so loads them.
bool is_product(const Node& node);
/// An expression's operands. A product loads weights of 16 bits in place of their float32 copy.
Values computed_from(const Node& node);

/// The operands that a node which is not an expression copies into a place of its own, such as a concat's pieces.
/// The copy is a kernel like any other, and usually computes the value too.
Values copied_operands(const Node& node);

/// The results of expression nodes that get a kernel of their own.
ValueSet choose_stored(const Graph& graph);

}  // namespace sylvite
