// Lays one factor of a product out in the order in which its kernel reads it.
#pragma once

#include "engine/plan/draft.h"

namespace sylvite {

/// Packs a constant at once. For any other factor, returns the kernel that packs it, into a buffer from `allocate`.
std::optional<Draft> pack_factor(Draft& draft, const Machine& machine,
                                 const std::function<Pointer(const Dim& bytes)>& allocate);

}  // namespace sylvite
