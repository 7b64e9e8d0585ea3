// Compiled models of 16-bit floats against the evaluator.
#include <cmath>

#include "engine/ops/linear.h"
#include "engine/ops/shape.h"
#include "engine/ops/window.h"
#include "tests/conformance/target.h"

namespace sylvite {
namespace {

using namespace testing;

/// The float16 numbers of both signs whose bits without the sign are below `limit`.
Tensor halves_below(int limit) {
  const Tensor tensor(Element::float16, {64, limit / 32});
  for (int i = 0; i < 2 * limit; ++i) tensor.values<uint16_t>()[i] = (i % 2 << 15) + (i / 2);
  return tensor;
}

TEST_P(OnTarget, ConvertsEveryFloat16AndAllThatLiesHalfwayBetween) {
  const Tensor halves = halves_below(0x8000);
  std::vector<float> floats{65519.996F, 65520, -65520, 65536, 1e20F, -3e38F, 1e-10F, -1e-40F};
  for (int64_t i = 0; i + 2 < halves.size(); ++i) {
    const auto middle = static_cast<float>((halves.at(i).as_real() + halves.at(i + 2).as_real()) / 2);
    floats.insert(floats.end(), {std::nextafter(middle, -INFINITY), middle, std::nextafter(middle, INFINITY)});
  }
  const auto graph = graph_of(R"(graph (%halves: float16[a, b], %floats: float32[n]) {
    %wide = cast(%halves, float32) %same = negate(%halves)
    %narrow = cast(%floats, float16)
    %other = negate(%floats) %between = cast(%other, float16) %rounded = cast(%between, float32)
    yield(%wide, %same, %narrow, %rounded)
  })");
  graph->is_exact = true;
  expect_as_evaluated(*graph, {{{"halves", halves}, {"floats", Tensor::of({std::ssize(floats)}, floats)}}}, 0);
}

TEST_P(OnTarget, EveryFloat16WeightKeepsItsValue) {
  // Those below 64, with 64 too, the finite ones, and all.
  for (const int limit : {0x5400, 0x5420, 0x7C00, 0x8000}) {
    Graph graph;
    const Value x = graph.input("x", {Element::float16, {Dim::symbol("n"), 64}});
    graph.output("y", matmul(x, constant(graph, halves_below(limit))));
    const auto picking = [](int64_t first, int64_t count) {
      const Tensor rows(Element::float16, {count, 64});
      for (int64_t row = 0; row < count; ++row) rows.set((row * 65) + first, Scalar::real(Element::float16, 1));
      return NamedTensors{{"x", rows}};
    };
    expect_as_evaluated(graph, {picking(0, 64), picking(0, 1), picking(63, 1), picking(5, 2), picking(0, 0)}, 0);
  }
}

TEST_P(OnTarget, ConvolutionsOf16BitFloats) {
  for (const Element element : {Element::float16, Element::bfloat16}) {
    std::mt19937 random(1);
    Graph graph;
    const auto layer = [&](Value x, const Ints& shape, int64_t groups = 1) {
      return conv(x, constant(graph, random_tensor(random, element, shape)), {}, {.before = {1, 1}, .after = {1, 1}},
                  groups);
    };
    const Value x = graph.input("x", {element, {Dim::symbol("n"), 32, 8, 8}});
    graph.output("blended", layer(x, {37, 32, 3, 3}));
    graph.output("pointwise", layer(x, {40, 32, 1, 1}));
    graph.output("depthwise", layer(x, {32, 1, 3, 3}, 32));
    expect_as_evaluated(graph, {random_inputs(graph, 1, {{"n", 1}}), random_inputs(graph, 2, {{"n", 2}})},
                        element == Element::float16 ? 1e-3 : 8e-3);
  }
}

// LLVM spreads a float16 over a WebAssembly vector by way of float32, with calls to the runtime.
TEST_P(OnTarget, BroadcastsAFloat16) {
  Graph graph;
  const Dim rows = Dim::symbol("n");
  graph.output("y", broadcast(graph.input("x", {Element::float16, {32, rows, 1}}), {32, rows, 4}));
  expect_as_evaluated(graph, {random_inputs(graph, 1, {{"n", 16}})}, 0);
}

}  // namespace
}  // namespace sylvite
