// Tensors in memory, to and from NumPy.
#include <nanobind/ndarray.h>

#include "native/python/bindings.h"

namespace sylvite::python {
namespace {

using Array = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;
using Code = nb::dlpack::dtype_code;

nb::object helper(const char* name) { return nb::module_::import_("sylvite._arrays").attr(name); }

/// NumPy exchanges bfloat16 only as its bits.
nb::dlpack::dtype dtype_of(Element element) {
  const char kind = element == Element::bfloat16 ? 'u' : traits(element).kind;
  const Code code = kind == 'f' ? Code::Float : kind == 'i' ? Code::Int : kind == 'u' ? Code::UInt : Code::Bool;
  return {static_cast<uint8_t>(code), static_cast<uint8_t>(8 * byte_size(element)), 1};
}

std::optional<Tensor> view_of(nb::handle object) {
  Array array;
  if (!nb::try_cast(object, array, false) || !array.is_valid()) return std::nullopt;
  const auto element = find_element([&](const ElementTraits& row) { return dtype_of(row.element) == array.dtype(); });
  if (!element || reinterpret_cast<uintptr_t>(array.data()) % array.itemsize() != 0) return std::nullopt;
  auto* const data = static_cast<std::byte*>(const_cast<void*>(array.data()));
  return Tensor(*element, Ints(array.shape_ptr(), array.shape_ptr() + array.ndim()), {std::shared_ptr<void>(), data});
}

}  // namespace

Tensor borrow(const std::function<std::string()>& role, nb::handle object, std::vector<nb::object>& held) {
  std::optional<Tensor> view = view_of(held.emplace_back(nb::borrow(object)));
  if (!view) view = view_of(held.emplace_back(helper("dense_array")(object)));
  if (!view && held.back().attr("dtype").equal(helper("bfloat16"))) {
    const Tensor bits = view_of(held.back().attr("view")("uint16")).value();
    return {Element::bfloat16, bits.shape(), {std::shared_ptr<void>(), bits.address(0)}};
  }
  if (!view)
    fail("{} is {}, which Sylvite lacks", role(), nb::cast<std::string>(nb::str(nb::getattr(held.back(), "dtype"))));
  return *view;
}

nb::object to_numpy(Tensor tensor) {
  const std::vector<size_t> shape(tensor.shape().begin(), tensor.shape().end());
  auto* const kept = new Tensor(std::move(tensor));
  const nb::capsule owner(kept, [](void* pointer) noexcept { delete static_cast<Tensor*>(pointer); });
  nb::object array =
      nb::ndarray<nb::numpy>(kept->address(0), shape.size(), shape.data(), owner, nullptr, dtype_of(kept->element()))
          .cast();
  return kept->element() == Element::bfloat16 ? array.attr("view")(helper("bfloat16")) : array;
}

void bind_arrays(nb::module_& module) {
  const auto construct = [](Tensor* self, nb::handle data) {
    std::vector<nb::object> held;
    new (self) Tensor(borrow([] { return "the data"; }, data, held).copy());
  };
  // What a cell's cache of compiled models is searched by.
  const auto key = [](const Tensor& tensor) {
    std::string bytes(1, static_cast<char>(tensor.element()));
    bytes.append(reinterpret_cast<const char*>(tensor.shape().data()), tensor.shape().size() * sizeof(int64_t));
    return nb::bytes(bytes.data(), bytes.size());
  };
  nb::class_<Tensor>(module, "Array")
      .def("__init__", construct)
      .def("numpy", to_numpy)
      .def("copy", &Tensor::copy)
      .def("key", key)
      .def("type", &Tensor::type)
      .def_prop_ro("element", &Tensor::element)
      .def_prop_ro("shape", &Tensor::shape);
}

}  // namespace sylvite::python
