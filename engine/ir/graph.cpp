#include "engine/ir/graph.h"

#include <algorithm>

#include "engine/ir/format.h"
#include "engine/ir/infer.h"

namespace sylvite {
namespace {

// In the order of the enumeration.
constexpr std::array<OpTraits, 28> op_table{{
    {"argument", 0},
    {"constant", 0},
    {"dims", 0},
    {"iota", 0},
    {"map", -1},
    {"reduce", 1},
    {"contract", 2},
    {"blend", 1},
    {.name = "reshape", .operands = 1, .is_view = true},
    {.name = "transpose", .operands = 1, .is_view = true},
    {.name = "broadcast", .operands = 1, .is_view = true},
    {.name = "slice", .operands = 1, .is_view = true},
    {.name = "unfold", .operands = 1, .is_view = true},
    {"pad", 1},
    {"concat", -1},
    {"gather", 2},
    {"scatter", 3},
    {"sort", 1},
    {"read", 0},
    {.name = "write", .operands = 1, .has_effect = true},
    {.name = "check", .operands = 1, .has_effect = true},
    {.name = "bind", .operands = 1, .has_effect = true},
    {.name = "push", .operands = 1, .has_effect = true},
    {.name = "pop", .operands = 0, .has_effect = true},
    {.name = "if", .operands = 1, .regions = 2},
    {.name = "while", .operands = -1, .regions = 1},
    {.name = "repeat", .operands = -1, .regions = 1},
    {.name = "call", .operands = -1, .regions = 1},
}};

void claim_name(std::vector<std::string>& names, const std::string& name, std::string_view role) {
  if (std::ranges::count(names, name) > 0) fail("two {}s are named {}", role, quote(name));
  names.push_back(name);
}

/// A call counts as one use of each operand, however often its region reads it.
void add_uses(const Region& region, const Values& counted_already, ValueMap<int>& uses) {
  const auto add = [&](const Values& values) {
    for (const Value value : values) {
      if (std::ranges::count(counted_already, value) == 0) ++uses[value];
    }
  };
  add(region.results);
  for (const Node* node : region.nodes) {
    add(node->operands);
    Values inherited = counted_already;
    if (node->op == Op::call) inherited.insert(inherited.end(), node->operands.begin(), node->operands.end());
    for (const Region& inner : node->regions) add_uses(inner, inherited, uses);
  }
}

}  // namespace

const OpTraits& traits(Op op) { return op_table.at(static_cast<size_t>(op)); }

std::optional<Op> op_named(std::string_view name) {
  const auto found = std::ranges::find(op_table, name, &OpTraits::name);
  return found == op_table.end() ? std::nullopt : std::optional(static_cast<Op>(found - op_table.begin()));
}

int64_t Value::axis(int64_t axis) const {
  if (axis < -rank() || axis >= rank()) fail("axis {} is out of range for {}", axis, type());
  return axis < 0 ? axis + rank() : axis;
}

Values Node::results() {
  Values values;
  for (size_t index = 0; index < types.size(); ++index) values.push_back(result(index));
  return values;
}

Value Graph::argument(Type type) {
  check_type(type);
  return nodes_.emplace_back(Node{.op = Op::argument, .types = {std::move(type)}, .graph = this}).result();
}

Value Graph::input(const std::string& name, Type type) {
  for (const Dim& size : type.shape) {
    if (!size.is_constant() && !size.name()) {
      fail("input {} has the size {}; an input's size is a number or a name", quote(name), size);
    }
  }
  symbols_.merge(symbols_of(type.shape));
  const Value value = argument(std::move(type));
  claim_name(input_names, name, "input");
  return body.arguments.emplace_back(value);
}

void Graph::output(const std::string& name, Value value) {
  claim_name(output_names, name, "output");
  body.results.push_back(value);
}

void Graph::parameter(const std::string& name, Tensor initial) {
  if (std::ranges::count(parameters, name, &Parameter::name) > 0) fail("two parameters are named {}", quote(name));
  parameters.push_back({name, std::move(initial)});
}

const Parameter& Graph::parameter(const std::string& name) const {
  const auto found = std::ranges::find(parameters, name, &Parameter::name);
  if (found == parameters.end()) fail("there is no parameter {}", quote(name));
  return *found;
}

Node* Graph::append(Node node) {
  if (nodes_.size() > node_limit) fail<Unsupported>("the graph has more than {} nodes", node_limit);
  node.graph = this;
  node.types = infer_types(node);
  if (node.origin.empty()) node.origin = origin;
  given_bytes += static_cast<double>(node.attributes.tensor.bytes().size());
  if (coins_name(node.op)) symbols_.insert(node.attributes.text);
  reinsert(&nodes_.emplace_back(std::move(node)));
  return &nodes_.back();
}

Region Graph::region(const std::vector<Type>& arguments, const std::function<Values(const Values&)>& build) {
  Region result;
  for (const Type& type : arguments) result.arguments.push_back(argument(type));
  within(result, [&] { result.results = build(result.arguments); });
  return result;
}

void Graph::within(Region& region, const std::function<void()>& build) {
  if (depth_ > nesting_limit) fail<Unsupported>("regions nest more than {} deep", nesting_limit);
  struct Restore {
    Graph& graph;
    Region* region;
    ~Restore() {
      graph.current_ = region;
      --graph.depth_;
    }
  } const restore{*this, current_};
  current_ = &region;
  ++depth_;
  build();
}

std::string Graph::fresh_symbol(const std::string& stem) {
  for (size_t number = symbols_.size();; ++number) {
    if (std::string name = stem + std::to_string(number); symbols_.insert(name).second) return name;
  }
}

std::vector<Type> types_of(const Values& values) {
  std::vector<Type> types;
  for (const Value value : values) types.push_back(value.type());
  return types;
}

void replace_values(Values& values, const ValueMap<Value>& replacements) {
  for (Value& value : values) {
    if (const auto found = replacements.find(value); found != replacements.end()) value = found->second;
  }
}

void for_each_node(const Region& region, const std::function<void(Node&)>& visit) {
  for (Node* node : region.nodes) {
    visit(*node);
    for (const Region& inner : node->regions) for_each_node(inner, visit);
  }
}

ValueMap<int> count_uses(const Region& region) {
  ValueMap<int> uses;
  add_uses(region, {}, uses);
  return uses;
}

bool has_effect(const Node& node) {
  return traits(node.op).has_effect || std::ranges::any_of(node.regions, [](const Region& region) {
           return std::ranges::any_of(region.nodes, [](const Node* inner) { return has_effect(*inner); });
         });
}

std::string located(const Node& node, const std::string& message) {
  return node.origin.empty() ? message : node.origin + ": " + message;
}

}  // namespace sylvite
