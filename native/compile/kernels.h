// Compiles a plan's kernels to object files, through a cache.
#pragma once

#include "engine/plan/kernel.h"
#include "native/compile/toolchain.h"

namespace sylvite {

/// Told how many of the kernels that were not in the cache are done.
using Progress = std::function<void(size_t done, size_t total)>;

/// Puts `<symbol>.o` in `folder` for each kernel and instruction set, and gives the symbols in that order.
std::vector<std::vector<std::string>> compile_kernels(const std::vector<Kernel>& kernels,
                                                      const std::vector<std::string>& isas, const Toolchain& toolchain,
                                                      const Path& folder, const Progress& progress);

}  // namespace sylvite
