#include "engine/ops/attention.h"

#include "engine/ir/format.h"
#include "engine/ops/control.h"
#include "engine/ops/indexing.h"
#include "engine/ops/linear.h"
#include "engine/ops/math.h"
#include "engine/ops/shape.h"

namespace sylvite {
namespace {

/// `matmul` in which each head of `b` serves a run of the heads of `a`.
Value shared_matmul(Value a, Value b) {
  const Dim& heads = b.size(1);
  if (a.size(1) == heads) return matmul(a, b);
  const Value grouped = regroup(a, 1, 1, {heads, floor_divide(a.size(1), heads)});
  return regroup(matmul(grouped, unsqueeze(b, {2})), 1, 2, {a.size(1)});
}

Value with_heads(Value x, const Dim& heads) { return repeat_each(x, 1, floor_divide(heads, x.size(1))); }

}  // namespace

Value split_heads(Value x, int64_t heads) {
  if (x.rank() != 3 || heads < 1) fail("cannot split {} into {}", x.type(), counted(heads, "head"));
  return swap_axes(regroup(x, 2, 1, {heads, floor_divide(x.size(2), heads)}), 1, 2);
}

Value merge_heads(Value x) { return regroup(swap_axes(x, 1, 2), 2, 2, {x.size(1) * x.size(3)}); }

Value write_cache(Value cache, int64_t axis, Value positions, Value update) {
  return move_axis(put(move_axis(cache, axis, 1), rows_along(positions, 1), move_axis(update, axis, 1)), 1, axis);
}

Attended attend(Value queries, Value keys, Value values, const Attention& options) {
  if (queries.rank() != 4 || keys.rank() != 4 || values.rank() != 4) {
    fail("attention does not take {}", joined(types_of({queries, keys, values})));
  }
  const Element element = queries.element();
  const Element wide = working_type(element);
  const Value products = shared_matmul(cast(queries, wide), swap_axes(cast(keys, wide), 2, 3));
  const Value scores =
      options.scale ? products * *options.scale : products / sqrt(dim_value(keys.graph(), keys.size(3), wide));
  const Value capped = options.cap > 0 ? tanh(scores / options.cap) * options.cap : scores;
  const Value biased = options.bias ? capped + broadcast(cast(options.bias, wide), scores.shape()) : capped;
  const Element stated = options.softmax_type.value_or(wide);
  const auto changed = [&](const std::function<Value(Value)>& change, Value x) {
    return change ? expect_shape(change(cast(x, stated)), x.shape(), "the changed scores") : x;
  };
  const Value plain = softmax(cast(changed(options.on_scores, biased), working_type(stated)), {-1});
  Value weights = cast(changed(options.on_weights, plain), wide);
  if (options.bias) weights = select(equal(reduce_max(options.bias, {-1}), -infinity), 0, weights);
  return {cast(shared_matmul(weights, cast(values, wide)), element),
          {cast(scores, element), cast(capped, element), cast(biased, element), cast(weights, element)}};
}

Value rotate_pairs(Value x, Value cosines, Value sines, bool neighbours) {
  return composite("Rotate", {x, cosines, sines}, [&] {
    const Dim& pairs = cosines.size(-1);
    const int64_t step = neighbours ? 2 : 1;
    const Value first = narrow(x, -1, 0, pairs, step);
    const Value second = narrow(x, -1, neighbours ? 1 : pairs, pairs, step);
    const Value turned =
        stack({first * cosines - second * sines, first * sines + second * cosines}, neighbours ? 4 : 3);
    return concat({regroup(turned, 3, 2, {2 * pairs}), narrow(x, -1, 2 * pairs, x.size(-1) - 2 * pairs)}, -1);
  });
}

Values linear_attention(Value queries, Value keys, Value values, Value state, Value decay, Value rate) {
  const Dim& heads = state.size(1);
  keys = with_heads(keys, heads);
  if (proves_at_most(queries.size(1), heads)) queries = with_heads(queries, heads);
  const auto token = [&](const Dim& trip, const Values& carried) -> Values {
    const auto row = [&](Value x) { return slice_at(x, 2, trip); };
    const Value decayed = decay ? carried[0] * swap_axes(exp(row(decay)), 2, 3) : carried[0];
    const Value lesson = rate ? row(rate) * (row(values) - matmul(row(keys), decayed)) : row(values);
    const Value next = decayed + swap_axes(row(keys), 2, 3) * lesson;
    return {next, squeeze(shared_matmul(row(queries), next), {2}), next};
  };
  const Values results = repeat(state.graph(), queries.size(2), {state}, token);
  return {move_axis(results[1], 0, 2), results[0], results[2]};
}

}  // namespace sylvite
