#include "engine/onnx/import.h"

#include <algorithm>
#include <utility>

#include "engine/ir/format.h"
#include "engine/onnx/functions.h"
#include "engine/onnx/operator.h"

namespace sylvite::onnx {
namespace {

constexpr int64_t oldest_opset = 7;
// The operators have been checked against the specification up to here.
constexpr int64_t newest_opset = 29;

const Operators& operators() {
  static const Operators all = [] {
    Operators merged;
    for (const auto table :
         {elementwise_operators, shape_operators, network_operators, quantized_operators, recurrent_operators,
          control_operators, loop_operators, reduction_operators, indexing_operators, normalization_operators,
          resample_operators, attention_operators, signal_operators, loss_operators}) {
      merged.merge(table());
    }
    return merged;
  }();
  return all;
}

std::string operator_name(const NodeProto& node) {
  return node.domain.empty() ? node.op_type : node.domain + "." + node.op_type;
}

/// Many exporters name only a node's outputs.
std::string label(const NodeProto& node) {
  return quote(node.name.empty() && !node.outputs.empty() ? node.outputs[0] : node.name);
}

using NodesByOperator = std::map<std::string, std::vector<const NodeProto*>>;

void find_missing_operators(const GraphProto& graph, NodesByOperator& missing) {
  for (const NodeProto& node : graph.nodes) {
    if (!operators().contains(operator_name(node))) missing[operator_name(node)].push_back(&node);
    for (const AttributeProto& attribute : node.attributes) {
      if (attribute.graph) find_missing_operators(*attribute.graph, missing);
    }
  }
}

void check_operators(const ModelProto& model) {
  NodesByOperator missing;
  find_missing_operators(model.graph, missing);
  const auto describe = [](const auto& entry) {
    const auto& [name, nodes] = entry;
    const std::string text = quote(name);
    return formatted("{} ({}, {}{})", text.substr(1, text.size() - 2), counted(nodes.size(), "node"),
                     nodes.size() > 1 ? "first " : "", label(*nodes[0]));
  };
  if (!missing.empty()) {
    fail<Unsupported>("the model uses {} that Sylvite lacks: {}", counted(missing.size(), "operator"),
                      joined(missing, describe));
  }
  if (model.opset == 0) fail("the ONNX file names no opset, so it is probably truncated; download or export it again");
  if (model.opset < oldest_opset || model.opset > newest_opset) {
    fail<Unsupported>("the model has opset {}, and Sylvite reads {} to {}; convert it with onnx.version_converter",
                      model.opset, oldest_opset, newest_opset);
  }
}

/// Equal names mean equal sizes, except for those that exporters write for any unknown size.
bool is_real_name(const std::string& name) {
  return !name.empty() && name != "?" && name != "None" && name != "-1" &&
         std::ranges::none_of(name, [](unsigned char c) { return c < ' '; });
}

std::vector<DeclaredInput> declared_inputs(const GraphProto& graph) {
  std::set<std::string> initialized;
  for (const TensorProto& tensor : graph.initializers) initialized.insert(tensor.name);
  std::set<std::string> taken;
  for (const ValueInfoProto& info : graph.inputs) {
    for (size_t axis = 0; info.shape && axis < info.shape->size(); ++axis) taken.insert((*info.shape)[axis].name);
  }
  std::vector<DeclaredInput> inputs;
  for (const ValueInfoProto& info : graph.inputs) {
    if (initialized.contains(info.name)) continue;
    inputs.push_back({info.name, element_of_type(info.data_type, "input " + quote(info.name)), std::nullopt});
    if (!info.shape) continue;
    Shape& shape = inputs.back().shape.emplace();
    for (const auto& [number, given_name] : *info.shape) {
      std::string name = given_name;
      if (!number && !is_real_name(name)) {
        name = formatted("{}_{}", is_identifier(info.name) ? info.name : "size", shape.size());
        while (!taken.insert(name).second) name += "_";
      }
      shape.push_back(number ? Dim(*number) : Dim::symbol(name));
    }
  }
  return inputs;
}

/// The names of one graph. A subgraph also sees those of the graphs around it.
struct Scope {
  Graph& graph;
  int64_t opset;
  const Scope* outer;
  std::map<std::string, Value> values{};

  [[nodiscard]] Value look_up(const std::string& name) const {
    const auto found = values.find(name);
    if (found == values.end() && outer == nullptr) fail<Unsupported>("nothing before it defines {}", quote(name));
    if (found == values.end()) return outer->look_up(name);
    if (!found->second) fail<Unsupported>("{} is an optional output that Sylvite lacks", quote(name));
    return found->second;
  }

  void import_node(const NodeProto& node) {
    Values inputs;
    for (const std::string& name : node.inputs) inputs.push_back(name.empty() ? Value{} : look_up(name));
    Call call(graph, opset, node, inputs, [&](const GraphProto& inner, const Values& arguments) {
      const std::string origin = graph.origin;
      if (arguments.size() > inner.inputs.size()) fail("its subgraph must take {}", counted(arguments.size(), "input"));
      Scope scope{graph, opset, this};
      for (size_t i = 0; i < arguments.size(); ++i) scope.values[inner.inputs[i].name] = arguments[i];
      Values results = scope.import_graph(inner);
      graph.origin = origin;
      return results;
    });
    Values results = operators().at(node.op_type).build(call);
    call.refuse_unread_attributes();
    results.resize(node.outputs.size());
    for (size_t i = 0; i < results.size(); ++i) values[node.outputs[i]] = results[i];
  }

  Values import_graph(const GraphProto& proto) {
    if (proto.has_sparse_initializer) fail<Unsupported>("Sylvite lacks sparse initializers");
    for (const TensorProto& tensor : proto.initializers)
      values.try_emplace(tensor.name, constant(graph, tensor_of(tensor)));
    for (const NodeProto& node : proto.nodes) {
      const std::string origin = graph.origin = node.op_type + " " + label(node);
      try {
        import_node(node);
      } catch (const Unsupported& error) {
        fail<Unsupported>("{}: {}", origin, error.what());
      } catch (const Error& error) {
        fail("{}: {}", origin, error.what());
      }
    }
    Values results;
    for (const ValueInfoProto& output : proto.outputs) results.push_back(look_up(output.name));
    return results;
  }
};

}  // namespace

std::unique_ptr<Graph> import_model(std::string_view bytes, const Specialization& choices,
                                    const ReadExternal& read_external) {
  ModelProto model = decode_model(bytes, read_external);
  expand_functions(model);
  check_operators(model);
  auto graph = std::make_unique<Graph>();
  Scope scope{*graph, model.opset, nullptr};
  const std::vector<DeclaredInput> inputs = declared_inputs(model.graph);
  const Values arguments = declare_inputs(*graph, inputs, choices).values;
  for (size_t i = 0; i < inputs.size(); ++i) scope.values[inputs[i].name] = arguments[i];
  const Values results = scope.import_graph(model.graph);
  for (size_t i = 0; i < results.size(); ++i) graph->output(model.graph.outputs[i].name, results[i]);
  graph->origin.clear();
  return graph;
}

std::vector<DeclaredInput> declared_inputs(std::string_view bytes) {
  return declared_inputs(decode_model(bytes, [](const std::string&, int64_t, std::span<std::byte>) {}).graph);
}

std::vector<std::string> supported_operators() {
  std::vector<std::string> names;
  for (const auto& [name, importer] : operators()) names.push_back(name);
  return names;
}

}  // namespace sylvite::onnx
