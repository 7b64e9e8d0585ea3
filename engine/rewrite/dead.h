// Dead code elimination.
#pragma once

#include "engine/ir/graph.h"

namespace sylvite {

/// Removes the nodes that no output and no effect needs, and such results of branches and loops too.
void remove_dead(Graph& graph);

}  // namespace sylvite
