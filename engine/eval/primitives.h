// Evaluates the nodes that have no region and no effect.
#pragma once

#include "engine/ir/graph.h"

namespace sylvite {

/// `sizes` gives every symbol a number, and the node's requirements hold for them.
Tensor evaluate_primitive(const Node& node, const std::vector<Tensor>& operands, const Bindings& sizes);

}  // namespace sylvite
