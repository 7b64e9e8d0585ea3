#include "engine/rewrite/rule.h"

#include <algorithm>
#include <unordered_set>

#include "engine/ir/format.h"
#include "engine/ops/core.h"
#include "engine/rewrite/sweep.h"

namespace sylvite {
namespace {

// A sweep also rewrites what it has just built, so real graphs settle in two or three.
constexpr int most_sweeps = 50;

Values apply(const Rule& rule, Node& node, const ValueMap<int>& uses) {
  if (rule.changes_rounding && node.graph->is_exact) return {};
  try {
    const std::optional<Match> found = match(rule.pattern, node.result(), uses, rule.guard);
    const Value value = found ? rule.target.build(*found) : Value{};
    if (!value || value == node.result()) return {};
    if (value.type() != node.types[0]) fail("it changes {} to {}", node.types[0], value.type());
    return {value};
  } catch (const Error& error) {
    fail("rule {}: {}", quote(rule.name), located(node, error.what()));
  }
}

void rewrite_together(Graph& graph, std::span<const Rule> rules) {
  const bool runs_once = rules[0].runs_once;
  std::unordered_set<const Node*> originals;
  if (runs_once) for_each_node(graph.body, [&](const Node& node) { originals.insert(&node); });
  const Rule* last = nullptr;
  const Replace replace = [&](Node& node, const ValueMap<int>& uses) -> std::optional<Values> {
    // A rule stands for one value, so it applies where no other result is needed.
    if (node.types.empty() || (runs_once && !originals.contains(&node))) return std::nullopt;
    for (size_t i = 1; i < node.types.size(); ++i) {
      if (uses.contains(node.result(i))) return std::nullopt;
    }
    for (const Rule& rule : rules) {
      if (Values values = apply(rule, node, uses); !values.empty()) {
        last = &rule;
        return values;
      }
    }
    return std::nullopt;
  };
  try {
    for (int count = 0; count < most_sweeps; ++count) {
      if (!sweep(graph, replace) || runs_once) return;
    }
  } catch (const EndlessRewrite&) {  // NOLINT(bugprone-empty-catch): reported below, with the rule's name.
  }
  fail("rule {} never reaches a fixed point", quote(last != nullptr ? last->name : ""));
}

}  // namespace

Target::Target(const Pattern& pattern)
    : build([pattern](const Match& match) {
        // Dropping an operand, as x * 1 -> x does, must not drop the shape that it broadcast to.
        const Value value = instantiate(pattern, match);
        const Shape& shape = match.root.shape();
        return broadcast_shape(value.shape(), shape) == shape ? broadcast(value, shape) : value;
      }) {}

void rewrite(Graph& graph, const std::vector<Rule>& rules) {
  // A rule that runs once has a sweep to itself. The rules between two such reach their fixed point together.
  for (auto first = rules.begin(); first != rules.end();) {
    const auto last = first->runs_once ? first + 1 : std::ranges::find_if(first, rules.end(), &Rule::runs_once);
    rewrite_together(graph, {first, last});
    first = last;
  }
}

}  // namespace sylvite
