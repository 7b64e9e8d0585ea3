// What an ONNX name stands for. The graph has only tensors, so sequences and narrow integers exist only here.
#pragma once

#include "engine/ir/graph.h"

namespace sylvite::onnx {

struct Datum {
  enum class Kind : uint8_t {
    tensor,  ///< One part, which is no value if it was left out.
    list,    ///< A sequence whose length is known when compiling: a part for each item.
    packed,  ///< Any other sequence: a vector of all its items' elements, and a matrix of their shapes.
  };

  Datum(Value value = {}) : parts{value} {}  // NOLINT(misc-explicit-constructor): nearly all data are tensors.
  Datum(Kind form, Values values) : kind(form), parts(std::move(values)) {}

  /// An error for a sequence.
  [[nodiscard]] Value tensor() const;

  Kind kind = Kind::tensor;
  Values parts;
  int bits = 0;  ///< If not zero, the tensor is 8 bits wide and stands for integers of this many.
};

using Data = std::vector<Datum>;

Values tensors_of(const Data& data);

/// A sequence in packed form. Its items must have this element type and rank.
Datum packed(Graph& graph, const Datum& sequence, Element element, int64_t rank);
/// The element type and the rank of a sequence's items, unless it is known to be empty.
std::optional<std::pair<Element, int64_t>> item_form(const Datum& sequence);

}  // namespace sylvite::onnx
