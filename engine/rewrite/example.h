// Rules whose pattern is a function that builds it, as the Python front end has them.
#pragma once

#include "engine/rewrite/rule.h"

namespace sylvite {

using BuildFrom = std::function<Value(const Values& arguments)>;

/// `example` is what `pattern` built from `arguments` of some convenient types; it gives the kinds of node to look for.
/// Where they occur, `pattern` builds again from the matched values, and only the same computation counts as a match.
/// So axes, strides and constants must agree, whatever the shapes are. `pattern` may give no value if the types do not
/// suit it, and `target` may give none to decline.
Rule rule_by_example(std::string name, const Values& arguments, Value example, BuildFrom pattern, BuildFrom target);

}  // namespace sylvite
