// How data leave a branch, or go from one trip of a loop to the next. A region's results have one shape, so a tensor
// whose shape varies goes over a stack, and only its sizes are results.
#pragma once

#include "engine/onnx/datum.h"

namespace sylvite::onnx {

/// No one channel can take both data.
class RanksDiffer : public Unsupported {
 public:
  using Unsupported::Unsupported;
  Value condition;  ///< That chooses between them, if they come from branches.
};

class Channel {
 public:
  /// Fits exactly these data.
  Channel(Graph& graph, const Data& first);

  /// Makes it fit others too. Gives whether that changed it.
  bool admit(const Data& others);
  /// The values that the region must give.
  [[nodiscard]] Values send(const Data& data) const;
  /// The data, from what `send` gave.
  [[nodiscard]] Data receive(std::span<const Value> values) const;

 private:
  struct Part {
    Type type;
    std::set<int64_t> varying{};  ///< Axes.
    std::string stack{};
  };
  struct Lane {
    Datum::Kind kind;
    std::optional<std::pair<Element, int64_t>> form{};  ///< Of a sequence's items.
    std::vector<Part> parts{};
  };

  bool admit(Part& part, const Type& type);
  bool admit(Lane& lane, const Datum& datum);

  Graph& graph_;
  std::vector<Lane> lanes_;
};

}  // namespace sylvite::onnx
