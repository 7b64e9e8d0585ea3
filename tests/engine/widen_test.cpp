// The pass that moves arithmetic on 16-bit floats to float32.
#include <algorithm>

#include "engine/ops/linear.h"
#include "engine/ops/math.h"
#include "engine/ops/shape.h"
#include "engine/passes/passes.h"
#include "tests/support/graphs.h"

namespace sylvite {
namespace {

using namespace testing;

TEST(Widen, LeavesOnlyCastsOf16BitFloatsAndTheSameResults) {
  for (const Element element : {Element::float16, Element::bfloat16}) {
    Graph graph;
    const Value x = graph.input("x", {element, {6, 6}});
    const Value y = maximum(matmul(x / 3, transpose(exp(x), {1, 0})), 0) + 2048;
    graph.output("y", select(less(x, 0), y, reduce_sum(y, {0})) - 2048);
    const NamedTensors inputs = random_inputs(graph, 1, {});
    const NamedTensors expected = evaluate(graph, inputs);
    optimize(graph);
    EXPECT_TRUE(agree(evaluate(graph, inputs), expected, 0));
    for_each_node(graph.body, [](const Node& node) {
      const auto is_narrow = [](Value operand) { return is_half(operand.element()); };
      EXPECT_TRUE(node.attributes.function == Function::cast || std::ranges::none_of(node.operands, is_narrow));
    });
  }
}

}  // namespace
}  // namespace sylvite
