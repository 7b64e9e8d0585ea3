#include "engine/ir/verify.h"
#include "engine/ops/control.h"
#include "engine/ops/core.h"
#include "tests/support/graphs.h"

namespace sylvite {
namespace {

using namespace testing;

TEST(Text, PrintsWhatItParsed) {
  const std::string text = R"(sylvite 1
parameter "total" = float32[2] {-0, inf}
graph (%0 "in \"put\"": float32["batch size", 2], %1 "go": bool[]) {
  %2 = reduce(%0, add, axes=[0]): float32[1, 2]
  %3 = reshape(%2, shape=[2]): float32[2]
  %4 = if(%1): float32[2] {
    write(%3, "total")
    yield(%3)
  } else {
    %5 = read("total"): float32[2]
    yield(%5)
  }
  %6 = cast(%4, int8): int8[2]
  yield(%6 "größe")
}
)";
  EXPECT_EQ(print(*parse(text)), text);
}

TEST(Text, RandomGraphsComeBackTheSame) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    const std::string text = print(*random_graph(seed));
    ASSERT_EQ(print(*parse(text)), text) << "seed " << seed;
  }
}

TEST(Text, TakesAByteOrderMarkCrlfAndComments) {
  const auto graph = parse("\xEF\xBB\xBFsylvite 1 # the format\r\ngraph (%x: int32[]) {\r\n\tyield(%x)\r\n}\r\n");
  EXPECT_EQ(graph->output_names, std::vector<std::string>{"x"});
}

TEST(Text, ErrorsNameTheLine) {
  const auto body = [](const std::string& line) { graph_of("graph (%x: float32[3]) {\n" + line + "\nyield(%x)\n}"); };
  EXPECT_ERROR(body("%y = add(%x, %z)"), "line 3: %z is not defined here");
  EXPECT_ERROR(body("%y = frobnicate(%x)"), "line 3: expected a kind of node");
  EXPECT_ERROR(body("%y = exp(%x): int32[3]"), "line 3: the type is float32[3], not int32[3]");
  EXPECT_ERROR(body("%y = slice(%x, starts=[2], steps=[1], shape=[2])"), "line 3: cannot slice [3] to [2]");
  EXPECT_ERROR(body("%y = constant(int8[1] {128})"), "\"128\" is not a value of type int8");
  EXPECT_ERROR(body("%y = iota(shape=[k])"), "nothing defines the size \"k\"");
  EXPECT_ERROR(body("%y = iota(shape=[" + std::string(5000, '(') + "])"), "nests more than 100 deep");
  EXPECT_ERROR(parse("sylvite 2 graph { yield() }"), "upgrade Sylvite");
}

TEST(Verifier, FindsAValueThatLeftItsRegion) {
  Graph graph;
  const Value x = graph.input("x", {Element::float32, {}});
  Value inner;
  if_else(less(x, 0), [&] { return Values{inner = exp(x)}; }, [&] { return Values{x}; });
  graph.output("y", inner);
  EXPECT_ERROR(verify(graph), "outside the region that defines it");
}

TEST(Verifier, FindsAWrongType) {
  const auto graph = graph_of("graph (%x: float32[3]) { %y = exp(%x) yield(%y) }");
  graph->body.nodes[0]->types[0].shape = {4};
  EXPECT_ERROR(verify(*graph), "its rule gives (float32[3])");
}

}  // namespace
}  // namespace sylvite
