#include "engine/ops/recurrent.h"

#include "engine/ir/format.h"
#include "engine/ops/control.h"
#include "engine/ops/linear.h"
#include "engine/ops/math.h"
#include "engine/ops/shape.h"

namespace sylvite {
namespace {

Value affine(Value x, Value weights, Value bias) {
  const Value y = matmul(x, swap_axes(weights, 0, 1));
  return bias ? y + bias : y;
}

/// The state after one step. `from_input` is the input's share of the gates.
struct Step {
  const Recurrence& layer;
  Value from_input;
  const Values& state;

  /// The part of `all` that belongs to `count` gates from `first` on.
  [[nodiscard]] Value gate(Value all, int64_t first, int64_t count = 1, int64_t axis = -1) const {
    const Dim& hidden = layer.hidden_weights.size(1);
    return all ? narrow(all, axis, hidden * first, hidden * count) : all;
  }

  [[nodiscard]] Value activate(size_t which, Value x) const {
    return layer.activations.at(which)(layer.clip ? clip(x, -*layer.clip, *layer.clip) : x);
  }

  [[nodiscard]] Value from_hidden(Value hidden, int64_t first, int64_t count) const {
    return affine(hidden, gate(layer.hidden_weights, first, count, 0), gate(layer.hidden_bias, first, count));
  }

  [[nodiscard]] Values gru() const {
    const Value products = from_hidden(state[0], 0, layer.reset_after_product ? 3 : 2);
    const Value update = activate(0, gate(from_input, 0) + gate(products, 0));
    const Value reset = activate(0, gate(from_input, 1) + gate(products, 1));
    const Value memory = layer.reset_after_product ? reset * gate(products, 2) : from_hidden(reset * state[0], 2, 1);
    return {(1 - update) * activate(1, gate(from_input, 2) + memory) + update * state[0]};
  }

  [[nodiscard]] Values lstm() const {
    const Value gates = from_input + from_hidden(state[0], 0, 4);
    const auto open = [&](int64_t which, Value cell) {
      const Value sum = gate(gates, which);
      return activate(0, layer.peepholes ? sum + gate(layer.peepholes, which) * cell : sum);
    };
    const Value input = open(0, state[1]);
    const Value kept = (layer.couple_forget ? 1 - input : open(2, state[1])) * state[1];
    const Value cell = kept + input * activate(1, gate(gates, 3));
    const Value output = open(1, cell);
    return {output * layer.activations.at(2)(cell), cell};
  }

  [[nodiscard]] Values next() const {
    if (layer.cell == Cell::plain) return {activate(0, from_input + from_hidden(state[0], 0, 1))};
    return layer.cell == Cell::gru ? gru() : lstm();
  }
};

Values run_layer(Value x, const Recurrence& layer) {
  if (x.rank() != 3) fail("a recurrent layer takes [steps, batch, features], not {}", bracketed(x.shape()));
  Graph& graph = x.graph();
  const Dim& steps = x.size(0);
  const Dim& hidden = layer.hidden_weights.size(-1);
  const Type state_type{x.element(), {x.size(1), hidden}};
  expect_shape(layer.hidden_weights, {hidden * gate_count(layer.cell), hidden}, "the recurrent weights");
  expect_shape(layer.input_weights, {hidden * gate_count(layer.cell), layer.input_weights.size(-1)}, "the weights");
  Values initial = layer.initial;
  initial.resize(layer.cell == Cell::lstm ? 2 : 1);
  for (Value& state : initial) {
    state = state ? expect_shape(state, state_type.shape, "the initial state") : zeros(graph, state_type);
  }
  const Value lengths =
      layer.lengths ? unsqueeze(expect_shape(layer.lengths, {x.size(1)}, "the lengths"), {1}) : Value{};

  const Value from_inputs = affine(x, layer.input_weights, layer.input_bias);
  Values results = repeat(graph, steps, initial, [&](const Dim& trip, const Values& state) {
    const Dim time = layer.reverse ? steps - 1 - trip : trip;
    Values next = Step{layer, element_at(from_inputs, 0, time), state}.next();
    next.push_back(next[0]);
    if (lengths) {
      const Value live = less(dim_value(graph, time, lengths.element()), lengths);
      for (size_t i = 0; i < state.size(); ++i) next[i] = select(live, next[i], state[i]);
      next.back() = select(live, next.back(), 0);
    }
    return next;
  });
  results.insert(results.begin(), layer.reverse ? flip(results.back(), {0}) : results.back());
  results.pop_back();
  return results;
}

}  // namespace

Values recurrent(Value x, const Recurrence& layer) {
  static constexpr std::array names{"RNN", "GRU", "LSTM"};
  return composite_values(names.at(static_cast<size_t>(layer.cell)), {x, layer.input_weights, layer.hidden_weights},
                          [&] { return run_layer(x, layer); });
}

}  // namespace sylvite
