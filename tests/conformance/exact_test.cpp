// Random exact graphs must give the evaluator's bits on every target, with passes on and off.
#include <sylvite.h>

#include "engine/ir/format.h"
#include "tests/conformance/generator.h"
#include "tests/conformance/settings.h"
#include "tests/conformance/shrink.h"
#include "tests/support/graphs.h"

namespace sylvite {
namespace {

using namespace testing;

constexpr unsigned graphs_in_batch = 25;
// An even number of calls, since guard pages change sides with each.
constexpr std::array<std::pair<int64_t, int64_t>, 6> call_sizes{{{33, 16}, {33, 16}, {1, 3}, {0, 5}, {9, 20}, {17, 0}}};

/// What went wrong, or nothing.
std::string fault_in(const Graph& graph, const std::vector<NamedTensors>& calls, const CompileOptions& options) {
  Evaluator reference(graph);
  std::vector<NamedTensors> expected;
  for (const NamedTensors& inputs : calls) expected.push_back(reference.run(inputs));
  try {
    const auto model = load_build(Build(graph, options), options.edit_plan ? 1 : 2);
    for (size_t call = 0; call < calls.size(); ++call) {
      if (const auto same = agree(model->run(calls[call]), expected[call]); !same) return same.message();
    }
    const auto same = agree(model->get_state(), reference.state);
    return same ? "" : same.message();
  } catch (const Error& error) {
    return error.what();
  }
}

std::string fault_in(const Graph& graph, const CompileOptions& options) {
  std::vector<NamedTensors> calls;
  for (const auto& [n, m] : call_sizes) calls.push_back(wild_inputs(graph, n, m));
  return fault_in(graph, calls, options);
}

struct Failure {
  std::string report;
  size_t nodes;
};

Failure shrunk(const std::shared_ptr<const Graph>& graph, const CompileOptions& options) {
  const auto fault = [&](const Example& example) {
    return fault_in(*example.graph, {example.inputs, example.inputs}, options);
  };
  for (const auto& [n, m] : call_sizes) {
    const Example whole{graph, wild_inputs(*graph, n, m)};
    if (fault(whole).empty()) continue;
    const Example least = shrink(whole, [&](const Example& example) { return !fault(example).empty(); });
    return {formatted("with n = {} and m = {}, {}\n{}", n, m, fault(least), print(*least.graph, 4)),
            least.graph->body.nodes.size()};
  }
  return {formatted("only after other calls, {}\n{}", fault_in(*graph, options), print(*graph, 4)), SIZE_MAX};
}

/// Of the first graph in a batch that fails.
std::optional<Failure> failure_in(unsigned first, unsigned count, const CompileOptions& options) {
  const std::string fault = fault_in(*wild_graphs(first, count), options);
  if (fault.empty()) return std::nullopt;
  if (count == 1) {
    Failure failure = shrunk(wild_graphs(first), options);
    failure.report = formatted("seed {} on {} ({}), passes {}: {}", first, options.target, options.only_isa,
                               options.optimizes ? "on" : "off", failure.report);
    return failure;
  }
  std::optional<Failure> failure = failure_in(first, count / 2, options);
  if (!failure) failure = failure_in(first + (count / 2), count - (count / 2), options);
  return failure.value_or(Failure{formatted("only {} seeds from {} together: {}", count, first, fault), SIZE_MAX});
}

/// Those that this processor runs, or its emulator.
std::vector<std::string> runnable_isas(const TargetTraits& target) {
  if (target.name == "web") return {"wasm", "relaxed"};
  std::vector<std::string> isas = target.isas;
#ifdef __x86_64__
  if (!__builtin_cpu_supports("amx-int8")) std::erase(isas, "amx");
  if (!__builtin_cpu_supports("avx512vnni") || !__builtin_cpu_supports("avx512vbmi2")) std::erase(isas, "vnni");
  if (!__builtin_cpu_supports("avx512bw")) std::erase(isas, "avx512");
#endif
  return isas;
}

class Exact : public ::testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(Each, Exact, ::testing::ValuesIn(target_names()), [](const auto& test) { return test.param; });

// Batches take the instruction sets in turn. With passes on, each buffer lies between guard pages, where there are any.
TEST_P(Exact, RandomGraphsGiveTheEvaluatorsBits) {
  const std::vector<std::string> isas = runnable_isas(chosen_target(GetParam()));
  const unsigned start = setting("SYLVITE_FIRST_SEED", 0);
  const unsigned end = start + graph_count("SYLVITE_EXACT_GRAPHS", 4 * graphs_in_batch, GetParam());
  for (unsigned first = start; first < end; first += graphs_in_batch) {
    for (const bool optimizes : {true, false}) {
      CompileOptions options{
          .target = GetParam(), .only_isa = isas[first / graphs_in_batch % isas.size()], .optimizes = optimizes};
      if (optimizes && GetParam() != "web") options.edit_plan = [](Plan& plan) { plan.is_guarded = true; };
      if (const auto failure = failure_in(first, std::min(graphs_in_batch, end - first), options)) {
        ADD_FAILURE() << failure->report;
        break;
      }
    }
  }
}

TEST(Generator, CoversEveryNodeFunctionAndType) {
  std::set<std::string_view> seen;
  for_each_node(wild_graphs(0, 2000)->body, [&](const Node& node) {
    seen.insert({format_as(node.op), name_of(node)});
    for (const Type& type : node.types) seen.insert(format_as(type.element));
  });
  for (auto op = static_cast<int>(Op::constant); op <= static_cast<int>(Op::call); ++op)
    EXPECT_TRUE(seen.contains(format_as(static_cast<Op>(op)))) << format_as(static_cast<Op>(op));
  for (const FunctionTraits& function : std::span(function_table).subspan(1))
    EXPECT_TRUE(seen.contains(function.name)) << function.name;
  for (const ElementTraits& element : element_table) EXPECT_TRUE(seen.contains(element.name)) << element.name;
}

TEST(PlantedFault, AScheduleThatReordersASumIsCaughtAndShrunk) {
  const auto free_sums = [](Plan& plan) {
    for (Kernel& kernel : plan.kernels) {
      for (Term& term : kernel.terms) term.order = Order::any;
    }
  };
  const std::optional<Failure> failure =
      failure_in(0, 4 * graphs_in_batch, {.target = "native", .only_isa = "sse", .edit_plan = free_sums});
  ASSERT_TRUE(failure.has_value());
  EXPECT_LE(failure->nodes, 3) << failure->report;
  const auto has = [&](const char* node) { return failure->report.find(node) != std::string::npos; };
  EXPECT_TRUE(has("reduce(") || has("contract(")) << failure->report;
}

TEST(PlantedFault, AGuardPageStopsALoadOnEitherSideOfABuffer) {
  const auto graph = graph_of("graph (%x: int32[40]) { %y = negate(%x) yield(%y) }");
  const NamedTensors inputs = random_inputs(*graph, 1);
  for (const int64_t shift : {-4, 4}) {
    const auto stray = [&](Plan& plan) {
      plan.is_guarded = true;
      plan.steps.at(0).pointers.at(1).offset = shift;
    };
    const auto model = load_build(Build(*graph, {.target = "native", .edit_plan = stray}));
    EXPECT_EXIT((model->run(inputs), model->run(inputs)), ::testing::KilledBySignal(SIGSEGV), "");
  }
}

}  // namespace
}  // namespace sylvite
