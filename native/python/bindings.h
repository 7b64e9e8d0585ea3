// What the files of sylvite._core share.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "engine/ir/format.h"
#include "engine/ops/core.h"
#include "engine/ops/fold.h"

namespace sylvite::python {

namespace nb = nanobind;

/// The elements of any array-like, without a copy if they are dense. They last as long as `held` does.
Tensor borrow(const std::function<std::string()>& role, nb::handle object, std::vector<nb::object>& held);
nb::object to_numpy(Tensor tensor);

void bind_arrays(nb::module_& module);
void bind_builder(nb::module_& module);
void bind_operators(nb::module_& module);

}  // namespace sylvite::python

namespace nanobind::detail {

/// Element types and scalar functions are their names.
template <typename Enum, std::optional<Enum> (*Named)(std::string_view)>
struct named_caster {
  NB_TYPE_CASTER(Enum, const_name("str"))
  bool from_python(handle source, uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    const std::optional<Enum> found = isinstance<str>(source) ? Named(borrow<str>(source).c_str()) : std::nullopt;
    if (found) value = *found;
    return found.has_value();
  }
  static handle from_cpp(Enum given, rv_policy /*policy*/, cleanup_list* /*cleanup*/) noexcept {
    const std::string_view name = format_as(given);
    return PyUnicode_FromStringAndSize(name.data(), static_cast<Py_ssize_t>(name.size()));
  }
};

template <>
struct type_caster<sylvite::Element> : named_caster<sylvite::Element, sylvite::element_named> {};
template <>
struct type_caster<sylvite::Function> : named_caster<sylvite::Function, sylvite::function_named> {};

/// A size comes as an int, as the name of a symbol, or as a value that holds one size.
template <>
struct type_caster<sylvite::Dim> {
  NB_TYPE_CASTER(sylvite::Dim, const_name("int | str | Value"))
  bool from_python(handle source, uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept try {
    if (int64_t number = 0; try_cast(source, number)) {
      value = number;
    } else if (isinstance<str>(source)) {
      value = sylvite::Dim::symbol(cast<std::string>(source));
    } else {
      value = sylvite::known_dims(cast<sylvite::Value>(source)).value().at(0);
    }
    return true;
  } catch (const std::exception&) {
    return false;
  }
};

}  // namespace nanobind::detail
