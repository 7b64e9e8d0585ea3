// What an operator's importer sees of its node, and the tables that list the importers.
#pragma once

#include "engine/onnx/scope.h"
#include "engine/ops/core.h"

namespace sylvite::onnx {

/// Notes which attributes are read, so that the rest can be refused by name.
class Call {
 public:
  Call(Scope& around, const NodeProto& proto, Data inputs)
      : graph(around.import.graph), opset(around.import.opset), scope(around), node(proto), data(std::move(inputs)) {}

  Value operator[](size_t position) const;
  /// No value if the input was left out.
  [[nodiscard]] Value optional(size_t position) const {
    return position < data.size() ? data[position].tensor() : Value{};
  }
  /// All inputs, of which there must be one or more, none left out.
  [[nodiscard]] Values variadic() const;
  /// An input that must be known when compiling, as numbers or in terms of sizes.
  [[nodiscard]] Value known(size_t position) const;
  /// Each element of an input, traced back through the views and joins that made it.
  [[nodiscard]] std::vector<std::pair<Value, int64_t>> entries(size_t position) const;
  /// An input that decides sizes. What is not known when compiling is bound when running, and must not be negative.
  [[nodiscard]] Shape sizes(size_t position) const { return dims_from(position, false); }
  [[nodiscard]] Dim size(size_t position) const { return product(sizes(position)); }
  /// The same for numbers that may be negative.
  [[nodiscard]] Shape offsets(size_t position) const { return dims_from(position, true); }
  [[nodiscard]] Dim offset(size_t position) const { return product(offsets(position)); }
  [[nodiscard]] size_t output_count() const { return node.outputs.size(); }

  /// Null if the node does not have it.
  const AttributeProto* attribute(std::string_view name);
  int64_t integer(std::string_view name, std::optional<int64_t> absent = std::nullopt);
  bool flag(std::string_view name, bool absent = false) { return integer(name, absent ? 1 : 0) != 0; }
  double real(std::string_view name, double absent);
  /// The position in `choices` of a string attribute. The first choice is the default.
  size_t choice(std::string_view name, const std::vector<std::string_view>& choices);
  Ints integers(std::string_view name);
  Shape dims(std::string_view name);
  /// A list that was an attribute before opset `since`, and is the offsets at `position` from then on.
  std::optional<Shape> list(std::string_view name, size_t position, int64_t since);
  Shape required_list(std::string_view name, size_t position, int64_t since);
  /// The attribute "axes", from the front, or else all the axes of `x`.
  Ints axes_or_all(Value x);
  /// An ONNX data type.
  Element element(std::string_view name, Element absent);
  Data subgraph(std::string_view name, const Data& arguments);
  /// Refuses any value of the attribute but one.
  void only(std::string_view name, int64_t value);
  /// For attributes that cannot change the result.
  void ignore(const std::vector<std::string_view>& names);
  void refuse_unread_attributes() const;
  void refuse_inputs(size_t first, size_t end = SIZE_MAX) const;

  Graph& graph;
  int64_t opset;
  Scope& scope;
  const NodeProto& node;
  Data data;

 private:
  [[nodiscard]] Shape dims_from(size_t position, bool is_signed) const;

  std::set<std::string_view> read_;
};

/// Builds a node's outputs. One that it leaves out is refused if the model uses it.
struct Importer {
  template <typename Build>
  Importer(Build function, std::string_view restrictions = {})  // NOLINT(misc-explicit-constructor)
      : build([own = std::move(function)](Call& call) { return as_data(own(call)); }), limits(restrictions) {}

  static Data as_data(const Datum& datum) { return {datum}; }
  static Data as_data(const Values& values) { return {values.begin(), values.end()}; }
  static Data as_data(Data data) { return data; }

  std::function<Data(Call&)> build;
  std::string_view limits;  ///< For the manual, in Markdown: what it refuses.
};

inline constexpr std::string_view stashes_float32 = "`stash_type` is `float32`.";

using Operators = std::map<std::string, Importer>;

/// All the tables below, in one.
const Operators& operators();

Operators elementwise_operators();
Operators shape_operators();
Operators network_operators();
Operators quantized_operators();
Operators recurrent_operators();
Operators control_operators();
Operators sequence_operators();
Operators select_operators();
Operators random_operators();
Operators reduction_operators();
Operators indexing_operators();
Operators normalization_operators();
Operators resample_operators();
Operators attention_operators();
Operators signal_operators();
Operators loss_operators();
Operators fused_operators();
Operators fused_attention_operators();
Operators fused_quantized_operators();

}  // namespace sylvite::onnx
