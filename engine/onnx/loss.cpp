// ONNX's losses.
#include "engine/onnx/operator.h"
#include "engine/ops/indexing.h"
#include "engine/ops/math.h"
#include "engine/ops/shape.h"

namespace sylvite::onnx {
namespace {

/// The classes are on axis 1.
Value negative_likelihood(Call& call, Value logarithms) {
  const Value labels = cast(call[1], Element::int64);
  const Value ignored = call.attribute("ignore_index") != nullptr
                            ? equal(labels, dim_value(call.graph, call.integer("ignore_index")))
                            : zeros(call.graph, {Element::boolean, labels.shape()});
  const Value classes = select(ignored, 0, labels);
  const size_t mode = call.choice("reduction", {"mean", "sum", "none"});
  return in_working_type(squeeze(take_along(logarithms, unsqueeze(classes, {1}), 1), {1}), [&](Value picked) {
    const Value weights = select(
        ignored, 0, call.optional(2) ? cast(take(call[2], classes, 0), picked.element()) : scalar_like(picked, 1));
    const Value losses = select(ignored, 0, -picked * weights);
    const auto total = [](Value x) { return reshape(reduce_sum(x, axis_range(0, x.rank())), {}); };
    return mode == 0 ? total(losses) / total(weights) : mode == 1 ? total(losses) : losses;
  });
}

Values import_cross_entropy(Call& call) {
  const Value logarithms = in_working_type(call[0], [](Value scores) { return log_softmax(scores, {1}); });
  return {negative_likelihood(call, logarithms), logarithms};
}

}  // namespace

Operators loss_operators() {
  return {
      {"NegativeLogLikelihoodLoss", [](Call& call) { return negative_likelihood(call, call[0]); }},
      {"SoftmaxCrossEntropyLoss", import_cross_entropy},
  };
}

}  // namespace sylvite::onnx
