// ONNX's operators on quantised tensors.
#include "engine/ir/format.h"
#include "engine/onnx/network.h"
#include "engine/ops/linear.h"
#include "engine/ops/math.h"
#include "engine/ops/shape.h"

namespace sylvite::onnx {
namespace {

/// One number, or a vector that runs along an axis of `like`.
Value per_axis(Value given, Value like, int64_t axis) {
  return product(given.shape()) == 1 ? reshape(given, {}) : along_axis(given, like, axis);
}

/// A scale or a zero point, shaped to broadcast against the data: it covers the tensor, an axis, or blocks of one.
Value spread(Call& call, Value given) {
  const Value x = call[0];
  const int64_t axis = call.integer("axis", 1);
  const int64_t block = call.integer("block_size", 0);
  if (!given) return given;
  if (block == 0) return per_axis(given, x, axis);
  Shape blocks = x.shape();
  blocks[x.axis(axis)] = ceil_divide(x.size(axis), block);
  return narrow(repeat_each(expect_shape(given, blocks, "the scale or zero point"), axis, block), axis, 0,
                x.size(axis));
}

Datum import_quantize(Call& call) {
  call.ignore({"saturate"});  // It concerns float8 alone.
  const Value scale = spread(call, call[1]);
  const Element precision = call.element("precision", is_float(scale.element()) ? scale.element() : Element::float32);
  const std::optional<NarrowType> narrow = narrow_type(call.integer("output_dtype", 0));
  const Element element = !narrow             ? call.element("output_dtype", Element::uint8)
                          : narrow->is_signed ? Element::int8
                                              : Element::uint8;
  const Value zero = call.optional(2) ? spread(call, call[2]) : zeros(call.graph, {element, {}});
  const Value codes = quantize(call[0], cast(scale, precision), zero);
  const int bits = narrow ? narrow->bits : call.optional(2) ? call.data[2].bits : 0;
  if (bits == 0) return codes;
  const int lowest = is_signed_integer(codes.element()) ? -(1 << (bits - 1)) : 0;
  Datum result = clip(codes, lowest, lowest + (1 << bits) - 1);
  result.bits = bits;
  return result;
}

Value import_dequantize(Call& call) {
  const Element element = call.element("output_dtype", call[1].element());
  return dequantize(call[0], cast(spread(call, call[1]), element), spread(call, call.optional(2)));
}

/// With their zero points taken off, both sides fit 16 bits, and the padding is zero.
Value integer_conv(Call& call, Value x, Value x_zero, Value weights, Value weights_zero, Value bias) {
  const auto centred = [](Value given, Value zero) {
    const Value wide = cast(given, Element::int16);
    return zero ? wide - per_axis(cast(zero, Element::int16), given, 0) : wide;
  };
  return conv(centred(x, x_zero), checked_weights(call, centred(weights, weights_zero)), bias, read_window(call),
              call.integer("group", 1));
}

/// The QLinear operators have the scale and the zero point of their result as inputs 6 and 7.
Value requantize(const Call& call, Value sums, Value first_scale, Value second_scale) {
  const auto real = [](Value x) { return cast(x, Element::float32); };
  const Value factor = real(first_scale) * real(second_scale) / real(reshape(call[6], {}));
  return quantize(real(sums) * factor, scalar_like(factor, 1), reshape(call[7], {}));
}

Value import_linear_conv(Call& call) {
  const Value sums = integer_conv(call, call[0], call[2], call[3], call[5], call.optional(8));
  return requantize(call, sums, reshape(call[1], {}), per_axis(call[4], sums, 1));
}

Value import_linear_matmul(Call& call) {
  const Value sums = integer_matmul(call[0], call[3], call[2], call[5]);
  const auto scale = [&](Value given, int64_t axis) { return given.rank() == 1 ? per_axis(given, sums, axis) : given; };
  return requantize(call, sums, scale(call[1], -2), scale(call[4], -1));
}

}  // namespace

Operators quantized_operators() {
  return {
      {"QuantizeLinear", import_quantize},
      {"DequantizeLinear", import_dequantize},
      {"DynamicQuantizeLinear", [](Call& call) { return quantize_dynamically(call[0]); }},
      {"QLinearConv", import_linear_conv},
      {"QLinearMatMul", import_linear_matmul},
      {"ConvInteger",
       [](Call& call) { return integer_conv(call, call[0], call.optional(2), call[1], call.optional(3), {}); }},
      {"MatMulInteger",
       [](Call& call) { return integer_matmul(call[0], call[1], call.optional(2), call.optional(3)); }},
  };
}

}  // namespace sylvite::onnx
