// Graphs, regions and rules, for the front end that reads Python source.
#include "engine/eval/evaluate.h"
#include "engine/ir/text.h"
#include "engine/ops/shape.h"
#include "engine/passes/passes.h"
#include "engine/passes/specialize.h"
#include "engine/rewrite/example.h"
#include "native/python/bindings.h"

namespace sylvite::python {
namespace {

using MaybeBuild = std::function<std::optional<Value>(const Values&)>;

/// Numbers, and values for the sizes that are symbolic.
nb::list sizes_of(Value value) {
  nb::list sizes;
  for (const Dim& size : value.shape())
    sizes.append(size.is_constant() ? nb::cast(size.value()) : nb::cast(dim_value(value.graph(), size)));
  return sizes;
}

Rule make_rule(const std::string& name, const Values& arguments, Value example, MaybeBuild pattern, MaybeBuild target,
               bool once) {
  const auto or_nothing = [](MaybeBuild build) {
    return [build = std::move(build)](const Values& values) { return build(values).value_or(Value{}); };
  };
  Rule rule = rule_by_example(name, arguments, example, or_nothing(std::move(pattern)), or_nothing(std::move(target)));
  rule.runs_once = once;
  return rule;
}

void bind_values(nb::module_& module) {
  nb::class_<Type>(module, "Type")
      .def(nb::init<Element, Shape>())
      .def_ro("element", &Type::element)
      .def("__eq__", [](const Type& a, const Type& b) { return a == b; })
      .def("__str__", [](const Type& type) { return format_as(type); });
  nb::class_<Value>(module, "Value")
      .def("type", &Value::type, nb::rv_policy::copy)
      .def("sizes", sizes_of)
      .def("axis", &Value::axis)
      .def("constant",
           [](Value x) { return constant_of(x) != nullptr ? std::optional(*constant_of(x)) : std::nullopt; })
      .def("holds_sizes", [](Value x) { return x.is(Op::dims); })
      .def("formula", [](Value x) { return format_as(known_dims(x).value().at(0)); })
      .def("describe", [](Value x, int depth) { return print_expression(x, depth); })
      .def_prop_ro("element", &Value::element)
      .def_prop_ro("rank", &Value::rank)
      .def("__add__", [](Value a, Value b) { return a + b; })
      .def("__mul__", [](Value a, Value b) { return a * b; });
}

}  // namespace

void bind_builder(nb::module_& module) {
  bind_values(module);
  const nb::class_<Rule> rule(module, "Rule");
  nb::class_<Region>(module, "Region").def_rw("results", &Region::results);
  const auto append = [](Graph& graph, Op op, const Values& operands, const std::vector<Region>& regions) {
    return graph.append({op, operands, {}, regions})->results();
  };
  nb::class_<Graph>(module, "Graph")
      .def(nb::init<>())
      .def_rw("origin", &Graph::origin)
      .def_ro("input_names", &Graph::input_names)
      .def("results", [](const Graph& graph) { return graph.body.results; })
      .def("input", &Graph::input)
      .def("output", &Graph::output)
      .def("parameter",
           [](Graph& graph, const std::string& name, const Tensor& initial) { graph.parameter(name, initial); })
      .def("constant", constant)
      .def("zeros", zeros)
      .def("iota", iota)
      .def("read", read)
      .def("call", call_graph)
      .def_rw("is_exact", &Graph::is_exact)
      .def("region", &Graph::region)
      .def("within", &Graph::within)
      .def("branch",
           [=](Graph& graph, Value condition, const std::vector<Region>& regions) {
             return append(graph, Op::if_else, {condition}, regions);
           })
      .def("loop", [=](Graph& graph, const Values& initial,
                       const Region& body) { return append(graph, Op::while_loop, initial, {body}); })
      .def("fail",
           [](Graph& graph, const std::string& message) {
             graph.append({Op::check, {zeros(graph, {Element::boolean, {}})}, {.text = message}});
           })
      .def("evaluate", [](const Graph& graph) { return in_order(graph.output_names, evaluate(graph, {})); })
      .def("rewrite", rewrite)
      .def("optimize",
           [](Graph& graph, const std::function<void(std::string, const Graph*)>& observer) {
             optimize(graph, {},
                      [&](std::string_view pass, const Graph& current) { observer(std::string(pass), &current); });
           })
      .def("copy", [](const Graph& graph,
                      const std::map<std::string, int64_t>& sizes) { return specialize(graph, {.dims = sizes}); })
      .def("text", print);
  module.def("rule", make_rule);
}

}  // namespace sylvite::python
