// Gives the factors of integer products the types that a machine's dot-product instruction takes.
#pragma once

#include "engine/ir/graph.h"
#include "engine/plan/machine.h"

namespace sylvite {

void suit_factors(Graph& graph, const Machine& machine);

}  // namespace sylvite
