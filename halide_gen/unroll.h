// Unrolls a product's innermost loop for a browser, whose code spends ten instructions on each trip: on checking for
// an interrupt, on counting, and on addresses.
#pragma once

#include <Halide.h>

namespace sylvite::halide_gen {

/// The result calls a placeholder of relaxed.h.
Halide::Internal::Stmt unroll_steps(const Halide::Internal::Stmt& body);

}  // namespace sylvite::halide_gen
