#include "engine/onnx/import.h"

#include <algorithm>
#include <utility>

#include "engine/ir/format.h"
#include "engine/onnx/channel.h"
#include "engine/onnx/functions.h"
#include "engine/onnx/operator.h"

namespace sylvite::onnx {
namespace {

constexpr int64_t oldest_opset = 7;
// The operators have been checked against the specification up to here.
constexpr int64_t newest_opset = 29;

using NodesByOperator = std::map<std::string, std::vector<const NodeProto*>>;

void find_missing_operators(const GraphProto& graph, NodesByOperator& missing) {
  for (const NodeProto& node : graph.nodes) {
    if (!operators().contains(operator_name(node))) missing[operator_name(node)].push_back(&node);
    for (const AttributeProto& attribute : node.attributes) {
      if (attribute.graph) find_missing_operators(*attribute.graph, missing);
    }
  }
}

void check_operators(ModelProto& model) {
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
  if (model.opset == 0 && model.has_other_opset) model.opset = newest_opset;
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

std::unique_ptr<Graph> import_graph(const ModelProto& model, const Specialization& choices) {
  auto graph = std::make_unique<Graph>();
  Import import{*graph, model.opset};
  Scope scope(import);
  const std::vector<DeclaredInput> inputs = declared_inputs(model.graph);
  const Values arguments = declare_inputs(*graph, inputs, choices).values;
  for (size_t i = 0; i < inputs.size(); ++i) scope.define(inputs[i].name, arguments[i]);
  try {
    const Data results = scope.import_graph(model.graph);
    for (size_t i = 0; i < results.size(); ++i) {
      const std::string& name = model.graph.outputs[i].name;
      if (results[i].kind != Datum::Kind::tensor || results[i].bits != 0) {
        fail<Unsupported>("output {} is {}, which Sylvite has only inside a model", quote(name),
                          results[i].bits != 0 ? "of a type narrower than a byte" : "a sequence");
      }
      graph->output(name, results[i].tensor());
    }
  } catch (const RanksDiffer& error) {
    import.refuse_unknown(formatted("a branch decides an output's rank ({}), so its condition", error.what()),
                          {error.condition});
  }
  graph->origin.clear();
  return graph;
}

}  // namespace

std::unique_ptr<Graph> import_model(std::string_view bytes, const Specialization& choices,
                                    const ReadExternal& read_external) {
  ModelProto model = decode_model(bytes, read_external);
  expand_functions(model);
  check_operators(model);
  for (Specialization chosen = choices;;) {
    try {
      return import_graph(model, chosen);
    } catch (const NeedsConstants& error) {
      const size_t before = chosen.consts.size();
      for (const std::string& name : error.inputs) {
        if (choices.at_hand.contains(name)) chosen.consts.emplace(name, choices.at_hand.at(name));
      }
      if (chosen.consts.size() == before) throw;
    }
  }
}

std::vector<DeclaredInput> declared_inputs(std::string_view bytes) {
  return declared_inputs(decode_model(bytes, [](const std::string&, int64_t, std::span<std::byte>) {}).graph);
}

std::vector<std::string> supported_operators() {
  std::vector<std::string> names;
  for (const auto& [name, importer] : operators()) names.push_back(name);
  return names;
}

std::string limits_of(const std::string& name) { return std::string(operators().at(name).limits); }

}  // namespace sylvite::onnx
