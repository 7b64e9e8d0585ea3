// A kernel while it is being worked out, in terms of the graph's own symbols and buffers.
#pragma once

#include "engine/plan/fusion.h"
#include "engine/plan/nest.h"
#include "engine/plan/plan.h"

namespace sylvite {

/// Where a stored value's elements are.
struct Placement {
  Pointer base;
  Shape strides;  ///< In elements.
  friend bool operator==(const Placement&, const Placement&) = default;
};

/// What a draft loads from or stores to. A constant has no place yet, since the kernel may want it packed.
struct Memory {
  Pointer pointer{};
  Tensor constant{};
};

struct Draft {
  Kernel kernel;
  std::vector<Memory> memories;  ///< By `Term::buffer`.
  std::vector<std::string> origins;
  LoopNames names;

  size_t add(Term term);
  /// Adds a load or a store with a memory of its own.
  size_t access(Term term, Memory memory);
  /// For reshaping any of the kernel's loops.
  Nest nest();
};

/// The stored values and their places.
struct Storage {
  ValueSet stored;
  ValueMap<Placement> placements;
};

/// The kernel that writes `value` to `target`. With `compute`, it computes even a stored value; else it loads one.
Draft draft_store(const Storage& storage, Value value, const Placement& target, bool compute);
/// The kernel that applies a scatter's updates to `target`, which holds its data.
Draft draft_scatter(const Storage& storage, const Node& node, const Placement& target);

}  // namespace sylvite
