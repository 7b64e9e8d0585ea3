// The verifier.
#pragma once

#include "engine/ir/graph.h"

namespace sylvite {

/// An error unless every value and symbol is defined before its use and every node has the types that its rule gives.
void verify(const Graph& graph);

}  // namespace sylvite
