// Builds a graph and a rule with the installed library, and compiles them.
#include <sylvite.h>

#include <iostream>

int main() try {
  using namespace sylvite;
  Graph graph;
  graph.output("y", relu(graph.input("x", {Element::float32, {Dim::symbol("n")}})));

  const Pattern x;
  const Rule leak{"leak", Pattern::call("ReLU", {x}), [=](const Match& match) { return leaky_relu(match[x], 0.25); }};
  compile(graph, "model", {.target = "native", .rules = {leak}});

  const NamedTensors inputs{{"x", Tensor::of<float>({2}, {-1, 2})}};
  const auto show = [](const char* label, const Tensor& y) {
    std::cout << label << ' ' << y.values<float>()[0] << ' ' << y.values<float>()[1] << '\n';
  };
  show("evaluated", evaluate(graph, inputs).at("y"));
  show("compiled", load("model")->run(inputs).at("y"));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
