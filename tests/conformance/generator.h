// Seeded random graphs of every kind of node and every type. They are ill conditioned, so only exact results compare.
#pragma once

#include <memory>

#include "engine/ir/graph.h"

namespace sylvite::testing {

/// The graphs of these seeds side by side, so that one compile serves them all. They share the sizes `n` and `m`.
std::unique_ptr<Graph> wild_graphs(unsigned first_seed, unsigned count = 1);

/// Any bits for integers. Some float tensors hold infinities, NaN, denormals and signed zeros. An input's numbers
/// depend only on its name and its shape.
NamedTensors wild_inputs(const Graph& graph, int64_t n, int64_t m);

}  // namespace sylvite::testing
