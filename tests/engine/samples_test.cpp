// The proof that samples are independent: what it accepts, what it refuses, and that what it accepts is true.
#include "engine/passes/samples.h"

#include "engine/ir/format.h"
#include "engine/ops/shape.h"
#include "engine/passes/passes.h"
#include "tests/support/graphs.h"

namespace sylvite {
namespace {

using namespace testing;

Tensor part_of(const Tensor& whole, int64_t axis, int64_t first, int64_t count, int64_t total) {
  if (axis == SampleAxes::none) return whole;
  const int64_t each = whole.shape()[axis] / total;
  Graph graph;
  graph.output("part", slice_range(graph.input("whole", whole.type()), axis, first * each, (first + count) * each, 1));
  return evaluate(graph, {{"whole", whole}}).at("part");
}

/// Runs three samples together, and then the first alone and the others as a pair.
void expect_independent(const Graph& graph, const SampleAxes& axes, unsigned seed) {
  Bindings sizes{{"n", 2}, {"m", 4}};
  for (size_t i = 0; i < axes.inputs.size(); ++i) {
    if (axes.inputs[i] != SampleAxes::none) sizes[*graph.body.arguments[i].size(axes.inputs[i]).name()] = 3;
  }
  const NamedTensors inputs = random_inputs(graph, seed, sizes);
  const NamedTensors together = evaluate(graph, inputs);
  for (const auto& [first, count] : {std::pair(0, 1), {1, 2}}) {
    const auto parts = [&](const NamedTensors& tensors, const std::vector<std::string>& names, const Ints& along) {
      NamedTensors result;
      for (size_t i = 0; i < names.size(); ++i)
        result[names[i]] = part_of(tensors.at(names[i]), along[i], first, count, 3);
      return result;
    };
    EXPECT_TRUE(agree(evaluate(graph, parts(inputs, graph.input_names, axes.inputs)),
                      parts(together, graph.output_names, axes.outputs)))
        << print(graph);
  }
}

std::string proved(const std::string& inputs, const std::string& body, const std::string& parameters = "") {
  const auto graph = graph_of(formatted("{}graph ({}) {{\n{}\n}}", parameters, inputs, body));
  const SampleAxes axes = sample_axes(*graph);
  if (!axes.is_proved()) return "no";
  expect_independent(*graph, axes, 1);
  return bracketed(axes.inputs) + " -> " + bracketed(axes.outputs);
}

std::string of_rows(const std::string& body) { return proved("%x: float32[n, 4]", body + " yield(%y)"); }

TEST(Samples, MayLieOnAnyAxis) {
  EXPECT_EQ(of_rows("%y = reduce(%x, add, axes=[1])"), "[0] -> [0]");
  EXPECT_EQ(of_rows("%y = transpose(%x, axes=[1, 0])"), "[0] -> [1]");
  EXPECT_EQ(proved("%x: float32[m, n]", "%y = reduce(%x, add, axes=[0]) yield(%y)"), "[1] -> [1]");
  EXPECT_EQ(proved("%x: float32[n, 4], %w: float32[4, 2]", R"(%y = contract(%x, %w, "ik,kj->ji") yield(%y, %w))"),
            "[0, -1] -> [1, -1]");
}

TEST(Samples, AreFollowedThroughReshapes) {
  EXPECT_EQ(of_rows("%y = reshape(%x, shape=[2*n, 2])"), "[0] -> [0]");
  const std::string columns = "%t = transpose(%x, axes=[1, 0]) %flat = reshape(%t, shape=[4*n]) ";
  EXPECT_EQ(of_rows(columns + "%y = reshape(%flat, shape=[2, 2, n])"), "[0] -> [2]");
  EXPECT_EQ(of_rows(columns + "%y = reshape(%flat, shape=[n, 4])"), "no");
  EXPECT_EQ(of_rows(columns + "%y = negate(%flat)"), "no");
  EXPECT_EQ(of_rows("%y = reshape(%x, shape=[4, n])"), "no");
}

TEST(Samples, MustNotMeet) {
  EXPECT_EQ(of_rows("%top = reduce(%x, maximum, axes=[0, 1]) %y = divide(%x, %top)"), "no");
  EXPECT_EQ(of_rows(R"(%y = contract(%x, %x, "ik,jk->ij"))"), "no");
  EXPECT_EQ(of_rows(R"(%g = contract(%x, %x, "ki,kj->ij") %y = contract(%x, %g, "ik,kj->ij"))"), "no");
  EXPECT_EQ(of_rows("%y = slice(%x, starts=[n - 1, 0], steps=[-1, 1], shape=[n, 4])"), "no");
  EXPECT_EQ(of_rows("%y = concat(%x, %x, axes=[0])"), "no");
  EXPECT_EQ(of_rows("%y = unfold(%x, axes=[0], steps=[1], dilations=[1], shape=[n - 1, 4, 2])"), "no");
  EXPECT_EQ(proved("%x: int32[n]", "%y = sort(%x, shape=[n]) yield(%y)"), "no");
  EXPECT_EQ(proved("%x: int32[n]", "%y = gather(%x, %x, axes=[0]) yield(%y)"), "no");
  EXPECT_EQ(proved("%x: int32[n, 1]", "%y = scatter(%x, %x, %x) yield(%y)"), "no");
}

TEST(Samples, MustNotKnowTheirPlaceOrNumber) {
  EXPECT_EQ(proved("%x: int64[n]", "%i = iota(shape=[n]) %y = add(%x, %i) yield(%y)"), "no");
  EXPECT_EQ(proved("%x: int64[n]", "%count = dims(int64, values=[n]) %y = add(%x, %count) yield(%y)"), "no");
  EXPECT_EQ(of_rows(R"(%ok = dims(bool, values=[min(n, 1)]) check(%ok, "empty") %y = abs(%x))"), "[0] -> [0]");
  EXPECT_EQ(of_rows(R"(%ok = dims(bool, values=[min(div(n, 2), 1)]) check(%ok, "one") %y = abs(%x))"), "no");
  EXPECT_EQ(of_rows(R"(%y = repeat(%x, "i", shape=[n]) (%a: float32[n, 4]) { %b = add(%a, %a) yield(%b) })"), "no");
}

TEST(Samples, MayAllBeCheckedButNotDecideForEachOther) {
  const auto verdict = [](const std::string& reduction) {
    return "%same = equal(%x, %x) %all = reduce(%same, " + reduction + ", axes=[0, 1]) %ok = reshape(%all) ";
  };
  EXPECT_EQ(of_rows(verdict("minimum") + R"(check(%ok, "NaN") %y = abs(%x))"), "[0] -> [0]");
  EXPECT_EQ(of_rows(verdict("maximum") + R"(check(%ok, "NaN") %y = abs(%x))"), "no");
  EXPECT_EQ(of_rows(verdict("minimum") + R"(%bad = not(%ok) check(%bad, "no NaN") %y = abs(%x))"), "no");
  EXPECT_EQ(of_rows(verdict("minimum") + "%y = if(%ok) { yield(%x) } else { %z = abs(%x) yield(%z) }"), "no");
}

TEST(Samples, PassThroughControlThatTheyShare) {
  EXPECT_EQ(
      proved("%x: float32[n, 4], %c: bool[]", "%y = if(%c) { yield(%x) } else { %z = abs(%x) yield(%z) } yield(%y)"),
      "[0, -1] -> [0]");
  EXPECT_EQ(of_rows(R"(%z, %y = repeat(%x, "i", shape=[2]) (%a: float32[n, 4]) { %b = add(%a, %a) yield(%b, %a) })"),
            "[0] -> [1]");
  EXPECT_EQ(of_rows(R"(push(%x, "s") push(%x, "s") %y = pop(float32, "s", shape=[2, n, 4]))"), "[0] -> [1]");
  EXPECT_EQ(of_rows(R"(push(%x, "s") push(%x, "s") %y = pop(float32, "s", shape=[n, 2, 4]))"), "no");
}

TEST(Samples, MayHaveTwoNames) {
  EXPECT_EQ(proved("%x: float32[n, 4], %state: float32[m, 4]",
                   "%wide = broadcast(%state, shape=[n, 4]) %y = add(%x, %wide) yield(%y)"),
            "[0, 0] -> [0]");
  EXPECT_EQ(proved("%a: float32[n, 4], %b: float32[m, 4]", R"(%y = contract(%a, %b, "ik,jk->ij") yield(%y))"),
            "[0, -1] -> [0]");
}

TEST(Samples, ShareNoParameter) {
  EXPECT_EQ(
      proved("%x: float32[n]", R"(%p = read("p") %y = add(%x, %p) yield(%y))", "parameter \"p\" = float32[] {1}\n"),
      "no");
}

TEST(Samples, AreIndependentInRandomGraphsWheneverThatIsProved) {
  int proofs = 0;
  for (unsigned seed = 0; seed < 300; ++seed) {
    const auto graph = random_graph(seed);
    optimize(*graph);
    const SampleAxes axes = sample_axes(*graph);
    if (!axes.is_proved()) continue;
    ++proofs;
    expect_independent(*graph, axes, seed);
  }
  EXPECT_GE(proofs, 30);
}

}  // namespace
}  // namespace sylvite
