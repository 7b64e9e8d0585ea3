// Lets the plans for WebAssembly with and without the relaxed dot product share one weights file.
#pragma once

#include "engine/plan/plan.h"

namespace sylvite {

/// The file holds the plain plan's weights, in which a column's products come in pairs. Notes in `relaxed` which of
/// them it must interleave into fours when it loads. Gives false if the weights differ in any other way, or in none.
bool share_weights(const Plan& plain, Plan& relaxed);

}  // namespace sylvite
