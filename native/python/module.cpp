// sylvite._core: the bindings under the Python package. This file has those for compiling and running.
#include <algorithm>

#include "engine/eval/evaluate.h"
#include "engine/onnx/import.h"
#include "native/command/entry.h"
#include "native/compile/build.h"
#include "native/compile/read.h"
#include "native/python/bindings.h"

namespace sylvite::python {
namespace {

using Unlocked = nb::call_guard<nb::gil_scoped_release>;

NamedTensors borrow_all(const std::string& role, const nb::dict& arrays, std::vector<nb::object>& held) {
  NamedTensors tensors;
  for (const auto [key, value] : arrays) {
    const auto name = nb::cast<std::string>(nb::str(key));
    tensors[name] = borrow([&] { return formatted("{} \"{}\"", role, name); }, value, held);
  }
  return tensors;
}

nb::dict to_dict(const std::vector<Port>& ports, std::vector<Tensor> tensors) {
  nb::dict arrays;
  for (size_t i = 0; i < ports.size(); ++i) arrays[nb::cast(ports[i].name)] = to_numpy(std::move(tensors[i]));
  return arrays;
}

nb::dict get_state(Model& model) {
  const std::vector<Port>& parameters = model.manifest().parameters;
  return to_dict(parameters, in_order(names_of(parameters), model.get_state()));
}

/// Goes by position, since a map of names would take longer than a small model.
nb::dict run_model(Model& model, const nb::dict& feeds) {
  const Manifest& manifest = model.manifest();
  std::vector<nb::object> held;
  held.reserve(manifest.inputs.size());
  std::vector<Tensor> inputs(manifest.inputs.size());
  size_t found = 0;
  for (const auto [key, value] : feeds) {
    std::string_view name;
    const auto port =
        nb::try_cast(key, name) ? std::ranges::find(manifest.inputs, name, &Port::name) : manifest.inputs.end();
    if (port == manifest.inputs.end()) break;
    inputs[port - manifest.inputs.begin()] = borrow([&] { return formatted("input \"{}\"", name); }, value, held);
    ++found;
  }
  // The longer way says which name is wrong.
  if (found != inputs.size() || found != feeds.size())
    inputs = in_order(names_of(manifest.inputs), borrow_all("input", feeds, held));
  const auto run = [&] {
    const nb::gil_scoped_release unlocked;
    return model.run_in_order(inputs);
  };
  return to_dict(manifest.outputs, run());
}

void set_state(Model& model, const nb::dict& state) {
  std::vector<nb::object> held;
  model.set_state(borrow_all("parameter", state, held));
}

nb::tuple describe_shape(const Shape& shape) {
  nb::list sizes;
  for (const Dim& size : shape)
    sizes.append(size.is_constant() ? nb::cast(size.value()) : nb::cast(size.name().value_or(format_as(size))));
  return nb::tuple(sizes);
}

nb::list describe_ports(const std::vector<Port>& ports) {
  nb::list list;
  for (const Port& port : ports)
    list.append(nb::make_tuple(port.name, port.type.element, describe_shape(port.type.shape)));
  return list;
}

std::unique_ptr<Graph> read_graph(const Path& path, const std::map<std::string, Shape>& shapes,
                                  const std::map<std::string, int64_t>& dims, const nb::dict& consts,
                                  const nb::dict& at_hand, bool is_exact) {
  std::vector<nb::object> held;
  const Specialization choices{shapes, dims, borrow_all("input", consts, held), borrow_all("input", at_hand, held),
                               is_exact};
  const nb::gil_scoped_release unlocked;
  return read_model(path, choices);
}

nb::list declared_inputs(const Path& path) {
  const std::string bytes = read_file(path);
  nb::list list;
  try {
    for (const DeclaredInput& input : onnx::declared_inputs(bytes))
      list.append(nb::make_tuple(input.name, input.element));
  } catch (const Error& error) {
    fail("{}: {}", path.string(), error.what());
  }
  return list;
}

std::unique_ptr<Build> build_graph(const Graph& graph, const std::string& target, const std::vector<Path>& packages,
                                   bool runs_only_here) {
  const auto stop_if_interrupted = [](size_t, size_t) {
    const nb::gil_scoped_acquire locked;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  };
  return std::make_unique<Build>(graph, CompileOptions{.target = target,
                                                       .progress = stop_if_interrupted,
                                                       .package_folders = packages,
                                                       .runs_only_here = runs_only_here});
}

/// `trace` gets the model's name and the options' shapes, types and constants, and gives a graph.
int run_command(std::vector<std::string> words, const nb::callable& trace) {
  const auto read = [&](const Path& model, const Specialization& choices, const command::InputTypes& types) {
    // A server may have files beside its cells, and reads them again from a thread of its own.
    if (std::filesystem::exists(model)) return read_model(model, choices);
    const nb::gil_scoped_acquire locked;
    nb::dict shapes;
    for (const auto& [name, shape] : choices.shapes) shapes[nb::cast(name)] = describe_shape(shape);
    try {
      const nb::object graph = trace(model.string(), shapes, types, choices.consts);
      return specialize(nb::cast<const Graph&>(graph), {.dims = choices.dims, .is_exact = choices.is_exact});
    } catch (const nb::python_error& error) {
      throw Error(nb::cast<std::string>(nb::str(error.value())));
    }
  };
  const nb::gil_scoped_release unlocked;
  return command::enter(std::move(words), read);
}

}  // namespace

NB_MODULE(_core, module) {  // NOLINT(misc-use-anonymous-namespace)
  // Cells keep compiled models until the interpreter ends.
  nb::set_leak_warnings(false);
  const nb::exception<Error> error(module, "Error");
  bind_arrays(module);
  bind_builder(module);
  bind_operators(module);
  nb::class_<Build>(module, "Build")
      .def("save", &Build::save, Unlocked())
      .def(
          "load", [](const Build& build) { return load_build(build); }, Unlocked())
      .def("plan", [](const Build& build) { return describe(build.plan()); });
  nb::class_<Model>(module, "Model")
      .def("run", run_model)
      .def("call", &Model::run_in_order, Unlocked())
      .def("get_state", get_state)
      .def("set_state", set_state)
      .def("reset_state", &Model::reset_state)
      .def("target", [](const Model& model) { return model.manifest().target; })
      .def("inputs", [](const Model& model) { return describe_ports(model.manifest().inputs); })
      .def("outputs", [](const Model& model) { return describe_ports(model.manifest().outputs); });
  module
      .def("read", read_graph, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg("at_hand") = nb::dict(),
           nb::arg("exact") = false)
      .def("declared_inputs", declared_inputs)
      .def("build", build_graph, Unlocked())
      .def("load", load, Unlocked())
      .def("load_reference", load_reference)
      .def("copy_folder", copy_folder, Unlocked())
      .def("files_of", [](const Path& folder) { return files_of(read_manifest(folder)); })
      .def("supported_operators", onnx::supported_operators)
      .def("limits_of", onnx::limits_of)
      .def("command", run_command);
}

}  // namespace sylvite::python
