// Native kernels of each family, and the time to compile.
#include <benchmark/benchmark.h>
#include <sylvite.h>

#include "engine/ops/normalization.h"
#include "tests/support/graphs.h"

namespace sylvite {
namespace {

using Layer = Value (*)(Value);

Value weights(Value like, const Ints& shape, Element element = Element::float32) {
  std::mt19937 random(like.graph().body.nodes.size());
  return constant(like.graph(), testing::random_tensor(random, element, shape));
}

Window same() { return {.padding = Padding::same_upper}; }
/// Between other convolutions, channels are innermost.
Value from_pixels(Value x) { return transpose(x, {0, 3, 1, 2}); }
Value to_pixels(Value x) { return transpose(x, {0, 2, 3, 1}); }

void kernel(benchmark::State& state, const Type& input, Layer layer) {
  Graph graph;
  graph.output("y", layer(graph.input("x", input)));
  const Build build(graph, {.target = "native"});
  const std::unique_ptr<Model> model = load_build(build);
  const NamedTensors inputs = testing::random_inputs(graph, 1);
  if (const auto agreement = testing::agree(model->run(inputs), evaluate(graph, inputs), 1e-5); !agreement) {
    return state.SkipWithError(agreement.message());
  }
  while (state.KeepRunning()) benchmark::DoNotOptimize(model->run(inputs));
  double flops = 0;
  for_each_step(build.plan().steps, [&](const Step& step) { flops += estimate(step.flops); });
  if (flops > 0) state.counters["op/s"] = {flops, benchmark::Counter::kIsIterationInvariantRate};
}

Type floats(Shape shape) { return {Element::float32, std::move(shape)}; }

void register_kernels() {
  const auto add = [](const char* name, const Type& input, Layer layer) {
    benchmark::RegisterBenchmark(name, kernel, input, layer)->Unit(benchmark::kMicrosecond);
  };
  add("map/gelu", floats({128, 1536}), gelu);
  add("row/softmax", floats({1536, 128}), [](Value x) { return softmax(x, {1}); });
  add("row/layer_norm", floats({128, 384}), [](Value x) { return standardize(x, {1}, 1e-5)[0]; });
  add("tile/matmul", floats({120, 384}), [](Value x) { return matmul(x, weights(x, {384, 1536})); });
  add("tile/matrix_vector", floats({1, 128}), [](Value x) { return matmul(x, weights(x, {128, 512})); });
  add("tile/int8_matmul", {Element::uint8, {120, 384}},
      [](Value x) { return matmul(x, weights(x, {384, 1536}, Element::int8)); });
  add("tile/conv_3x3", floats({1, 28, 28, 128}),
      [](Value x) { return to_pixels(conv(from_pixels(x), weights(x, {128, 128, 3, 3}), {}, same())); });
  add("tile/depthwise_5x5", floats({1, 14, 14, 240}),
      [](Value x) { return to_pixels(conv(from_pixels(x), weights(x, {240, 1, 5, 5}), {}, same(), 240)); });
  add("tile/max_pool", floats({1, 112, 112, 64}),
      [](Value x) { return to_pixels(max_pool(from_pixels(x), {3, 3}, {.strides = {2, 2}})); });
}

std::unique_ptr<Graph> residual_blocks(int64_t count) {
  auto graph = std::make_unique<Graph>();
  Value x = graph->input("x", floats({Dim::symbol("n"), 64}));
  for (int64_t block = 0; block < count; ++block)
    x = standardize(x + gelu(matmul(x, weights(x, {64, 64}))), {1}, 1e-5)[0];
  graph->output("y", x);
  return graph;
}

void plan_blocks(benchmark::State& state) {
  const auto graph = residual_blocks(state.range());
  while (state.KeepRunning()) benchmark::DoNotOptimize(plan_for(*graph, {}));
}

void compile_blocks(benchmark::State& state, const std::string& target, bool is_cached) {
  const auto graph = residual_blocks(12);
  const TemporaryFolder folder;
  setenv("SYLVITE_CACHE", (folder.path() / "cache").c_str(), 1);
  compile(*graph, folder.path() / "model", {.target = target});
  while (state.KeepRunning()) {
    if (!is_cached) std::filesystem::remove_all(folder.path() / "cache" / "kernels");
    compile(*graph, folder.path() / "model", {.target = target});
  }
}

void register_compiles() {
  benchmark::RegisterBenchmark("plan/blocks", plan_blocks)->Arg(50)->Arg(500)->Unit(benchmark::kMillisecond);
  for (const std::string target : {"web", "native"}) {
    for (const bool is_cached : {false, true}) {
      benchmark::RegisterBenchmark("compile/" + target + (is_cached ? "/cached" : "/cold"), compile_blocks, target,
                                   is_cached)
          ->UseRealTime()
          ->Unit(benchmark::kMillisecond);
    }
  }
}

}  // namespace
}  // namespace sylvite

int main(int count, char** words) {
  sylvite::register_kernels();
  sylvite::register_compiles();
  benchmark::Initialize(&count, words);
  benchmark::RunSpecifiedBenchmarks();
}
