// Winograd's minimal filtering for 3x3 convolutions (Lavin and Gray, 2016). A tile of 4x4 outputs takes 36 products for
// each pair of channels in place of 144. It changes the rounding.
#include <algorithm>
#include <array>
#include <cmath>

#include "engine/eval/primitives.h"
#include "engine/ops/factors.h"
#include "engine/ops/fold.h"
#include "engine/ops/shape.h"
#include "engine/passes/passes.h"
#include "engine/rewrite/sweep.h"

namespace sylvite {
namespace {

constexpr int64_t taps = 3;
constexpr int64_t outputs = 4;
constexpr int64_t side = outputs + taps - 1;
constexpr double expansion = double{side * side} / (taps * taps);
// With fewer channels, the transforms cost more than the products save.
constexpr int64_t least_channels = 32;
// Filters may be transformed in each call, in blocks of channels. That costs about as much as a few more tiles.
constexpr int64_t channels_in_block = 8;
constexpr double tiles_for_filter = 3;
// From this many tiles they are stored transformed, while all the model's weights grow by at most this share.
constexpr double many_tiles = 32;
constexpr double most_growth = 0.9;
constexpr int64_t typical_image_side = 224;

/// Evaluation at some points and at infinity, as the matrices of Toom and Cook.
struct Transforms {
  Tensor data{Element::float32, {side, side}};
  Tensor filter{Element::float32, {side, taps}};
  Tensor result{Element::float32, {outputs, side}};

  Transforms() {
    // Halves beside twos keep the matrices' entries, and so the error, small.
    constexpr std::array<double, side - 1> points{0, 1, -1, 0.5, -2};
    const auto set = [](const Tensor& matrix, int64_t row, int64_t column, double value) {
      matrix.values<float>()[(row * matrix.shape()[1]) + column] = static_cast<float>(value);
    };
    for (int64_t row = 0; row < side; ++row) {
      // The polynomial whose roots are the other points, and its value at this one.
      std::vector<double> others{1};
      double scale = 1;
      for (int64_t other = 0; other < side - 1; ++other) {
        if (other == row) continue;
        others.insert(others.begin(), 0);
        for (size_t i = 0; i + 1 < others.size(); ++i) others[i] -= points.at(other) * others[i + 1];
        if (row < side - 1) scale *= points.at(row) - points.at(other);
      }
      const auto power = [&](int64_t exponent, int64_t highest) {
        return row < side - 1 ? std::pow(points.at(row), exponent) : exponent == highest ? 1 : 0;
      };
      for (int64_t i = 0; i < std::ssize(others); ++i) set(data, row, i, others[i]);
      for (int64_t i = 0; i < taps; ++i) set(filter, row, i, power(i, taps - 1));
      // The scale goes here, where there is least to transform.
      for (int64_t i = 0; i < outputs; ++i) set(result, i, row, power(i, outputs - 1) / scale);
    }
  }
};

bool is_plain_convolution(const Node& node) {
  if (node.op != Op::contract || node.attributes.text != "ncstST,mcST->nmst") return false;
  const Value windows = node.operands[0];
  const Value weights = beneath_widening(node.operands[1]);
  return windows.is(Op::unfold) && windows.attributes().axes == Ints{2, 3} &&
         windows.attributes().steps == Ints{1, 1} && windows.attributes().dilations == Ints{1, 1} &&
         weights.is(Op::constant) && windows.element() == Element::float32 && weights.size(2) == taps &&
         weights.size(3) == taps && std::min(weights.size(0).value(), weights.size(1).value()) >= least_channels;
}

/// How many squares of this width cover a typical image.
double typical_squares(const Shape& shape, int64_t width) {
  Bindings sizes;
  for (const std::string& name : symbols_of(shape)) sizes[name] = typical_image_side;
  return estimate(ceil_divide(substitute(shape[2], sizes), width)) *
         estimate(ceil_divide(substitute(shape[3], sizes), width));
}

Value transformed_filters(Value filters, const Tensor& matrix, bool is_stored) {
  const auto settled = [&](Value x) {
    if (!is_stored || x.is(Op::constant)) return x;
    return constant(x.graph(), evaluate_primitive(*x.node, {*constant_of(x.operand())}, {}));
  };
  filters = settled(filters);
  for (const int64_t axis : {2, 3}) filters = settled(blend(matrix, filters, axis));
  return filters;
}

Value filtered(Node& node, const Transforms& transforms, bool is_stored) {
  const Shape& shape = node.types[0].shape;
  const Dim down = ceil_divide(shape[2], outputs);
  const Dim across = ceil_divide(shape[3], outputs);
  const Value given = node.operands[0].operand();
  Shape covered = given.shape();
  covered[2] = maximum(covered[2], down * outputs + taps - 1);
  covered[3] = maximum(covered[3], across * outputs + taps - 1);
  const Value x = extend(given, covered, Scalar::integer(given.element(), 0));

  // A blend stores its result in the order of its axes. Rows of tiles stay apart, so that each keeps to one thread.
  const Value strips = transpose(unfold(x, {2}, {down}, {side}, {outputs}, {1}), {0, 2, 4, 3, 1});
  const Value squares = unfold(blend(transforms.data, strips, 2), {3}, {across}, {side}, {outputs}, {1});
  const Value tiles = blend(transforms.data, transpose(squares, {5, 2, 0, 1, 3, 4}), 0);
  const Value filters = transformed_filters(node.operands[1], transforms.filter, is_stored);
  const Value products = contract(tiles, filters, "banhwc,mcab->banhwm");
  const Value narrowed = blend(transforms.result, transpose(products, {2, 3, 1, 0, 4, 5}), 3);
  const Value y = transpose(blend(transforms.result, narrowed, 2), {0, 5, 1, 2, 4, 3});
  const Value whole = reshape(y, {shape[0], shape[1], down * outputs, across * outputs});
  return slice(whole, Shape(4, 0), Ints(4, 1), shape);
}

}  // namespace

void filter_minimally(Graph& graph) {
  if (graph.is_exact) return;
  double allowance = 0;
  for_each_node(graph.body, [&](const Node& node) {
    allowance += most_growth * static_cast<double>(node.attributes.tensor.bytes().size());
  });
  const Transforms transforms;
  sweep(graph, [&](Node& node, const ValueMap<int>&) -> std::optional<Values> {
    if (!is_plain_convolution(node)) return std::nullopt;
    const Tensor& filters = *constant_of(beneath_widening(node.operands[1]));
    const double tiles = typical_squares(node.types[0].shape, outputs);
    const double growth =
        static_cast<double>(filters.size()) * (expansion * sizeof(float) - byte_size(filters.element()));
    const bool is_stored = tiles >= many_tiles && growth <= allowance;
    const bool pays = (tiles + tiles_for_filter) * expansion < typical_squares(node.types[0].shape, 1);
    if (!pays || (!is_stored && filters.shape()[1] % channels_in_block != 0)) return std::nullopt;
    if (is_stored) allowance -= growth;
    return Values{filtered(node, transforms, is_stored)};
  });
}

}  // namespace sylvite
