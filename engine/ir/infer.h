// The type rule of each kind of node, and what its sizes must satisfy.
#pragma once

#include "engine/ir/graph.h"

namespace sylvite {

/// The types of the node's results; an error that says why if it has none.
std::vector<Type> infer_types(const Node& node);
void check_type(const Type& type);

/// Dims that must not be zero for the node to stay within its operands. What cannot be decided when compiling
/// is tested at run time.
Shape requirements(const Node& node);
/// What to say when one of them fails, or when a `bind` or a `pop` does.
std::string describe_requirement(const Node& node);

/// The letters of a contraction such as "mk,kn->mn".
struct Contraction {
  std::array<std::string, 2> operands;
  std::string result;
  std::string summed;  ///< In order of first appearance.
  std::map<char, Dim> size_by_letter;
};
Contraction contraction_of(const Node& node);

}  // namespace sylvite
