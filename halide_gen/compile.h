// Compiles one kernel to an object file.
#pragma once

#include "engine/plan/kernel.h"
#include "halide_gen/isa.h"

namespace sylvite::halide_gen {

/// Defines `int symbol(void* output, const void* inputs..., int64_t sizes...)`, which needs no run-time library.
/// A path that ends in ".stmt" or ".s" gets Halide's statement or the assembly instead.
void compile_kernel(const Kernel& kernel, const Isa& isa, const std::string& symbol, const std::string& path);

}  // namespace sylvite::halide_gen
