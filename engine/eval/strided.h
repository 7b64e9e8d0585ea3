// Walks over tensors in memory along addresses that are linear in some loops.
#pragma once

#include <array>

#include "engine/ir/indexing.h"

namespace sylvite {

struct Strided {
  int64_t offset = 0;
  Ints strides;
};

/// `address` must be linear in the loops' variables, and have no other symbol.
Strided strided(const Dim& address, const Loops& loops);

/// Calls `visit` with the N addresses of each position, last loop fastest.
template <size_t N, typename Visit>
void walk(const Ints& extents, const std::array<Strided, N>& accesses, Visit visit) {
  const auto descend = [&](const auto& self, size_t level, std::array<int64_t, N> addresses) -> void {
    std::array<int64_t, N> steps{};
    for (size_t i = 0; i < N; ++i) steps[i] = accesses[i].strides[level];
    for (int64_t count = extents[level]; count > 0; --count) {
      if (level + 1 == extents.size()) {
        visit(addresses);
      } else {
        self(self, level + 1, addresses);
      }
      for (size_t i = 0; i < N; ++i) addresses[i] += steps[i];
    }
  };
  std::array<int64_t, N> start{};
  for (size_t i = 0; i < N; ++i) start[i] = accesses[i].offset;
  if (extents.empty()) return visit(start);
  descend(descend, 0, start);
}

/// Copies `from[source]` to `to[target]` at every position of the loops.
void copy_strided(const Loops& loops, const Tensor& to, const Dim& target, const Tensor& from, const Dim& source);

}  // namespace sylvite
