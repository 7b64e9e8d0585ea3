#include <algorithm>

#include "engine/ir/format.h"
#include "engine/ir/verify.h"
#include "engine/ops/control.h"
#include "engine/ops/math.h"
#include "engine/passes/passes.h"
#include "tests/support/graphs.h"

namespace sylvite {
namespace {

using namespace testing;

/// The kinds of node and the functions that a graph has, constants aside.
std::string outline(const Graph& graph) {
  std::vector<std::string_view> names;
  for_each_node(graph.body, [&](const Node& node) {
    if (node.op != Op::constant) names.push_back(name_of(node));
  });
  return joined(names);
}

std::string optimized(Graph& graph, const std::vector<Rule>& rules = {}) {
  optimize(graph, rules, [](std::string_view, const Graph& current) { verify(current); });
  return outline(graph);
}

/// For each built-in rule, a body that it applies to, and what is left of it.
const std::map<std::string, std::pair<std::string, std::string>>& examples() {
  static const std::string product =
      "%w = constant(float32[3, 2] {1, 2, 3, 4, 5, 6}) %p = contract(%x, %w, \"mk,kn->mn\") "
      "%a = constant(float32[1, 2] {3, -5}) %b = constant(float32[1, 2] {0.5, 7}) ";
  const auto with = [](const std::string& number, const std::string& call) {
    return "%c = constant(" + number + ") %y = " + call;
  };
  static const std::map<std::string, std::pair<std::string, std::string>> table{
      {"multiply by one", {with("float32[] {1}", "multiply(%c, %x)"), ""}},
      {"divide by one", {with("float32[] {1}", "divide(%x, %c)"), ""}},
      {"subtract zero", {with("float32[] {0}", "subtract(%x, %c)"), ""}},
      {"add zero", {with("int32[2, 1] {0, 0}", "add(%i, %c)"), "broadcast"}},
      {"multiply by zero", {with("int32[] {0}", "multiply(%i, %c)"), ""}},
      {"negate twice", {"%n = negate(%x) %y = negate(%n)", ""}},
      {"not twice", {"%n = not(%t) %y = not(%n)", ""}},
      {"select between equals", {"%y = select(%t, %x, %x)", ""}},
      {"divide by a power of two", {with("float32[] {-8}", "divide(%x, %c)"), "multiply"}},
      {"multiply inside erf", {"%c = constant(float32[] {1.41}) %d = divide(%x, %c) %y = erf(%d)", "multiply, erf"}},
      {"first power", {with("float32[] {1}", "power(%x, %c)"), ""}},
      {"square", {with("float32[] {2}", "power(%x, %c)"), "multiply"}},
      {"cube", {with("float32[] {3}", "power(%x, %c)"), "multiply, multiply"}},
      {"scale after a product",
       {"%c = constant(float32[] {0.3}) %k = transpose(%x, axes=[1, 0]) %s = multiply(%k, %c) "
        "%y = contract(%x, %s, \"mk,kn->mn\")",
        "transpose, contract, multiply"}},
      {"normalize after a product",
       {"%m = reduce(%x, maximum, axes=[0]) %d = subtract(%x, %m) %e = exp(%d) %s = reduce(%e, add, axes=[0]) "
        "%c = constant(float32[] {1}) %r = divide(%c, %s) %p = multiply(%e, %r) %y = contract(%p, %x, \"km,kn->mn\")",
        "reduce, subtract, decay, reduce, maximum, divide, transpose, contract, multiply"}},
      {"drop idle taps",
       {"%p = pad(%x, float32[] {0}, starts=[0, 4], steps=[1, 1], shape=[n, 12]) "
        "%u = unfold(%p, axes=[1], steps=[1], dilations=[2], shape=[n, 2, 6]) " +
            with("float32[6] {1, 2, 3, 4, 5, 6}", "contract(%u, %c, \"nsT,T->ns\")"),
        "pad, unfold, slice, contract"}},
      {"scale weights", {product + "%y = multiply(%a, %p)", "contract"}},
      {"scale weights and bias", {product + "%s = add(%p, %a) %y = multiply(%s, %b)", "contract, add"}},
      {"merge biases", {product + "%s = add(%a, %p) %y = add(%s, %b)", "contract, add"}},
      {"merge reshapes", {"%r = reshape(%x, shape=[3*n]) %y = reshape(%r, shape=[3, n])", "reshape"}},
      {"merge transposes", {"%r = transpose(%x, axes=[1, 0]) %y = transpose(%r, axes=[1, 0])", ""}},
      {"merge broadcasts",
       {"%r = reshape(%i, shape=[1, 1, 8]) %b = broadcast(%r, shape=[1, 2, 8]) %y = broadcast(%b, shape=[n, 2, 8])",
        "reshape, broadcast"}},
      {"merge slices",
       {"%r = slice(%i, starts=[0, 7], steps=[1, -1], shape=[1, 7]) %y = slice(%r, starts=[0, 1], steps=[1, 2], "
        "shape=[1, 3])",
        "slice"}},
      {"transpose unit axes", {"%y = transpose(%i, axes=[1, 0])", "reshape"}},
      {"slice a concat",
       {"%e = exp(%x) %c = concat(%e, %x, %x, axes=[1]) %y = slice(%c, starts=[0, 3], steps=[1, 1], shape=[n, 6])",
        "concat"}},
      {"flatten concats", {"%c = concat(%x, %x, axes=[0]) %y = concat(%c, %x, axes=[0])", "concat"}},
      {"gather a progression", {with("int64[2, 3] {1, 3, 5, 2, 4, 6}", "gather(%i, %c, axes=[1])"), "slice, unfold"}},
      {"scatter to a box",
       {"%u = constant(int32[2] {70, 80}) " + with("int64[2, 2] {0, 3, 0, 4}", "scatter(%i, %c, %u)"),
        "slice, slice, concat, concat"}},
  };
  return table;
}

std::unique_ptr<Graph> example(const std::string& body) {
  return graph_of("graph (%x: float32[n, 3], %i: int32[1, 8], %t: bool[n, 3]) { " + body + " yield(%y) }");
}

TEST(Rules, EachBuiltInRuleAgreesWithTheEvaluator) {
  const std::vector<double> specials{-0.0, std::numeric_limits<double>::infinity(), std::nan(""), 1e-45, 3e38};
  for (const Rule& rule : built_in_rules()) {
    SCOPED_TRACE(rule.name);
    ASSERT_TRUE(examples().contains(rule.name)) << "every rule needs an example";
    const auto& [body, left] = examples().at(rule.name);
    const auto rewritten = example(body);
    rewrite(*rewritten, {rule});
    verify(*rewritten);
    EXPECT_EQ(outline(*rewritten), left);
    for (unsigned seed = 0; seed < 20; ++seed) {
      const NamedTensors inputs = random_inputs(*rewritten, seed, {{"n", seed % 5}});
      const Tensor& x = inputs.at("x");
      if (!rule.changes_rounding && x.size() > 0) x.set(0, Scalar::real(x.element(), specials[seed / 4]));
      EXPECT_TRUE(
          agree(evaluate(*rewritten, inputs), evaluate(*example(body), inputs), rule.changes_rounding ? 1e-6 : 0));
    }
  }
}

TEST(Rules, LeaveWhatOnlyLooksAlike) {
  EXPECT_EQ(optimized(*example("%c = constant(float32[] {0}) %y = add(%x, %c)")), "add");
  EXPECT_EQ(optimized(*example("%c = constant(float32[] {0}) %y = multiply(%x, %c)")), "multiply");
  EXPECT_EQ(optimized(*example("%c = constant(float32[] {3}) %y = divide(%x, %c)")), "divide");
  EXPECT_EQ(optimized(*example("%c = constant(int64[3] {0, 1, 3}) %y = gather(%i, %c, axes=[1])")), "gather");
}

TEST(Passes, KeepWhatRandomGraphsCompute) {
  for (unsigned seed = 0; seed < 150; ++seed) {
    const auto graph = random_graph(seed);
    const NamedTensors inputs = random_inputs(*graph, seed, {{"n", seed % 4}, {"m", 1 + (seed % 3)}});
    const NamedTensors expected = evaluate(*graph, inputs);
    optimized(*graph);
    ASSERT_TRUE(agree(evaluate(*graph, inputs), expected, 1e-5)) << "seed " << seed;
  }
}

TEST(Passes, MergeEqualNodesAndDropDeadOnes) {
  EXPECT_EQ(optimized(*example("%a = exp(%x) %b = exp(%x) %dead = log(%a) %y = add(%a, %b)")), "exp, add");
}

TEST(Passes, DoNotShareANodeBetweenBranches) {
  EXPECT_EQ(optimized(*graph_of(R"(graph (%x: float32[], %c: bool[]) {
    %r = if(%c) { %a = exp(%x) yield(%a) } else { %b = exp(%x) yield(%b) }
    %y = exp(%x)
    yield(%r, %y)
  })")),
            "if, exp, exp, exp");
}

TEST(Passes, TakeAKnownBranch) {
  EXPECT_EQ(optimized(*example(
                "%c = constant(bool[] {0}) %y = if(%c) { %a = exp(%x) yield(%a) } else { %b = log(%x) yield(%b) }")),
            "log");
}

TEST(Passes, KeepEffectsInOrder) {
  EXPECT_EQ(optimized(*graph_of(R"(parameter "p" = int32[] {0} graph (%x: int32[]) {
    %a = read("p") write(%x, "p") %b = read("p") write(%x, "p") yield(%a, %b)
  })")),
            "read, write, read, write");
}

TEST(UserRules, MatchCompositesByNameInsideRegions) {
  Graph graph;
  const Value input = graph.input("x", {Element::float32, {}});
  graph.output(
      "y", if_else(less(input, 0), [&] { return Values{input * sigmoid(input)}; }, [&] { return Values{input}; })[0]);
  const Pattern x;
  const Rule rule{"cheap swish", Pattern::call("Sigmoid", {x}) * x, [=](const Match& match) { return relu(match[x]); }};
  EXPECT_EQ(optimized(graph, {rule}), "less, if, maximum");
}

TEST(UserRules, AreNamedWhenTheyGoWrong) {
  const Pattern x;
  const Pattern y;
  const std::string body = "%e = exp(%x) %y = add(%x, %e)";
  EXPECT_ERROR(optimized(*example(body), {{"swap", x + y, y + x}}), "rule \"swap\" never reaches a fixed point");
  EXPECT_ERROR(optimized(*example(body), {{"compare", x + y, Pattern::map(Function::less, {x, y})}}),
               "rule \"compare\": line 2: it changes float32[n, 3] to bool[n, 3]");
  EXPECT_ERROR(optimized(*example(body), {{"stray", x + y, Pattern()}}), "its pattern does not match");
}

}  // namespace
}  // namespace sylvite
