// What calibration records of a layer's activations, and the 8-bit coding that suits them.
#pragma once

#include "engine/ir/graph.h"

namespace sylvite {

/// Each is float32, with the activations' rank, and a number for each channel.
struct Ranges {
  Tensor lows, highs, means;
};

/// Adds parameters to the graph, and the nodes that keep them up to date. A negative axis makes all one channel.
void record_ranges(Value x, int64_t channel_axis, size_t layer);
/// Nothing if the layer never ran, or saw an infinity or a NaN.
std::optional<Ranges> recorded_ranges(const NamedTensors& parameters, size_t layer);

/// A byte stands for (byte - zero) * step.
struct Coding {
  Tensor steps;
  int64_t zero = 0;
};

/// `mixes_channels` if each result sums over them, so that their steps compete for the weights' bits.
Coding choose_coding(const Ranges& ranges, bool mixes_channels);

}  // namespace sylvite
