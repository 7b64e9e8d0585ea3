// Rewrite rules, and the sweep that applies them. Built-in rules and users' rules are the same thing.
#pragma once

#include <type_traits>

#include "engine/rewrite/pattern.h"

namespace sylvite {

/// What replaces a match: a pattern over the matched values, or a function that builds a value. The function may
/// return no value, before it builds anything, to leave the match alone.
struct Target {
  Target(const Pattern& pattern);  // NOLINT(misc-explicit-constructor)
  template <typename Build>
    requires std::is_invocable_r_v<Value, Build, const Match&>
  Target(Build function) : build(std::move(function)) {}  // NOLINT(misc-explicit-constructor)

  std::function<Value(const Match&)> build;
};

struct Rule {
  std::string name;
  Pattern pattern;
  Target target;
  Guard guard{};
  bool changes_rounding = false;
  bool runs_once = false;  ///< One sweep, which leaves alone what it builds, in place of sweeps to a fixed point.
};

/// Applies the rules, in all regions, in order and until none applies. An error names a rule that changes a type or
/// never ends.
void rewrite(Graph& graph, const std::vector<Rule>& rules);

}  // namespace sylvite
