// Chooses the order of each value's axes in memory. A product puts its columns, such as a convolution's output
// channels, innermost, and everything after it inherits that order, so no pass has to move transposes around.
#pragma once

#include "engine/ir/graph.h"

namespace sylvite {

class Layouts {
 public:
  explicit Layouts(const Graph& graph);

  /// The strides, in elements, that the value has when it is stored by itself.
  [[nodiscard]] Shape strides(Value value) const;
  /// The axes from the outermost to the innermost.
  [[nodiscard]] Ints order(Value value) const;
  /// The innermost axis that is longer than 1, or -1.
  [[nodiscard]] int64_t innermost_axis(Value value) const;

 private:
  /// Typical strides. Only their order matters, but a reshape needs their ratios to work out the order after it.
  using Paces = std::vector<double>;

  [[nodiscard]] Paces paces(Value value) const;
  [[nodiscard]] Value leader(const Node& node) const;
  [[nodiscard]] Paces after_reshape(const Node& node) const;
  [[nodiscard]] Paces after_contract(const Node& node) const;
  [[nodiscard]] Paces after(const Node& node) const;

  ValueMap<Paces> chosen_;  ///< Other values are row-major.
};

/// The number of elements that a shape typically has.
double typical_count(const Shape& shape);

}  // namespace sylvite
