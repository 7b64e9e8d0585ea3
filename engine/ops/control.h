// The builder's nodes with regions: branches, loops, and the calls that name composites.
#pragma once

#include "engine/ir/graph.h"

namespace sylvite {

using BuildRegion = std::function<Values()>;

/// A constant condition builds only the branch that it takes.
Values if_else(Value condition, const BuildRegion& then_branch, const BuildRegion& else_branch);

/// Runs `body` while the first of the carried values, a bool[], is true, and gives their last values.
Values while_loop(const Values& initial, const std::function<Values(const Values&)>& body);

/// Runs `body` for `trip` = 0 to `trips` - 1. It returns the next carried values and then any others, which come
/// back stacked along a new first axis.
Values repeat(Graph& graph, const Dim& trips, const Values& initial,
              const std::function<Values(const Dim& trip, const Values& carried)>& body);

/// Builds a composite as a call that rules can match by name. Operands that were left out are dropped.
Values composite_values(const std::string& name, Values operands, const BuildRegion& build, Attributes attributes = {});
Value composite(const std::string& name, Values operands, const std::function<Value()>& build,
                Attributes attributes = {});

/// Moves a region's nodes into the current one, and gives its results.
Values splice(Graph& graph, const Region& region);

}  // namespace sylvite
