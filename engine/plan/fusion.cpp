// The walk goes from users to producers. Each kernel asks for elements of values at positions in terms of its loops;
// a value that one kernel asks for once is computed there, and passes the request on to its operands.
#include "engine/plan/fusion.h"

#include <algorithm>
#include <deque>
#include <ranges>

#include "engine/ops/factors.h"
#include "engine/plan/nest.h"

namespace sylvite {
namespace {

// Keeps a kernel's registers and its compile time in bounds. In the units of FunctionTraits::cost.
constexpr int most_cost_in_kernel = 250;
// Each view may double the mentions of loop variables in a position, and the planner recurses through a chain of them.
constexpr size_t most_variables = 48;
constexpr int most_views = 64;
// A function this cheap may be computed again for each use.
constexpr int cheap = 2;
// And so may a chain of functions from memory that costs this much in all.
constexpr int most_cost_repeated = 4;
// Each blend of a weight multiplies the length of its product's code.
constexpr int most_blends = 2;

struct Group {
  const Region* region;
  Loops loops;
  /// The loops that its row reductions change along. They all have the same.
  std::optional<std::set<std::string>> rows{};
  bool is_closed = false;  ///< To further reductions.
  int cost = 0;
};

struct Request {
  Group* group;
  Index index;
  double evaluations;
  bool in_reduction = false;
  bool needs_load = false;
  int views = 0;
  int blends = 0;
};

bool is_simple(const Request& request) {
  size_t length = 0;
  for (const Dim& position : request.index) {
    for_each_atom(position, [&](const Dim::Atom& atom) {
      length += atom.kind == Dim::Kind::symbol && !atom.arguments.empty() ? 1 : 0;
    });
  }
  return request.views < most_views && length < most_variables;
}

class Fusion {
 public:
  explicit Fusion(const Graph& graph) {
    for_each_node(graph.body, [&](Node& node) {
      if (is_statistic(node)) statistics_.insert(node.result());
      const auto is_weight = [&](Value operand) { return weights_.contains(operand); };
      const bool is_elementwise = node.op == Op::map || traits(node.op).is_view;
      if (node.op == Op::constant || (is_elementwise && std::ranges::all_of(node.operands, is_weight)))
        weights_.insert(node.result());
      int cost = is_elementwise ? traits(node.attributes.function).cost : most_cost_repeated + 1;
      for (const Value operand : node.operands) cost += cost_from_memory_[operand];
      if (is_expression(node) && !node.operands.empty())
        cost_from_memory_[node.result()] = std::min(cost, most_cost_repeated + 1);
    });
    visit(graph.body);
  }

  ValueSet stored;

 private:
  /// A reduction, or a function of such alone, like a row's standard deviation.
  [[nodiscard]] bool is_statistic(const Node& node) const {
    if (node.op == Op::reduce) return true;
    const auto from_row = [&](Value operand) { return statistics_.contains(operand); };
    const auto is_known = [&](Value operand) { return from_row(operand) || operand.rank() == 0; };
    return (node.op == Op::map || node.op == Op::reshape) && std::ranges::any_of(node.operands, from_row) &&
           std::ranges::all_of(node.operands, is_known);
  }

  /// A constant, or blends of one. Its product blends it a block at a time, so that it stays small in memory.
  static bool is_filter(Value value) {
    for (int depth = 0; depth < most_blends && value.is(Op::blend); ++depth) value = value.operand();
    return beneath_widening(value).is(Op::constant);
  }

  Request new_kernel(const Region& region, const Shape& shape) {
    Group& group = groups_.emplace_back(Group{&region, names_.loops(shape)});
    return {&group, index_of(group.loops), typical_count(shape)};
  }

  void ask(Value value, Request request) {
    std::vector<Request>& requests = requests_[value];
    // Requests from one kernel come close together, and only a few of them can lead to fusion.
    constexpr size_t recent = 8;
    for (Request& earlier : std::views::reverse(requests) | std::views::take(recent)) {
      if (earlier.group != request.group || earlier.index != request.index) continue;
      earlier.evaluations = std::max(earlier.evaluations, request.evaluations);
      earlier.in_reduction |= request.in_reduction;
      earlier.needs_load |= request.needs_load;
      return;
    }
    requests.push_back(std::move(request));
  }

  /// The kernel's own loops that the position changes along, unless it also changes along a reduction's.
  [[nodiscard]] std::optional<std::set<std::string>> rows_of(const Request& request) const {
    std::set<std::string> rows;
    for (const std::string& name : symbols_of(request.index)) {
      if (std::ranges::count(request.group->loops, name, &Loop::name) > 0) rows.insert(name);
      if (summed_loops_.contains(name)) return std::nullopt;
    }
    return rows;
  }

  /// Makes the request one for each row, if the kernel can have these rows.
  bool claim_rows(Request& request, double count) const {
    const auto rows = rows_of(request);
    Group& group = *request.group;
    if (!rows || group.is_closed || group.rows.value_or(*rows) != *rows) return false;
    double evaluations = 1;
    for (const Loop& loop : group.loops) evaluations *= rows->contains(loop.name) ? estimate(loop.extent) : 1;
    if (evaluations > count) return false;
    group.rows = rows;
    request.evaluations = evaluations;
    return true;
  }

  /// Makes the product the kernel's only reduction, if the kernel's loops can tile it.
  bool claim_tile(const Request& request, double count) {
    Group& group = *request.group;
    if (group.is_closed || group.rows || request.in_reduction || request.evaluations > count) return false;
    Loops loops = group.loops;
    Index index = request.index;
    Nest nest{names_, {}};
    for (Dim& position : index) nest.dims.push_back(&position);
    nest.remove_divisions(loops);
    const auto is_linear = [&](const Loop& loop) {
      const auto along = [&](const Dim& position) { return stride_of(position, loop.name).has_value(); };
      return loop.extent == 1 || (symbols_of(index).contains(loop.name) && std::ranges::all_of(index, along));
    };
    return group.is_closed = std::ranges::all_of(loops, is_linear);
  }

  bool fuses(Node& node, const Region& region, std::vector<Request>& requests) {
    if (stored.contains(node.result())) return false;
    if (traits(node.op).is_view || requests.empty()) return std::ranges::all_of(requests, is_simple);
    const auto can_blend = [](const Request& request) { return request.needs_load && request.blends < most_blends; };
    if (node.op == Op::blend && is_filter(node.result())) return std::ranges::all_of(requests, can_blend);
    // A product loads its factors, but decodes a weight itself if it uses each element once.
    const bool is_decoded = weights_.contains(node.result()) && requests.size() == 1 &&
                            requests[0].evaluations <= typical_count(node.types[0].shape);
    if (std::ranges::any_of(requests, &Request::needs_load) && !is_decoded) return false;
    if (node.operands.empty()) return true;
    Group& group = *requests[0].group;
    const int cost = std::max(traits(node.attributes.function).cost, 1);
    const auto elsewhere = [&](const Request& request) { return request.group != &group; };
    if (group.region != &region || std::ranges::any_of(requests, elsewhere) || group.cost > most_cost_in_kernel)
      return false;

    const double count = typical_count(node.types[0].shape);
    const auto is_single = [&](const Request& request) { return request.evaluations <= count; };
    const bool is_statistic = statistics_.contains(node.result());
    if (requests.size() > 1) {
      // A norm reads x - mean twice. Subtracting again is cheaper than a trip to memory.
      const auto from_row = [&](Value operand) { return statistics_.contains(operand); };
      const bool is_cheap = (cost <= cheap && std::ranges::any_of(node.operands, from_row)) ||
                            cost_from_memory_[node.result()] <= most_cost_repeated;
      return node.op == Op::map && is_cheap && !is_statistic && requests.size() <= 3 &&
             std::ranges::all_of(requests, is_single);
    }
    if (node.op == Op::reduce) return claim_rows(requests[0], count);
    if (is_product(node)) return claim_tile(requests[0], count);
    if (is_single(requests[0])) return true;
    return is_statistic ? claim_rows(requests[0], count) : count == 1 && cost <= cheap;
  }

  void visit_expression(Node& node, const Region& region) {
    std::vector<Request> requests = std::move(requests_[node.result()]);
    requests_.erase(node.result());
    if (!fuses(node, region, requests)) {
      stored.insert(node.result());
      requests = {new_kernel(region, node.types[0].shape)};
      if (node.op == Op::reduce) requests[0].group->rows = rows_of(requests[0]);
      requests[0].group->is_closed = is_product(node);
    }
    const Values operands = computed_from(node);
    for (Request& request : requests) {
      request.group->cost += traits(node.attributes.function).cost + (node.op == Op::gather ? cheap : 0);
      const Loops summed = names_.loops(summed_sizes(node));
      for (const Loop& loop : summed) summed_loops_.insert(loop.name);
      request.evaluations *= typical_count(extents_of(summed));
      request.in_reduction |= node.op == Op::reduce;
      request.needs_load |= is_product(node);
      request.blends += node.op == Op::blend ? 1 : 0;
      request.views += traits(node.op).is_view ? 1 : 0;
      for (size_t i = node.op == Op::gather ? 1 : 0; i < operands.size(); ++i) {
        Request passed = request;
        passed.index = operand_index(node, i, request.index, index_of(summed));
        ask(operands[i], std::move(passed));
      }
    }
    // A gather adds a number from data to an address, so its data needs strides.
    if (node.op == Op::gather && !node.operands[0].is(Op::constant)) stored.insert(node.operands[0]);
  }

  void visit(const Region& region) {
    for (const Value result : region.results) ask(result, new_kernel(region, result.shape()));
    for (Node* node : std::views::reverse(region.nodes)) {
      if (is_expression(*node)) {
        visit_expression(*node, region);
        continue;
      }
      for (const Region& inner : node->regions) visit(inner);
      for (const Value operand : copied_operands(*node)) ask(operand, new_kernel(region, operand.shape()));
      if (node->op == Op::scatter) stored.insert({node->operands[1], node->operands[2]});
    }
  }

  LoopNames names_;
  std::unordered_set<std::string> summed_loops_;
  std::deque<Group> groups_;
  ValueMap<std::vector<Request>> requests_;
  ValueSet statistics_;
  ValueSet weights_;  ///< Constants, and what maps and views make of them alone.
  ValueMap<int> cost_from_memory_;
};

}  // namespace

bool is_expression(const Node& node) {
  constexpr std::array kinds{Op::constant, Op::dims,     Op::iota,  Op::map,
                             Op::reduce,   Op::contract, Op::blend, Op::gather};
  return traits(node.op).is_view || std::ranges::count(kinds, node.op) > 0;
}

bool is_product(const Node& node) { return node.op == Op::contract || node.op == Op::blend; }

Values computed_from(const Node& node) {
  Values operands = node.operands;
  if (is_product(node)) std::ranges::transform(operands, operands.begin(), beneath_widening);
  return operands;
}

Values copied_operands(const Node& node) { return node.op == Op::scatter ? Values{node.operands[0]} : node.operands; }

ValueSet choose_stored(const Graph& graph) {
  ValueSet stored = Fusion(graph).stored;
  std::erase_if(stored, [](Value value) { return value.is(Op::constant) || !is_expression(*value.node); });
  return stored;
}

}  // namespace sylvite
