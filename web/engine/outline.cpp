#include "web/engine/outline.h"

#include <nlohmann/json.hpp>

#include "engine/ir/format.h"
#include "engine/plan/fusion.h"

namespace sylvite::web {
namespace {

using nlohmann::json;
using Numbers = std::unordered_map<const Node*, size_t>;

/// A group is what one kernel computes on the way to a value in memory. A node that several repeat goes to the first.
Numbers fused_groups(const Graph& graph) {
  const ValueSet stored = choose_stored(graph);
  Numbers groups;
  size_t count = 0;
  const auto gather = [&](Value root) {
    const size_t before = groups.size();
    for (Values pending{root}; !pending.empty();) {
      const Value value = pending.back();
      pending.pop_back();
      const Node& node = *value.node;
      if (!is_expression(node) || node.operands.empty() || (value != root && stored.contains(value))) continue;
      if (groups.emplace(&node, count).second)
        pending.insert(pending.end(), node.operands.begin(), node.operands.end());
    }
    count += groups.size() > before ? 1 : 0;
  };
  const std::function<void(const Region&)> visit = [&](const Region& region) {
    for (Node* node : region.nodes) {
      if (!is_expression(*node)) std::ranges::for_each(copied_operands(*node), gather);
      if (stored.contains(node->result())) gather(node->result());
      std::ranges::for_each(node->regions, visit);
    }
    std::ranges::for_each(region.results, gather);
  };
  visit(graph.body);
  return groups;
}

std::string detail_of(const Node& node) {
  const Attributes& attributes = node.attributes;
  if (node.op == Op::constant && attributes.tensor.size() == 1) return format_as(attributes.tensor.at(0));
  if (node.op != Op::map && attributes.function != Function::none) return std::string(format_as(attributes.function));
  return attributes.text;
}

struct Outliner {
  Numbers groups;
  Numbers ids{};

  size_t id_of(const Node* node) { return ids.emplace(node, ids.size()).first->second; }

  json ids_of(const Values& values) {
    json list = json::array();
    for (const Value value : values) list.push_back(id_of(value.node));
    return list;
  }

  json describe(const Node& node) {
    json described{{"id", id_of(&node)},         {"kind", name_of(node)}, {"detail", detail_of(node)},
                   {"type", joined(node.types)}, {"origin", node.origin}, {"operands", ids_of(node.operands)},
                   {"regions", json::array()}};
    for (const Region& region : node.regions) described["regions"].push_back(describe(region));
    if (groups.contains(&node)) described["group"] = groups.at(&node);
    return described;
  }

  json describe(const Region& region) {
    json nodes = json::array();
    for (const Value argument : region.arguments) nodes.push_back(describe(*argument.node));
    for (const Node* node : region.nodes) nodes.push_back(describe(*node));
    return {{"nodes", std::move(nodes)}, {"results", ids_of(region.results)}};
  }
};

json ports(const std::vector<std::string>& names, const Values& values) {
  json list = json::array();
  for (const Value value : values) {
    json dims = json::array();
    for (const Dim& size : value.shape())
      dims.push_back(size.is_constant() ? json(size.value()) : json(format_as(size)));
    list.push_back({{"name", names[list.size()]}, {"type", format_as(value.element())}, {"dims", dims}});
  }
  return list;
}

}  // namespace

std::string outline(const Graph& graph, bool is_planned) {
  const json whole{{"inputs", ports(graph.input_names, graph.body.arguments)},
                   {"outputs", ports(graph.output_names, graph.body.results)},
                   {"body", Outliner{is_planned ? fused_groups(graph) : Numbers{}}.describe(graph.body)}};
  return whole.dump(-1, ' ', false, json::error_handler_t::replace);
}

}  // namespace sylvite::web
