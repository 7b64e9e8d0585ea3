// The memory plan.
#pragma once

#include "engine/plan/plan.h"

namespace sylvite {

/// Gives each buffer a slot, which it shares with buffers that are not live at the same time.
void assign_slots(Plan& plan);

}  // namespace sylvite
