// What calibration records of a layer's activations, and the integer coding that suits them.
#pragma once

#include "engine/ir/graph.h"

namespace sylvite {

/// Each is float32, with the activations' rank, and a number for each channel.
struct Ranges {
  Tensor lows, highs, means;
  double count;  ///< Of the numbers that each channel had.
};

/// Adds parameters to the graph, and the nodes that keep them up to date. A negative axis makes all one channel.
void record_ranges(Value x, int64_t channel_axis, size_t layer);
/// Nothing if the layer never ran, or saw an infinity or a NaN.
std::optional<Ranges> recorded_ranges(const NamedTensors& parameters, size_t layer);

/// A code stands for (code - zero) * step.
struct Coding {
  Tensor steps;
  Scalar zero;  ///< Its type is the codes'.
};

/// `mixes_channels` if each result sums over them, so that their steps compete for the weights' bits. Each result is a
/// sum of `depth` products.
Coding choose_coding(const Ranges& ranges, bool mixes_channels, double depth);

}  // namespace sylvite
