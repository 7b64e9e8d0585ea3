// Reshapes loop nests, together with the addresses that use their variables.
#pragma once

#include "engine/ir/indexing.h"

namespace sylvite {

struct Nest {
  LoopNames& names;
  std::vector<Dim*> dims;

  /// Replaces a loop with an outer one and an inner one of `factor` steps, which must divide its extent.
  void split(Loops& loops, size_t position, const Dim& factor);
  /// Splits loops whose variable is divided by a factor of their extent. Reshapes then cost no division.
  void remove_divisions(Loops& loops);
  /// Joins neighbours that every address walks as one, and drops loops of one step.
  void merge(Loops& loops);

 private:
  void replace(const Bindings& bindings);
  [[nodiscard]] std::optional<Dim> useful_factor(const Loop& loop) const;
};

}  // namespace sylvite
