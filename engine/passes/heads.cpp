// Computes attention one head at a time, so that its scores stay in cache and take the memory of one head. This holds
// for any large stack of products that maps, reductions and more products use up. It changes no result.
#include <algorithm>
#include <span>
#include <utility>

#include "engine/ir/indexing.h"
#include "engine/ir/infer.h"
#include "engine/ops/control.h"
#include "engine/ops/core.h"
#include "engine/passes/passes.h"

namespace sylvite {
namespace {

// Half of a last-level cache. A loop costs a copy of its results, which fewer scores do not repay.
constexpr double least_score_bytes = 16 << 20;
// Bounds the search from each product.
constexpr size_t longest_chain = 64;

/// Whether the value is that large at any sizes but 0.
bool is_large(Value value) {
  double bytes = byte_size(value.element());
  for (const Dim& size : value.shape()) bytes *= size.is_constant() ? estimate(size) : 1;
  return bytes >= least_score_bytes;
}

/// How many leading axes a node passes from all its operands to its result, with no sum or other mixing along them.
int64_t stacked_axes(const Node& node) {
  if (node.op == Op::map) return std::ssize(node.types[0].shape);
  if (node.op == Op::reduce && !node.attributes.axes.empty()) return std::ranges::min(node.attributes.axes);
  if (node.op != Op::contract) return 0;
  const Contraction letters = contraction_of(node);
  const auto shared = [&](const std::string& operand) {
    return std::ranges::mismatch(letters.result, operand).in1 - letters.result.begin();
  };
  return std::min(shared(letters.operands[0]), shared(letters.operands[1]));
}

/// Nodes that can run for each position of `stack` in turn.
struct Chain {
  Shape stack;
  std::vector<Node*> nodes{};
  Values results{};  ///< Those that later nodes use.

  [[nodiscard]] bool can_take(const Node& node) const {
    const auto lines_up = [&](Value operand) {
      return operand.rank() == 0 || (operand.rank() >= std::ssize(stack) &&
                                     (node.op != Op::map || operand.rank() == std::ssize(node.types[0].shape)) &&
                                     std::equal(stack.begin(), stack.end(), operand.shape().begin(),
                                                [](const Dim& all, const Dim& own) { return own == all || own == 1; }));
    };
    return stacked_axes(node) >= std::ssize(stack) && std::ranges::all_of(node.operands, lines_up);
  }
};

/// From the first of `nodes` to the last use of what is large, if each use can be part of the chain.
std::optional<Chain> chain_from(std::span<Node* const> nodes, const ValueMap<int>& uses) {
  Node& first = *nodes[0];
  if (first.op != Op::contract || !is_large(first.result()) || std::ranges::any_of(first.operands, is_large)) return {};
  const Shape& shape = first.types[0].shape;
  Chain chain{{shape.begin(), shape.begin() + stacked_axes(first)}};
  if (product(chain.stack) == 1) return {};
  ValueMap<int> uses_left;
  for (Node* node : nodes.first(std::min(nodes.size(), longest_chain))) {
    if (!node->regions.empty()) return {};
    const auto is_inside = [&](Value operand) { return uses_left.contains(operand); };
    if (node != &first && std::ranges::none_of(node->operands, is_inside)) continue;
    if (!chain.can_take(*node) || !uses.contains(node->result())) return {};
    for (const Value operand : node->operands) {
      if (is_inside(operand)) --uses_left[operand];
    }
    uses_left[node->result()] = uses.at(node->result());
    chain.nodes.push_back(node);
    chain.results.clear();
    for (Node* member : chain.nodes) {
      if (uses_left[member->result()] > 0) chain.results.push_back(member->result());
    }
    if (std::ranges::none_of(chain.results, is_large)) return chain;
  }
  return {};
}

/// The part of a value that is read at one position of the stack.
Value part_for(const Index& position, Value whole) {
  if (whole.rank() == 0) return whole;
  Shape starts(whole.rank(), 0);
  Shape shape = whole.shape();
  for (size_t axis = 0; axis < position.size(); ++axis) {
    if (std::exchange(shape[axis], 1) != 1) starts[axis] = position[axis];
  }
  return slice(whole, starts, Ints(whole.rank(), 1), shape);
}

Values run_in_turn(Graph& graph, const Chain& chain) {
  return repeat(graph, product(chain.stack), {}, [&](const Dim& trip, const Values&) {
    const Index position = unravel(trip, chain.stack);
    ValueMap<Value> parts;
    for (Node* node : chain.nodes) {
      graph.origin = node->origin;
      Node copy{.op = node->op, .operands = node->operands, .attributes = node->attributes};
      for (Value& operand : copy.operands)
        operand = parts.contains(operand) ? parts.at(operand) : part_for(position, operand);
      parts[node->result()] = emit(graph, std::move(copy));
    }
    Values results = chain.results;
    replace_values(results, parts);
    return results;
  });
}

void loop_in(Graph& graph, Region& region, const ValueMap<int>& uses, ValueMap<Value>& replacements) {
  const std::vector<Node*> nodes = std::exchange(region.nodes, {});
  std::optional<Chain> chain;
  graph.within(region, [&] {
    for (size_t i = 0; i < nodes.size(); ++i) {
      Node& node = *nodes[i];
      replace_values(node.operands, replacements);
      for (Region& inner : node.regions) loop_in(graph, inner, uses, replacements);
      if (!chain) chain = chain_from(std::span(nodes).subspan(i), uses);
      if (!chain || std::ranges::count(chain->nodes, &node) == 0) graph.reinsert(&node);
      if (!chain || &node != chain->nodes.back()) continue;
      const Values stacked = run_in_turn(graph, *chain);
      for (size_t k = 0; k < stacked.size(); ++k)
        replacements[chain->results[k]] = reshape(stacked[k], chain->results[k].shape());
      chain.reset();
    }
  });
  replace_values(region.results, replacements);
}

}  // namespace

void loop_over_heads(Graph& graph) {
  const ValueMap<int> uses = count_uses(graph.body);
  ValueMap<Value> replacements;
  loop_in(graph, graph.body, uses, replacements);
  graph.origin.clear();
}

}  // namespace sylvite
