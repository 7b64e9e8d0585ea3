// One direction of a recurrent layer. Gates are in ONNX's order: i, o, f, c for an LSTM and z, r, h for a GRU.
#pragma once

#include "engine/ops/core.h"

namespace sylvite {

using Activation = std::function<Value(Value)>;

enum class Cell : uint8_t { plain, gru, lstm };

struct Recurrence {
  Cell cell = Cell::plain;
  Value input_weights{};   ///< [gates * hidden, features]
  Value hidden_weights{};  ///< [gates * hidden, hidden]
  // The other values are optional.
  Value input_bias{};
  Value hidden_bias{};
  Value lengths{};    ///< [batch]. Steps past a sample's length give zeros and leave its state alone.
  Values initial{};   ///< The hidden state and, for an LSTM, the cell state: [batch, hidden].
  Value peepholes{};  ///< [3 * hidden]
  /// One for a plain cell, two for a GRU (gates, candidate), three for an LSTM (gates, candidate, output).
  std::vector<Activation> activations{};
  bool reverse = false;
  bool reset_after_product = false;  ///< For a GRU.
  bool couple_forget = false;        ///< For an LSTM: forget = 1 - input.
  std::optional<double> clip{};      ///< Bounds what goes into the gates' and the candidate's activations.
};

constexpr int64_t gate_count(Cell cell) { return cell == Cell::lstm ? 4 : cell == Cell::gru ? 3 : 1; }

/// `x` is [steps, batch, features]. Gives the hidden state of every step, then the last states.
Values recurrent(Value x, const Recurrence& layer);

}  // namespace sylvite
