// Kernels of single numbers, as C. The C compiler then keeps a loop's counters and conditions in registers.
#pragma once

#include "engine/plan/kernel.h"

namespace sylvite {

/// Whether the kernel has no loop, and only functions that are a few instructions in C.
bool suits_host(const Kernel& kernel);
/// An inline function that takes what a Halide kernel would.
std::string scalar_function(const Kernel& kernel, const std::string& name);

}  // namespace sylvite
