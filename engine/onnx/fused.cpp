// onnxruntime's own operators, which its optimisers put in place of runs of standard ones.
#include "engine/ir/format.h"
#include "engine/onnx/network.h"
#include "engine/ops/blocks.h"
#include "engine/ops/indexing.h"
#include "engine/ops/linear.h"
#include "engine/ops/math.h"
#include "engine/ops/normalization.h"
#include "engine/ops/shape.h"

namespace sylvite::onnx {
namespace {

constexpr double bert_epsilon = 1e-12;

Value plus(Value x, Value optional) { return optional ? x + optional : x; }

Importer biased(Value (*activation)(Value)) {
  return [=](Call& call) { return in_working_type(plus(call[0], call.optional(1)), activation); };
}

/// `numbers` are the activation's attributes, in order.
Value activated(Call& call, Value x, const std::vector<double>& numbers) {
  const auto number = [&](size_t position) {
    if (position >= numbers.size()) fail("its activation needs {}", counted(position + 1, "parameter"));
    return numbers[position];
  };
  switch (call.choice("activation", {"", "Relu", "Tanh", "Sigmoid", "HardSwish", "LeakyRelu", "Clip", "HardSigmoid"})) {
    case 1: return relu(x);
    case 2: return tanh(x);
    case 3: return sigmoid(x);
    case 4: return hard_swish(x);
    case 5: return leaky_relu(x, number(0));
    case 6: return clip(x, number(0), number(1));
    case 7: return hard_sigmoid(x, number(0), number(1));
    default: return x;
  }
}

Value import_fused_conv(Call& call) {
  const AttributeProto* const numbers = call.attribute("activation_params");
  return activated(call, plus(import_conv(call), call.optional(3)),
                   numbers != nullptr ? numbers->reals : std::vector<double>{});
}

Value import_fused_gemm(Call& call) {
  return activated(call, import_gemm(call), {call.real("activation_alpha", 0), call.real("activation_beta", 0)});
}

Value import_fused_matmul(Call& call) {
  const auto operand = [&](Value x, const std::string& side) {
    if (call.flag("transBatch" + side)) x = move_axis(x, 0, -2);
    return call.flag("trans" + side) && x.rank() > 1 ? swap_axes(x, -1, -2) : x;
  };
  return matmul(operand(call[0], "A"), operand(call[1], "B")) * call.real("alpha", 1);
}

Values import_skip_norm(Call& call) {
  const Value sum = plus(call[0] + call[1], call.optional(4));
  Values results = layer_norm(sum, call[2], call.optional(3), -1, call.real("epsilon", bert_epsilon));
  results.push_back(sum);
  return results;
}

Values import_skip_rms_norm(Call& call) {
  const Value sum = plus(call[0] + call[1], call.optional(3));
  return {rms_norm(sum, call[2], -1, call.real("epsilon", bert_epsilon)), {}, {}, sum};
}

Values import_embedding_norm(Call& call) {
  call.ignore({"mask_index_type"});
  const Value ids = call[0];
  Value sum =
      take(call[2], ids, 0) + (call.optional(8) ? take(call[3], call[8], 0) : narrow(call[3], 0, 0, ids.size(1)));
  if (call.optional(1)) sum = sum + take(call[4], call[1], 0);
  const Value lengths = call.optional(7) ? squeeze(reduce_sum(cast(equal(call[7], 1), Element::int32), {1}), {1})
                                         : zeros(call.graph, {Element::int32, {ids.size(0)}});
  return {layer_norm(sum, call[5], call[6], -1, call.real("epsilon", bert_epsilon))[0], lengths, sum};
}

Value import_integer_matmul(Call& call) {
  const Value sums = integer_matmul(call[0], call[1], call.optional(4), call.optional(5));
  return plus(cast(cast(sums, Element::float32) * cast(call[2] * call[3], Element::float32), call[2].element()),
              call.optional(6));
}

Value import_dynamic_matmul(Call& call) {
  const Values quantized = quantize_dynamically(call[0]);
  const Value sums = integer_matmul(quantized[0], call[1], quantized[2], call.optional(3));
  return plus(cast(sums, call[2].element()) * (quantized[1] * call[2]), call.optional(4));
}

int read_bits(Call& call) {
  const int64_t bits = call.integer("bits", 4);
  if (bits != 2 && bits != 4 && bits != 8) fail<Unsupported>("Sylvite lacks bits={}", bits);
  return static_cast<int>(bits);
}

/// `codes` has a block for each of the scales along its last axis. The last block may be short.
Value from_blocks(Value codes, Value scales, Value zero_points, const Dim& block) {
  const Dim& blocks = scales.size(-1);
  Shape after(codes.rank(), 0);
  after.back() = blocks * block - codes.size(-1);
  const Value cut = regroup(pad(codes, Shape(codes.rank(), 0), after, 0), codes.rank() - 1, 1, {blocks, block});
  const Value centred = cast(cut, scales.element()) - unsqueeze(cast(zero_points, scales.element()), {-1});
  return narrow(regroup(centred * unsqueeze(scales, {-1}), codes.rank() - 1, 2, {blocks * block}), -1, 0,
                codes.size(-1));
}

Value import_narrow_matmul(Call& call) {
  call.ignore({"accuracy_level"});  // It allows less precision than Sylvite keeps.
  call.only("weight_prepacked", 0);
  call.refuse_inputs(4, 5);
  const int bits = read_bits(call);
  const int64_t columns = call.integer("N");
  const Dim blocks = ceil_divide(call.integer("K"), call.integer("block_size"));
  check(call.graph, is_equal(call[0].size(-1), call.integer("K")), "the rows of its input do not have K elements");
  const Value bytes = reshape(call[1], {columns, blocks, floor_divide(Dim(call.integer("block_size")) * bits, 8)});
  Value zero = call.optional(3) ? reshape_with_rest(call[3], {columns, -1}) : scalar_like(call[2], 1 << (bits - 1));
  if (zero.element() == Element::uint8) zero = narrow(unpack_bits(zero, bits, false), 1, 0, blocks);
  return plus(block_matmul(call[0], {bytes, reshape(call[2], {columns, blocks}), zero, bits}), call.optional(5));
}

/// Bytes hold several codes each. Tensors of ONNX's own narrow types are already one code to an element.
Value import_block_gather(Call& call) {
  const int bits = read_bits(call);
  const int64_t axis = call[0].axis(call.integer("gather_axis", 0));
  if (call[0].axis(call.integer("quantize_axis", 1)) != call[0].rank() - 1 || axis == call[0].rank() - 1) {
    fail<Unsupported>("Sylvite lacks blocks on any axis but the last, and gathering along that");
  }
  const bool is_packed = call.data[0].bits == 0;
  const auto picked = [&](size_t position) {
    const Value rows = take(call[position], call[1], axis);
    return is_packed ? unpack_bits(rows, bits, false) : rows;
  };
  const Value scales = take(call[2], call[1], axis);
  const Value zero = call.optional(3) ? narrow(picked(3), -1, 0, scales.size(-1))
                                      : scalar_like(scales, is_packed ? 1 << (bits - 1) : 0);
  return from_blocks(picked(0), scales, zero, call.integer("block_size", 128));
}

}  // namespace

Operators fused_operators() {
  return {
      {"com.microsoft.Gelu", biased(gelu)},
      {"com.microsoft.BiasGelu", biased(gelu)},
      {"com.microsoft.FastGelu", biased(gelu_tanh)},
      {"com.microsoft.QuickGelu", [](Call& call) { return swish(call[0], call.real("alpha", 1.702)); }},
      {"com.microsoft.FusedConv", import_fused_conv},
      {"com.microsoft.FusedGemm", {import_fused_gemm, "The activations of `FusedConv`."}},
      {"com.microsoft.FusedMatMul", import_fused_matmul},
      {"com.microsoft.SkipLayerNormalization", import_skip_norm},
      {"com.microsoft.SkipSimplifiedLayerNormalization", {import_skip_rms_norm, "No outputs of statistics."}},
      {"com.microsoft.EmbedLayerNormalization", import_embedding_norm},
      {"com.microsoft.MatMulIntegerToFloat", import_integer_matmul},
      {"com.microsoft.DynamicQuantizeMatMul", import_dynamic_matmul},
      {"com.microsoft.MatMulNBits", {import_narrow_matmul, "2, 4 or 8 bits. No `g_idx` or prepacked weights."}},
      {"com.microsoft.GatherBlockQuantized",
       {import_block_gather, "Blocks along the last axis, and gathering along another."}},
  };
}

}  // namespace sylvite::onnx
