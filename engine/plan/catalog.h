// The plan's kernels, weights and buffers, with each kernel and each weight entered once.
#pragma once

#include <unordered_map>

#include "engine/plan/half_weights.h"

namespace sylvite {

/// An error if a tensor is known to be over the limit.
void check_bytes(const Dim& bytes);

class Catalog {
 public:
  Catalog(Plan& plan, const Machine& machine, const Graph& graph);

  Pointer allocate(const Dim& bytes);
  Pointer weight(const Tensor& tensor);
  /// Finishes a draft, and appends the steps that run it.
  void launch(Draft draft, Steps& steps);

 private:
  Step step_for(Guarded guarded);

  Plan& plan_;
  const Machine& machine_;
  bool is_large_;
  std::unordered_map<std::string, size_t> kernels_;
  std::unordered_multimap<size_t, size_t> weights_by_hash_;
};

}  // namespace sylvite
