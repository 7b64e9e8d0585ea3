// Minimal filtering against the plain convolution.
#include "engine/ops/window.h"
#include "engine/passes/passes.h"
#include "tests/support/graphs.h"

namespace sylvite {
namespace {

using namespace testing;

enum class Filters : uint8_t { plain, blended, stored };

/// `spare` elements of other weights decide how far the filters may grow.
Filters filters_for(const Shape& image, int64_t spare, int64_t channels = 32, Element element = Element::float32) {
  std::mt19937 random(3);
  Graph graph;
  const Value x = graph.input("x", {Element::float32, {1, channels, image[0], image[1]}});
  const Value weights = cast(constant(graph, random_tensor(random, element, {33, channels, 3, 3})), x.element());
  graph.output("y", conv(x, weights, {}, {.before = {1, 0}, .after = {1, 2}}) / 16);
  graph.output("spare", constant(graph, Tensor(Element::float32, {spare})));
  const Ints sizes = fixed_sizes(substitute(x.shape(), {{"h", 5}, {"w", 7}}));
  const NamedTensors inputs{{"x", random_tensor(random, Element::float32, sizes)}};
  const NamedTensors expected = evaluate(graph, inputs);
  optimize(graph);
  EXPECT_TRUE(agree(evaluate(graph, inputs), expected, 2e-5));
  Filters found = Filters::plain;
  for_each_node(graph.body, [&](const Node& node) {
    if (node.op == Op::contract && node.operands[0].is(Op::blend))
      found = node.operands[1].is(Op::blend) ? Filters::blended : Filters::stored;
  });
  return found;
}

TEST(Winograd, StoresLargerFiltersOnlyForManyTiles) {
  EXPECT_EQ(filters_for({23, 22}, 40000), Filters::stored);
  EXPECT_EQ(filters_for({Dim::symbol("h"), Dim::symbol("w")}, 40000), Filters::stored);
  EXPECT_EQ(filters_for({13, 12}, 40000), Filters::blended);
  EXPECT_EQ(filters_for({7, 7}, 40000), Filters::blended);
}

TEST(Winograd, LeavesWhatItWouldSlow) {
  EXPECT_EQ(filters_for({5, 5}, 40000), Filters::plain);
  EXPECT_EQ(filters_for({7, 7}, 40000, 33), Filters::plain);
  EXPECT_EQ(filters_for({23, 22}, 40000, 8), Filters::plain);
}

TEST(Winograd, TakesFiltersOf16Bits) {
  EXPECT_EQ(filters_for({23, 22}, 40000, 32, Element::float16), Filters::stored);
  EXPECT_EQ(filters_for({23, 22}, 30000, 32, Element::float16), Filters::blended);
}

TEST(Winograd, NeverDoublesTheWeights) { EXPECT_EQ(filters_for({23, 22}, 0), Filters::blended); }

TEST(Blend, LeavesOutWhatMeetsAZero) {
  const auto graph = graph_of(R"(graph (%x: float32[1, 3]) {
    %y = blend(%x, float32[3, 3] {2, 0, -1, 0, 0, 0, 0, 1, 0}, axes=[1])
    yield(%y)
  })");
  const Tensor x = Tensor::of<float>({1, 3}, {5, INFINITY, 3});
  EXPECT_TRUE(agree(evaluate(*graph, {{"x", x}}), {{"y", Tensor::of<float>({1, 3}, {7, 0, INFINITY})}}, 0));
}

TEST(Blend, NeedsASmallMatrixThatFits) {
  Graph graph;
  const Value x = graph.input("x", {Element::float32, {3, 10}});
  EXPECT_ERROR(blend(Tensor(Element::float32, {2, 10}), x, 1), "sides are from 2 to 9");
  EXPECT_ERROR(blend(Tensor::of<float>({2, 3}, {1, 2, 3, 4, 5, NAN}), x, 0), "a NaN");
  EXPECT_ERROR(blend(Tensor(Element::float32, {2, 4}), x, 0), "cannot blend axis 0 of float32[3, 10]");
}

}  // namespace
}  // namespace sylvite
