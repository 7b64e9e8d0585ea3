// Times a call and, for a model that is compiled here, each step.
#include <algorithm>
#include <iostream>

#include "engine/ir/format.h"
#include "engine/plan/host.h"
#include "native/command/commands.h"
#include "native/command/npz.h"

namespace sylvite::command {
namespace {

// Each step's time is the least over this many calls, or as many as fit in the time given.
constexpr double most_profiled_calls = 200;
constexpr size_t longest_origin = 70;

void print_call(Model& model, const NamedTensors& inputs, double seconds) {
  const TargetTraits& target = target_named(model.manifest().target);
  if (!target.emulated_flags.empty() && !target.is_host())
    fail("{} runs in an emulator here, whose times say nothing of the real processor", target.name);
  const auto shape = [](const auto& entry) {
    return formatted("{} {}", quote(entry.first), bracketed(entry.second.shape()));
  };
  const double milliseconds = model.time(inputs, seconds);
  std::cout << formatted("{:.4f} ms a call on {}, with {}\n", milliseconds, model.manifest().target,
                         joined(inputs, shape));
}

void print_steps(const Build& build, const NamedTensors& inputs, double seconds, int threads) {
  const std::unique_ptr<Model> model = load_build(build, threads);
  const double calls = std::clamp(1000 * seconds / model->time(inputs, seconds / 2), 1.0, most_profiled_calls);
  const Tensor first = model->run(inputs).at(profile_output);
  const std::span<double> least = first.values<double>();
  for (int call = 1; call < calls; ++call) {
    const Tensor times = model->run(inputs).at(profile_output);
    std::ranges::transform(least, times.values<double>(), least.begin(), std::ranges::min);
  }
  std::cout << formatted("{:>10} {:>8}  step\n", "us", "GFLOP/s");
  Bindings sizes;
  for (const Port& input : build.plan().inputs)
    bind_symbols(input.type.shape, inputs.at(input.name).type().shape, sizes);
  size_t position = 0;
  for_each_step(build.plan().steps, [&](const Step& step) {
    const double milliseconds = least[position++];
    const double runs = least[position++];
    if (milliseconds == 0) return;
    const Dim flops = substitute(step.flops, sizes);
    const std::string rate =
        flops.is_constant() && flops != 0 ? formatted("{:.1f}", runs * estimate(flops) / milliseconds / 1e6) : "";
    std::cout << formatted("{:10.2f} {:>8}  {}  # {}\n", milliseconds * 1e3, rate, summarize(build.plan(), step),
                           step.text.substr(0, longest_origin));
  });
}

}  // namespace

void bench(const Arguments& arguments) {
  NamedTensors inputs = arguments.inputs.empty() ? NamedTensors{} : read_npz(arguments.inputs);
  if (arguments.is_folder()) {
    const std::unique_ptr<Model> model = arguments.load_folder();
    if (inputs.empty()) inputs = made_up_inputs(model->manifest(), arguments.choices(), 1);
    print_call(*model, inputs, arguments.seconds);
    return;
  }
  const std::unique_ptr<Graph> graph = read_for(arguments, inputs, !arguments.is_symbolic);
  drop_bound(arguments, manifest_of(*graph), inputs);
  if (inputs.empty()) inputs = made_up_inputs(manifest_of(*graph), {}, 1);
  CompileOptions options = arguments.options("web");
  print_call(*load_build(Build(*graph, options), arguments.threads), inputs, arguments.seconds);
  options.profile = true;
  print_steps(Build(*graph, options), inputs, arguments.seconds, arguments.threads);
}

}  // namespace sylvite::command
