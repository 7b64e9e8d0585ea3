#include "tests/support/graphs.h"

#include "engine/eval/compare.h"
#include "engine/ir/format.h"

namespace sylvite::testing {

Tensor random_tensor(std::mt19937& random, Element element, const Ints& shape) {
  const Tensor tensor(element, shape);
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const auto number = static_cast<int64_t>(random() % 17) - 8;
    if (element == Element::boolean || byte_size(element) == 1) {
      tensor.set(i, Scalar::integer(element, element == Element::boolean ? number % 2 : random() % 256));
    } else {
      tensor.set(i, is_float(element) ? Scalar::real(element, static_cast<double>(number) / 4)
                                      : Scalar::integer(element, number));
    }
  }
  return tensor;
}

NamedTensors random_inputs(const Graph& graph, unsigned seed, const Bindings& sizes) {
  std::mt19937 random(seed);
  NamedTensors inputs;
  for (size_t i = 0; i < graph.input_names.size(); ++i) {
    const Value input = graph.body.arguments[i];
    inputs[graph.input_names[i]] =
        random_tensor(random, input.element(), fixed_sizes(substitute(input.shape(), sizes)));
  }
  return inputs;
}

::testing::AssertionResult agree(const NamedTensors& results, const NamedTensors& expected, double tolerance) {
  if (results.size() != expected.size()) return ::testing::AssertionFailure() << "the outputs differ in number";
  for (const auto& [name, wanted] : expected) {
    const Difference found = difference(results.at(name), wanted, 1);
    if (found.error > tolerance) return ::testing::AssertionFailure() << formatted("in {}, {}", name, found.text);
  }
  return ::testing::AssertionSuccess();
}

std::string error_from(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(no error)";
}

}  // namespace sylvite::testing
