// ONNX's operators that draw random numbers.
#include "engine/ops/random.h"

#include <bit>

#include "engine/ir/format.h"
#include "engine/onnx/operator.h"
#include "engine/ops/fold.h"
#include "engine/ops/math.h"
#include "engine/ops/order.h"
#include "engine/ops/shape.h"

namespace sylvite::onnx {
namespace {

uint32_t seed_of(Call& call) { return std::bit_cast<uint32_t>(static_cast<float>(call.real("seed", 0))); }

Value uniform(Call& call, const Type& type) {
  const double low = call.real("low", 0);
  const Value unit = cast(random_uniform(call.graph, type.shape, seed_of(call)), working_type(type.element));
  return cast(unit * (call.real("high", 1) - low) + low, type.element);
}

Value normal(Call& call, const Type& type) {
  const Value standard = cast(random_normal(call.graph, type.shape, seed_of(call)), working_type(type.element));
  return cast(standard * call.real("scale", 1) + call.real("mean", 0), type.element);
}

Type stated_type(Call& call) { return {call.element("dtype", Element::float32), call.dims("shape")}; }
Type type_like(Call& call) { return {call.element("dtype", call[0].element()), call[0].shape()}; }

Value import_bernoulli(Call& call) {
  const Value unit = random_uniform(call.graph, call[0].shape(), seed_of(call));
  return cast(less(unit, cast(call[0], Element::float32)), type_like(call).element);
}

/// A sample is the number of classes whose running total of probability lies at or below a uniform draw.
Value import_multinomial(Call& call) {
  if (call[0].rank() != 2) fail("{} is not a matrix", call[0].type());
  const Value totals = cumulative(Function::add, softmax(cast(call[0], Element::float32), {1}), 1);
  const Value unit = random_uniform(call.graph, {call[0].size(0), call.integer("sample_size", 1), 1}, seed_of(call));
  const Value is_below = less_equal(unsqueeze(totals, {1}), unit * unsqueeze(reduce_max(totals, {1}), {1}));
  return squeeze(reduce_sum(cast(is_below, call.element("dtype", Element::int32)), {2}), {2});
}

Values import_dropout(Call& call) {
  const Value x = call[0];
  call.ignore({"ratio"});  // Before opset 12 there is no training.
  const auto seed = static_cast<uint32_t>(call.integer("seed", 0));
  if (!call.optional(2) || known_dims(call[2]) == Shape{0}) {
    return {x, full(call.graph, x.shape(), Scalar::integer(call.opset < 10 ? x.element() : Element::boolean, 1))};
  }
  const Value unit = random_uniform(call.graph, x.shape(), seed);
  const Value given = call.optional(1) ? cast(reshape(call[1], {}), Element::float32) : scalar_like(unit, 0.5);
  const Value ratio = select(reshape(call[2], {}), given, 0);
  const Value is_kept = less_equal(ratio, unit);
  return {select(is_kept, x / cast(1 - ratio, x.element()), 0), is_kept};
}

}  // namespace

Operators random_operators() {
  return {
      {"RandomUniform", [](Call& call) { return uniform(call, stated_type(call)); }},
      {"RandomUniformLike", [](Call& call) { return uniform(call, type_like(call)); }},
      {"RandomNormal", [](Call& call) { return normal(call, stated_type(call)); }},
      {"RandomNormalLike", [](Call& call) { return normal(call, type_like(call)); }},
      {"Bernoulli", import_bernoulli},
      {"Multinomial", import_multinomial},
      {"Dropout", import_dropout},
  };
}

}  // namespace sylvite::onnx
