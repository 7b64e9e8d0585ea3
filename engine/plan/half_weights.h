// For machines that are slow to convert float16: a product's weights are converted once in a call, and not for each
// use.
#pragma once

#include "engine/plan/draft.h"

namespace sylvite {

/// A draft that is skipped when its condition is zero.
struct Guarded {
  Draft draft;
  Dim condition = 1;
};

/// The drafts that do the work of this one, which has been arranged and packed. Weights that are very large, or turn
/// out to have a single use, are still converted in registers.
std::vector<Guarded> widen_weights(Draft draft, const Machine& machine,
                                   const std::function<Pointer(const Dim& bytes)>& allocate);

}  // namespace sylvite
