// Turns a folder with a model's linked WebAssembly modules into an npm package.
#pragma once

#include "engine/plan/plan.h"
#include "native/system/files.h"

namespace sylvite {

/// An error if such a model cannot be one JavaScript file.
void check_inline(const std::string& target, int64_t weights_bytes);

void write_web_package(const Path& folder, const std::string& name, const Plan& plan, const Path& weights,
                       int least_weight, bool is_inline);

}  // namespace sylvite
