// The text files that make a compiled model an npm package.
#pragma once

#include "engine/plan/plan.h"

namespace sylvite::web {

inline constexpr const char* module_file = "model.wasm";
inline constexpr const char* relaxed_file = "model.relaxed.wasm";
inline constexpr const char* worker_file = "worker.js";

struct Modules {
  uintmax_t weights_bytes;
  uintmax_t code_bytes = 0;  ///< Of the larger module.
  bool has_relaxed = false;
};

/// From the text of loader.js.
std::string index_js(std::string_view loader, const Plan& plan, const Modules& modules);
/// From the text of index.d.ts.
std::string index_types(std::string_view types, const Plan& plan);
std::string package_json(const std::string& name);

}  // namespace sylvite::web
