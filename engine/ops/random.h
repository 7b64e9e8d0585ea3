// Random numbers. Each is a hash of a seed, of its position and of how many draws came before, so all targets agree.
#pragma once

#include "engine/ops/core.h"

namespace sylvite {

/// The parameter that counts the draws. Resetting the state repeats them.
inline constexpr const char* draws_parameter = "random_draws";

/// float32 in [0, 1).
Value random_uniform(Graph& graph, const Shape& shape, uint32_t seed);
/// float32 with mean 0 and variance 1.
Value random_normal(Graph& graph, const Shape& shape, uint32_t seed);

}  // namespace sylvite
