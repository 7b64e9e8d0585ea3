#include "engine/eval/evaluate.h"

#include <algorithm>

#include "engine/eval/primitives.h"
#include "engine/ir/format.h"
#include "engine/ir/infer.h"

namespace sylvite {
namespace {

using Tensors = std::vector<Tensor>;

bool is_true(const Tensor& condition) { return condition.at(0).as_integer() != 0; }

Bindings bind_sizes(const Graph& graph, const Tensors& inputs) {
  Bindings sizes;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Type& needed = graph.body.arguments[i].type();
    const Type given = inputs[i].type();
    bind_symbols(needed.shape, given.shape, sizes);
    if (given != Type{needed.element, substitute(needed.shape, sizes)}) {
      fail("input {} is {}; the model needs {}", quote(graph.input_names[i]), given, needed);
    }
  }
  return sizes;
}

struct Call {
  Bindings sizes;
  NamedTensors state;
  ValueMap<Tensor> values{};
  std::map<std::string, std::string> stacks{};

  Tensors look_up(const Values& wanted) {
    Tensors tensors;
    for (const Value value : wanted) tensors.push_back(values.at(value));
    return tensors;
  }

  Tensors run(const Region& region, const Tensors& arguments) {
    for (size_t i = 0; i < arguments.size(); ++i) values[region.arguments[i]] = arguments[i];
    for (Node* node : region.nodes) {
      if (std::ranges::count(substitute(requirements(*node), sizes), Dim(0)) > 0) {
        throw Error(located(*node, describe_requirement(*node)));
      }
      const Tensors results = run(*node, look_up(node->operands));
      for (size_t i = 0; i < results.size(); ++i) values[node->result(i)] = results[i];
    }
    return look_up(region.results);
  }

  Tensors repeat(const Node& node, Tensors results) {
    const auto carried = std::ssize(results);
    for (size_t i = carried; i < node.types.size(); ++i) {
      results.emplace_back(node.types[i].element, fixed_sizes(substitute(node.types[i].shape, sizes)));
    }
    const int64_t trips = substitute(node.attributes.shape[0], sizes).value();
    for (int64_t trip = 0; trip < trips; ++trip) {
      sizes[node.attributes.text] = trip;
      const Tensors next = run(node.regions[0], {results.begin(), results.begin() + carried});
      std::copy_n(next.begin(), carried, results.begin());
      for (size_t i = carried; i < next.size(); ++i) {
        std::ranges::copy(next[i].bytes(), results[i].address(trip * next[i].size()));
      }
    }
    return results;
  }

  void bind(const Node& node, int64_t size) {
    if (size < 0 || size > size_limit) throw Error(located(node, describe_requirement(node)));
    sizes[node.attributes.text] = size;
  }

  Tensor pop(const Node& node) {
    std::string& stack = stacks[node.attributes.text];
    const Tensor top(node.types[0].element, fixed_sizes(substitute(node.types[0].shape, sizes)));
    if (top.bytes().size() > stack.size()) throw Error(located(node, describe_requirement(node)));
    const size_t rest = stack.size() - top.bytes().size();
    std::ranges::copy(std::as_bytes(std::span(stack)).subspan(rest), top.bytes().begin());
    stack.resize(rest);
    return top;
  }

  Tensors run(const Node& node, Tensors operands) {
    switch (node.op) {
      case Op::read: return {state.at(node.attributes.text)};
      case Op::write: state[node.attributes.text] = operands[0].copy(); return {};
      case Op::check:
        if (!is_true(operands[0])) throw Error(located(node, node.attributes.text));
        return {};
      case Op::bind: bind(node, operands[0].at(0).as_integer()); return {};
      case Op::push: stacks[node.attributes.text].append(operands[0].characters()); return {};
      case Op::pop: return {pop(node)};
      case Op::call: return run(node.regions[0], {});
      case Op::if_else: return run(node.regions[is_true(operands[0]) ? 0 : 1], {});
      case Op::while_loop:
        while (is_true(operands[0])) operands = run(node.regions[0], operands);
        return operands;
      case Op::repeat: return repeat(node, std::move(operands));
      default: return {evaluate_primitive(node, operands, sizes)};
    }
  }
};

}  // namespace

std::vector<Tensor> in_order(const std::vector<std::string>& names, const NamedTensors& inputs) {
  for (const auto& [name, tensor] : inputs) {
    if (std::ranges::count(names, name) == 0) {
      fail("the model has no input {}; its inputs are {}", quote(name), joined(names, quote));
    }
  }
  Tensors tensors;
  for (const std::string& name : names) {
    if (!inputs.contains(name)) fail("input {} is missing; the model needs {}", quote(name), joined(names, quote));
    tensors.push_back(inputs.at(name));
  }
  return tensors;
}

Evaluator::Evaluator(const Graph& graph) : graph_(graph) { reset(); }

void Evaluator::reset() {
  for (const Parameter& parameter : graph_.parameters) state[parameter.name] = parameter.initial;
}

NamedTensors Evaluator::run(const NamedTensors& inputs) {
  const Tensors arguments = in_order(graph_.input_names, inputs);
  Call call{bind_sizes(graph_, arguments), state};
  const Tensors results = call.run(graph_.body, arguments);
  state = std::move(call.state);
  NamedTensors outputs;
  for (size_t i = 0; i < results.size(); ++i) {
    // A copy, because a result may share its elements with an input or a constant.
    outputs[graph_.output_names[i]] = results[i].copy();
  }
  return outputs;
}

}  // namespace sylvite
