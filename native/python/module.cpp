// sylvite._core: the bindings under the Python package.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "engine/eval/evaluate.h"
#include "engine/ir/format.h"
#include "engine/onnx/import.h"
#include "native/compile/build.h"
#include "native/compile/read.h"
#include "native/load/model.h"

namespace {

namespace nb = nanobind;
using namespace sylvite;
using Array = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;
using Code = nb::dlpack::dtype_code;

nb::dlpack::dtype dtype_of(Element element) {
  const char kind = traits(element).kind;
  const Code code = kind == 'f' ? Code::Float : kind == 'i' ? Code::Int : kind == 'u' ? Code::UInt : Code::Bool;
  return {static_cast<uint8_t>(code), static_cast<uint8_t>(8 * byte_size(element)), 1};
}

std::optional<Element> element_of_array(const Array& array) {
  return find_element([&](const ElementTraits& row) { return dtype_of(row.element) == array.dtype(); });
}

/// The array's elements are borrowed for as long as `held` keeps it.
Tensor borrow(const std::string& name, nb::handle object, std::vector<Array>& held) {
  Array& array = held.emplace_back();
  const auto take = [&](nb::handle candidate) {
    return nb::try_cast(candidate, array, false) && array.is_valid() && element_of_array(array) &&
           reinterpret_cast<uintptr_t>(array.data()) % array.itemsize() == 0;
  };
  if (!take(object)) {
    const nb::object dense = nb::module_::import_("sylvite._arrays").attr("dense_array")(object);
    if (!take(dense)) {
      fail("input {} is {}, which Sylvite lacks", quote(name),
           nb::cast<std::string>(nb::str(nb::getattr(dense, "dtype"))));
    }
  }
  auto* const data = static_cast<std::byte*>(const_cast<void*>(array.data()));
  return {element_of_array(array).value(),
          Ints(array.shape_ptr(), array.shape_ptr() + array.ndim()),
          {std::shared_ptr<void>(), data}};
}

NamedTensors borrow_all(const nb::dict& arrays, std::vector<Array>& held) {
  NamedTensors tensors;
  for (const auto [key, value] : arrays) {
    const std::string name = nb::cast<std::string>(nb::str(key));
    tensors[name] = borrow(name, value, held);
  }
  return tensors;
}

nb::object to_numpy(Tensor tensor) {
  const std::vector<size_t> shape(tensor.shape().begin(), tensor.shape().end());
  auto* const kept = new Tensor(std::move(tensor));
  const nb::capsule owner(kept, [](void* pointer) noexcept { delete static_cast<Tensor*>(pointer); });
  return nb::ndarray<nb::numpy>(kept->address(0), shape.size(), shape.data(), owner, nullptr, dtype_of(kept->element()))
      .cast();
}

nb::dict run_model(Model& model, const nb::dict& feeds) {
  std::vector<Array> held;
  const NamedTensors inputs = borrow_all(feeds, held);
  NamedTensors outputs;
  {
    const nb::gil_scoped_release unlocked;
    outputs = model.run(inputs);
  }
  nb::dict results;
  for (const Port& port : model.manifest().outputs)
    results[nb::cast(port.name)] = to_numpy(std::move(outputs.at(port.name)));
  return results;
}

nb::list describe_ports(const std::vector<Port>& ports) {
  nb::list list;
  for (const Port& port : ports) {
    nb::list shape;
    for (const Dim& size : port.type.shape)
      shape.append(size.is_constant() ? nb::cast(size.value()) : nb::cast(size.name().value_or(format_as(size))));
    list.append(nb::make_tuple(port.name, std::string(format_as(port.type.element)), nb::tuple(shape)));
  }
  return list;
}

std::unique_ptr<Graph> read_graph(const Path& path, const std::map<std::string, Ints>& shapes,
                                  const std::map<std::string, int64_t>& dims, const nb::dict& consts) {
  std::vector<Array> held;
  const Specialization choices{shapes, dims, borrow_all(consts, held)};
  const nb::gil_scoped_release unlocked;
  return read_model(path, choices);
}

std::unique_ptr<Build> build_graph(const Graph& graph, const std::string& target, const std::vector<Path>& packages) {
  const auto stop_if_interrupted = [](size_t, size_t) {
    const nb::gil_scoped_acquire locked;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  };
  return std::make_unique<Build>(
      graph, CompileOptions{.target = target, .progress = stop_if_interrupted, .package_folders = packages});
}

}  // namespace

NB_MODULE(_core, module) {
  using Unlocked = nb::call_guard<nb::gil_scoped_release>;
  const nb::exception<Error> error(module, "Error");
  const nb::class_<Graph> graph(module, "Graph");
  nb::class_<Build>(module, "Build").def("save", &Build::save, Unlocked()).def("load", load_build, Unlocked());
  nb::class_<Model>(module, "Model")
      .def("run", run_model)
      .def("target", [](const Model& model) { return model.manifest().target; })
      .def("inputs", [](const Model& model) { return describe_ports(model.manifest().inputs); })
      .def("outputs", [](const Model& model) { return describe_ports(model.manifest().outputs); });
  module.def("read", read_graph);
  module.def("build", build_graph, Unlocked());
  module.def("load", load, Unlocked());
  module.def("load_reference", load_reference);
  module.def("copy_folder", copy_folder, Unlocked());
  module.def("supported_operators", onnx::supported_operators);
}
