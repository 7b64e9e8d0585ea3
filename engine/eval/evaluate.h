// The reference evaluator: slow, simple, and the definition of what a graph computes. It also folds constants.
#pragma once

#include "engine/ir/graph.h"

namespace sylvite {

/// Runs graphs, and keeps their parameters from call to call.
class Evaluator {
 public:
  explicit Evaluator(const Graph& graph);
  /// A call that fails leaves the parameters as they were.
  NamedTensors run(const NamedTensors& inputs);
  void reset();

  NamedTensors state;

 private:
  const Graph& graph_;
};

inline NamedTensors evaluate(const Graph& graph, const NamedTensors& inputs) { return Evaluator(graph).run(inputs); }

/// The tensors in the order of `names`; an error that lists them if one is missing or unknown.
std::vector<Tensor> in_order(const std::vector<std::string>& names, const NamedTensors& inputs);

}  // namespace sylvite
