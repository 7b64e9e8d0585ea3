// Proves that a model's samples are independent, so that a server may run those of several clients in one call.
#pragma once

#include "engine/ir/graph.h"

namespace sylvite {

/// The axis along which each input and output holds its samples, one after another.
struct SampleAxes {
  /// Such an input must be the same for all samples, and such an output is.
  static constexpr int64_t none = -1;

  Ints inputs;
  Ints outputs;

  [[nodiscard]] bool is_proved() const { return !outputs.empty(); }
  friend bool operator==(const SampleAxes&, const SampleAxes&) = default;
};

/// Take calls with one or more samples each, whose other sizes and inputs agree, and join them along these axes. If the
/// joined call succeeds, then so does each of them, and its results are its part of the joined results.
/// Gives no axes if that cannot be proved for any symbolic size.
SampleAxes sample_axes(const Graph& graph);

}  // namespace sylvite
