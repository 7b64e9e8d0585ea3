// Winograd's minimal filtering for 3x3 convolutions (Lavin and Gray, 2016). A tile of m x m outputs takes (m + 2)^2
// products for each pair of channels in place of 9 m^2. It changes the rounding, and the weights grow.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/ops/factors.h"
#include "engine/ops/fold.h"
#include "engine/ops/shape.h"
#include "engine/passes/passes.h"
#include "engine/rewrite/sweep.h"

namespace sylvite {
namespace {

constexpr int64_t taps = 3;
// With fewer channels, the transforms cost more than the products save.
constexpr int64_t least_channels = 32;
// With fewer tiles, a larger weight takes longer to download and to read than it saves.
constexpr double least_tiles = 32;
constexpr int64_t typical_image_side = 224;
// All the model's weights may grow by this share.
constexpr double most_growth = 0.9;

/// Evaluation at some points and at infinity, as the matrices of Toom and Cook.
struct Transforms {
  int64_t outputs;
  int64_t side = outputs + taps - 1;
  std::vector<float> data{}, result{};  ///< [side, side] and [outputs, side].
  std::vector<double> filter{};         ///< [side, taps].

  explicit Transforms(int64_t count) : outputs(count), result(outputs * side), filter(side * taps) {
    // Halves beside twos keep the matrices' entries, and so the error, small.
    std::vector<double> points{0, 1, -1, 0.5, -2};
    points.resize(side - 1);
    for (int64_t row = 0; row < side; ++row) {
      // The polynomial whose roots are the other points, and its value at this one.
      std::vector<double> others{1};
      double scale = 1;
      for (int64_t other = 0; other < side - 1; ++other) {
        if (other == row) continue;
        others.insert(others.begin(), 0);
        for (size_t i = 0; i + 1 < others.size(); ++i) others[i] -= points[other] * others[i + 1];
        if (row < side - 1) scale *= points[row] - points[other];
      }
      others.resize(side);
      data.insert(data.end(), others.begin(), others.end());
      const auto power = [&](int64_t exponent, int64_t highest) {
        return row < side - 1 ? std::pow(points[row], exponent) : exponent == highest ? 1 : 0;
      };
      for (int64_t i = 0; i < outputs; ++i) result[(i * side) + row] = static_cast<float>(power(i, outputs - 1));
      for (int64_t i = 0; i < taps; ++i) filter[(row * taps) + i] = power(i, taps - 1) / scale;
    }
  }

  /// From [columns, channels, taps, taps] to [side across, side down, columns, channels].
  [[nodiscard]] Tensor transform(const Tensor& weights) const {
    Tensor transformed(Element::float32, {side, side, weights.shape()[0], weights.shape()[1]});
    const int64_t pairs = weights.size() / (taps * taps);
    const std::span<const float> given = weights.values<float>();
    for (int64_t place = 0; place < side * side; ++place) {
      std::array<double, taps * taps> factors{};
      for (int64_t tap = 0; tap < taps * taps; ++tap) {
        factors.at(tap) = filter[(place % side * taps) + (tap / taps)] * filter[(place / side * taps) + (tap % taps)];
      }
      for (int64_t pair = 0; pair < pairs; ++pair) {
        transformed.values<float>()[(place * pairs) + pair] =
            static_cast<float>(std::inner_product(factors.begin(), factors.end(), &given[pair * taps * taps], 0.0));
      }
    }
    return transformed;
  }
};

bool is_plain_convolution(const Node& node) {
  if (node.op != Op::contract || node.attributes.text != "ncstST,mcST->nmst") return false;
  const Value windows = node.operands[0];
  const Value weights = node.operands[1];
  return windows.is(Op::unfold) && windows.attributes().axes == Ints{2, 3} &&
         windows.attributes().steps == Ints{1, 1} && windows.attributes().dilations == Ints{1, 1} &&
         weights.is(Op::constant) && weights.element() == Element::float32 && weights.size(2) == taps &&
         weights.size(3) == taps && std::min(weights.size(0).value(), weights.size(1).value()) >= least_channels;
}

double typical_tiles(const Shape& shape, int64_t outputs) {
  Bindings sizes;
  for (const std::string& name : symbols_of(shape)) sizes[name] = typical_image_side;
  return estimate(ceil_divide(substitute(shape[2], sizes), outputs)) *
         estimate(ceil_divide(substitute(shape[3], sizes), outputs));
}

Value filtered(Node& node, const Transforms& transforms) {
  Graph& graph = *node.graph;
  const Shape& shape = node.types[0].shape;
  const int64_t outputs = transforms.outputs;
  const int64_t side = transforms.side;
  const Dim down = ceil_divide(shape[2], outputs);
  const Dim across = ceil_divide(shape[3], outputs);
  const Value given = node.operands[0].operand();
  Shape covered = given.shape();
  covered[2] = maximum(covered[2], down * outputs + taps - 1);
  covered[3] = maximum(covered[3], across * outputs + taps - 1);
  const Value x = extend(given, covered, Scalar::integer(given.element(), 0));
  const Value data = constant(graph, Tensor::of({side, side}, transforms.data));
  const Value result = constant(graph, Tensor::of({outputs, side}, transforms.result));
  const Value weights = constant(graph, transforms.transform(*constant_of(node.operands[1])));

  const Value rows = contract(data, unfold(x, {2}, {down}, {side}, {outputs}, {1}), "ai,nchwi->anhwc");
  const Value tiles = contract(data, unfold(rows, {3}, {across}, {side}, {outputs}, {1}), "bj,anhwcj->banhwc");
  const Value products = contract(tiles, weights, "banhwc,bamc->banhwm");
  const Value y = contract(result, contract(result, products, "qb,banhwm->qanhwm"), "pa,qanhwm->pqnhwm");
  const Value whole = reshape(transpose(y, {2, 5, 3, 0, 4, 1}), {shape[0], shape[1], down * outputs, across * outputs});
  return slice(whole, Shape(4, 0), Ints(4, 1), shape);
}

}  // namespace

void filter_minimally(Graph& graph) {
  if (graph.is_exact) return;
  double allowance = 0;
  for_each_node(graph.body, [&](const Node& node) {
    allowance += most_growth * static_cast<double>(node.attributes.tensor.bytes().size());
  });
  sweep(graph, [&](Node& node, const ValueMap<int>&) -> std::optional<Values> {
    if (!is_plain_convolution(node)) return std::nullopt;
    const auto bytes = static_cast<double>(constant_of(node.operands[1])->bytes().size());
    for (const int64_t outputs : {4, 2}) {
      const Transforms transforms(outputs);
      const double growth = (bytes * static_cast<double>(transforms.side * transforms.side) / (taps * taps)) - bytes;
      if (growth > allowance || typical_tiles(node.types[0].shape, outputs) < least_tiles) continue;
      allowance -= growth;
      return Values{filtered(node, transforms)};
    }
    return std::nullopt;
  });
}

}  // namespace sylvite
