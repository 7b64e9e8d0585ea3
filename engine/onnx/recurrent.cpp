// ONNX's RNN, GRU and LSTM.
#include "engine/ops/recurrent.h"

#include <algorithm>
#include <cctype>

#include "engine/ir/format.h"
#include "engine/onnx/operator.h"
#include "engine/ops/math.h"
#include "engine/ops/shape.h"

namespace sylvite::onnx {
namespace {

/// `activation_alpha` or `activation_beta`: each activation that has the parameter takes the next number.
class Parameters {
 public:
  explicit Parameters(const AttributeProto* given)
      : numbers_(given != nullptr ? given->reals : std::vector<double>{}) {}
  double next(double absent) { return used_ < numbers_.size() ? numbers_[used_++] : absent; }

 private:
  std::vector<double> numbers_;
  size_t used_ = 0;
};

Activation activation_named(std::string name, Parameters& alphas, Parameters& betas) {
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  static const std::map<std::string, Value (*)(Value)> plain{
      {"relu", relu}, {"tanh", tanh}, {"sigmoid", sigmoid}, {"softsign", softsign}, {"softplus", softplus}};
  if (plain.contains(name)) return plain.at(name);
  if (name == "leakyrelu") return [a = alphas.next(0.01)](Value x) { return leaky_relu(x, a); };
  if (name == "elu") return [a = alphas.next(1)](Value x) { return elu(x, a); };
  if (name == "thresholdedrelu") return [a = alphas.next(1)](Value x) { return select(less(x, a), 0, x); };
  if (name == "affine") return [a = alphas.next(1), b = betas.next(0)](Value x) { return x * a + b; };
  if (name == "scaledtanh") return [a = alphas.next(1), b = betas.next(1)](Value x) { return tanh(x * b) * a; };
  if (name == "hardsigmoid")
    return [a = alphas.next(0.2), b = betas.next(0.5)](Value x) { return hard_sigmoid(x, a, b); };
  fail<Unsupported>("Sylvite lacks the activation {}", quote(name));
}

/// The activations of each direction.
std::vector<std::vector<Activation>> read_activations(Call& call, const std::vector<std::string>& defaults,
                                                      size_t directions) {
  const AttributeProto* given = call.attribute("activations");
  const std::vector<std::string>& names = given != nullptr ? given->strings : defaults;
  if (given != nullptr && names.size() < defaults.size() * directions) fail("activations has too few names");
  Parameters alphas(call.attribute("activation_alpha"));
  Parameters betas(call.attribute("activation_beta"));
  std::vector<std::vector<Activation>> activations(directions);
  for (size_t i = 0; i < defaults.size() * directions; ++i) {
    activations[i / defaults.size()].push_back(activation_named(names[i % names.size()], alphas, betas));
  }
  return activations;
}

Values import_layer(Call& call, Cell cell, const std::vector<std::string>& default_activations) {
  const size_t direction = call.choice("direction", {"forward", "reverse", "bidirectional"});
  const int64_t directions = direction == 2 ? 2 : 1;
  const bool batch_first = call.flag("layout");
  const auto time_first = [&](Value x) { return x && batch_first ? swap_axes(x, 0, 1) : x; };
  const auto activations = read_activations(call, default_activations, directions);
  const Dim hidden = call[2].size(-1);
  if (call.attribute("hidden_size") != nullptr)
    check(call.graph, is_equal(hidden, call.integer("hidden_size")), "hidden_size does not fit the weights");

  std::vector<Values> outputs(cell == Cell::lstm ? 3 : 2);
  for (int64_t way = 0; way < directions; ++way) {
    const auto own = [&](Value x) {
      if (x) check(call.graph, is_equal(x.size(0), directions), formatted("{} does not fit the direction", x.type()));
      return x ? element_at(x, 0, way) : x;
    };
    const Dim width = hidden * gate_count(cell);
    const Values biases = call.optional(3) ? split(own(call[3]), 0, {width, width}) : Values(2);
    const Recurrence layer{
        .cell = cell,
        .input_weights = own(call[1]),
        .hidden_weights = own(call[2]),
        .input_bias = biases[0],
        .hidden_bias = biases[1],
        .lengths = call.optional(4),
        .initial = {own(time_first(call.optional(5))), own(time_first(call.optional(6)))},
        .peepholes = own(call.optional(7)),
        .activations = activations[way],
        .reverse = direction == 1 || way == 1,
        .reset_after_product = cell == Cell::gru && call.flag("linear_before_reset"),
        .couple_forget = cell == Cell::lstm && call.flag("input_forget"),
        .clip = call.attribute("clip") != nullptr ? std::optional(call.real("clip", 0)) : std::nullopt,
    };
    const Values results = recurrent(time_first(call[0]), layer);
    for (size_t i = 0; i < results.size(); ++i) outputs[i].push_back(results[i]);
  }
  const Value steps = stack(outputs[0], 1);
  Values results{batch_first ? transpose(steps, {2, 0, 1, 3}) : steps};
  for (size_t i = 1; i < outputs.size(); ++i) results.push_back(time_first(stack(outputs[i], 0)));
  return results;
}

}  // namespace

Operators recurrent_operators() {
  return {
      {"RNN", [](Call& call) { return import_layer(call, Cell::plain, {"Tanh"}); }},
      {"GRU", [](Call& call) { return import_layer(call, Cell::gru, {"Sigmoid", "Tanh"}); }},
      {"LSTM", [](Call& call) { return import_layer(call, Cell::lstm, {"Sigmoid", "Tanh", "Tanh"}); }},
  };
}

}  // namespace sylvite::onnx
