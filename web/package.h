// The text files that make a compiled model an npm package.
#pragma once

#include "engine/plan/plan.h"

namespace sylvite::web {

/// From the text of loader.js.
std::string index_js(std::string_view loader, const Plan& plan);
/// From the text of index.d.ts.
std::string index_types(std::string_view types, const Plan& plan);
std::string package_json(const std::string& name);

}  // namespace sylvite::web
