// onnxruntime's own attention operators.
#include "engine/ir/format.h"
#include "engine/onnx/operator.h"
#include "engine/ops/attention.h"
#include "engine/ops/indexing.h"
#include "engine/ops/linear.h"
#include "engine/ops/math.h"
#include "engine/ops/shape.h"

namespace sylvite::onnx {
namespace {

std::optional<double> read_scale(Call& call) {
  const double scale = call.real("scale", 0);
  return scale != 0 ? std::optional(scale) : std::nullopt;
}

/// A mask is ones and zeros for each key or each pair, or else the keys' ends, and perhaps after them their starts.
Value unmasked(Value mask, const Dim& batch, const Dim& keys) {
  if (mask.rank() > 3) fail<Unsupported>("Sylvite lacks masks of {} axes", mask.rank());
  if (mask.rank() > 1) return unsqueeze(less(0, mask), mask.rank() == 2 ? Ints{1, 2} : Ints{1});
  const Value steps = cast(iota(mask.graph(), keys), mask.element());
  const auto column = [&](int64_t part) { return reshape(narrow(mask, 0, batch * part, batch), {batch, 1, 1, 1}); };
  if (mask.size(0) != batch * 2) return less(steps, reshape(mask, {batch, 1, 1, 1}));
  return logical_and(less(steps, column(0)), less_equal(column(1), steps));
}

/// What Attention and MultiHeadAttention share. The keys and the values include the past.
Value attend_masked(Call& call, const Values& heads, Value mask, Value bias) {
  const Value queries = heads[0];
  const Dim& keys = heads[1].size(2);
  const double hidden = call.real("mask_filter_value", -10000);
  const Value zero = scalar_like(queries, 0);
  if (mask) bias = select(unmasked(mask, queries.size(0), keys), zero, hidden) + (bias ? bias : zero);
  if (call.flag("unidirectional")) {
    const Value ahead = diagonal_numbers(call.graph, queries.size(2), keys);
    bias = select(less_equal(ahead, dim_value(call.graph, keys - queries.size(2))), bias ? bias : zero, -infinity);
  }
  return merge_heads(attend(queries, heads[1], heads[2], {.bias = bias, .scale = read_scale(call)}).output);
}

Values import_fused_attention(Call& call) {
  call.only("do_rotary", 0);
  call.only("past_present_share_buffer", 0);
  call.ignore({"rotary_embedding_dim"});
  const Value product = matmul(call[0], call[1]);
  Shape widths = call.dims("qkv_hidden_sizes");
  if (widths.empty()) widths.assign(3, floor_divide(product.size(-1), 3));
  Values heads = split(call.optional(2) ? product + call[2] : product, -1, widths);
  if (heads.size() != 3) fail("qkv_hidden_sizes must hold three sizes");
  for (Value& each : heads) each = split_heads(each, call.integer("num_heads"));
  for (int64_t i = 0; call.optional(4) && i < 2; ++i)
    heads[i + 1] = after_past(element_at(call[4], 0, i), heads[i + 1]);
  return {attend_masked(call, heads, call.optional(3), call.optional(5)),
          call.output_count() > 1 ? stack({heads[1], heads[2]}, 0) : Value{}};
}

Values import_multi_head(Call& call) {
  call.refuse_inputs(8);
  const int64_t count = call.integer("num_heads");
  Values heads;
  Dim start = 0;
  for (size_t i = 0; i < 3; ++i) {
    // Inputs that are left out lie side by side in the last one that is given.
    const size_t source = call.optional(i) ? i : call.optional(1) ? 1 : 0;
    Value x = call[source];
    if (x.rank() == 5) x = regroup(element_at(x, 3, static_cast<int64_t>(i - source)), 2, 2, {x.size(2) * x.size(4)});
    if (x.rank() == 3) {
      x = split_heads(call.optional(3) ? x + narrow(call[3], 0, start, x.size(2)) : x, count);
      start = start + x.size(1) * x.size(3);
    }
    heads.push_back(i == 0 ? x : after_past(call.optional(5 + i), x));
  }
  return {attend_masked(call, heads, call.optional(4), call.optional(5)), heads[1], heads[2]};
}

/// `positions` is [batch, length], and the tables have a row for each position.
Value rotated(Value x, Value positions, Value cosines, Value sines, bool neighbours) {
  const auto rows = [&](Value table) { return unsqueeze(take(table, positions, 0), {1}); };
  return rotate_pairs(x, rows(cosines), rows(sines), neighbours);
}

Value import_rotary(Call& call) {
  call.only("is_packed_batching", 0);
  call.ignore({"scale", "num_heads"});
  const Value x = call[0];
  const int64_t width = call.integer("rotary_embedding_dim", 0);
  const auto table = [&](size_t position) {
    return width > 0 ? narrow(call[position], 1, 0, width / 2) : call[position];
  };
  const int64_t stated_heads = call.integer("num_heads", 0);
  const Value heads =
      x.rank() == 4
          ? x
          : split_heads(x, stated_heads > 0 ? stated_heads : floor_divide(x.size(2), 2 * call[2].size(1)).value());
  // A lone position is that of the first token.
  const Value positions =
      call[1].rank() == 2 ? call[1] : unsqueeze(reshape(call[1], {}) + iota(call.graph, heads.size(2)), {0});
  const Value turned = rotated(heads, positions, table(2), table(3), call.flag("interleaved"));
  return x.rank() == 4 ? turned : merge_heads(turned);
}

Values import_grouped_query(Call& call) {
  call.refuse_inputs(11);
  call.only("qk_output", 0);
  if (call.integer("smooth_softmax", 0) == 1) fail<Unsupported>("Sylvite lacks smooth_softmax=1");
  const int64_t count = call.integer("num_heads");
  const int64_t shared = call.integer("kv_num_heads");
  if (count < 1 || shared < 1 || count > size_limit || shared > count) fail("{} heads cannot share {}", count, shared);
  Values heads = call.optional(1)
                     ? Values{split_heads(call[0], count), split_heads(call[1], shared), split_heads(call[2], shared)}
                     : split(split_heads(call[0], count + (2 * shared)), 1, {count, shared, shared});
  Graph& graph = call.graph;
  const Dim length = heads[0].size(2);
  const Dim total = call.size(6);
  // A first prompt starts at 0, however it is padded. Later tokens end where seqlens_k says.
  const Value ends = cast(reshape(call[5], {heads[0].size(0)}), Element::int64) + 1;
  const Value starts =
      select(dim_value(graph, is_equal(length, total), Element::boolean), 0, ends - dim_value(graph, length));
  const Value positions = unsqueeze(starts, {1}) + iota(graph, length);
  const bool neighbours = call.flag("rotary_interleaved");
  for (size_t i = 0; call.flag("do_rotary") && i < 2; ++i) {
    heads[i] = rotated(heads[i], call.optional(9) ? call[9] : positions, call[7], call[8], neighbours);
  }
  for (size_t i = 1; i < 3; ++i) {
    const Value past = call.optional(2 + i) ? call[2 + i] : narrow(heads[i], 2, 0, 0);
    const Value room = pad(past, Shape(4, 0), {0, 0, maximum(total - past.size(2), 0), 0}, 0);
    heads[i] = write_cache(room, 2, positions, heads[i]);
  }
  const Value steps = iota(graph, total);
  const Value behind = unsqueeze(positions, {1, 3}) - steps;
  Value visible = less(steps, unsqueeze(ends, {1, 2, 3}));
  if (call.flag("causal", true)) visible = logical_and(visible, less_equal(0, behind));
  if (const int64_t window = call.integer("local_window_size", -1); window >= 0) {
    visible = logical_and(visible, less(behind, dim_value(graph, window)));
  }
  const Value bias = select(visible, call.optional(10) ? call[10] : scalar_like(heads[0], 0), -infinity);
  const Attention options{.bias = bias, .scale = read_scale(call), .cap = call.real("softcap", 0)};
  const Value output = attend(heads[0], narrow(heads[1], 2, 0, total), narrow(heads[2], 2, 0, total), options).output;
  return {merge_heads(output), heads[1], heads[2]};
}

}  // namespace

Operators fused_attention_operators() {
  return {
      {"com.microsoft.Attention", {import_fused_attention, "No `do_rotary`, shared buffers or masks of four axes."}},
      {"com.microsoft.MultiHeadAttention", {import_multi_head, "No shared buffers, beams or `qk` output."}},
      {"com.microsoft.RotaryEmbedding", {import_rotary, "No `is_packed_batching`."}},
      {"com.microsoft.GroupQueryAttention",
       {import_grouped_query, "No sinks, quantised or sliding caches, norms of heads, or `qk_output`."}},
  };
}

}  // namespace sylvite::onnx
