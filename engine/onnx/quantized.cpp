// ONNX's operators on quantised tensors.
#include "engine/ir/format.h"
#include "engine/onnx/operator.h"
#include "engine/ops/linear.h"
#include "engine/ops/math.h"
#include "engine/ops/shape.h"

namespace sylvite::onnx {
namespace {

/// A scale or a zero point, shaped to broadcast against the data: it covers the tensor, an axis, or blocks of one.
Value spread(Call& call, Value given) {
  const Value x = call[0];
  const int64_t axis = call.integer("axis", 1);
  const int64_t block = call.integer("block_size", 0);
  if (!given) return given;
  if (block == 0) return product(given.shape()) == 1 ? reshape(given, {}) : along_axis(given, x, axis);
  Shape blocks = x.shape();
  blocks[x.axis(axis)] = ceil_divide(x.size(axis), block);
  const Value each = unsqueeze(expect_shape(given, blocks, "the scale or zero point"), {x.axis(axis) + 1});
  Shape repeated = each.shape();
  repeated[x.axis(axis) + 1] = block;
  blocks[x.axis(axis)] = blocks[x.axis(axis)] * block;
  return narrow(reshape(broadcast(each, repeated), blocks), axis, 0, x.size(axis));
}

Element type_attribute(Call& call, std::string_view name, Element absent) {
  const int64_t data_type = call.integer(name, 0);
  return data_type == 0 ? absent : element_of_type(data_type, name);
}

Value import_quantize(Call& call) {
  call.ignore({"saturate"});  // It concerns float8 alone.
  const Value scale = spread(call, call[1]);
  const Element precision =
      type_attribute(call, "precision", is_float(scale.element()) ? scale.element() : Element::float32);
  const Element element = type_attribute(call, "output_dtype", Element::uint8);
  return quantize(call[0], cast(scale, precision),
                  call.optional(2) ? spread(call, call.optional(2)) : zeros(call.graph, {element, {}}));
}

Value import_dequantize(Call& call) {
  const Element element = type_attribute(call, "output_dtype", call[1].element());
  return dequantize(call[0], cast(spread(call, call[1]), element), spread(call, call.optional(2)));
}

}  // namespace

Operators quantized_operators() {
  return {
      {"QuantizeLinear", import_quantize},
      {"DequantizeLinear", import_dequantize},
      {"DynamicQuantizeLinear", [](Call& call) { return quantize_dynamically(call[0]); }},
      {"MatMulInteger",
       [](Call& call) { return integer_matmul(call[0], call[1], call.optional(2), call.optional(3)); }},
  };
}

}  // namespace sylvite::onnx
