// NumPy's einsum, as a chain of contractions from left to right.
#pragma once

#include "engine/ops/core.h"

namespace sylvite {

Value einsum(std::string equation, const Values& operands);

}  // namespace sylvite
