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

Values import_batch_norm(Call& call) {
  call.ignore({"spatial"});  // Without it the statistics have more axes, which their shapes already say.
  const double epsilon = call.real("epsilon", default_epsilon);
  const double momentum = call.real("momentum", 0.9);
  if (call.opset < 14 ? call.output_count() == 1 : !call.flag("training_mode")) {
    return {batch_norm(call[0], call[1], call[2], call[3], call[4], epsilon)};
  }
  const Value x = cast(call[0], working_type(call[0].element()));
  Ints axes = axis_range(0, x.rank());
  std::erase(axes, 1);
  const Value mean = reduce_mean(x, axes);
  const Value variance = reduce_mean((x - mean) * (x - mean), axes);
  const auto running = [&](Value old, Value now) {
    return old * momentum + cast(flatten_all(now), old.element()) * (1 - momentum);
  };
  return {batch_norm(call[0], call[1], call[2], flatten_all(mean), flatten_all(variance), epsilon),
          running(call[3], mean), running(call[4], variance)};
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
      {"BatchNormalization", {import_batch_norm, "No `saved_mean` or `saved_var`."}},
      {"LayerNormalization", {import_layer_norm, stashes_float32}},
      {"InstanceNormalization",
       [](Call& call) { return instance_norm(call[0], call[1], call[2], call.real("epsilon", default_epsilon)); }},
      {"RMSNormalization", {import_rms_norm, stashes_float32}},
      {"SimplifiedLayerNormalization", {import_rms_norm, "onnxruntime's name for `RMSNormalization`."}},
      {"GroupNormalization", {import_group_norm, stashes_float32}},
      {"MeanVarianceNormalization", import_mean_variance_norm},
      {"LpNormalization", import_lp_norm},
      {"LRN", import_local_response_norm},
  };
}

}  // namespace sylvite::onnx
