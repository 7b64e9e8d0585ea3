// Moves work into the branches of an if: what only one branch needs, so that it runs only then, and the maps that
// follow, so that they fuse with it.
#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "engine/ops/core.h"
#include "engine/passes/passes.h"

namespace sylvite {
namespace {

// Copying a map into both branches pays when it saves a pass over this many elements.
constexpr double least_elements_pulled = 1024;

/// Appends a copy of `map`, which reads result `index` of `branching`, to both of its branches.
void pull_into_branches(const Node& map, Node& branching, size_t index) {
  Graph& graph = *map.graph;
  for (Region& branch : branching.regions) {
    graph.within(branch, [&] {
      Node copy{.op = map.op, .operands = map.operands, .attributes = map.attributes, .origin = map.origin};
      for (Value& operand : copy.operands) {
        if (operand.is(Op::constant)) operand = constant(graph, operand.attributes().tensor);
        if (operand == branching.result(index)) operand = branch.results[index];
      }
      branch.results[index] = emit(graph, std::move(copy));
    });
  }
  branching.types[index] = map.types[0];
}

void pull_maps(Region& region, ValueMap<int>& uses, ValueMap<Value>& pulled) {
  std::unordered_map<const Node*, size_t> positions;
  std::vector<Node*> kept;
  for (Node* node : region.nodes) {
    replace_values(node->operands, pulled);
    const auto can_take = [&](Value source) {
      const auto is_ready = [&](Value operand) {
        return operand == source || operand.is(Op::constant) || !positions.contains(operand.node) ||
               positions.at(operand.node) < positions.at(source.node);
      };
      return source.is(Op::if_else) && positions.contains(source.node) && source.shape() == node->types[0].shape &&
             uses[source] == std::ranges::count(node->operands, source) &&
             estimate(product(source.shape())) >= least_elements_pulled &&
             std::ranges::all_of(node->operands, is_ready);
    };
    const auto source = node->op == Op::map ? std::ranges::find_if(node->operands, can_take) : node->operands.end();
    if (source != node->operands.end()) {
      pull_into_branches(*node, *source->node, source->index);
      pulled[node->result()] = *source;
      uses[*source] = uses[node->result()];
      continue;
    }
    for (Region& inner : node->regions) pull_maps(inner, uses, pulled);
    positions[node] = kept.size();
    kept.push_back(node);
  }
  region.nodes = std::move(kept);
  replace_values(region.results, pulled);
}

void sink_nodes(Region& region) {
  // For each node, the one region that needs it: a branch, or else this one.
  std::unordered_map<const Node*, Region*> homes;
  const auto need = [&](const Values& values, Region* home) {
    for (const Value value : values) {
      if (const auto [entry, is_new] = homes.emplace(value.node, home); !is_new && entry->second != home)
        entry->second = &region;
    }
  };
  need(region.results, &region);
  std::unordered_map<Region*, std::vector<Node*>> arrivals;
  for (Node* node : std::views::reverse(region.nodes)) {
    const bool is_movable = node->regions.empty() && node->op != Op::read && !has_effect(*node) && homes.contains(node);
    Region* const home = is_movable ? homes.at(node) : &region;
    arrivals[home].push_back(node);
    need(node->operands, home);
    for (Region& inner : node->regions) {
      Region* const inner_home = node->op == Op::if_else ? &inner : &region;
      for (const auto& [value, count] : count_uses(inner)) need({value}, inner_home);
    }
  }
  region.nodes.clear();
  const auto receive = [&](Region& home) {
    home.nodes.insert(home.nodes.begin(), arrivals[&home].rbegin(), arrivals[&home].rend());
  };
  receive(region);
  for (Node* node : region.nodes) std::ranges::for_each(node->regions, receive);
  for (Node* node : region.nodes) std::ranges::for_each(node->regions, sink_nodes);
}

}  // namespace

void sink_into_branches(Graph& graph) {
  ValueMap<int> uses = count_uses(graph.body);
  ValueMap<Value> pulled;
  pull_maps(graph.body, uses, pulled);
  sink_nodes(graph.body);
}

}  // namespace sylvite
