// ONNX's layers: matrix products, convolution and pooling.
#include "engine/onnx/network.h"

#include <algorithm>

#include "engine/ir/format.h"
#include "engine/ops/einsum.h"
#include "engine/ops/indexing.h"
#include "engine/ops/linear.h"
#include "engine/ops/math.h"
#include "engine/ops/regions.h"
#include "engine/ops/shape.h"

namespace sylvite::onnx {
namespace {

Window read_pooling_window(Call& call) {
  Window window = read_window(call);
  window.round_up = call.flag("ceil_mode");
  return window;
}

Value import_conv_transpose(Call& call) {
  Shape sizes = call.dims("output_shape");
  // Some exporters include the batch and the channels.
  if (std::ssize(sizes) == call[0].rank() && sizes.size() > 2) sizes.erase(sizes.begin(), sizes.begin() + 2);
  return conv_transpose(call[0], checked_weights(call, call[1]), call.optional(2), read_window(call),
                        call.integer("group", 1), call.dims("output_padding"), sizes);
}

Values import_max_pool(Call& call) {
  const Value x = call[0];
  const Shape kernel = call.dims("kernel_shape");
  const Value largest = max_pool(x, kernel, read_pooling_window(call));
  const bool is_column_major = call.flag("storage_order");
  if (call.output_count() < 2) return {largest};
  const Value positions = max_pool_positions(x, kernel, read_pooling_window(call));
  if (!is_column_major) return {largest, cast(positions, Element::int64)};
  Ints order = axis_range(0, x.rank());
  std::reverse(order.begin() + 2, order.end());
  const Value numbered = reshape(iota(call.graph, product(x.shape())), transpose(x, order).shape());
  return {largest, gather(flatten_all(transpose(numbered, order)), positions, 0)};
}

Value import_deformable_conv(Call& call) {
  return deformable_conv(call[0], checked_weights(call, call[1]), call.optional(3), call[2], call.optional(4),
                         read_window(call), call.integer("group", 1), call.integer("offset_group", 1));
}

Value import_region_pool(Call& call) {
  const bool is_centred =
      call.opset >= 16 && call.choice("coordinate_transformation_mode", {"half_pixel", "output_half_pixel"}) == 0;
  const Value corners =
      cast(call[1], working_type(call[1].element())) * call.real("spatial_scale", 1) - (is_centred ? 0.5 : 0);
  return pool_regions(call[0], corners, call[2],
                      {{call.integer("output_height", 1), call.integer("output_width", 1)},
                       call.integer("sampling_ratio", 0),
                       call.choice("mode", {"avg", "max"}) == 0 ? Function::add : Function::maximum,
                       is_centred ? -infinity : 1});
}

Value import_average_pool(Call& call) {
  return average_pool(call[0], call.dims("kernel_shape"), read_pooling_window(call), call.flag("count_include_pad"));
}

Value lp_norm(Call& call, const std::function<Value(Value)>& add_up) {
  const auto p = static_cast<double>(call.integer("p", 2));
  return in_working_type(call[0], [&](Value x) {
    const Value total = add_up(map(Function::power, {abs(x), p}));
    return p == 2 ? sqrt(total) : map(Function::power, {total, 1 / p});
  });
}

Value import_lp_pool(Call& call) {
  return lp_norm(call, [&](Value x) { return sum_pool(x, call.dims("kernel_shape"), read_pooling_window(call)); });
}

Value import_global_lp_pool(Call& call) {
  return lp_norm(call, [](Value x) { return reduce_sum(x, axis_range(2, x.rank())); });
}

Value import_max_unpool(Call& call) {
  const Value x = call[0];
  const Shape shape = unpooled_shape(x, call.dims("kernel_shape"), read_window(call));
  const Shape wanted = call.optional(2) ? call.sizes(2) : shape;
  const Value rows = reshape(expect_shape(call[1], x.shape(), "the indices"), {product(x.shape()), 1});
  return reshape(put(zeros(call.graph, {x.element(), {product(wanted)}}), rows, reshape(x, {rows.size(0)})), wanted);
}

Value import_einsum(Call& call) {
  const AttributeProto* equation = call.attribute("equation");
  if (equation == nullptr || equation->strings.size() != 1) fail("the attribute equation is missing");
  return einsum(equation->strings[0], call.variadic());
}

}  // namespace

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

Value checked_weights(Call& call, Value weights) {
  const Shape kernel = call.dims("kernel_shape");
  if (kernel.empty()) return weights;
  Shape shape{weights.size(0), weights.size(1)};
  shape.insert(shape.end(), kernel.begin(), kernel.end());
  return expect_shape(weights, shape, "the kernel");
}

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

Value import_conv(Call& call) {
  return conv(call[0], checked_weights(call, call[1]), call.optional(2), read_window(call), call.integer("group", 1));
}

Operators network_operators() {
  return {
      {"MatMul", [](Call& call) { return matmul(call[0], call[1]); }},
      {"Gemm", import_gemm},
      {"Conv", import_conv},
      {"ConvTranspose", import_conv_transpose},
      {"DeformConv", {import_deformable_conv, "Up to 4 spatial axes."}},
      {"RoiAlign", import_region_pool},
      {"Det", [](Call& call) { return determinant(call[0]); }},
      {"MaxPool", import_max_pool},
      {"AveragePool", import_average_pool},
      {"LpPool", import_lp_pool},
      {"GlobalLpPool", import_global_lp_pool},
      {"MaxUnpool", import_max_unpool},
      {"Col2Im", [](Call& call) { return add_windows(call[0], call.sizes(1), call.sizes(2), read_window(call)); }},
      {"Einsum", import_einsum},
      {"GlobalAveragePool", [](Call& call) { return reduce_mean(call[0], axis_range(2, call[0].rank())); }},
      {"GlobalMaxPool", [](Call& call) { return reduce_max(call[0], axis_range(2, call[0].rank())); }},
  };
}

}  // namespace sylvite::onnx
