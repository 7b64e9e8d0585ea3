// ONNX's control flow.
#include "engine/ops/control.h"

#include "engine/ir/format.h"
#include "engine/onnx/operator.h"
#include "engine/ops/fold.h"
#include "engine/ops/shape.h"

namespace sylvite::onnx {
namespace {

constexpr std::array<std::string_view, 2> branch_names{"then_branch", "else_branch"};

/// A branch that ends the call with the reason why the real one has no type.
Region failing_branch(Graph& graph, const std::string& reason, const Values& like) {
  return graph.region({}, [&](const Values&) {
    graph.append({Op::check, {zeros(graph, {Element::boolean, {}})}, {.text = reason}});
    Values results;
    for (const Value value : like) results.push_back(zeros(graph, value.type()));
    return results;
  });
}

/// Exporters write branches for shapes other than the model's, so one may have no type. Taking it is then an error.
Values import_if(Call& call) {
  Graph& graph = call.graph;
  call.ignore({branch_names.begin(), branch_names.end()});
  const Value condition = reshape(call[0], {});
  if (const Tensor* known = constant_of(condition))
    return call.subgraph(branch_names.at(known->at(0).bits() != 0 ? 0 : 1));

  const std::string origin = graph.origin;
  std::vector<Region> regions(2);
  std::array<std::string, 2> errors;
  for (size_t i = 0; i < 2; ++i) {
    try {
      regions[i] = graph.region({}, [&](const Values&) { return call.subgraph(branch_names.at(i)); });
    } catch (const Unsupported&) {
      throw;
    } catch (const Error& error) {
      errors.at(i) = formatted("its {} cannot run with these shapes: {}", branch_names.at(i), error.what());
      graph.origin = origin;
    }
  }
  if (!errors[0].empty() && !errors[1].empty()) throw Error(errors[0]);
  for (size_t i = 0; i < 2; ++i) {
    if (!errors.at(i).empty()) regions[i] = failing_branch(graph, errors.at(i), regions[1 - i].results);
  }
  if (const auto first = types_of(regions[0].results), second = types_of(regions[1].results); first != second) {
    fail<Unsupported>("its branches give ({}) and ({}); fix the input sizes with --shape or the condition with --const",
                      joined(first), joined(second));
  }
  return graph.append({Op::if_else, {condition}, {}, std::move(regions)})->results();
}

}  // namespace

Operators control_operators() { return {{"If", import_if}}; }

}  // namespace sylvite::onnx
