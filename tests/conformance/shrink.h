// Makes a failing graph as small as it can be while it still fails.
#pragma once

#include <memory>

#include "engine/ir/graph.h"

namespace sylvite::testing {

struct Example {
  std::shared_ptr<const Graph> graph;
  NamedTensors inputs;
};

Example shrink(Example example, const std::function<bool(const Example&)>& fails);

}  // namespace sylvite::testing
