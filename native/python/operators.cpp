// The builder's functions and the composites.
#include "engine/ops/einsum.h"
#include "engine/ops/indexing.h"
#include "engine/ops/linear.h"
#include "engine/ops/math.h"
#include "engine/ops/normalization.h"
#include "engine/ops/order.h"
#include "engine/ops/recurrent.h"
#include "engine/ops/shape.h"
#include "engine/ops/transcendental.h"
#include "engine/ops/window.h"
#include "native/python/bindings.h"

namespace sylvite::python {
namespace {

using Optional = std::optional<Value>;

Value or_none(const Optional& value) { return value.value_or(Value{}); }

/// Weights and biases are for the input and then the hidden state, with the gates in ONNX's order.
Values recurrent_layer(bool is_lstm, Value x, const Values& weights, const Values& biases, const Values& initial,
                       Optional lengths, bool reverse) {
  using Plain = Value (*)(Value);
  return recurrent(x, {.cell = is_lstm ? Cell::lstm : Cell::gru,
                       .input_weights = weights.at(0),
                       .hidden_weights = weights.at(1),
                       .input_bias = biases.empty() ? Value{} : biases.at(0),
                       .hidden_bias = biases.empty() ? Value{} : biases.at(1),
                       .lengths = or_none(lengths),
                       .initial = initial,
                       .activations = {sigmoid, Plain{tanh}, Plain{tanh}},
                       .reverse = reverse,
                       .reset_after_product = true});
}

void bind_shapes(nb::module_& module) {
  module.def("reshape", reshape_with_rest)
      .def("transpose", transpose)
      .def("swap_axes", swap_axes)
      .def("broadcast", broadcast)
      .def("broadcast_like", [](Value x, const Type& type) { return broadcast(x, type.shape); })
      .def("squeeze", squeeze)
      .def("unsqueeze", unsqueeze)
      .def("concat", concat)
      .def("stack", stack)
      .def("split", split)
      .def("tile", tile)
      .def("flip", flip)
      .def("slice_range", slice_range)
      .def("take", take)
      .def("take_along", take_along)
      .def("take_rows", take_rows)
      .def("one_hot", one_hot)
      .def("triangle", [](Value x, Value diagonal, bool upper) { return triangle(x, diagonal, upper); })
      .def("put", [](Value data, Value indices, Value updates) { return put(data, indices, updates); })
      .def("pad", [](Value x, const Shape& before, const Shape& after,
                     Value fill) { return pad(x, before, after, Operand(fill)); })
      .def("mirror", [](Value x, const Shape& before, const Shape& after, int border) {
        return pad(x, before, after, static_cast<Border>(border));
      });
}

void bind_layers(nb::module_& module) {
  nb::class_<Window>(module, "Window")
      .def("__init__",
           [](Window* self, Ints strides, Ints dilations, Shape before, Shape after, bool same, bool round_up) {
             new (self) Window{std::move(strides),
                               std::move(dilations),
                               std::move(before),
                               std::move(after),
                               same ? Padding::same_upper : Padding::given,
                               round_up};
           });
  module.def("matmul", matmul)
      .def("conv", [](Value x, Value weights, Optional bias, const Window& window,
                      int64_t groups) { return conv(x, weights, or_none(bias), window, groups); })
      .def("max_pool", max_pool)
      .def("average_pool", average_pool)
      .def("batch_norm", batch_norm)
      .def("layer_norm", layer_norm)
      .def("softmax", softmax)
      .def("log_softmax", log_softmax)
      .def("recurrent", recurrent_layer);
  module.def("relu", relu)
      .def("leaky_relu", [](Value x, Value slope) { return leaky_relu(x, slope); })
      .def("elu", elu)
      .def("sigmoid", sigmoid)
      .def("hard_sigmoid", hard_sigmoid)
      .def("hard_swish", hard_swish)
      .def("softplus", softplus)
      .def("softsign", softsign)
      .def("gelu", gelu)
      .def("gelu_tanh", gelu_tanh);
}

}  // namespace

void bind_operators(nb::module_& module) {
  module
      .def("map",
           [](Function function, const Values& operands) { return map(function, {operands.begin(), operands.end()}); })
      .def("cast", sylvite::cast)
      .def("ceil", sylvite::ceil)
      .def("sign", sign)
      .def("pow", sylvite::pow)
      .def("floor_divide", nb::overload_cast<Value, Value>(floor_divide))
      .def("floor_remainder", floor_remainder)
      .def("reduce", reduce)
      .def("reduce_mean", reduce_mean)
      .def("arg_extreme", arg_extreme)
      .def("cumulative", cumulative)
      .def("sort", sylvite::sort)
      .def("top", top)
      .def("einsum", einsum)
      .def("write", sylvite::write)
      .def("check", nb::overload_cast<Value, const std::string&>(check));
  for (const auto& [name, function] : std::map<std::string, Value (*)(Value)>{{"log1p", log1p},
                                                                              {"expm1", expm1},
                                                                              {"tan", tan},
                                                                              {"asin", asin},
                                                                              {"acos", acos},
                                                                              {"atan", atan},
                                                                              {"sinh", sinh},
                                                                              {"cosh", cosh},
                                                                              {"asinh", asinh},
                                                                              {"acosh", acosh},
                                                                              {"atanh", atanh}}) {
    module.def(name.c_str(), function);
  }
  bind_shapes(module);
  bind_layers(module);
}

}  // namespace sylvite::python
