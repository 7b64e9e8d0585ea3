#include "engine/plan/plan.h"

#include <algorithm>

#include "engine/ir/format.h"
#include "engine/ops/linear.h"
#include "engine/ops/math.h"
#include "engine/ops/normalization.h"
#include "engine/ops/shape.h"
#include "engine/ops/window.h"
#include "engine/passes/passes.h"
#include "engine/plan/host.h"
#include "engine/plan/host_sizes.h"
#include "tests/support/graphs.h"

namespace sylvite {
namespace {

using namespace testing;

Value weights(Value like, const Ints& shape, Element element = Element::float32) {
  std::mt19937 random(like.graph().body.nodes.size());
  return constant(like.graph(), random_tensor(random, element, shape));
}

Plan plan_of(const Type& input, const std::function<Value(Value)>& build) {
  Graph graph;
  graph.output("y", build(graph.input("x", input)));
  optimize(graph);
  return make_plan(graph, wasm_machine);
}

std::string steps_of(const Shape& input, const std::function<Value(Value)>& build) {
  return describe(plan_of({Element::float32, input}, build));
}

TEST(Plan, FusesMapsAndViewsIntoOneFlatLoop) {
  EXPECT_EQ(steps_of({Dim::symbol("n"), 4, 6}, [](Value x) { return exp(flatten(relu(x) + x, 1)); }),
            "kernel 0: map [24*nv]\n");
}

TEST(Plan, FusesAnEpilogueIntoItsProduct) {
  EXPECT_EQ(steps_of({10, 64}, [](Value x) { return gelu(matmul(x, weights(x, {64, 32})) + weights(x, {32})); }),
            "kernel 0: tile [10, 32v] over [64], 20480 multiply-adds\n");
}

TEST(Plan, ComputesANormInOneKernel) {
  EXPECT_EQ(steps_of({10, 64}, [](Value x) { return layer_norm(x, weights(x, {64}), weights(x, {64}), -1, 1e-5)[0]; }),
            "kernel 0: row [10, 64v] over [64] over [64]\n");
}

TEST(Plan, PutsChannelsInnermostAndWritesStraightIntoPadding) {
  const auto build = [](Value x) {
    const Value wide = relu(conv(x, weights(x, {16, 3, 1, 1}), {}));
    return transpose(conv(wide, weights(x, {16, 1, 3, 3}), {}, {.before = {0, 1}, .after = {0, 0}}, 16), {0, 2, 3, 1});
  };
  EXPECT_EQ(steps_of({1, 3, 9, 9}, build),
            "fill 144 elements\nkernel 0: tile [9, 9, 16v] over [3], 3888 multiply-adds\nkernel 1: tile [7, 8, 16v] "
            "over [3, 3], 8064 multiply-adds\n");
}

TEST(Plan, ConcatCopiesNothingThatIsComputed) {
  const auto build = [](Value x) {
    const Value shared = exp(x);
    return concat({shared, tanh(shared)}, 0);
  };
  EXPECT_EQ(steps_of({8, 8}, build), "kernel 0: map [64v]\nkernel 1: map [64v]\n");
}

TEST(Plan, PacksADenseFactorThatManyRowsWalkAcrossTheCache) {
  const auto packs = [](const Dim& rows, const Dim& depth) {
    Graph graph;
    const Value values = narrow(graph.input("values", {Element::float32, {depth, 384}}), 1, 0, 64);
    graph.output("y", matmul(graph.input("x", {Element::float32, {rows, depth}}), values));
    optimize(graph);
    return make_plan(graph, x86_machine).kernels.back().panel != 0;
  };
  EXPECT_TRUE(packs(1500, 1500));
  EXPECT_TRUE(packs(Dim::symbol("n"), Dim::symbol("n")));
  EXPECT_FALSE(packs(Dim::symbol("n"), Dim::symbol("cached")));
  EXPECT_TRUE(packs(1500, 128));
  EXPECT_FALSE(packs(1500, 64));
  EXPECT_FALSE(packs(8, 1500));
  EXPECT_FALSE(packs(Dim::symbol("n"), 1500));
}

TEST(Plan, EqualLayersShareAKernelAndTwoSlots) {
  const Plan plan = plan_of({Element::float32, {Dim::symbol("n"), 32}}, [](Value x) {
    for (int layer = 0; layer < 10; ++layer) x = relu(matmul(x, weights(x, {32, 32})));
    return x;
  });
  EXPECT_EQ(plan.steps.size(), 10U);
  EXPECT_EQ(plan.kernels.size(), 1U);
  EXPECT_EQ(plan.stage_of_slot.size(), 2U);
}

TEST(Plan, PacksInt8WeightsAtTheirOwnWidth) {
  const Plan plan =
      plan_of({Element::uint8, {8, 64}}, [](Value x) { return matmul(x, weights(x, {64, 32}, Element::int8)); });
  ASSERT_EQ(plan.weights.size(), 1U);
  EXPECT_EQ(plan.weights[0].bytes().size(), 64U * 32);
  EXPECT_TRUE(plan.kernels.back().dot);
}

TEST(Plan, KeepsFloat16WeightsAtTheirOwnWidthAndConvertsThemOnce) {
  const auto plan_for = [](const Dim& rows) {
    return plan_of({Element::float32, {rows, 64}},
                   [](Value x) { return matmul(x, cast(weights(x, {64, 32}, Element::float16), Element::float32)); });
  };
  EXPECT_EQ(describe(plan_for(1)), "kernel 0: tile [32v] over [64], 2048 multiply-adds\n");
  EXPECT_EQ(describe(plan_for(8)), "kernel 0: map [2048v]\nkernel 1: tile [8, 32v] over [64], 16384 multiply-adds\n");
  const Plan either = plan_for(Dim::symbol("n"));
  EXPECT_EQ(either.steps.size(), 3U);
  ASSERT_EQ(either.weights.size(), 1U);
  EXPECT_EQ(either.weights[0].bytes().size(), 64U * 32 * 2);
}

TEST(Plan, MakesNoFloat32CopyOfVeryLargeWeights) {
  const Plan plan = plan_of({Element::float32, {8, 64}}, [](Value x) {
    const Tensor table(Element::float16, {64, 1100000});
    table.set(0, Scalar::real(Element::float16, 1));
    return matmul(x, cast(constant(x.graph(), table), Element::float32));
  });
  EXPECT_EQ(plan.steps.size(), 1U);
}

TEST(Plan, KernelsOfRandomGraphsSurviveSerialising) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    const auto graph = random_graph(seed);
    optimize(*graph);
    for (const Kernel& kernel : make_plan(*graph, seed % 2 == 0 ? wasm_machine : x86_machine).kernels) {
      const Kernel copy = deserialize_kernel(serialize(kernel));
      ASSERT_EQ(copy.terms.size(), kernel.terms.size());
      ASSERT_EQ(copy.store().dim, kernel.store().dim) << "seed " << seed;
    }
  }
}

TEST(Host, WorksOutAProductOfSumsWithoutMultiplyingItOut) {
  Shape symbols;
  Dim count = 1;
  for (const char axis : {'a', 'b', 'c', 'd'}) {
    Dim size = 1;
    for (int part = 0; part < 4; ++part) size = size + symbols.emplace_back(Dim::symbol(formatted("{}{}", axis, part)));
    count = count * size;
  }
  Plan plan;
  for (const Dim& symbol : symbols) plan.inputs.push_back({format_as(symbol), {Element::uint8, {symbol}}});
  HostSizes sizes(plan);
  sizes(count);
  const std::string code = sizes.measure();
  ASSERT_EQ(count.terms().size(), 624U);
  // Each product takes the address of the flag for overflow.
  EXPECT_LE(std::ranges::count(code, '&'), 2 * std::ssize(symbols)) << code;
}

TEST(Host, PairsTheStepsOfTwoPlansForOneProfile) {
  const auto plan_with = [](const std::vector<std::string>& texts) {
    Plan plan;
    for (const std::string& text : texts) plan.steps.push_back({.kind = Step::Kind::kernel, .text = text});
    return plan;
  };
  const Plan plain = plan_with({"range", "scale", "range, product", "product"});
  Plan turned = plan_with({"range", "range", "scale", "product"});
  ASSERT_TRUE(share_profile(plain, turned));
  EXPECT_EQ(turned.profile_places, (std::vector<size_t>{0, 2, 1, 3}));
  for (Plan other :
       {plan_with({"range", "scale", "product"}), plan_with({"range", "range", "scale", "product", "sum"})})
    EXPECT_FALSE(share_profile(plain, other));
}

TEST(Host, KeepsUsersTextAsText) {
  EXPECT_EQ(c_string("a\"\\?\?/\n\xC3\xA9"
                     "1"),
            R"("a\042\134\077\077/\012\303\2511")");
  EXPECT_EQ(c_comment("end\\\nint x;"), "end__int x;");
}

}  // namespace
}  // namespace sylvite
