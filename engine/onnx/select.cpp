// ONNX's operators whose results have sizes that come from data.
#include "engine/ops/select.h"

#include "engine/ir/format.h"
#include "engine/onnx/operator.h"
#include "engine/ops/indexing.h"
#include "engine/ops/shape.h"

namespace sylvite::onnx {
namespace {

/// Without an axis, these operators work on the flattened tensor.
std::pair<Value, int64_t> tensor_and_axis(Call& call) {
  if (call.attribute("axis") == nullptr) return {flatten_all(call[0]), 0};
  return {call[0], call.integer("axis")};
}

Value import_compress(Call& call) {
  const auto [x, axis] = tensor_and_axis(call);
  return take(x, true_positions(cast(flatten_all(call[1]), Element::boolean)), axis);
}

Values import_unique(Call& call) {
  const auto [x, axis] = tensor_and_axis(call);
  const Unique found = unique_rows(flatten(move_axis(x, axis, 0), 1), call.flag("sorted", true));
  return {gather(x, found.first, axis), found.first, found.inverse, found.counts};
}

Value import_suppression(Call& call) {
  const Value scores = cast(call[1], Element::float32);
  if (scores.rank() != 3) fail("{} is not a score for each batch, class and box", scores.type());
  const Value boxes = expect_shape(call[0], {scores.size(0), scores.size(2), 4}, "the boxes");
  const auto setting = [&](size_t position, Element element) {
    return call.optional(position) ? cast(reshape(call[position], {}), element) : zeros(call.graph, {element, {}});
  };
  const Value is_candidate = call.optional(4) ? less(setting(4, scores.element()), scores) : equal(scores, scores);
  return suppress_overlaps(boxes, call.flag("center_point_box"), scores, is_candidate, setting(2, Element::int64),
                           setting(3, boxes.element()));
}

}  // namespace

Operators select_operators() {
  return {
      {"NonZero", [](Call& call) { return nonzero(call[0]); }},
      {"Compress", import_compress},
      {"Unique", import_unique},
      {"NonMaxSuppression", import_suppression},
  };
}

}  // namespace sylvite::onnx
