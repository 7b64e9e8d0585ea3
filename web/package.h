// The files that make a compiled model an npm package.
#pragma once

#include "engine/plan/plan.h"

namespace sylvite::web {

inline constexpr const char* module_file = "model.wasm";
inline constexpr const char* relaxed_file = "model.relaxed.wasm";
inline constexpr const char* worker_file = "worker.js";

/// How the loader knows one of its files from another build's, and from a part of it.
struct File {
  std::string name;
  uintmax_t bytes;
  std::string mark;  ///< Text in its first 64 bytes.
};

/// The module with `mark` as the name of its first section.
std::string marked_module(std::string_view module, const std::string& mark);

/// What the loader knows of the model, as JSON. The relaxed module, if there is one, is the second. It needs a
/// dot product that is exact down to `least_weight`, which is 0 if it uses none.
std::string signature(const Plan& plan, const std::vector<File>& modules, const File& weights, int least_weight);
/// In ASCII, so that the page's encoding does not matter, and with no "</script>" in it.
std::string string_literal(const std::string& text);
/// From the text of index.d.ts.
std::string index_types(std::string_view types, const Plan& plan);
std::string package_json(const std::string& name, bool is_inline);

}  // namespace sylvite::web
