// ONNX's arithmetic, comparisons, activations and reductions.
#include <limits>

#include "engine/ir/format.h"
#include "engine/onnx/operator.h"
#include "engine/ops/fold.h"
#include "engine/ops/math.h"
#include "engine/ops/shape.h"

namespace sylvite::onnx {
namespace {

Importer unary(Value (*function)(Value)) {
  return [=](Call& call) { return function(call[0]); };
}

Importer binary(Function function) {
  return [=](Call& call) { return map(function, {call[0], call[1]}); };
}

Value fold_inputs(const Call& call, Function function) {
  Value result;
  for (const Value input : call.variadic()) result = result ? map(function, {result, input}) : input;
  return result;
}

Value import_clip(Call& call) {
  if (call.opset < 11) {
    constexpr double largest = std::numeric_limits<float>::max();
    return clip(call[0], call.real("min", -largest), call.real("max", largest));
  }
  const Value raised = call.optional(1) ? maximum(call[0], reshape(call[1], {})) : call[0];
  return call.optional(2) ? minimum(raised, reshape(call[2], {})) : raised;
}

Value import_cast(Call& call, Element to) {
  call.ignore({"saturate", "round_mode"});  // These concern float8 alone.
  return cast(call[0], to);
}

Values import_dropout(Call& call) {
  call.ignore({"ratio", "seed"});
  if (call.optional(2) && known_dims(call[2]) != Shape{0}) fail<Unsupported>("Sylvite lacks training_mode");
  const Element mask = call.opset < 10 ? call[0].element() : Element::boolean;
  return {call[0], full(call.graph, call[0].shape(), Scalar::integer(mask, 1))};
}

using Reduction = Value (*)(Value, const Ints&);

/// From opset `since` on, the axes are an input.
Importer reduction(Reduction function, int64_t since = 18) {
  return [=](Call& call) {
    Ints axes = fixed_sizes(call.list("axes", 1, since).value_or(Shape{}));
    if (!call.flag("noop_with_empty_axes") && axes.empty()) axes = axis_range(0, call[0].rank());
    const Value result = function(call[0], axes);
    return call.flag("keepdims", true) ? result : squeeze(result, axes);
  };
}

/// Integers go through float64, as the reference implementation's do.
Value in_floats(Value x, Value (*function)(Value)) {
  return is_float(x.element()) ? function(x) : cast(function(cast(x, Element::float64)), x.element());
}

Value reduce_l2(Value x, const Ints& axes) { return in_floats(reduce_sum(x * x, axes), sqrt); }

Importer along_softmax_axes(Reduction function) {
  return [=](Call& call) {
    const Value x = call[0];
    if (call.opset >= 13) return function(x, {call.integer("axis", -1)});
    return function(x, axis_range(x.axis(call.integer("axis", 1)), x.rank()));
  };
}

}  // namespace

Operators elementwise_operators() {
  return {
      {"Abs", unary(abs)},
      {"Ceil", unary(ceil)},
      {"Erf", unary(erf)},
      {"Exp", unary(exp)},
      {"Floor", unary(floor)},
      {"HardSwish", unary(hard_swish)},
      {"Log", unary(log)},
      {"Not", unary(logical_not)},
      {"Relu", unary(relu)},
      {"Round", unary(round)},
      {"Sigmoid", unary(sigmoid)},
      {"Sign", unary(sign)},
      {"Softplus", unary(softplus)},
      {"Softsign", unary(softsign)},
      {"Sqrt", unary(sqrt)},
      {"Tanh", unary(tanh)},
      {"Identity", [](Call& call) { return call[0]; }},
      {"IsNaN", [](Call& call) { return logical_not(equal(call[0], call[0])); }},
      {"Neg", [](Call& call) { return -call[0]; }},
      {"Reciprocal", [](Call& call) { return 1 / call[0]; }},
      {"Elu", [](Call& call) { return elu(call[0], call.real("alpha", 1)); }},
      {"Gelu",
       [](Call& call) { return (call.choice("approximate", {"none", "tanh"}) == 0 ? gelu : gelu_tanh)(call[0]); }},
      {"HardSigmoid",
       [](Call& call) { return hard_sigmoid(call[0], call.real("alpha", 0.2), call.real("beta", 0.5)); }},
      {"LeakyRelu", [](Call& call) { return leaky_relu(call[0], call.real("alpha", 0.01)); }},
      {"PRelu", [](Call& call) { return leaky_relu(call[0], call[1]); }},
      {"Clip", import_clip},
      {"Cast", [](Call& call) { return import_cast(call, element_of_type(call.integer("to"), "the target type")); }},
      {"CastLike", [](Call& call) { return import_cast(call, call[1].element()); }},
      {"Dropout", import_dropout},

      {"Add", binary(Function::add)},
      {"Sub", binary(Function::subtract)},
      {"Mul", binary(Function::multiply)},
      {"Div", binary(Function::divide)},
      {"And", binary(Function::logical_and)},
      {"Or", binary(Function::logical_or)},
      {"Equal", binary(Function::equal)},
      {"Less", binary(Function::less)},
      {"LessOrEqual", binary(Function::less_equal)},
      {"Greater", [](Call& call) { return less(call[1], call[0]); }},
      {"GreaterOrEqual", [](Call& call) { return less_equal(call[1], call[0]); }},
      {"Xor", [](Call& call) { return logical_not(equal(call[0], call[1])); }},
      {"Pow", [](Call& call) { return pow(call[0], call[1]); }},
      {"Where", [](Call& call) { return select(call[0], call[1], call[2]); }},
      {"Max", [](Call& call) { return fold_inputs(call, Function::maximum); }},
      {"Min", [](Call& call) { return fold_inputs(call, Function::minimum); }},
      {"Sum", [](Call& call) { return fold_inputs(call, Function::add); }},
      {"Mean", [](Call& call) { return fold_inputs(call, Function::add) / static_cast<double>(call.inputs.size()); }},

      {"ReduceSum", reduction(reduce_sum, 13)},
      {"ReduceMax", reduction(reduce_max)},
      {"ReduceMin", reduction(reduce_min)},
      {"ReduceMean", reduction(reduce_mean)},
      {"ReduceProd", reduction([](Value x, const Ints& axes) { return reduce(Function::multiply, x, axes); })},
      {"ReduceSumSquare", reduction([](Value x, const Ints& axes) { return reduce_sum(x * x, axes); })},
      {"ReduceL1", reduction([](Value x, const Ints& axes) { return reduce_sum(abs(x), axes); })},
      {"ReduceL2", reduction(reduce_l2)},
      {"Softmax", along_softmax_axes(softmax)},
      {"LogSoftmax", along_softmax_axes(log_softmax)},
  };
}

}  // namespace sylvite::onnx
