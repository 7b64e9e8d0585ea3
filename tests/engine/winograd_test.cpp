// Minimal filtering against the plain convolution.
#include "engine/ops/window.h"
#include "engine/passes/passes.h"
#include "tests/support/graphs.h"

namespace sylvite {
namespace {

using namespace testing;

/// `spare` elements of other weights decide how far the kernel may grow. Gives the side of the transformed tiles, or 0.
int64_t filtered_side(const Shape& image, int64_t spare, int64_t channels = 32) {
  std::mt19937 random(3);
  Graph graph;
  const Value x = graph.input("x", {Element::float32, {1, channels, image[0], image[1]}});
  const Value weights = constant(graph, random_tensor(random, Element::float32, {33, channels, 3, 3}));
  graph.output("y", conv(x, weights, {}, {.before = {1, 0}, .after = {1, 2}}) / 16);
  graph.output("spare", constant(graph, Tensor(Element::float32, {spare})));
  const Ints sizes = fixed_sizes(substitute(x.shape(), {{"h", 5}, {"w", 7}}));
  const NamedTensors inputs{{"x", random_tensor(random, Element::float32, sizes)}};
  const NamedTensors expected = evaluate(graph, inputs);
  optimize(graph);
  EXPECT_TRUE(agree(evaluate(graph, inputs), expected, 2e-5));
  int64_t side = 0;
  for_each_node(graph.body, [&](const Node& node) {
    if (node.attributes.text == "ai,nchwi->anhwc") side = node.types[0].shape[0].value();
  });
  return side;
}

TEST(Winograd, TakesTheLargestTilesThatPay) {
  EXPECT_EQ(filtered_side({23, 22}, 40000), 6);
  EXPECT_EQ(filtered_side({Dim::symbol("h"), Dim::symbol("w")}, 40000), 6);
  EXPECT_EQ(filtered_side({13, 12}, 40000), 4);
  EXPECT_EQ(filtered_side({7, 7}, 40000), 0);
  EXPECT_EQ(filtered_side({23, 22}, 40000, 8), 0);
}

TEST(Winograd, NeverDoublesTheWeights) { EXPECT_EQ(filtered_side({23, 22}, 0), 4); }

}  // namespace
}  // namespace sylvite
