// ONNX's layers: matrix products, convolution, pooling and normalisation.
#include "engine/ir/format.h"
#include "engine/onnx/operator.h"
#include "engine/ops/linear.h"
#include "engine/ops/math.h"
#include "engine/ops/shape.h"
#include "engine/ops/window.h"

namespace sylvite::onnx {
namespace {

constexpr double default_epsilon = 1e-5;

Value import_gemm(Call& call) {
  if (call[1].rank() != 2) fail("{} is not a matrix", call[1].type());
  const auto operand = [&](Value x, std::string_view flag) {
    return call.flag(flag) && x.rank() > 1 ? swap_axes(x, -1, -2) : x;
  };
  const Value a = operand(call[0], "transA");
  const Value y = matmul(a, operand(call[1], "transB")) * call.real("alpha", 1);
  const double beta = call.real("beta", 1);
  return call.optional(2) && beta != 0 ? y + broadcast(call[2] * beta, y.shape()) : y;
}

Window read_window(Call& call) {
  Window window{call.integers("strides"), call.integers("dilations")};
  const Shape pads = call.dims("pads");
  const size_t mode = call.choice("auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"});
  if (mode == 0) {
    window.before.assign(pads.begin(), pads.begin() + (std::ssize(pads) / 2));
    window.after.assign(pads.begin() + (std::ssize(pads) / 2), pads.end());
  } else if (mode != 3) {
    window.padding = mode == 1 ? Padding::same_upper : Padding::same_lower;
  }
  return window;
}

Window read_pooling_window(Call& call) {
  Window window = read_window(call);
  window.round_up = call.flag("ceil_mode");
  return window;
}

Value checked_weights(Call& call) {
  const Shape kernel = call.dims("kernel_shape");
  if (kernel.empty()) return call[1];
  Shape shape{call[1].size(0), call[1].size(1)};
  shape.insert(shape.end(), kernel.begin(), kernel.end());
  return expect_shape(call[1], shape, "the kernel");
}

Value import_conv(Call& call) {
  return conv(call[0], checked_weights(call), call.optional(2), read_window(call), call.integer("group", 1));
}

Value import_conv_transpose(Call& call) {
  Shape sizes = call.dims("output_shape");
  // Some exporters include the batch and the channels.
  if (std::ssize(sizes) == call[0].rank() && sizes.size() > 2) sizes.erase(sizes.begin(), sizes.begin() + 2);
  return conv_transpose(call[0], checked_weights(call), call.optional(2), read_window(call), call.integer("group", 1),
                        call.dims("output_padding"), sizes);
}

Value import_max_pool(Call& call) {
  call.ignore({"storage_order"});  // It concerns the output Indices, which is refused.
  return max_pool(call[0], call.dims("kernel_shape"), read_pooling_window(call));
}

Value import_average_pool(Call& call) {
  return average_pool(call[0], call.dims("kernel_shape"), read_pooling_window(call), call.flag("count_include_pad"));
}

Value import_batch_norm(Call& call) {
  // Without `spatial` the statistics have more axes, which their shapes already say.
  call.ignore({"momentum", "spatial"});
  call.only("training_mode", 0);
  if (call.output_count() > 1) fail<Unsupported>("Sylvite lacks training_mode, which the extra outputs ask for");
  return batch_norm(call[0], call[1], call[2], call[3], call[4], call.real("epsilon", default_epsilon));
}

Values import_layer_norm(Call& call) {
  call.only("stash_type", static_cast<int64_t>(Element::float32));
  Values results =
      layer_norm(call[0], call[1], call.optional(2), call.integer("axis", -1), call.real("epsilon", default_epsilon));
  return {results[0], cast(results[1], Element::float32), cast(results[2], Element::float32)};
}

}  // namespace

Operators network_operators() {
  return {
      {"MatMul", [](Call& call) { return matmul(call[0], call[1]); }},
      {"Gemm", import_gemm},
      {"Conv", import_conv},
      {"ConvTranspose", import_conv_transpose},
      {"MaxPool", import_max_pool},
      {"AveragePool", import_average_pool},
      {"GlobalAveragePool", [](Call& call) { return reduce_mean(call[0], axis_range(2, call[0].rank())); }},
      {"GlobalMaxPool", [](Call& call) { return reduce_max(call[0], axis_range(2, call[0].rank())); }},
      {"BatchNormalization", import_batch_norm},
      {"LayerNormalization", import_layer_norm},
      {"InstanceNormalization",
       [](Call& call) { return instance_norm(call[0], call[1], call[2], call.real("epsilon", default_epsilon)); }},
  };
}

}  // namespace sylvite::onnx
