// The passes between a front end and the planner.
#pragma once

#include "engine/rewrite/rule.h"

namespace sylvite {

/// Told the name of each pass when it has run.
using PassObserver = std::function<void(std::string_view pass, const Graph& graph)>;

/// The names of the passes, in order.
std::vector<std::string> pass_names();

/// Applies `rules` while composites still have their names, then inlines the composites and simplifies.
void optimize(Graph& graph, const std::vector<Rule>& rules = {}, const PassObserver& observer = {});

void inline_calls(Graph& graph);
void append_in_place(Graph& graph);
void filter_minimally(Graph& graph);
void loop_over_heads(Graph& graph);
void multiply_in_bytes(Graph& graph);
void sink_into_branches(Graph& graph);
void widen_halves(Graph& graph);

/// The built-in rules, in three tables.
std::vector<Rule> algebra_rules();
std::vector<Rule> view_rules();
std::vector<Rule> indexing_rules();
std::vector<Rule> built_in_rules();

}  // namespace sylvite
