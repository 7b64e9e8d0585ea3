#include <algorithm>
#include <cmath>

#include "engine/ir/format.h"
#include "engine/ops/fold.h"
#include "engine/ops/indexing.h"
#include "engine/ops/linear.h"
#include "engine/ops/shape.h"
#include "engine/ops/window.h"
#include "tests/support/programs.h"

namespace sylvite {
namespace {

using namespace testing;

/// What `build` makes of an input that counts from 1.
std::string applied(const Ints& shape, const std::function<Value(Value)>& build) {
  Graph graph;
  const Tensor x(Element::int32, shape);
  for (int64_t i = 0; i < x.size(); ++i) x.set(i, Scalar::integer(x.element(), i + 1));
  graph.output("y", build(graph.input("x", x.type())));
  const Tensor y = evaluate(graph, {{"x", x}}).at("y");
  return formatted("{} {}", bracketed(y.shape()), joined(y.values<int32_t>()));
}

TEST(Evaluator, CodesRoundToEvenAndSaturate) {
  const Tensor steps(Element::float32, {2400});
  for (int64_t i = 0; i < steps.size(); ++i) steps.values<float>()[i] = static_cast<float>(i - 1200) / 4;
  std::ranges::copy(std::array{NAN, INFINITY, -INFINITY, 3e9F, -3e9F, -0.0F}, steps.values<float>().begin());
  for (const int zero : {0, 1, 128, 255}) {
    Graph graph;
    const Value x = graph.input("x", steps.type());
    graph.output("y", nearest_code(x, constant(graph, Tensor(Scalar::integer(Element::uint8, zero)))));
    graph.output("plain", cast(round(x) + zero, Element::uint8));
    const NamedTensors results = evaluate(graph, {{"x", steps}});
    EXPECT_EQ(results.at("y").characters(), results.at("plain").characters()) << "around " << zero;
  }
}

TEST(Evaluator, Views) {
  EXPECT_EQ(applied({2, 3}, [](Value x) { return swap_axes(x, 0, 1); }), "[3, 2] 1, 4, 2, 5, 3, 6");
  EXPECT_EQ(applied({6}, [](Value x) { return slice_range(x, 0, -2, INT64_MIN, -2); }), "[3] 5, 3, 1");
  EXPECT_EQ(applied({5}, [](Value x) { return unfold(x, {0}, {2}, {2}, {2}, {2}); }), "[2, 2] 1, 3, 3, 5");
  EXPECT_EQ(applied({3}, [](Value x) { return pad(x, {1}, {-1}, 9, {2}); }), "[5] 9, 1, 9, 2, 9");
  EXPECT_EQ(applied({3}, [](Value x) { return pad(x, {4}, {1}, Border::reflect); }), "[8] 1, 2, 3, 2, 1, 2, 3, 2");
}

TEST(Evaluator, Products) {
  EXPECT_EQ(applied({2, 2}, [](Value x) { return matmul(x, x); }), "[2, 2] 7, 10, 15, 22");
  EXPECT_EQ(applied({1, 1, 3}, [](Value x) { return conv(x, x, {}, {.before = {1}, .after = {1}}); }),
            "[1, 1, 3] 8, 14, 8");
}

TEST(Evaluator, ChecksIndices) {
  EXPECT_EQ(applied({3}, [](Value x) { return take(x, -x, 0); }), "[3] 3, 2, 1");
  EXPECT_ERROR(applied({3}, [](Value x) { return take(x, x, 0); }), "an index is out of range for an axis of size 3");
}

TEST(Evaluator, RunsLoopsAndBranches) {
  EXPECT_EQ(evaluate(*graph_of(collatz), {{"start", Tensor::of<int64_t>({}, {27})}}).at("steps").at(0).as_integer(),
            111);
}

TEST(Evaluator, KeepsStateButNotFromAFailedCall) {
  const auto graph = graph_of(running_total);
  expect_running_total(
      [evaluator = Evaluator(*graph)](const NamedTensors& inputs) mutable { return evaluator.run(inputs); });
}

TEST(Evaluator, RefusesWrongInputs) {
  const auto graph = graph_of("graph (%a: float32[n, n]) { yield(%a) }");
  EXPECT_ERROR(evaluate(*graph, {}), "input \"a\" is missing");
  EXPECT_ERROR(evaluate(*graph, {{"b", Tensor(Element::float32, {})}}), "no input \"b\"; its inputs are \"a\"");
  EXPECT_ERROR(evaluate(*graph, {{"a", Tensor(Element::float32, {2, 3})}}),
               "is float32[2, 3]; the model needs float32[n, n]");
}

TEST(Builder, FoldsShapeArithmetic) {
  Graph graph;
  const Value x = graph.input("x", {Element::float32, {Dim::symbol("batch"), Dim::symbol("length"), 384}});
  const Value shape = shape_of(x);
  const Value rows = reduce(Function::multiply, narrow(shape, 0, 0, 2), {0});
  const Value heads = take(shape, constant(graph, Tensor::of<int64_t>({1}, {-1})), 0) / 32;
  EXPECT_EQ(joined(known_dims(concat({rows, heads}, 0)).value_or(Shape{})), "batch*length, 12");
}

TEST(Builder, KeepsWeightsNarrow) {
  Graph graph;
  EXPECT_FALSE(cast(constant(graph, Tensor(Element::int8, {100, 100})), Element::float32).is(Op::constant));
}

}  // namespace
}  // namespace sylvite
