// The graph IR: values in SSA form, in ordered regions. docs/ir.md defines each kind of node.
#pragma once

#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "engine/ir/error.h"
#include "engine/ir/function.h"
#include "engine/ir/tensor.h"

namespace sylvite {

/// How many nodes a graph may be given, those that folding and rewriting replace included.
inline constexpr size_t node_limit = 2'000'000;
/// How deeply regions, and formulas in the text form, may nest.
inline constexpr int nesting_limit = 100;
/// The most rows or columns of a blend's matrix, which becomes straight code.
inline constexpr int64_t blend_limit = 9;

enum class Op : uint8_t {
  argument,
  constant,
  dims,
  iota,
  map,
  reduce,
  contract,
  blend,
  reshape,
  transpose,
  broadcast,
  slice,
  unfold,
  pad,
  concat,
  gather,
  scatter,
  sort,
  read,
  write,
  check,
  bind,
  push,
  pop,
  if_else,
  while_loop,
  repeat,
  call,
};

struct OpTraits {
  std::string_view name;
  int operands;  ///< Negative if the count varies.
  int regions = 0;
  bool is_view = false;     ///< Each element of the result is an element of the one operand.
  bool has_effect = false;  ///< Must run even when no result is used.
};

const OpTraits& traits(Op op);
std::optional<Op> op_named(std::string_view name);
inline std::string_view format_as(Op op) { return traits(op).name; }

/// Whether the node's text names a size or a stack, which a copy in the same graph must rename.
constexpr bool coins_name(Op op) { return op == Op::repeat || op == Op::bind || op == Op::push || op == Op::pop; }

/// Each kind of node reads a few of these and leaves the rest empty.
struct Attributes {
  Function function = Function::none;
  std::optional<Element> element{};
  Ints axes{};
  Ints steps{};
  Ints dilations{};
  Shape shape{};
  Shape starts{};
  Shape values{};
  std::string text{};
  Tensor tensor{};
  friend bool operator==(const Attributes&, const Attributes&) = default;
};

/// The list attributes by their names in the text form.
inline constexpr std::array<std::pair<std::string_view, Ints Attributes::*>, 3> integer_attributes{
    {{"axes", &Attributes::axes}, {"steps", &Attributes::steps}, {"dilations", &Attributes::dilations}}};
inline constexpr std::array<std::pair<std::string_view, Shape Attributes::*>, 3> dim_attributes{
    {{"starts", &Attributes::starts}, {"shape", &Attributes::shape}, {"values", &Attributes::values}}};

class Graph;
struct Node;

/// One result of a node. A default Value stands for an optional operand that was left out.
struct Value {
  Node* node = nullptr;
  size_t index = 0;

  [[nodiscard]] const Type& type() const;
  [[nodiscard]] Element element() const { return type().element; }
  [[nodiscard]] const Shape& shape() const { return type().shape; }
  [[nodiscard]] int64_t rank() const { return static_cast<int64_t>(shape().size()); }
  /// Counts from the end when negative; an error when out of range.
  [[nodiscard]] int64_t axis(int64_t axis) const;
  [[nodiscard]] const Dim& size(int64_t axis) const { return shape()[this->axis(axis)]; }
  [[nodiscard]] Graph& graph() const;
  [[nodiscard]] bool is(Op op) const;
  /// Whether it is a map of this function.
  [[nodiscard]] bool is(Function function) const;
  /// The operands and attributes of the node that made this value.
  [[nodiscard]] Value operand(size_t position = 0) const;
  [[nodiscard]] const Attributes& attributes() const;

  explicit operator bool() const { return node != nullptr; }
  friend bool operator==(const Value&, const Value&) = default;
};

using Values = std::vector<Value>;

struct ValueHash {
  size_t operator()(Value value) const { return std::hash<Node*>{}(value.node) + value.index; }
};
template <typename T>
using ValueMap = std::unordered_map<Value, T, ValueHash>;

/// Nodes that run in order. They may use any value that an enclosing region has defined so far.
struct Region {
  Values arguments;
  std::vector<Node*> nodes;
  Values results;
};

struct Node {
  Op op;
  Values operands{};
  Attributes attributes{};
  std::vector<Region> regions{};
  std::vector<Type> types{};
  std::string origin{};  ///< Where in the user's model it comes from, for messages.
  Graph* graph = nullptr;

  [[nodiscard]] Value result(size_t index = 0) { return {this, index}; }
  [[nodiscard]] Values results();
};

/// State that lasts from call to call.
struct Parameter {
  std::string name;
  Tensor initial;
};

/// Owns the nodes, which point back at it; so it neither copies nor moves.
class Graph {
 public:
  Graph() = default;
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  /// Each size must be a number or a lone symbol.
  Value input(const std::string& name, Type type);
  void output(const std::string& name, Value value);
  void parameter(const std::string& name, Tensor initial);
  [[nodiscard]] const Parameter& parameter(const std::string& name) const;

  /// Checks the node, works out its types, and adds it to the current region as it is. ops/core.h is friendlier.
  Node* append(Node node);
  /// Puts a node that a pass took out of a region into the current one.
  void reinsert(Node* node) { current_->nodes.push_back(node); }
  /// Builds a region from what `build` appends and returns.
  Region region(const std::vector<Type>& arguments, const std::function<Values(const Values&)>& build);
  /// A new value to add to the arguments of a region.
  Value argument(Type type);
  /// Makes `region` the current one while `build` runs.
  void within(Region& region, const std::function<void()>& build);
  /// A name that no size, loop counter or stack has.
  std::string fresh_symbol(const std::string& stem);

  Region body;
  std::vector<std::string> input_names;
  std::vector<std::string> output_names;
  std::vector<Parameter> parameters;
  /// Whether every target must give the evaluator's bits. Passes then keep each rounding, and sums keep their order.
  bool is_exact = false;
  std::string origin;       ///< Given to the nodes that are appended next.
  double given_bytes = 0;   ///< Of the constants that have been appended, but for those from folding.
  double folding_cost = 0;  ///< So far, in bytes written or elements read.

 private:
  std::deque<Node> nodes_;
  std::set<std::string> symbols_;
  Region* current_ = &body;
  int depth_ = 0;
};

inline const Type& Value::type() const { return node->types[index]; }
inline Graph& Value::graph() const { return *node->graph; }
inline bool Value::is(Op op) const { return node->op == op; }
inline bool Value::is(Function function) const { return is(Op::map) && node->attributes.function == function; }
inline Value Value::operand(size_t position) const { return node->operands[position]; }
inline const Attributes& Value::attributes() const { return node->attributes; }

std::vector<Type> types_of(const Values& values);
void replace_values(Values& values, const ValueMap<Value>& replacements);
/// Visits every node, each before those in its regions.
void for_each_node(const Region& region, const std::function<void(Node&)>& visit);
/// How many operands and region results name each value.
ValueMap<int> count_uses(const Region& region);
/// Whether the node, or one in its regions, must run even when no result is used.
bool has_effect(const Node& node);
/// The message, after the node's origin if it has one.
std::string located(const Node& node, const std::string& message);

/// A map goes by its function, and any other node by its kind.
inline std::string_view name_of(const Node& node) {
  return node.op == Op::map ? format_as(node.attributes.function) : format_as(node.op);
}

}  // namespace sylvite
