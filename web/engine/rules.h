// Rewrite rules as text, such as `ReLU(x) = maximum(x, 0.1 * x)`.
#pragma once

#include "engine/rewrite/rule.h"

namespace sylvite::web {

/// One rule to a line. An error names the line.
std::vector<Rule> parse_rules(std::string_view text);

}  // namespace sylvite::web
