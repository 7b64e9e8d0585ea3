// A graph as JSON, for drawing. index.d.ts gives its form.
#pragma once

#include "engine/ir/graph.h"

namespace sylvite::web {

/// A planned graph's nodes also say which fused group they are in.
std::string outline(const Graph& graph, bool is_planned);

}  // namespace sylvite::web
