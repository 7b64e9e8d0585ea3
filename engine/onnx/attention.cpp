// ONNX's operators for language models.
#include "engine/ops/attention.h"

#include "engine/ir/format.h"
#include "engine/onnx/operator.h"
#include "engine/ops/indexing.h"
#include "engine/ops/linear.h"
#include "engine/ops/math.h"
#include "engine/ops/shape.h"
#include "engine/ops/window.h"

namespace sylvite::onnx {
namespace {

/// An input of rank 3 has its heads side by side.
Value by_head(Call& call, size_t position, std::string_view heads) {
  call.ignore({heads});
  return call[position].rank() == 3 ? split_heads(call[position], call.integer(heads)) : call[position];
}

/// Which keys each query may see by their positions, if that is limited.
Value visible_keys(Call& call, const Dim& queries, const Dim& keys) {
  Graph& graph = call.graph;
  const Value lengths = call.optional(6) ? reshape(call[6], {call[0].size(0), 1, 1, 1}) : Value{};
  const Value offset = lengths && !call.optional(4) ? lengths - dim_value(graph, queries)
                                                    : dim_value(graph, call.optional(4) ? call[4].size(2) : 0);
  const Value ahead = diagonal_numbers(graph, queries, keys) - offset;
  Value visible = lengths ? less(iota(graph, keys), lengths) : Value{};
  const auto limit = [&](Value distance, int64_t most) {
    const Value within = less_equal(distance, dim_value(graph, most));
    if (most >= 0) visible = visible ? logical_and(visible, within) : within;
  };
  limit(ahead, call.flag("is_causal") ? 0 : -1);
  limit(ahead, call.integer("right_window_size", -1));
  limit(-ahead, call.integer("left_window_size", -1));
  return visible;
}

Value attention_bias(Call& call, Value queries, Value keys) {
  const Value zero = scalar_like(queries, 0);
  Value bias = call.optional(3);
  if (bias) {
    bias = with_rank(bias.element() == Element::boolean ? select(bias, zero, -infinity) : bias, 4);
    bias = pad(bias, Shape(4, 0), {0, 0, 0, keys.size(2) - bias.size(3)}, -infinity);
  }
  const Value visible = visible_keys(call, queries.size(2), keys.size(2));
  return visible ? select(visible, bias ? bias : zero, -infinity) : bias;
}

Values import_attention(Call& call) {
  const Value queries = by_head(call, 0, "q_num_heads");
  const Value keys = after_past(call.optional(4), by_head(call, 1, "kv_num_heads"));
  const Value values = after_past(call.optional(5), by_head(call, 2, "kv_num_heads"));
  Attention options{.bias = attention_bias(call, queries, keys), .cap = call.real("softcap", 0)};
  if (call.attribute("scale") != nullptr) options.scale = call.real("scale", 1);
  options.softmax_type = call.element("softmax_precision", queries.element());
  const auto [output, stages] = attend(queries, keys, values, options);
  const int64_t stage = call.integer("qk_matmul_output_mode", 0);
  if (stage < 0 || stage >= std::ssize(stages)) fail("there is no qk_matmul_output_mode={}", stage);
  return {call[0].rank() == 3 ? merge_heads(output) : output, keys, values, stages[stage]};
}

Value import_flexible_attention(Call& call) {
  const auto change = [&](std::string_view name) -> std::function<Value(Value)> {
    if (call.attribute(name) == nullptr) return {};
    return [&call, name](Value x) {
      const Values results = tensors_of(call.subgraph(name, {x}));
      if (results.size() != 1) fail("{} must give one tensor", name);
      return results[0];
    };
  };
  Attention options{.softmax_type = call.element("softmax_precision", working_type(call[0].element())),
                    .on_scores = change("score_mod"),
                    .on_weights = change("prob_mod")};
  if (call.attribute("scale") != nullptr) options.scale = call.real("scale", 1);
  return attend(call[0], call[1], call[2], options).output;
}

Value import_rotary_embedding(Call& call) {
  const Value x = by_head(call, 0, "num_heads");
  if (x.rank() != 4) fail("{} is not a batch of heads", x.type());
  const int64_t width = call.integer("rotary_embedding_dim", 0);
  const auto table = [&](size_t position) {
    const Value rows = call.optional(3) ? take(call[position], call[3], 0) : call[position];
    const Shape shape{rows.size(0), rows.size(1), floor_divide(width == 0 ? x.size(3) : width, 2)};
    return unsqueeze(expect_shape(rows, shape, "a table of sines or cosines"), {1});
  };
  const Value turned = rotate_pairs(x, table(1), table(2), call.flag("interleaved"));
  return call[0].rank() == 3 ? merge_heads(turned) : turned;
}

Values import_linear_attention(Call& call) {
  call.ignore({"chunk_size"});  // It is a hint.
  const size_t rule = call.choice("update_rule", {"gated_delta", "gated", "delta", "linear"});
  const auto input = [&](size_t position, int64_t heads) {
    return split_heads(cast(call[position], Element::float32), heads);
  };
  const int64_t key_heads = call.integer("kv_num_heads");
  const int64_t heads = call.integer("v_num_heads", 0) == 0 ? key_heads : call.integer("v_num_heads");
  const Value queries = input(0, call.integer("q_num_heads"));
  const Value values = input(2, heads);
  const Shape shape{queries.size(0), heads, queries.size(3), values.size(3)};
  const Value state =
      call.optional(3) ? expect_shape(call[3], shape, "past_state") : zeros(call.graph, {call[0].element(), shape});
  const Value decay = rule < 2 ? input(4, heads) : Value{};
  const Value rate = rule % 2 == 0 ? input(5, call[5].size(-1).value()) : Value{};
  const Values results =
      linear_attention(queries, input(1, key_heads), values, cast(state, Element::float32), decay, rate);
  const double scale = call.real("scale", 0);
  const Value output =
      scale != 0 ? results[0] * scale : results[0] / sqrt(dim_value(call.graph, queries.size(3), Element::float32));
  return {cast(merge_heads(output), call[0].element()), cast(results[1], state.element()),
          cast(swap_axes(results[2], 0, 1), state.element())};
}

Values import_causal_conv(Call& call) {
  const Value x = call[0];
  const int64_t dilation = call.integer("dilation", 1);
  const Shape shape{x.size(0), x.size(1), (call[1].size(2) - 1) * dilation};
  const Value past =
      call.optional(3) ? expect_shape(call[3], shape, "past_state") : zeros(call.graph, {x.element(), shape});
  const Value whole = concat({past, x}, 2);
  const bool activates = call.choice("activation", {"none", "silu", "swish"}) > 0;
  const auto convolve = [&](Value wide) {
    const Value bias = call.optional(2) ? cast(call[2], wide.element()) : Value{};
    const Value y = conv(wide, cast(call[1], wide.element()), bias, {.dilations = {dilation}}, call[1].size(0).value());
    return activates ? swish(y, 1) : y;
  };
  return {x.size(2) == 0 ? x : in_working_type(whole, convolve), narrow(whole, 2, x.size(2), shape[2])};
}

Value import_grouped_matmul(Call& call) {
  const Value weights = take(call.flag("transB") ? swap_axes(call[1], 1, 2) : call[1], call[2], 0);
  const Value products = squeeze(matmul(unsqueeze(call[0], {1, 2}), weights), {2});
  return call.optional(3) ? products + take(call[3], call[2], 0) : products;
}

}  // namespace

Operators attention_operators() {
  return {
      {"Attention", import_attention},
      {"ai.onnx.preview.FlexAttention", import_flexible_attention},
      {"RotaryEmbedding", import_rotary_embedding},
      {"LinearAttention", import_linear_attention},
      {"CausalConvWithState", import_causal_conv},
      {"GroupedMatMul", import_grouped_matmul},
  };
}

}  // namespace sylvite::onnx
