// Puts a draft's loops in memory order, and chooses its family and the loop to vectorise.
#pragma once

#include "engine/plan/draft.h"

namespace sylvite {

void arrange(Draft& draft, const Machine& machine);

/// Whether the load walks a constant with fixed strides, so that the compiler can reorder it.
bool is_regular_constant(const Draft& draft, const Term& load);

/// The factor of the kernel's product, as a term, that is worth packing to make it dense along the loop.
std::optional<size_t> factor_to_pack(const Draft& draft, const Loop& loop);

/// What of an arranged kernel a vector unit can do that has only integers of up to 32 bits, and only dense loads.
Vectors integer_vectors(const Kernel& kernel, int64_t lanes);

}  // namespace sylvite
