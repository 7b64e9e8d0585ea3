// quantize: calibrates in compiled code, writes the text form, and reports what each output lost.
#include "engine/passes/quantize.h"

#include <algorithm>
#include <cmath>
#include <iostream>

#include "engine/eval/compare.h"
#include "engine/eval/evaluate.h"
#include "engine/ir/format.h"
#include "engine/ir/text.h"
#include "native/command/commands.h"
#include "native/command/npz.h"

namespace sylvite::command {
namespace {

using Calls = std::vector<NamedTensors>;

/// An array is one value of the input, a stack of them along a new first axis, or fixed batches one after another.
std::vector<Tensor> samples_in(const Tensor& array, const Port& input) {
  Ints shape = array.shape();
  const Shape& needed = input.type.shape;
  int64_t count = 1;
  if (shape.size() == needed.size() + 1) {
    count = shape[0];
    shape.erase(shape.begin());
  } else if (shape.size() == needed.size() && !shape.empty() && needed[0].is_constant() && needed[0] != 0 &&
             shape[0] % needed[0].value() == 0) {
    count = shape[0] / needed[0].value();
    shape[0] = needed[0].value();
  }
  if (count == 0) fail("the calibration data has no sample of input {}", quote(input.name));
  const size_t bytes = array.bytes().size() / count;
  std::vector<Tensor> samples(count);
  for (int64_t i = 0; i < count; ++i)
    samples[i] = Tensor::copy_of(array.element(), shape, array.bytes().subspan(i * bytes, bytes));
  return samples;
}

/// An input with one sample has it in every call.
Calls calls_in(const NamedTensors& data, const Graph& graph) {
  const std::vector<Tensor> arrays = in_order(graph.input_names, data);
  const std::vector<Port> inputs = manifest_of(graph).inputs;
  Calls calls(1);
  for (const Port& input : inputs) {
    const std::vector<Tensor> samples = samples_in(arrays[&input - inputs.data()], input);
    if (calls.size() == 1) calls.resize(samples.size(), NamedTensors(calls[0]));
    if (samples.size() != 1 && samples.size() != calls.size()) {
      fail("the calibration data has {} of input {}, but {} of another", counted(samples.size(), "sample"),
           quote(input.name), calls.size());
    }
    for (size_t i = 0; i < calls.size(); ++i) calls[i][input.name] = samples[i % samples.size()];
  }
  return calls;
}

Calls results_of(Model& model, const Calls& calls) {
  Calls results;
  for (const NamedTensors& inputs : calls) results.push_back(model.run(inputs));
  return results;
}

void print_errors(const std::string& output, const Calls& results, const Calls& expected) {
  double worst = 0;
  double noise = 0;
  double signal = 0;
  size_t unequal = 0;
  for (size_t call = 0; call < results.size(); ++call) {
    const Tensor& given = results[call].at(output);
    const Tensor& wanted = expected[call].at(output);
    const double error = difference(given, wanted).error;
    if (std::isinf(error)) {
      ++unequal;
      continue;
    }
    worst = std::max(worst, error);
    for (int64_t i = 0; i < wanted.size(); ++i) {
      const double number = wanted.at(i).as_real();
      if (!std::isfinite(number)) continue;
      noise += std::pow(given.at(i).as_real() - number, 2);
      signal += number * number;
    }
  }
  std::cout << formatted("output {}: ", quote(output));
  if (unequal > 0) {
    std::cout << formatted("differs in its shape, integers or infinities in {} of {}\n", unequal,
                           counted(results.size(), "call"));
  } else {
    std::cout << formatted("RMS error {:.2g}% of the signal; worst error {:.2g}% of the largest value\n",
                           noise > 0 ? 100 * std::sqrt(noise / signal) : 0, 100 * worst);
  }
}

}  // namespace

void quantize(const Arguments& arguments) {
  namespace fs = std::filesystem;
  if (fs::is_directory(arguments.output)) fail("{} is a folder; name a file to write", arguments.output.string());
  for (const Path& given : {arguments.model, arguments.inputs}) {
    if (std::error_code ignored; fs::equivalent(given, arguments.output, ignored))
      fail("writing {} would lose it; name another file", given.string());
  }
  NamedTensors data = read_npz(arguments.inputs);
  const std::unique_ptr<Graph> graph = read_for(arguments, {});
  for (const auto& [name, value] : arguments.choices().consts) data.erase(name);
  const Calls calls = calls_in(data, *graph);
  CompileOptions options = arguments.options("native");
  options.only_isa = "avx2";  // For a few calls, compiling takes longer than running.

  Calls expected;
  const Quantized quantized = quantize_model(*graph, [&](const Graph& probe) {
    const std::unique_ptr<Model> model = load_build(Build(probe, options));
    expected = results_of(*model, calls);
    return model->get_state();
  });
  for (const std::string& origin : quantized.left)
    std::cout << formatted("left as floats, since calibration missed it or saw no finite range: {}\n", origin);
  if (quantized.layers == 0) fail("{} has no product with float weights to quantise", arguments.model.string());
  const Calls results = results_of(*load_build(Build(*quantized.graph, options)), calls);

  replace_file(arguments.output, [&](const Path& staged) { write_file(staged, print(*quantized.graph)); });
  std::cout << formatted("wrote {}: {} in the text form, with {} in int8, calibrated on {}\n",
                         arguments.output.string(), size_text(fs::file_size(arguments.output)),
                         counted(quantized.layers, "product"), counted(calls.size(), "call"));
  for (const std::string& output : graph->output_names) print_errors(output, results, expected);
}

}  // namespace sylvite::command
