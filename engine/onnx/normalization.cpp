// ONNX's normalisation layers.
#include "engine/ops/normalization.h"

#include "engine/ir/format.h"
#include "engine/onnx/operator.h"
#include "engine/ops/math.h"
#include "engine/ops/shape.h"
#include "engine/ops/window.h"

namespace sylvite::onnx {
namespace {

constexpr double default_epsilon = 1e-5;

Value import_batch_norm(Call& call) {
  // Without `spatial` the statistics have more axes, which their shapes already say.
  call.ignore({"momentum", "spatial"});
  call.only("training_mode", 0);
  if (call.output_count() > 1) fail<Unsupported>("Sylvite lacks training_mode, which the extra outputs ask for");
  return batch_norm(call[0], call[1], call[2], call[3], call[4], call.real("epsilon", default_epsilon));
}

Values import_layer_norm(Call& call) {
  call.only("stash_type", static_cast<int64_t>(Element::float32));
  Values results =
      layer_norm(call[0], call[1], call.optional(2), call.integer("axis", -1), call.real("epsilon", default_epsilon));
  return {results[0], cast(results[1], Element::float32), cast(results[2], Element::float32)};
}

Value import_rms_norm(Call& call) {
  call.only("stash_type", static_cast<int64_t>(Element::float32));
  return rms_norm(call[0], call[1], call.integer("axis", -1), call.real("epsilon", default_epsilon));
}

Value import_group_norm(Call& call) {
  call.only("stash_type", static_cast<int64_t>(Element::float32));
  const int64_t groups = call.integer("num_groups");
  // Before opset 21 there is a scale and a bias for each group.
  const Dim copies = call.opset < 21 ? floor_divide(call[0].size(1), groups) : 1;
  return group_norm(call[0], repeat_each(call[1], 0, copies), repeat_each(call[2], 0, copies), groups,
                    call.real("epsilon", default_epsilon));
}

Value import_mean_variance_norm(Call& call) {
  Ints axes = call.attribute("axes") != nullptr ? call.integers("axes") : Ints{0, 2, 3};
  if (axes.empty()) axes = axis_range(0, call[0].rank());
  return in_working_type(call[0], [&](Value x) {
    const Value centred = x - reduce_mean(x, axes);
    return centred / (sqrt(reduce_mean(centred * centred, axes)) + call.real("epsilon", 1e-9));
  });
}

Value import_lp_norm(Call& call) {
  const int64_t p = call.integer("p", 2);
  if (p != 1 && p != 2) fail("p is 1 or 2, not {}", p);
  const Ints axes{call.integer("axis", -1)};
  return in_working_type(call[0], [&](Value x) {
    const Value norm = p == 1 ? reduce_sum(abs(x), axes) : sqrt(reduce_sum(x * x, axes));
    return select(equal(norm, 0), 0, x / norm);
  });
}

Value import_local_response_norm(Call& call) {
  const int64_t size = call.integer("size");
  if (call[0].rank() < 2) fail("{} has no channels", call[0].type());
  return in_working_type(call[0], [&](Value x) {
    // The channels become a spatial axis.
    const Value squares = unsqueeze(x * x, {1});
    Shape kernel(x.rank() - 1, 1);
    kernel.at(0) = size;
    const Value sums = squeeze(sum_pool(squares, kernel, {.padding = Padding::same_upper}), {1});
    const Value base = sums * (call.real("alpha", 1e-4) / static_cast<double>(size)) + call.real("bias", 1);
    return x / map(Function::power, {base, call.real("beta", 0.75)});
  });
}

}  // namespace

Operators normalization_operators() {
  return {
      {"BatchNormalization", import_batch_norm},
      {"LayerNormalization", import_layer_norm},
      {"InstanceNormalization",
       [](Call& call) { return instance_norm(call[0], call[1], call[2], call.real("epsilon", default_epsilon)); }},
      {"RMSNormalization", import_rms_norm},
      {"GroupNormalization", import_group_norm},
      {"MeanVarianceNormalization", import_mean_variance_norm},
      {"LpNormalization", import_lp_norm},
      {"LRN", import_local_response_norm},
  };
}

}  // namespace sylvite::onnx
