#include "tests/conformance/shrink.h"

#include <algorithm>

#include "engine/passes/head.h"
#include "engine/passes/passes.h"
#include "engine/passes/specialize.h"
#include "engine/rewrite/dead.h"

namespace sylvite::testing {
namespace {

size_t weight_of(const Graph& graph) {
  size_t weight = graph.body.results.size();
  for_each_node(graph.body, [&](const Node& node) { weight += node.op == Op::call ? 1000 : 1; });
  return weight;
}

/// Without dead nodes, and without the inputs that nothing reads. The first input has the sizes.
Example tidied(std::unique_ptr<Graph> graph, NamedTensors inputs) {
  remove_dead(*graph);
  const ValueMap<int> uses = count_uses(graph->body);
  for (auto i = std::ssize(graph->input_names) - 1; i > 0; --i) {
    if (uses.contains(graph->body.arguments[i])) continue;
    inputs.erase(graph->input_names[i]);
    graph->body.arguments.erase(graph->body.arguments.begin() + i);
    graph->input_names.erase(graph->input_names.begin() + i);
  }
  return {std::move(graph), std::move(inputs)};
}

/// The same graph, but an operand is an input that holds its value.
Example with_operand_given(const Example& example, size_t position, size_t operand) {
  std::unique_ptr<Graph> graph = specialize(*example.graph);
  NamedTensors inputs = example.inputs;
  const std::string name = graph->fresh_symbol("given") + std::to_string(weight_of(*graph));
  inputs[name] = evaluate_operand(*graph, position, operand, example.inputs);
  Value& replaced = graph->body.nodes[position]->operands[operand];
  replaced = graph->input(name, replaced.type());
  return tidied(std::move(graph), std::move(inputs));
}

/// Each is an Error if it does not apply.
std::vector<std::function<Example()>> reductions_of(const Example& example) {
  const Graph& graph = *example.graph;
  std::vector<std::function<Example()>> reductions{[&] {
    std::unique_ptr<Graph> copy = specialize(graph);
    inline_calls(*copy);
    return tidied(std::move(copy), example.inputs);
  }};
  for (size_t kept = 0; kept < graph.output_names.size(); ++kept) {
    reductions.emplace_back([&, kept] {
      std::unique_ptr<Graph> copy = specialize(graph);
      copy->body.results = {copy->body.results[kept]};
      copy->output_names = {"y"};
      return tidied(std::move(copy), example.inputs);
    });
  }
  for (size_t position = 0; position < graph.body.nodes.size(); ++position) {
    const Node& node = *graph.body.nodes[position];
    reductions.emplace_back([&, position] { return tidied(head_of(graph, position), example.inputs); });
    if (node.op == Op::if_else) {
      reductions.emplace_back(
          [&, position] { return tidied(with_branch_taken(graph, position, example.inputs), example.inputs); });
    }
    for (size_t operand = 0; node.op != Op::call && operand < node.operands.size(); ++operand) {
      if (!node.operands[operand].is(Op::constant))
        reductions.emplace_back([&, position, operand] { return with_operand_given(example, position, operand); });
    }
  }
  return reductions;
}

std::optional<Example> smaller(const Example& example, const std::function<bool(const Example&)>& fails) {
  for (const auto& reduce : reductions_of(example)) {
    Example candidate;
    try {
      candidate = reduce();
    } catch (const Error&) {
      continue;
    }
    if (weight_of(*candidate.graph) < weight_of(*example.graph) && fails(candidate)) return candidate;
  }
  return std::nullopt;
}

}  // namespace

Example shrink(Example example, const std::function<bool(const Example&)>& fails) {
  while (std::optional<Example> next = smaller(example, fails)) example = std::move(*next);
  return example;
}

}  // namespace sylvite::testing
