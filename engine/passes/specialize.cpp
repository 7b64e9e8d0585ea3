#include "engine/passes/specialize.h"

#include <algorithm>

#include "engine/ir/compute.h"
#include "engine/ir/format.h"
#include "engine/ops/core.h"

namespace sylvite {
namespace {

DeclaredInput& find_input(std::vector<DeclaredInput>& inputs, const std::string& name) {
  const auto found = std::ranges::find(inputs, name, &DeclaredInput::name);
  if (found != inputs.end()) return *found;
  fail("the model has no input {}; its inputs are {}", quote(name),
       joined(inputs, [](const DeclaredInput& input) { return quote(input.name); }));
}

/// Gives the input a shape, and other inputs the sizes that they share with it.
void fix_shape(DeclaredInput& input, const Shape& given, Bindings& bindings) {
  if (is_fixed(given)) checked_size(input.element, fixed_sizes(given));
  if (input.shape) {
    const Shape needed = substitute(*input.shape, bindings);
    bind_symbols(*input.shape, given, bindings);
    if (substitute(*input.shape, bindings) != given) {
      fail("input {} is given the shape {}; the model needs {}", quote(input.name), bracketed(given),
           bracketed(needed));
    }
  }
  if (!input.shape) input.shape = given;
}

Tensor convert_constant(const DeclaredInput& input, const Tensor& given, const Bindings& bindings) {
  // Numbers from a command line come as a flat list.
  const Shape needed = substitute(input.shape.value_or(given.type().shape), bindings);
  const bool fills = is_fixed(needed) && product(needed) == given.size();
  Ints shape = fills ? fixed_sizes(needed) : given.shape();
  if (shape.size() < needed.size()) shape.insert(shape.begin(), needed.size() - shape.size(), 1);
  Tensor tensor(input.element, shape);
  for (int64_t i = 0; i < given.size(); ++i) {
    const Scalar number = elementary::cast(given.at(i), input.element);
    if (!is_float(input.element) && number.as_real() != given.at(i).as_real()) {
      fail("input {} is {}, which cannot hold {}", quote(input.name), input.element, given.at(i));
    }
    tensor.set(i, number);
  }
  return tensor;
}

struct Copier {
  Graph& graph;
  Bindings sizes;
  ValueMap<Value> copies{};
  std::map<std::string, std::string> stacks{};

  Values look_up(Values values) {
    for (Value& value : values) value = copies.at(value);
    return values;
  }

  std::string renamed(const Node& node) {
    const std::string& name = node.attributes.text;
    if (node.op == Op::push || node.op == Op::pop) {
      return stacks.contains(name) ? stacks.at(name) : stacks[name] = graph.fresh_symbol("stack");
    }
    std::string fresh = graph.fresh_symbol(node.op == Op::repeat ? "trip" : "count");
    sizes[name] = Dim::symbol(fresh);
    return fresh;
  }

  Values copy_nodes(const Region& region, const Values& arguments) {
    for (size_t i = 0; i < arguments.size(); ++i) copies[region.arguments[i]] = arguments[i];
    for (Node* node : region.nodes) {
      Node copy{
          .op = node->op, .operands = look_up(node->operands), .attributes = node->attributes, .origin = node->origin};
      for (const auto& [name, member] : dim_attributes)
        copy.attributes.*member = substitute(copy.attributes.*member, sizes);
      if (coins_name(node->op)) copy.attributes.text = renamed(*node);
      for (const Region& inner : node->regions) {
        std::vector<Type> types = types_of(inner.arguments);
        for (Type& type : types) type.shape = substitute(type.shape, sizes);
        copy.regions.push_back(graph.region(types, [&](const Values& values) { return copy_nodes(inner, values); }));
      }
      Node* added = graph.append(std::move(copy));
      for (size_t i = 0; i < added->types.size(); ++i) copies[node->result(i)] = added->result(i);
    }
    return look_up(region.results);
  }
};

}  // namespace

BoundInputs declare_inputs(Graph& graph, std::vector<DeclaredInput> inputs, const Specialization& choices) {
  graph.is_exact |= choices.is_exact;
  BoundInputs bound;
  std::set<std::string> symbols;
  for (const DeclaredInput& input : inputs) symbols.merge(symbols_of(input.shape.value_or(Shape{})));
  for (const auto& [name, size] : choices.dims) {
    if (!symbols.contains(name)) {
      fail("the model has no size {}; it has {}", quote(name), symbols.empty() ? "none" : joined(symbols, quote));
    }
    if (size < 0 || size > size_limit) fail("the size {} cannot be {}", quote(name), size);
    bound.sizes[name] = size;
  }
  for (const auto& [name, sizes] : choices.shapes) fix_shape(find_input(inputs, name), sizes, bound.sizes);
  NamedTensors constants;
  for (const auto& [name, given] : choices.consts) {
    DeclaredInput& input = find_input(inputs, name);
    constants[name] = convert_constant(input, given, bound.sizes);
    fix_shape(input, constants[name].type().shape, bound.sizes);
  }
  for (const DeclaredInput& input : inputs) {
    if (!input.shape) fail("input {} has no shape; give one with --shape {}=1x2x3", quote(input.name), input.name);
    bound.values.push_back(constants.contains(input.name)
                               ? constant(graph, constants[input.name])
                               : graph.input(input.name, {input.element, substitute(*input.shape, bound.sizes)}));
  }
  return bound;
}

std::unique_ptr<Graph> specialize(const Graph& graph, const Specialization& choices) {
  auto copy = std::make_unique<Graph>();
  copy->parameters = graph.parameters;
  copy->is_exact = graph.is_exact;
  std::vector<DeclaredInput> inputs;
  for (const Value input : graph.body.arguments) {
    inputs.push_back({graph.input_names[inputs.size()], input.element(), input.shape()});
  }
  const BoundInputs bound = declare_inputs(*copy, inputs, choices);
  const Values results = Copier{*copy, bound.sizes}.copy_nodes(graph.body, bound.values);
  for (size_t i = 0; i < results.size(); ++i) copy->output(graph.output_names[i], results[i]);
  return copy;
}

Values call_graph(Graph& graph, const Graph& callee, const Values& arguments) {
  if (!callee.parameters.empty()) fail("a graph with parameters cannot be called from another");
  const Values& needed = callee.body.arguments;
  if (arguments.size() != needed.size())
    fail("the model needs {}, not {}", counted(needed.size(), "input"), arguments.size());
  Copier copier{graph, {}};
  Values fitted;
  for (size_t i = 0; i < needed.size(); ++i) {
    const std::string role = "input " + quote(callee.input_names[i]);
    if (arguments[i].element() != needed[i].element())
      fail("{} is {}; the model needs {}", role, arguments[i].type(), needed[i].type());
    bind_symbols(needed[i].shape(), arguments[i].shape(), copier.sizes);
    fitted.push_back(expect_shape(arguments[i], substitute(needed[i].shape(), copier.sizes), role));
  }
  return copier.copy_nodes(callee.body, fitted);
}

}  // namespace sylvite
