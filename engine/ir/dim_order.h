// Interval arithmetic on Dim, shared by its two source files.
#pragma once

#include "engine/ir/dim.h"

namespace sylvite {

/// Doubles, because products of bounds overflow any integer, and only small bounds need to be exact.
struct Interval {
  double low, high;
};

Interval bounds(const Dim& dim);
Interval bounds(Dim::Kind kind, Interval a, Interval b);

inline constexpr auto in_text_order = [](const auto& a, const auto& b) { return a->text < b->text; };

}  // namespace sylvite
