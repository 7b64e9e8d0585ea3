#include "engine/onnx/functions.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "engine/ir/format.h"
#include "engine/onnx/scope.h"

namespace sylvite::onnx {
namespace {

/// Fits a copy of a function's body to one call.
struct Instance {
  const NodeProto& call;
  const FunctionProto& function;
  std::string prefix;

  /// An input that the call leaves out has no name.
  void rename(std::string& name) const {
    const auto& inputs = function.body.inputs;
    const size_t position = std::ranges::find(inputs, name, &ValueInfoProto::name) - inputs.begin();
    if (position < inputs.size()) {
      name = position < call.inputs.size() ? call.inputs[position] : "";
    } else if (!name.empty()) {
      name = prefix + name;
    }
  }

  void fit(AttributeProto attribute, std::vector<AttributeProto>& fitted) const {
    if (attribute.graph) fit(*attribute.graph);
    if (attribute.reference.empty()) return fitted.push_back(std::move(attribute));
    for (const NodeProto* source : {&call, &function.declaration}) {
      const auto given = std::ranges::find(source->attributes, attribute.reference, &AttributeProto::name);
      if (given == source->attributes.end()) continue;
      fitted.emplace_back(*given).name = attribute.name;
      return;
    }
  }

  void fit(GraphProto& graph) const {
    for (TensorProto& tensor : graph.initializers) rename(tensor.name);
    for (ValueInfoProto& input : graph.inputs) rename(input.name);
    for (ValueInfoProto& output : graph.outputs) rename(output.name);
    for (NodeProto& node : graph.nodes) {
      for (std::string& name : node.inputs) rename(name);
      for (std::string& name : node.outputs) rename(name);
      for (AttributeProto& attribute : std::exchange(node.attributes, {})) fit(std::move(attribute), node.attributes);
    }
  }
};

auto key_of(const NodeProto& node) { return std::tuple(node.domain, node.op_type, node.overload); }

struct Expander {
  std::map<decltype(key_of({})), const FunctionProto*> functions;
  size_t node_count = 0;

  void expand(NodeProto node, std::vector<NodeProto>& nodes, int depth) {
    if (depth > nesting_limit) fail("its functions and subgraphs nest more than {} deep", nesting_limit);
    if (++node_count > most_nodes) fail("with its functions expanded, it has more than {} nodes", most_nodes);
    const auto found = functions.find(key_of(node));
    if (found == functions.end()) {
      for (AttributeProto& attribute : node.attributes) {
        if (attribute.graph) expand(*attribute.graph, depth + 1);
      }
      return nodes.push_back(std::move(node));
    }
    GraphProto body = found->second->body;
    if (node.outputs.size() > body.outputs.size()) fail("the function {} has too few outputs", quote(node.op_type));
    // No exporter puts a control character in a name.
    Instance{node, *found->second, formatted("{}\x1f{}/", node.op_type, node_count)}.fit(body);
    for (NodeProto& inner : body.nodes) expand(std::move(inner), nodes, depth + 1);
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (!node.outputs[i].empty())
        nodes.push_back({node.name, "Identity", "", "", {body.outputs[i].name}, {node.outputs[i]}, {}});
    }
  }

  void expand(GraphProto& graph, int depth) {
    for (NodeProto& node : std::exchange(graph.nodes, {})) expand(std::move(node), graph.nodes, depth);
  }
};

}  // namespace

void expand_functions(ModelProto& model) {
  Expander expander;
  for (const FunctionProto& function : model.functions) expander.functions[key_of(function.declaration)] = &function;
  if (!model.functions.empty()) expander.expand(model.graph, 0);
}

}  // namespace sylvite::onnx
