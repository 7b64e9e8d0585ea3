// The walk over an ONNX graph's nodes, and the names that it defines.
#pragma once

#include <tuple>

#include "engine/onnx/datum.h"
#include "engine/onnx/proto.h"

namespace sylvite::onnx {

/// How many nodes a model may have, counting each copy that a function or a branch makes.
inline constexpr size_t most_nodes = 1'000'000;

/// The model can be imported once these inputs are constants.
class NeedsConstants : public Unsupported {
 public:
  NeedsConstants(const std::string& message, std::set<std::string> names)
      : Unsupported(message), inputs(std::move(names)) {}
  std::set<std::string> inputs;
};

/// What all scopes of a model share.
struct Import {
  Graph& graph;
  int64_t opset;
  size_t node_count = 0;
  std::map<std::string, Value> sources{};  ///< What each size that an operator's input decides was read from.
  std::set<std::string> counters{};        ///< Of loops.

  [[nodiscard]] bool comes_from_data(const Shape& dims) const;
  /// A loop's counter may be in a number, but not in a size.
  [[nodiscard]] bool can_be_size(const Dim& dim) const;
  /// Says which inputs to give, so that a value and some sizes are known when compiling.
  [[noreturn]] void refuse_unknown(const std::string& what, Values values, const Shape& sizes = {}) const;
};

/// The names of one graph. A subgraph also sees those of the graphs around it.
class Scope {
 public:
  /// Takes a graph's results on to those of the graphs around it.
  using Continuation = std::function<Data(const Data&)>;

  /// Imports what follows a node, in a scope that has its outputs.
  using Follow = std::function<Data(Scope&)>;

  explicit Scope(Import& whole, const Scope* outer = nullptr) : import(whole), outer_(outer) {}

  void define(const std::string& name, const Datum& datum) { data_[name] = datum; }
  Data import_graph(const GraphProto& proto, const Continuation& rest = {});
  /// An element of an integer tensor as a size. The same element gives the same size for as long as it lasts.
  Dim size_from(Value tensor, int64_t position, bool is_signed);
  /// Imports an `If`. With `follow`, each branch also holds what follows it, so their results may differ in rank.
  Data import_branches(const NodeProto& node, const Follow& follow = {});

  Import& import;

 private:
  template <typename Table, typename Key>
  auto find(Table Scope::* table, const Key& key) const -> const Table::mapped_type*;
  [[nodiscard]] Datum look_up(const std::string& name) const;
  void define(const NodeProto& node, Data results);
  void import_node(const NodeProto& node);
  Data import_from(const GraphProto& proto, size_t first, const Continuation& rest);

  const Scope* outer_;
  std::map<std::string, Datum> data_;
  std::map<std::tuple<const Node*, size_t, int64_t, bool>, Dim> sizes_;
  std::map<std::string, bool> assumed_;  ///< Conditions on sizes that the branches around have decided.
};

/// With its domain, unless that is ONNX's own.
std::string operator_name(const NodeProto& node);
/// For messages. Many exporters name only a node's outputs.
std::string label(const NodeProto& node);

}  // namespace sylvite::onnx
