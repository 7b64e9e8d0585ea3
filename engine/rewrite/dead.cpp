#include "engine/rewrite/dead.h"

#include <unordered_set>

namespace sylvite {
namespace {

bool is_loop(const Node& node) { return node.op == Op::while_loop || node.op == Op::repeat; }

class Liveness {
 public:
  explicit Liveness(const Graph& graph) : pending_(graph.body.results) {
    for_each_node(graph.body, [&](Node& node) {
      for (size_t i = 0; is_loop(node) && i < node.operands.size(); ++i)
        carried_[node.regions[0].arguments[i]] = node.result(i);
      if (has_effect(node)) need(node);
    });
    while (!pending_.empty()) {
      const Value value = pending_.back();
      pending_.pop_back();
      if (values_.insert(value).second) need_sources(value);
    }
  }

  void prune(Region& region) {
    std::erase_if(region.nodes, [&](Node* node) {
      if (!nodes_.contains(node)) node->attributes.tensor = {};
      return !nodes_.contains(node);
    });
    for (Node* node : region.nodes) {
      if (node->op == Op::if_else || is_loop(*node)) drop_results(*node);
      replace_values(node->operands, renumbered_);
      for (Region& inner : node->regions) prune(inner);
    }
    replace_values(region.results, renumbered_);
  }

 private:
  void need(Node& node) {
    if (!nodes_.insert(&node).second) return;
    if (node.op == Op::while_loop) pending_.push_back(node.result(0));
    if (!is_loop(node)) pending_.insert(pending_.end(), node.operands.begin(), node.operands.end());
    if (node.op == Op::call)
      pending_.insert(pending_.end(), node.regions[0].results.begin(), node.regions[0].results.end());
  }

  /// A loop's operand, argument and result in one position live and die together.
  void need_sources(Value value) {
    if (const auto found = carried_.find(value); found != carried_.end()) pending_.push_back(found->second);
    need(*value.node);
    for (const Region& region : value.node->regions) pending_.push_back(region.results[value.index]);
    if (is_loop(*value.node) && value.index < value.node->operands.size())
      pending_.push_back(value.operand(value.index));
  }

  void drop_results(Node& node) {
    const auto keep_live = [&](auto& list) {
      size_t index = 0;
      std::erase_if(list, [&](const auto&) { return !values_.contains(node.result(index++)); });
    };
    size_t kept = 0;
    for (const Value result : node.results()) {
      if (values_.contains(result)) renumbered_[result] = node.result(kept++);
    }
    keep_live(node.types);
    if (is_loop(node)) keep_live(node.operands);
    for (Region& region : node.regions) {
      keep_live(region.arguments);
      keep_live(region.results);
    }
  }

  Values pending_;
  std::unordered_set<Value, ValueHash> values_;
  std::unordered_set<const Node*> nodes_;
  ValueMap<Value> carried_;  ///< From a loop's argument to its result.
  ValueMap<Value> renumbered_;
};

}  // namespace

void remove_dead(Graph& graph) { Liveness(graph).prune(graph.body); }

}  // namespace sylvite
