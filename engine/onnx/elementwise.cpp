// ONNX's arithmetic, comparisons and activations.
#include <limits>

#include "engine/ir/format.h"
#include "engine/onnx/operator.h"
#include "engine/ops/math.h"
#include "engine/ops/shape.h"
#include "engine/ops/transcendental.h"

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

Value import_bit_cast(Call& call) {
  const Element to = element_of_type(call.integer("to"), "the target type");
  const Value x = call[0].element() == Element::boolean ? cast(call[0], Element::uint8) : call[0];
  return cast(reinterpret(x, to == Element::boolean ? Element::uint8 : to), to);
}

Value import_shift(Call& call) {
  if (call.attribute("direction") == nullptr) fail("the attribute direction is missing");
  const bool is_left = call.choice("direction", {"LEFT", "RIGHT"}) == 0;
  return map(is_left ? Function::shift_left : Function::shift_right, {call[0], call[1]});
}

Value import_is_inf(Call& call) {
  // Nothing equals NaN.
  const auto is_at = [&](std::string_view flag, double end) {
    return equal(call[0], call.flag(flag, true) ? end : std::numeric_limits<double>::quiet_NaN());
  };
  return logical_or(is_at("detect_negative", -infinity), is_at("detect_positive", infinity));
}

Value chosen_gelu(Call& call, Value x) {
  return in_working_type(x, call.choice("approximate", {"none", "tanh"}) == 0 ? gelu : gelu_tanh);
}

Value gated(const Call& call, const std::function<Value(Value)>& activate) {
  const Value linear = expect_shape(call[1], call[0].shape(), "the linear input");
  return in_working_type(call[0], [&](Value gate) { return activate(gate) * cast(linear, gate.element()); });
}

Value import_selu(Call& call) {
  constexpr double alpha = 1.67326319217681884765625;
  constexpr double gamma = 1.05070102214813232421875;
  return in_working_type(call[0],
                         [&](Value x) { return elu(x, call.real("alpha", alpha)) * call.real("gamma", gamma); });
}

Value import_celu(Call& call) {
  const double alpha = call.real("alpha", 1);
  return in_working_type(call[0], [&](Value x) { return maximum(x, 0) + minimum(expm1(x / alpha) * alpha, 0); });
}

Value import_shrink(Call& call) {
  const Value x = is_float(call[0].element()) ? call[0] : cast(call[0], Element::float64);
  const double limit = call.real("lambd", 0.5);
  const double bias = call.real("bias", 0);
  return cast(select(less(x, -limit), x + bias, select(less(limit, x), x - bias, 0)), call[0].element());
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
      {"Log1p", unary(log1p)},
      {"Expm1", unary(expm1)},
      {"Sin", unary(sin)},
      {"Cos", unary(cos)},
      {"Tan", unary(tan)},
      {"Asin", unary(asin)},
      {"Acos", unary(acos)},
      {"Atan", unary(atan)},
      {"Sinh", unary(sinh)},
      {"Cosh", unary(cosh)},
      {"Asinh", unary(asinh)},
      {"Acosh", unary(acosh)},
      {"Atanh", unary(atanh)},
      {"IsNaN", unary(is_nan)},
      {"IsInf", import_is_inf},
      {"Neg", [](Call& call) { return -call[0]; }},
      {"Reciprocal", [](Call& call) { return 1 / call[0]; }},
      {"Elu", [](Call& call) { return elu(call[0], call.real("alpha", 1)); }},
      {"Selu", import_selu},
      {"Celu", import_celu},
      {"Gelu", [](Call& call) { return chosen_gelu(call, call[0]); }},
      {"GeGLU", [](Call& call) { return gated(call, [&](Value gate) { return chosen_gelu(call, gate); }); }},
      {"Swish", [](Call& call) { return swish(call[0], call.real("alpha", 1)); }},
      {"SwiGLU",
       [](Call& call) { return gated(call, [&](Value gate) { return swish(gate, call.real("alpha", 1)); }); }},
      {"Mish", [](Call& call) { return call[0] * tanh(softplus(call[0])); }},
      {"ThresholdedRelu", [](Call& call) { return select(less(call.real("alpha", 1), call[0]), call[0], 0); }},
      {"Shrink", import_shrink},
      {"HardSigmoid",
       [](Call& call) { return hard_sigmoid(call[0], call.real("alpha", 0.2), call.real("beta", 0.5)); }},
      {"LeakyRelu", [](Call& call) { return leaky_relu(call[0], call.real("alpha", 0.01)); }},
      {"PRelu", [](Call& call) { return leaky_relu(call[0], call[1]); }},
      {"Clip", import_clip},
      {"Cast", [](Call& call) { return import_cast(call, element_of_type(call.integer("to"), "the target type")); }},
      {"CastLike", [](Call& call) { return import_cast(call, call[1].element()); }},
      {"BitCast", import_bit_cast},

      {"Add", binary(Function::add)},
      {"Sub", binary(Function::subtract)},
      {"Mul", binary(Function::multiply)},
      {"Div", binary(Function::divide)},
      {"Mod",
       [](Call& call) { return call.flag("fmod") ? remainder(call[0], call[1]) : floor_remainder(call[0], call[1]); }},
      {"BitwiseAnd", binary(Function::bit_and)},
      {"BitwiseOr", binary(Function::bit_or)},
      {"BitwiseXor", binary(Function::bit_xor)},
      {"BitwiseNot", [](Call& call) { return map(Function::bit_xor, {call[0], -scalar_like(call[0], 1)}); }},
      {"BitShift", import_shift},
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
      {"Mean", [](Call& call) { return fold_inputs(call, Function::add) / static_cast<double>(call.data.size()); }},
  };
}

}  // namespace sylvite::onnx
