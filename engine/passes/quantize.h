// Turns a model's products with constant weights into products of 8-bit integers.
#pragma once

#include <memory>

#include "engine/ir/graph.h"

namespace sylvite {

/// Runs a model on each calibration sample, and gives its parameters afterwards.
using Calibrate = std::function<NamedTensors(const Graph& probe)>;

struct Quantized {
  std::unique_ptr<Graph> graph;
  size_t layers = 0;
  /// The products that stay as they were: calibration never reached them, or saw an infinity or a NaN there.
  std::vector<std::string> left{};
};

/// The inputs and outputs keep their types. The probe is the float model, with parameters that record its activations.
Quantized quantize_model(const Graph& graph, const Calibrate& calibrate);

}  // namespace sylvite
