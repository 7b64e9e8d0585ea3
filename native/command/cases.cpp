#include "native/command/cases.h"

#include <algorithm>

#include "engine/eval/evaluate.h"
#include "engine/ir/format.h"
#include "engine/onnx/import.h"
#include "native/command/npz.h"

namespace sylvite::command {
namespace {

namespace fs = std::filesystem;

// Made-up inputs have a batch of two, on their first axis or else on all but their last. Their other symbolic sizes are
// the first of these that the model takes.
constexpr int64_t batch = 2;
constexpr std::array<int64_t, 4> tried_sizes{19, batch, 64, 512};

NamedTensors read_tensors(const Path& data_set, const char* role, const std::vector<std::string>& names) {
  NamedTensors tensors;
  for (const std::string& name : names) {
    const Path path = data_set / formatted("{}_{}.pb", role, &name - names.data());
    const std::string bytes = read_file(path);
    try {
      tensors[name] = onnx::decode_tensor(bytes);
    } catch (const Error& error) {
      fail("{}: {}", path.string(), error.what());
    }
  }
  return tensors;
}

std::vector<Case> test_data_cases(Arguments arguments) {
  const Path folder = arguments.model;
  arguments.model /= "model.onnx";
  const auto data_set = [&](int number) { return folder / formatted("test_data_set_{}", number); };
  if (fs::exists(folder / manifest_file)) fail("a compiled folder holds no graph; check the model's file");
  if (!fs::exists(arguments.model) || !fs::exists(data_set(0)))
    fail("{} is not ONNX test data, which has model.onnx and test_data_set_0", folder.string());
  if (!arguments.inputs.empty()) fail("{} has its own inputs; check its model.onnx with --inputs", folder.string());
  std::vector<std::string> names;
  for (const DeclaredInput& input : onnx::declared_inputs(read_file(arguments.model))) names.push_back(input.name);

  std::vector<Case> cases;
  for (int number = 0; fs::exists(data_set(number)); ++number) {
    NamedTensors inputs = read_tensors(data_set(number), "input", names);
    if (cases.empty() || cases.back().graph->input_names != names)
      cases.push_back(
          {(number == 0 ? folder : data_set(number)).string(), read_for(arguments, inputs, false), {}, false});
    const Graph& graph = *cases.back().graph;
    drop_bound(arguments, manifest_of(graph), inputs);
    cases.back().calls.push_back({inputs, read_tensors(data_set(number), "output", graph.output_names)});
  }
  return cases;
}

/// The number that each integer input is first compared with, such as a sample rate.
NamedTensors expected_settings(const Graph& graph) {
  NamedTensors settings;
  for_each_node(graph.body, [&](const Node& node) {
    if (node.attributes.function != Function::equal || !node.operands[1].is(Op::constant)) return;
    const Value given = node.operands[0];
    const auto input = std::ranges::find(graph.body.arguments, given);
    if (input != graph.body.arguments.end() && is_integer(given.element()) && given.type() == node.operands[1].type())
      settings.emplace(graph.input_names[input - graph.body.arguments.begin()], node.operands[1].attributes().tensor);
  });
  return settings;
}

Call made_up_call(const Graph& graph) {
  const Manifest manifest = manifest_of(graph);
  Specialization first_axes{.consts = expected_settings(graph)};
  Specialization inner_axes = first_axes;
  for (const Port& input : manifest.inputs) {
    const Shape& shape = input.type.shape;
    for (size_t axis = 0; axis + 1 < shape.size(); ++axis) {
      const std::optional<std::string> name = shape[axis].name();
      if (name) inner_axes.dims[*name] = batch;
      if (name && axis == 0) first_axes.dims[*name] = batch;
    }
  }
  std::string refusal;
  for (const int64_t size : tried_sizes) {
    for (const Specialization& choices : {first_axes, inner_axes}) {
      try {
        const NamedTensors inputs = made_up_inputs(manifest, choices, size);
        return {inputs, evaluate(graph, inputs)};
      } catch (const Error& error) {
        refusal = error.what();
      }
    }
  }
  fail("the model refuses made-up inputs ({}); give it --inputs, or --shape and --const", refusal);
}

}  // namespace

std::vector<Case> cases_of(const Arguments& arguments) {
  if (arguments.is_folder()) return test_data_cases(arguments);
  NamedTensors inputs = arguments.inputs.empty() ? NamedTensors{} : read_npz(arguments.inputs);
  std::vector<Case> cases;
  Case& only = cases.emplace_back(Case{arguments.model.string(), read_for(arguments, inputs, false)});
  drop_bound(arguments, manifest_of(*only.graph), inputs);
  only.calls = {arguments.inputs.empty() ? made_up_call(*only.graph) : Call{inputs, evaluate(*only.graph, inputs)}};
  return cases;
}

}  // namespace sylvite::command
