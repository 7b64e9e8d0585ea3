// Compiled models against the evaluator, on every target and instruction set that this machine can run.
#include <thread>

#include "engine/ir/elementary.h"
#include "engine/ops/normalization.h"
#include "engine/ops/shape.h"
#include "engine/ops/window.h"
#include "tests/conformance/target.h"
#include "tests/support/programs.h"

namespace sylvite {
namespace {

using namespace testing;

INSTANTIATE_TEST_SUITE_P(Each, OnTarget, ::testing::ValuesIn(target_names()),
                         [](const auto& test) { return test.param; });

TEST_P(OnTarget, RandomGraphs) {
  const unsigned first = setting("SYLVITE_FIRST_SEED", 0);
  for (unsigned seed = first; seed < first + graph_count("SYLVITE_GRAPHS", 30, GetParam()); ++seed) {
    const auto graph = random_graph(seed);
    SCOPED_TRACE("seed " + std::to_string(seed) + "\n" + print(*graph, 8));
    std::vector<NamedTensors> calls;
    for (const auto& [n, m] : {std::pair(37, 16), {1, 3}, {0, 5}, {9, 33}})
      calls.push_back(random_inputs(*graph, seed, {{"n", n}, {"m", m}}));
    EXPECT_NO_THROW(expect_as_evaluated(*graph, calls, 2e-5));
  }
}

Tensor awkward_numbers(Element element) {
  std::vector<Scalar> numbers{Scalar::lowest(element), Scalar::highest(element)};
  for (const double value : {0.0, 1.0, -1.0, 2.0, -7.0, 100.0, 255.0, 70000.0}) {
    numbers.push_back(Scalar::integer(element, static_cast<int64_t>(value)));
  }
  for (const double value : {-0.0, 0.5, -2.5, 1e-40, 3e9, -1e19, 3e38, -95.0, elementary::not_a_number}) {
    if (is_float(element)) numbers.push_back(Scalar::real(element, value));
  }
  const Tensor tensor(element, {std::ssize(numbers)});
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.set(i, numbers[i]);
  return tensor;
}

TEST_P(OnTarget, EveryFunctionOfEveryTypeHasOneResult) {
  for (const ElementTraits& row : element_table) {
    SCOPED_TRACE(row.name);
    const Tensor numbers = awkward_numbers(row.element);
    Graph exact;
    const Value x = exact.input("x", numbers.type());
    for (const ElementTraits& to : element_table) exact.output(std::string(to.name), cast(x, to.element));
    exact.output("above an integer", maximum(x, cast(exact.input("one", {Element::int64, {}}), row.element)));
    exact.output("wrapped to bytes", cast(cast(x, Element::uint8), Element::int8));
    exact.output("added after a cast", cast(x, Element::int32) + 1);
    for (const Function function : {Function::minimum, Function::maximum}) {
      exact.output("reduce " + std::string(format_as(function)), reduce(function, x, {0}));
    }
    for (size_t i = 2; i < function_table.size(); ++i) {
      const FunctionTraits& function = function_table[i];
      const bool is_approximate = function.domain == Domain::real && function.cost > traits(Function::sqrt).cost;
      if (!takes(static_cast<Function>(i), row.element) || converts(static_cast<Function>(i)) || is_approximate ||
          function.arity == 3)
        continue;
      std::vector<Operand> operands{x, unsqueeze(x, {1})};
      operands.resize(function.arity, x);
      exact.output(std::string(function.name), map(static_cast<Function>(i), operands));
    }
    expect_as_evaluated(exact, {{{"x", numbers}, {"one", Tensor::of<int64_t>({}, {1})}}}, 0);
  }
}

TEST_P(OnTarget, TranscendentalFunctionsKeepTheirSpecialValues) {
  for (const Element element : {Element::float32, Element::float64}) {
    const Tensor numbers = awkward_numbers(element);
    Graph graph;
    const Value x = graph.input("x", numbers.type());
    // The logarithm turns a relative error into an absolute one.
    graph.output("exp", log(exp(x)));
    graph.output("decay", log(map(Function::decay, {x})));
    graph.output("log", log(x));
    graph.output("tanh", tanh(x));
    graph.output("sin", sin(x));
    graph.output("cos", cos(x));
    graph.output("cos of one number", cos(graph.input("one", {element, {}})));
    graph.output("remainder", log(abs(remainder(x, unsqueeze(x, {1})))));
    graph.output("power", log(abs(pow(x, unsqueeze(x, {1})))));
    graph.output("sign of power", sign(pow(x, unsqueeze(x, {1}))));
    graph.output("erf", erf(x));
    expect_as_evaluated(graph, {{{"x", numbers}, {"one", Tensor(Scalar::real(element, 7))}}}, 1e-6);
  }
}

TEST_P(OnTarget, IntegerProductsAreExactAtTheEndsOfTheRange) {
  for (const Element left : {Element::uint8, Element::int8}) {
    for (const Element right : {Element::uint8, Element::int8}) {
      Graph graph;
      const Value a = graph.input("a", {left, {Dim::symbol("n"), 64}});
      const Tensor extremes(right, {64, 40});
      for (int64_t i = 0; i < extremes.size(); ++i)
        extremes.set(i, i % 40 < 20 ? Scalar::lowest(right) : Scalar::highest(right));
      graph.output("y", matmul(a, constant(graph, extremes)));
      const NamedTensors inputs = random_inputs(graph, 1, {{"n", 19}});
      for (int64_t i = 0; i < 128; ++i) inputs.at("a").set(i, i < 64 ? Scalar::lowest(left) : Scalar::highest(left));
      expect_as_evaluated(graph, {inputs}, 0);
    }
  }
}

TEST_P(OnTarget, FiltersThatAreBlendedInEachCall) {
  std::mt19937 random(1);
  Graph graph;
  const Value filters = constant(graph, random_tensor(random, Element::float32, {37, 40, 3, 3}));
  const std::vector<Shape> images{{1, 40, 7, 7}, {3, 40, 11, 12}, {Dim::symbol("n"), 40, Dim::symbol("h"), 8}};
  for (const auto& [name, shape] : {std::pair("a", images[0]), {"b", images[1]}, {"c", images[2]}}) {
    const Value x = graph.input(name, {Element::float32, shape});
    graph.output(std::string(name) + "'", maximum(conv(x, filters, {}, {.before = {1, 1}, .after = {1, 1}}) / 32, 0));
  }
  std::vector<NamedTensors> calls;
  for (const auto& [n, h] : {std::pair(1, 1), {0, 5}, {3, 13}})
    calls.push_back(random_inputs(graph, 1, {{"n", n}, {"h", h}}));
  expect_as_evaluated(graph, calls, 2e-5);
}

TEST_P(OnTarget, BlendsInAnyCompany) {
  for (const bool is_exact : {false, true}) {
    std::mt19937 random(1);
    Graph graph;
    graph.is_exact = is_exact;
    const auto mix = [&, matrix = random_tensor(random, Element::float32, {5, 3})](Value x, int64_t axis) {
      return blend(matrix, x, axis);
    };
    const Value x = graph.input("x", {Element::float32, {Dim::symbol("n"), 3, 3}});
    const Value rows = graph.input("rows", {Element::float32, {Dim::symbol("n"), 20}});
    const Value weights = mix(constant(graph, random_tensor(random, Element::float32, {3, 20, 21})), 0);
    graph.output("twice", mix(mix(x, 1), 2));
    graph.output("flat", reshape(mix(x, 2), {x.size(0) * 15}) + 1);
    graph.output("one", narrow(mix(reduce(Function::add, x, {0, 1}), 2), 2, 3, 1));
    graph.output("weights", weights);
    graph.output("product", contract(rows, weights, "nk,akm->anm") + 1);
    graph.output("summed", contract(rows, weights, "nk,akm->nm"));
    graph.output("swapped", contract(weights, rows, "akm,nk->anm"));
    expect_as_evaluated(graph, {random_inputs(graph, 1, {{"n", 1}}), random_inputs(graph, 2, {{"n", 19}})},
                        is_exact ? 0 : 2e-5);
  }
}

TEST_P(OnTarget, FormsThatHalideOrLlvmGetWrongOnHexagon) {
  const auto graph = graph_of(R"(graph (%x: int32[n, 32], %a: uint16[60, 8], %b: int8[8, n],
    %p: bool[200], %q: bool[200], %f: float32[n, 13, 4], %u: bool[4, 3], %g: int16[4, n], %h: int8[4, n, 15]) {
    %y = reduce(%x, multiply, axes=[0]) %z = contract(%a, %b, "mk,kn->mn")
    %r = slice(%p, starts=[0], steps=[1], shape=[199]) %s = slice(%p, starts=[1], steps=[1], shape=[199])
    %t = slice(%q, starts=[1], steps=[1], shape=[199]) %c = select(%r, %s, %t)
    %i = cast(%a, int16) %d = contract(%i, %b, "mk,kn->mn")
    %w = unfold(%f, axes=[1], steps=[2], dilations=[2], shape=[n, 5, 4, 3])
    %k = constant(float32[3] {1.5, 2, -3}) %e = contract(%w, %k, "abcd,d->abc")
    %top = reduce(%x, maximum, axes=[0])
    %any = reduce(%u, maximum, axes=[0]) %none = not(%any) %byte = cast(%none, uint8)
    %sum = contract(%g, %h, "ab,abz->az") %o = constant(int32[4, 1] {-6, 2, 2, 7}) %rest = subtract(%sum, %o)
    yield(%y, %z, %c, %d, %e, %top, %byte, %rest)
  })");
  expect_as_evaluated(*graph, {random_inputs(*graph, 1, {{"n", 1}}), random_inputs(*graph, 2, {{"n", 5}})}, 0);
}

TEST_P(OnTarget, ANaNSurvivesAClampInsideAFunction) {
  const auto graph = graph_of("graph (%x: float32[n]) { %size = abs(%x) %y = exp(%size) yield(%y) }");
  graph->is_exact = true;
  expect_as_evaluated(*graph, {{{"x", Tensor::of({3}, std::vector<float>{1, NAN, -2})}}}, 0);
}

TEST_P(OnTarget, ATotalOverABroadcastAxisCountsEveryCopy) {
  for (const Dim& copies : {Dim(2), Dim(37), Dim::symbol("n")}) {
    Graph graph;
    graph.input("sizes", {Element::boolean, {Dim::symbol("n")}});
    const Value row = graph.input("row", {Element::float32, {1, 33}});
    const Value rows = broadcast(row, {copies, 33});
    const Value columns = broadcast(transpose(row, {1, 0}), {33, copies});
    graph.output("tile", reduce_sum(rows, {0}));
    graph.output("column", softmax(rows * 2, {0}));
    graph.output("row", softmax(columns * 3, {1}));
    graph.output("all", reduce_sum(broadcast(narrow(row, 1, 0, 1), {copies, 33}), {0, 1}));
    graph.output("product", matmul(columns, rows));
    const Value place = cast(narrow(row, 1, 0, 1), Element::int32);
    const Value updates = broadcast(reshape(narrow(row, 1, 1, 1), {1}), {copies});
    graph.output("scatter", scatter(squeeze(row, {0}), broadcast(place, {copies, 1}), updates, Function::add));
    expect_as_evaluated(graph, {random_inputs(graph, 1, {{"n", 41}}), random_inputs(graph, 2, {{"n", 3}})}, 2e-5);
  }
}

TEST_P(OnTarget, LoopsAndBranches) {
  expect_as_evaluated(*graph_of(collatz),
                      {{{"start", Tensor::of<int64_t>({}, {27})}}, {{"start", Tensor::of<int64_t>({}, {1})}}}, 0);
}

TEST_P(OnTarget, KeepsStateButNotFromAFailedCall) {
  for (const auto& model : compiled(*graph_of(running_total))) {
    expect_running_total([&](const NamedTensors& inputs) { return model->run(inputs); });
  }
}

TEST(Native, AnotherThreadCanCancelAnEndlessLoop) {
  Graph graph;
  graph.parameter("trips", Tensor::of<int64_t>({}, {0}));
  const Value goes_on = graph.input("goes_on", {Element::boolean, {}});
  graph.output(
      "y", while_loop({goes_on}, [&](const Values& now) { return write("trips", read(graph, "trips") + 1), now; })[0]);
  const auto model = load_build(Build(graph, {.target = "native"}));
  const std::jthread canceller([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    model->set_cancelled(true);
  });
  EXPECT_ERROR(model->run({{"goes_on", Tensor(Scalar::integer(Element::boolean, 1))}}), "the call was cancelled");
  EXPECT_EQ(model->get_state().at("trips").at(0).as_integer(), 0);
}

TEST_P(OnTarget, ASamplesBitsDoNotDependOnItsBatch) {
  Graph graph;
  std::mt19937 random(3);
  const Value x = tanh(graph.input("x", {Element::float32, {Dim::symbol("n"), 50}}));
  const Value y = matmul(x, tanh(constant(graph, random_tensor(random, Element::float32, {50, 70}))));
  graph.output("y", softmax(standardize(gelu(y), {1}, 1e-5)[0], {1}));
  const Tensor batch = random_tensor(random, Element::float32, {21, 50});
  for (const auto& model : compiled(graph)) {
    const Tensor together = model->run({{"x", batch}}).at("y");
    for (int64_t row = 0; row < 21; ++row) {
      const Tensor sample = Tensor::copy_of(Element::float32, {1, 50}, batch.bytes().subspan(row * 200, 200));
      EXPECT_EQ(model->run({{"x", sample}}).at("y").characters(), together.characters().substr(row * 280, 280));
    }
  }
}

TEST_P(OnTarget, ASizeThatOverflowsIsAnError) {
  const auto model = std::move(compiled(*graph_of(R"(graph (%x: uint8[n]) {
    %row = reshape(%x, shape=[1, 1, 1, n]) %y = broadcast(%row, shape=[n, n, n, n]) yield(%y)
  })"))[0]);
  EXPECT_ERROR(model->run({{"x", Tensor(Element::uint8, {1000})}}), "over the limit of 2 GiB, where n = 1000");
  EXPECT_ERROR(model->run({{"x", Tensor(Element::uint8, {65536})}}), "over the limit of 2 GiB");
  EXPECT_EQ(model->run({{"x", Tensor(Element::uint8, {3})}}).at("y").size(), 81);
}

}  // namespace
}  // namespace sylvite
