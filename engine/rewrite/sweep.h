// The one walk that every pass is made of.
#pragma once

#include "engine/ir/error.h"
#include "engine/ir/graph.h"

namespace sylvite {

/// Builds and returns values that stand for a node's results, or returns nothing to keep the node.
using Replace = std::function<std::optional<Values>(Node& node, const ValueMap<int>& uses)>;

/// Thrown when what `replace` builds is replaced again and again.
class EndlessRewrite : public Error {
 public:
  EndlessRewrite() : Error("a rewrite never ends") {}
};

/// Offers each node to `replace` in program order, the nodes that it builds included. On the way it folds constants,
/// takes branches whose condition is known, merges equal nodes and removes dead ones. Returns whether anything changed.
bool sweep(Graph& graph, const Replace& replace);

}  // namespace sylvite
