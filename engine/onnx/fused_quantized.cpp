// onnxruntime's own operators on quantised tensors. Each is a standard one, with its inputs dequantised and its result
// quantised.
#include <utility>

#include "engine/onnx/operator.h"
#include "engine/ops/linear.h"
#include "engine/ops/shape.h"

namespace sylvite::onnx {
namespace {

// A quantised input is followed by its scale and its zero point.
constexpr size_t inputs_for_codes = 3;

Value number_at(const Call& call, size_t position) {
  return call.optional(position) ? reshape(call[position], {}) : Value{};
}

/// So many quantised inputs, from `first` on.
Values dequantized(const Call& call, size_t first, size_t count) {
  Values reals;
  for (size_t at = first; reals.size() < count; at += inputs_for_codes)
    reals.push_back(dequantize(call[at], reshape(call[at + 1], {}), number_at(call, at + 2)));
  return reals;
}

/// What the standard operator makes of other inputs, with the call's attributes.
Value standard(Call& call, const std::string& name, const Values& inputs) {
  const Data given = std::exchange(call.data, Importer::as_data(inputs));
  const Value result = operators().at(name).build(call).at(0).tensor();
  call.data = given;
  return result;
}

/// With the scale at `position`, and then the zero point, without which the codes are like the first input.
Value quantized(const Call& call, Value x, size_t position) {
  const Value zero = number_at(call, position + 1);
  return quantize(x, reshape(call[position], {}), zero ? zero : scalar_like(call[0], 0));
}

Value on_codes(Call& call, const std::string& name, size_t count = 1) {
  return quantized(call, standard(call, name, dequantized(call, 0, count)), count * inputs_for_codes);
}

Importer elementwise(const std::string& name, size_t count) {
  return [=](Call& call) { return on_codes(call, name, count); };
}

Importer pooling(const std::string& name) {
  const auto build = [=](Call& call) {
    call.only("channels_last", 0);
    return on_codes(call, name);
  };
  return {build, "No `channels_last`."};
}

Value import_softmax(Call& call) {
  call.opset = call.integer("opset");
  return on_codes(call, "Softmax");
}

Value import_quantized_concat(Call& call) {
  return quantized(call, standard(call, "Concat", dequantized(call, 2, call.data.size() / inputs_for_codes)), 0);
}

Value import_where(Call& call) {
  const Values choices = dequantized(call, 1, 2);
  return quantized(call, select(call[0], choices[0], choices[1]), 7);
}

Value import_quantized_gemm(Call& call) {
  // The second factor may have a scale and a zero point for each column.
  const Shape columns = call.flag("transB") ? Shape{-1, 1} : Shape{-1};
  const Value zero = call.optional(5) ? reshape_with_rest(call[5], columns) : Value{};
  Values inputs{dequantized(call, 0, 1)[0], dequantize(call[3], reshape_with_rest(call[4], columns), zero)};
  if (call.optional(6)) inputs.push_back(dequantize(call[6], call[1] * call[4] * call.real("alpha", 1), {}));
  const Value result = standard(call, "Gemm", inputs);
  return call.optional(7) ? quantized(call, result, 7) : result;
}

}  // namespace

Operators fused_quantized_operators() {
  return {
      {"com.microsoft.QLinearAdd", elementwise("Add", 2)},
      {"com.microsoft.QLinearMul", elementwise("Mul", 2)},
      {"com.microsoft.QLinearSigmoid", elementwise("Sigmoid", 1)},
      {"com.microsoft.QLinearLeakyRelu", elementwise("LeakyRelu", 1)},
      {"com.microsoft.QLinearAveragePool", pooling("AveragePool")},
      {"com.microsoft.QLinearGlobalAveragePool", pooling("GlobalAveragePool")},
      {"com.microsoft.QLinearSoftmax", import_softmax},
      {"com.microsoft.QLinearConcat", import_quantized_concat},
      {"com.microsoft.QLinearWhere", import_where},
      {"com.microsoft.QGemm", import_quantized_gemm},
  };
}

}  // namespace sylvite::onnx
