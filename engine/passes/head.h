// Parts of a graph as graphs of their own, for finding where two targets first differ.
#pragma once

#include <memory>

#include "engine/ir/graph.h"

namespace sylvite {

/// The first `count` nodes of the body. Its outputs are their results that the rest of the graph uses.
std::unique_ptr<Graph> head_of(const Graph& graph, size_t count);

/// The value of an operand of the body's node at `position`.
Tensor evaluate_operand(const Graph& graph, size_t position, size_t operand, const NamedTensors& inputs);

/// A copy in which the `if` at `position` is replaced with the branch that these inputs take.
std::unique_ptr<Graph> with_branch_taken(const Graph& graph, size_t position, const NamedTensors& inputs);

}  // namespace sylvite
