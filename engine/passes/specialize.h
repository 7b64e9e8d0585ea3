// Fixes some of a model's inputs and sizes before it is compiled: --shape, --dim, --const and --exact.
#pragma once

#include <memory>

#include "engine/ir/graph.h"

namespace sylvite {

struct Specialization {
  std::map<std::string, Shape> shapes{};  ///< By input. A size is a number or a lone symbol.
  std::map<std::string, int64_t> dims{};  ///< By the name of a size.
  NamedTensors consts{};                  ///< Inputs to remove. The numbers are converted to the input's type.
  NamedTensors at_hand{};                 ///< Inputs that become constants only if the model cannot be read otherwise.
  bool is_exact = false;                  ///< See `Graph::is_exact`.
};

/// An input as the model states it. ONNX allows one without a shape.
struct DeclaredInput {
  std::string name;
  Element element;
  std::optional<Shape> shape;
};

struct BoundInputs {
  Values values;   ///< For each declared input, an input of the graph or a constant.
  Bindings sizes;  ///< The sizes that are now fixed.
};

BoundInputs declare_inputs(Graph& graph, std::vector<DeclaredInput> inputs, const Specialization& choices);

/// A copy of the graph. The constants' elements are shared.
std::unique_ptr<Graph> specialize(const Graph& graph, const Specialization& choices = {});

/// Copies what `callee` computes from `arguments` into the current region of their graph, and gives the results.
Values call_graph(Graph& graph, const Graph& callee, const Values& arguments);

}  // namespace sylvite
