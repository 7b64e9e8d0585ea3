#include "engine/plan/interleave.h"

#include "engine/runtime/interleave.h"

namespace sylvite {

bool share_weights(const Plan& plain, Plan& relaxed) {
  if (plain.weights.size() != relaxed.weights.size()) return false;
  for (size_t i = 0; i < plain.weights.size(); ++i) {
    const std::string_view wanted = relaxed.weights[i].characters();
    const auto gives_it = [&](int64_t panel) {
      const Tensor copy = plain.weights[i].copy();
      sylvite_interleave(copy.address(0), copy.bytes().size(), panel);
      return copy.characters() == wanted;
    };
    if (plain.weights[i].characters() == wanted) continue;
    const int64_t panel = gives_it(wasm_machine.panel) ? wasm_machine.panel : wasm_machine.lanes;
    if (panel != wasm_machine.panel && !gives_it(panel)) return false;
    relaxed.interleaved[i] = panel;
  }
  return !relaxed.interleaved.empty();
}

}  // namespace sylvite
