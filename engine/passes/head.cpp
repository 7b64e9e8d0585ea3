#include "engine/passes/head.h"

#include "engine/eval/evaluate.h"
#include "engine/ops/control.h"
#include "engine/passes/specialize.h"
#include "engine/rewrite/sweep.h"

namespace sylvite {

std::unique_ptr<Graph> head_of(const Graph& graph, size_t count) {
  std::unique_ptr<Graph> head = specialize(graph);
  Region& body = head->body;
  const Region rest{{}, {body.nodes.begin() + static_cast<ptrdiff_t>(count), body.nodes.end()}, body.results};
  const ValueMap<int> uses = count_uses(rest);
  body.nodes.resize(count);
  body.results.clear();
  head->output_names.clear();
  for (Node* node : body.nodes) {
    for (const Value value : node->results()) {
      if (uses.contains(value) && !value.is(Op::constant)) head->output(std::to_string(body.results.size()), value);
    }
  }
  return head;
}

Tensor evaluate_operand(const Graph& graph, size_t position, size_t operand, const NamedTensors& inputs) {
  const std::unique_ptr<Graph> head = specialize(graph);
  head->body.results = {head->body.nodes[position]->operands[operand]};
  head->body.nodes.resize(position);
  head->output_names = {"operand"};
  return evaluate(*head, inputs).at("operand");
}

std::unique_ptr<Graph> with_branch_taken(const Graph& graph, size_t position, const NamedTensors& inputs) {
  const bool holds = evaluate_operand(graph, position, 0, inputs).at(0).as_integer() != 0;
  std::unique_ptr<Graph> copy = specialize(graph);
  const Node* const branch = copy->body.nodes[position];
  sweep(*copy, [&](Node& node, const ValueMap<int>&) {
    return &node == branch ? std::optional(splice(*copy, node.regions[holds ? 0 : 1])) : std::nullopt;
  });
  return copy;
}

}  // namespace sylvite
