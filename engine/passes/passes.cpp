#include "engine/passes/passes.h"

#include "engine/ops/control.h"
#include "engine/rewrite/sweep.h"

namespace sylvite {
namespace {

using Rules = std::vector<Rule>;

struct Pass {
  const char* name;
  void (*run)(Graph& graph, const Rules& user_rules);
};

constexpr std::array<Pass, 9> passes{{
    {"rules", [](Graph& graph, const Rules& user_rules) { rewrite(graph, user_rules); }},
    {"inline", [](Graph& graph, const Rules&) { inline_calls(graph); }},
    {"simplify", [](Graph& graph, const Rules&) { rewrite(graph, built_in_rules()); }},
    {"integers", [](Graph& graph, const Rules&) { multiply_in_bytes(graph); }},
    {"widen", [](Graph& graph, const Rules&) { widen_halves(graph); }},
    {"winograd", [](Graph& graph, const Rules&) { filter_minimally(graph); }},
    {"append", [](Graph& graph, const Rules&) { append_in_place(graph); }},
    {"sink", [](Graph& graph, const Rules&) { sink_into_branches(graph); }},
    {"heads", [](Graph& graph, const Rules&) { loop_over_heads(graph); }},
}};

}  // namespace

void inline_calls(Graph& graph) {
  sweep(graph, [&](Node& node, const ValueMap<int>&) {
    return node.op == Op::call ? std::optional(splice(graph, node.regions[0])) : std::nullopt;
  });
}

std::vector<std::string> pass_names() {
  std::vector<std::string> names;
  for (const Pass& pass : passes) names.emplace_back(pass.name);
  return names;
}

void optimize(Graph& graph, const std::vector<Rule>& rules, const PassObserver& observer) {
  for (const Pass& pass : passes) {
    pass.run(graph, rules);
    if (observer) observer(pass.name, graph);
  }
}

std::vector<Rule> built_in_rules() {
  Rules rules;
  for (const Rules& table : {algebra_rules(), view_rules(), indexing_rules()}) {
    rules.insert(rules.end(), table.begin(), table.end());
  }
  return rules;
}

}  // namespace sylvite
