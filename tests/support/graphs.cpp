#include "tests/support/graphs.h"

#include <cmath>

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
    const Tensor& given = results.at(name);
    if (given.type() != wanted.type()) {
      return ::testing::AssertionFailure() << formatted("{} is {}, not {}", name, given.type(), wanted.type());
    }
    double largest = 1;
    for (int64_t i = 0; i < wanted.size(); ++i) {
      if (std::isfinite(wanted.at(i).as_real())) largest = std::max(largest, std::abs(wanted.at(i).as_real()));
    }
    for (int64_t i = 0; i < wanted.size(); ++i) {
      const double a = given.at(i).as_real();
      const double b = wanted.at(i).as_real();
      const bool is_close = tolerance > 0 && is_float(wanted.element()) && std::abs(a - b) <= tolerance * largest;
      if (is_close || given.at(i).bits() == wanted.at(i).bits() || (std::isnan(a) && std::isnan(b))) continue;
      return ::testing::AssertionFailure()
             << formatted("element {} of {} is {}, not {}", i, name, given.at(i), wanted.at(i));
    }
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
