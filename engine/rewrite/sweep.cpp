#include "engine/rewrite/sweep.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "engine/ops/control.h"
#include "engine/ops/fold.h"
#include "engine/rewrite/dead.h"

namespace sylvite {
namespace {

// How often a replacement may be replaced in turn. A slice that sinks through a chain of concats needs the most.
constexpr int deepest_replacement = 300;

struct NodeHash {
  size_t operator()(const Node* node) const {
    constexpr size_t sampled_bytes = 256;
    const Attributes& attributes = node->attributes;
    size_t hash = std::hash<std::string_view>{}(attributes.tensor.characters().substr(0, sampled_bytes));
    const auto mix = [&](size_t part) { hash = (hash * 1000003) ^ part; };
    mix(static_cast<size_t>(node->op));
    mix(static_cast<size_t>(attributes.function));
    for (const Value operand : node->operands) mix(ValueHash{}(operand));
    for (const auto& [name, member] : dim_attributes) {
      for (const Dim& dim : attributes.*member) {
        mix(dim.offset());
        for (const Dim::Term& term : dim.terms()) mix(std::hash<std::string>{}(term.factors[0]->text));
      }
    }
    return hash;
  }
};

struct SameNode {
  bool operator()(const Node* a, const Node* b) const {
    return a->op == b->op && a->operands == b->operands && a->attributes == b->attributes;
  }
};

class Sweep {
 public:
  Sweep(Graph& graph, const Replace& replace) : graph_(graph), replace_(replace), uses_(count_uses(graph.body)) {}

  void rebuild(Region& region, int depth) {
    const std::vector<Node*> nodes = std::exchange(region.nodes, {});
    graph_.within(region, [&] {
      for (Node* node : nodes) visit(*node, depth);
    });
    update(region.results);
    for (Node* node : region.nodes) available_.erase(node);
  }

  bool changed = false;

 private:
  void update(Values& values) const { replace_values(values, replacements_); }

  std::optional<Values> simpler(Node& node) {
    if (const std::optional<Value> folded = fold(node)) return Values{*folded};
    if (const Tensor* known =
            node.op == Op::if_else || node.op == Op::check ? constant_of(node.operands[0]) : nullptr) {
      const bool holds = known->at(0).as_integer() != 0;
      if (node.op == Op::if_else) return splice(graph_, node.regions[holds ? 0 : 1]);
      if (holds) return Values{};
    }
    return replace_(node, uses_);
  }

  void substitute_results(Node& node, const Values& values) {
    changed = true;
    for (size_t i = 0; i < values.size(); ++i) {
      replacements_[node.result(i)] = values[i];
      if (const auto found = uses_.find(node.result(i)); found != uses_.end()) {
        const int count = found->second;
        uses_[values[i]] += count;
      }
    }
    node.attributes.tensor = {};
  }

  void visit(Node& node, int depth) {
    if (depth > deepest_replacement) throw EndlessRewrite();
    update(node.operands);
    graph_.origin = node.origin;
    std::optional<Values> values;
    Region built;
    graph_.within(built, [&] { values = simpler(node); });
    if (values) {
      // Effects stay, though the value now comes from elsewhere.
      if (node.op == Op::call && built.nodes != node.regions[0].nodes && has_effect(node)) keep(node, depth);
      for (Node* fresh : built.nodes) visit(*fresh, depth + 1);
      update(*values);
      substitute_results(node, *values);
    } else {
      keep(node, depth);
    }
  }

  void keep(Node& node, int depth) {
    for (Region& region : node.regions) rebuild(region, depth);
    if (node.regions.empty() && node.op != Op::read && (node.op == Op::check || !traits(node.op).has_effect)) {
      if (const auto [twin, is_new] = available_.insert(&node); !is_new) {
        substitute_results(node, (*twin)->results());
        return;
      }
    }
    graph_.reinsert(&node);
  }

  Graph& graph_;
  const Replace& replace_;
  ValueMap<int> uses_;  ///< Exact at the start; rewrites only ever add to it.
  ValueMap<Value> replacements_;
  std::unordered_set<Node*, NodeHash, SameNode> available_;
};

}  // namespace

bool sweep(Graph& graph, const Replace& replace) {
  remove_dead(graph);
  Sweep walk(graph, replace);
  walk.rebuild(graph.body, 0);
  graph.origin.clear();
  remove_dead(graph);
  return walk.changed;
}

}  // namespace sylvite
