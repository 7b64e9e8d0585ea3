// Attention and its relatives, over tensors that are [batch, heads, length, width].
#pragma once

#include "engine/ops/core.h"

namespace sylvite {

/// From [batch, length, heads * width], and back.
Value split_heads(Value x, int64_t heads);
Value merge_heads(Value x);

/// `past` is optional.
inline Value after_past(Value past, Value present) { return past ? concat({past, present}, 2) : present; }
/// Writes `update` into a cache whose first axis is the batch, at [batch, length] `positions` along another axis.
Value write_cache(Value cache, int64_t axis, Value positions, Value update);

struct Attention {
  Value bias{};                   ///< Optional, and added to the scores. Minus infinity hides a key.
  std::optional<double> scale{};  ///< By default, 1 / sqrt(width).
  double cap = 0;                 ///< If positive, tanh bounds the scores by it.
  std::optional<Element> softmax_type{};
  std::function<Value(Value)> on_scores{};   ///< Optional changes, before the softmax...
  std::function<Value(Value)> on_weights{};  ///< ...and after it.
};

struct Attended {
  Value output;
  /// The scores as they are multiplied, capped and biased, and then the weights.
  Values stages;
};

/// Neighbouring heads of the queries may share a head of the keys. A query that sees no key gives zeros.
Attended attend(Value queries, Value keys, Value values, const Attention& options);

/// Turns pairs among the first elements of each head, as many as there are angles. A pair is two neighbours, or else
/// two elements that are that many apart.
Value rotate_pairs(Value x, Value cosines, Value sines, bool neighbours);

/// For each token: the state, [batch, heads, key width, value width], decays, learns the token's key and value, and
/// answers its query. `decay` (a logarithm) and `rate` (for the delta rule) are optional.
/// Gives the answers, the last state, and every state as [length, ...].
Values linear_attention(Value queries, Value keys, Value values, Value state, Value decay, Value rate);

}  // namespace sylvite
