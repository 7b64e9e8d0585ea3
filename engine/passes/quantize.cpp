// Activations become unsigned bytes with a step for each channel and one zero point. The steps are folded into the
// weights, which become signed bytes with a scale for each result channel.
#include "engine/passes/quantize.h"

#include <algorithm>
#include <cmath>

#include "engine/ir/indexing.h"
#include "engine/ir/infer.h"
#include "engine/ops/factors.h"
#include "engine/ops/fold.h"
#include "engine/ops/math.h"
#include "engine/ops/shape.h"
#include "engine/passes/codes.h"
#include "engine/passes/passes.h"
#include "engine/passes/ranges.h"
#include "engine/passes/specialize.h"
#include "engine/rewrite/sweep.h"

namespace sylvite {
namespace {

constexpr double largest_weight = 127;
constexpr double least_scale = 1e-30;

/// A product of activations, which may be padded with zeros and seen through windows, and constant weights.
struct Layer {
  Value product;
  Value source = beneath_windows(product.operand(0));
  Contraction letters = contraction_of(*product.node);
  int64_t channel_axis = find_channels();  ///< Of the source, or -1.

  [[nodiscard]] size_t in_weights(int64_t axis) const { return letters.operands[1].find(letters.operands[0][axis]); }

  /// The first axis that the weights have too, and along which nothing is padded or slides.
  [[nodiscard]] int64_t find_channels() const {
    for (int64_t axis = 0; axis < source.rank(); ++axis) {
      bool fits = in_weights(axis) != std::string::npos &&
                  product.operand(1).shape()[in_weights(axis)] == source.size(axis) && source.size(axis) != 1;
      for (Value view = product.operand(0); view != source; view = view.operand())
        fits &= view.size(axis) == source.size(axis) && std::ranges::count(view.attributes().axes, axis) == 0;
      if (fits) return axis;
    }
    return -1;
  }

  /// Numbers in the shape of a range, along the weights' channels.
  [[nodiscard]] Value beside_weights(Value numbers) const {
    Shape shape(product.operand(1).rank(), 1);
    if (channel_axis >= 0) shape[in_weights(channel_axis)] = source.size(channel_axis);
    return reshape(numbers, shape);
  }

  /// Numbers in the shape of the weights' totals, along the result's channels.
  [[nodiscard]] Value beside_result(Value numbers) const {
    return contract(with_rank(scalar_like(numbers, 1), product.operand(0).rank()), numbers, product.attributes().text);
  }

  [[nodiscard]] Ints summed_axes() const {
    Ints axes;
    for (int64_t axis = 0; axis < product.operand(1).rank(); ++axis) {
      if (letters.summed.find(letters.operands[1][axis]) != std::string::npos) axes.push_back(axis);
    }
    return axes;
  }
};

bool is_layer(Node& node) {
  if (node.op != Op::contract || !is_float(node.types[0].element) || !node.operands[1].is(Op::constant)) return false;
  for (Value view = node.operands[0]; view != beneath_windows(view); view = view.operand()) {
    if (view.is(Op::pad) && view.attributes().tensor.at(0).as_real() != 0) return false;
  }
  const Contraction letters = contraction_of(node);
  const auto is_weighted = [&](char letter) { return std::ranges::count(letters.operands[1], letter) == 1; };
  const Tensor& weights = *constant_of(node.operands[1]);
  for (int64_t i = 0; i < weights.size(); ++i) {
    if (!std::isfinite(weights.at(i).as_real())) return false;
  }
  return weights.size() > 0 && !letters.summed.empty() && std::ranges::all_of(letters.summed, is_weighted);
}

/// Lets `replace` see each layer, with its number.
void for_each_layer(Graph& graph, const std::function<std::optional<Values>(const Layer&, size_t)>& replace) {
  std::map<const Node*, size_t> numbers;
  for_each_node(graph.body, [&](Node& node) {
    if (is_layer(node)) numbers.emplace(&node, numbers.size());
  });
  sweep(graph, [&](Node& node, const ValueMap<int>&) {
    return numbers.contains(&node) ? replace({node.result()}, numbers.at(&node)) : std::nullopt;
  });
}

/// A first convolution has too few channels for a dot-product instruction, which then goes along the window's rows.
/// So they get zero weights up to a whole number of instructions.
void lengthen_rows(const Layer& layer, Value& windows, Value& weights, const Scalar& zero) {
  if (!windows.is(Op::unfold) || !has_columns(layer.product) || layer.channel_axis < 0 ||
      layer.source.size(layer.channel_axis).value() >= dot_depth || windows.attributes().dilations.back() != 1 ||
      layer.letters.operands[0].back() != layer.letters.operands[1].back() || weights.size(-1) == 1)
    return;
  Attributes sliding = windows.attributes();
  const Dim more = ceil_divide(weights.size(-1), dot_depth) * dot_depth - weights.size(-1);
  const auto longer = [&](Value x, int64_t axis, const Scalar& fill) {
    Shape shape = x.shape();
    shape[x.axis(axis)] = x.size(axis) + more;
    return extend(x, shape, fill);
  };
  weights = longer(weights, -1, Scalar::integer(Element::int8, 0));
  sliding.shape.back() = weights.size(-1);
  windows = emit(windows.graph(), {Op::unfold, {longer(windows.operand(), sliding.axes.back(), zero)}, sliding});
}

Value in_integers(const Layer& layer, const Ranges& ranges) {
  Graph& graph = layer.product.graph();
  const Coding coding =
      choose_coding(ranges, has_columns(layer.product), estimate(product(summed_sizes(*layer.product.node))));
  const Value steps = constant(graph, coding.steps);
  const Ints summed = layer.summed_axes();
  const Value real = cast(layer.product.operand(1), Element::float32) * layer.beside_weights(steps);
  const Value scales = maximum(reduce_max(abs(real), summed) / largest_weight, least_scale);
  const Value whole = round(real / scales);
  // On average, rounding the weights shifts each result by this much. The zero point shifts it too.
  const Value mean_codes = layer.beside_weights(constant(graph, ranges.means) / steps);
  const Value shift = reduce_sum((real - whole * scales) * mean_codes, summed) -
                      reduce_sum(whole, summed) * scales * coding.zero.as_real();

  const Scalar& zero = coding.zero;
  Value windows = same_windows(layer.product.operand(0), codes_of(layer.source, steps, zero),
                               [&](Value) { return constant(graph, Tensor(zero)); });
  Value weights = cast(whole, Element::int8);
  lengthen_rows(layer, windows, weights, zero);
  const Value sums = cast(contract(windows, weights, layer.product.attributes().text), Element::float32);
  return cast(sums * layer.beside_result(scales) + layer.beside_result(shift), layer.product.element());
}

}  // namespace

Quantized quantize_model(const Graph& graph, const Calibrate& calibrate) {
  Quantized result{specialize(graph)};
  Graph& model = *result.graph;
  inline_calls(model);
  rewrite(model, built_in_rules());

  const std::unique_ptr<Graph> probe = specialize(model);
  for_each_layer(*probe, [&](const Layer& layer, size_t number) {
    record_ranges(layer.source, layer.channel_axis, number);
    return Values{contract(layer.product.operand(0), layer.product.operand(1), layer.product.attributes().text)};
  });
  const NamedTensors records = calibrate(*probe);

  for_each_layer(model, [&](const Layer& layer, size_t number) -> std::optional<Values> {
    const std::optional<Ranges> ranges = recorded_ranges(records, number);
    if (!ranges) return result.left.push_back(layer.product.node->origin), std::nullopt;
    ++result.layers;
    return Values{in_integers(layer, *ranges)};
  });
  const Pattern x;
  const Pattern a = Pattern::any(Op::constant);
  const Pattern b = Pattern::any(Op::constant);
  const Pattern scaled = Pattern::map(Function::cast, {x}) * Pattern::any(Op::constant);
  rewrite(model, {{"merge a shift and a bias", (scaled + a) + b, scaled + (a + b)}});
  return result;
}

}  // namespace sylvite
