// What an operator's importer sees of its node, and the tables that list the importers.
#pragma once

#include "engine/onnx/proto.h"
#include "engine/ops/core.h"

namespace sylvite::onnx {

/// Notes which attributes are read, so that the rest can be refused by name.
class Call {
 public:
  using ImportGraph = std::function<Values(const GraphProto&, const Values& arguments)>;

  Call(Graph& target, int64_t version, const NodeProto& node, Values operands, ImportGraph import_graph)
      : graph(target),
        opset(version),
        inputs(std::move(operands)),
        node_(node),
        import_graph_(std::move(import_graph)) {}

  Value operator[](size_t position) const;
  /// No value if the input was left out.
  [[nodiscard]] Value optional(size_t position) const { return position < inputs.size() ? inputs[position] : Value{}; }
  /// All inputs, of which there must be one or more, none left out.
  [[nodiscard]] const Values& variadic() const;
  /// An input that decides a shape, and so must be known in terms of sizes.
  [[nodiscard]] Value known(size_t position) const;
  [[nodiscard]] Shape sizes(size_t position) const;
  [[nodiscard]] std::vector<double> reals(size_t position) const;
  [[nodiscard]] size_t output_count() const { return node_.outputs.size(); }

  /// Null if the node does not have it.
  const AttributeProto* attribute(std::string_view name);
  int64_t integer(std::string_view name, std::optional<int64_t> absent = std::nullopt);
  bool flag(std::string_view name, bool absent = false) { return integer(name, absent ? 1 : 0) != 0; }
  double real(std::string_view name, double absent);
  /// The position in `choices` of a string attribute. The first choice is the default.
  size_t choice(std::string_view name, const std::vector<std::string_view>& choices);
  Ints integers(std::string_view name);
  Shape dims(std::string_view name);
  /// A list that was an attribute before opset `since`, and is the input at `position` from then on.
  std::optional<Shape> list(std::string_view name, size_t position, int64_t since);
  Shape required_list(std::string_view name, size_t position, int64_t since);
  /// An ONNX data type.
  Element element(std::string_view name, Element absent);
  Values subgraph(std::string_view name, const Values& arguments = {});
  /// Refuses any value of the attribute but one.
  void only(std::string_view name, int64_t value);
  /// For attributes that cannot change the result.
  void ignore(const std::vector<std::string_view>& names);
  void refuse_unread_attributes() const;

  Graph& graph;
  int64_t opset;
  Values inputs;

 private:
  const NodeProto& node_;
  ImportGraph import_graph_;
  std::set<std::string_view> read_;
};

/// Builds a node's outputs. One that it leaves out is refused if the model uses it.
struct Importer {
  template <typename Build>
  Importer(Build function)  // NOLINT(misc-explicit-constructor)
      : build([function](Call& call) { return Values{function(call)}; }) {}
  std::function<Values(Call&)> build;
};

using Operators = std::map<std::string, Importer>;

Operators elementwise_operators();
Operators shape_operators();
Operators network_operators();
Operators quantized_operators();
Operators recurrent_operators();
Operators control_operators();
Operators loop_operators();
Operators reduction_operators();
Operators indexing_operators();
Operators normalization_operators();
Operators resample_operators();
Operators attention_operators();
Operators signal_operators();
Operators loss_operators();

}  // namespace sylvite::onnx
