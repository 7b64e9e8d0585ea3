// Models that widen or dequantise bytes before they multiply them, against the evaluator.
#include <algorithm>

#include "engine/ops/linear.h"
#include "engine/ops/shape.h"
#include "engine/ops/window.h"
#include "engine/passes/passes.h"
#include "tests/conformance/target.h"

namespace sylvite {
namespace {

using namespace testing;

class Layers {
 public:
  explicit Layers(unsigned seed) : random_(seed) {}

  Value bytes(Element element, const Ints& shape) { return constant(graph, random_tensor(random_, element, shape)); }

  /// Powers of two, so that floats are exact too.
  Value scales(const Ints& shape) {
    const Tensor tensor(Element::float32, shape);
    for (float& scale : tensor.values<float>()) scale = static_cast<float>(1 << random_() % 3) / 64;
    return constant(graph, tensor);
  }

  Value input(Element element, const Shape& shape) {
    return graph.input("x" + std::to_string(graph.input_names.size()), {element, shape});
  }

  void output(Value y) { graph.output("y" + std::to_string(graph.output_names.size()), y); }

  /// A convolution with each kind of group, and a matrix product.
  void add(Element activations, Element weights, bool is_real, bool has_fixed_zero) {
    const Value zero = has_fixed_zero ? bytes(activations, {}) : input(activations, {});
    const auto decoded = [&](Value codes, Value zero_point) {
      if (!is_real) return cast(codes, Element::int16) - cast(zero_point, Element::int16);
      return dequantize(codes, scales(fixed_sizes(zero_point.shape())), zero_point);
    };
    const auto filters = [&](const Ints& shape) {
      Ints channels(shape.size(), 1);
      channels[0] = shape[0];
      return decoded(bytes(weights, shape), bytes(weights, channels));
    };
    const Window window{.strides = {1, 2}, .before = {1, 2}, .after = {1, 0}};
    const Value x = decoded(input(activations, {Dim::symbol("n"), 120, 4, 7}), zero);
    output(conv(x, filters({9, 120, 1, 2}), {}, window));
    output(conv(x, filters({10, 24, 3, 2}), {}, window, 5));
    output(conv(x, filters({120, 1, 3, 3}), {}, window, 120));
    output(matmul(reshape(x, {x.size(0) * 28, 120}), transpose(filters({11, 120}), {1, 0})));
  }

  Graph graph;

 private:
  std::mt19937 random_;
};

bool multiplies_only_bytes(Graph& graph) {
  optimize(graph);
  bool holds = true;
  for_each_node(graph.body, [&](const Node& node) {
    holds &= node.op != Op::contract || byte_size(node.operands[0].element()) == 1;
  });
  return holds;
}

TEST(Integers, TakeEverySignAndZeroPoint) {
  for (unsigned kind = 0; kind < 16; ++kind) {
    const auto element = [&](unsigned bit) { return (kind & bit) != 0 ? Element::int8 : Element::uint8; };
    Layers layers(kind);
    layers.add(element(1), element(2), (kind & 4) != 0, (kind & 8) != 0);
    const NamedTensors inputs = random_inputs(layers.graph, kind, {{"n", 2}});
    const NamedTensors expected = evaluate(layers.graph, inputs);
    EXPECT_TRUE(multiplies_only_bytes(layers.graph)) << kind;
    EXPECT_TRUE(agree(evaluate(layers.graph, inputs), expected, 0)) << kind;
  }
}

TEST(Integers, LeaveWhatTheSumsCannotExpress) {
  const auto changes = [](const Ints& rows, const Ints& columns, int64_t depth = 40, bool is_exact = false) {
    Layers layers(1);
    layers.graph.is_exact = is_exact;
    const Value x = dequantize(layers.input(Element::uint8, {3, depth}), layers.scales(rows), {});
    layers.output(matmul(x, dequantize(layers.bytes(Element::int8, {depth, 40}), layers.scales(columns), {})));
    return multiplies_only_bytes(layers.graph);
  };
  EXPECT_TRUE(changes({}, {1, 40}));
  EXPECT_FALSE(changes({}, {40, 1}));
  EXPECT_FALSE(changes({1, 40}, {}));
  EXPECT_FALSE(changes({}, {}, 40000));
  EXPECT_FALSE(changes({}, {}, 40, true));
}

TEST_P(OnTarget, ProductsOfCentredAndDequantisedBytes) {
  Layers layers(1);
  layers.add(Element::int8, Element::int8, true, true);
  layers.add(Element::uint8, Element::uint8, false, false);
  expect_as_evaluated(layers.graph, {random_inputs(layers.graph, 1, {{"n", 2}})}, 0);
}

using OnMatrixUnit = OnTarget;
INSTANTIATE_TEST_SUITE_P(Native, OnMatrixUnit, ::testing::Values("native"));

TEST_P(OnMatrixUnit, BytesOfEverySignInWholeAndPartRegisters) {
  Layers layers(2);
  const Dim rows = Dim::symbol("n");
  const auto wide = [](Value codes) { return cast(codes, Element::int32); };
  const auto given = [&](Element element, const Shape& shape) { return wide(layers.input(element, shape)); };
  layers.output(matmul(given(Element::uint8, {rows, 128}), wide(layers.bytes(Element::int8, {128, 130}))));
  layers.output(matmul(given(Element::int8, {23, 120}), wide(layers.bytes(Element::uint8, {120, 11}))));
  layers.output(matmul(given(Element::uint8, {2, rows, 20}), given(Element::uint8, {2, 20, rows})));
  layers.output(conv(given(Element::int8, {2, 32, 9, rows}), wide(layers.bytes(Element::int8, {48, 32, 3, 3})), {},
                     {.strides = {1, 2}, .before = {1, 1}, .after = {1, 1}}));
  std::vector<NamedTensors> calls;
  for (const int64_t n : {15, 16, 37}) calls.push_back(random_inputs(layers.graph, 1, {{"n", n}}));
  expect_as_evaluated(layers.graph, calls, 0);
}

}  // namespace
}  // namespace sylvite
