#include "engine/ops/control.h"

#include <algorithm>

#include "engine/ops/fold.h"
#include "engine/ops/shape.h"

namespace sylvite {
namespace {

Region region_of(Graph& graph, const BuildRegion& build) {
  return graph.region({}, [&](const Values&) { return build(); });
}

}  // namespace

Values splice(Graph& graph, const Region& region) {
  for (Node* node : region.nodes) graph.reinsert(node);
  return region.results;
}

Values if_else(Value condition, const BuildRegion& then_branch, const BuildRegion& else_branch) {
  condition = reshape(condition, {});
  if (const Tensor* known = constant_of(condition))
    return known->at(0).as_integer() != 0 ? then_branch() : else_branch();
  Graph& graph = condition.graph();
  std::vector<Region> regions{region_of(graph, then_branch), region_of(graph, else_branch)};
  return graph.append({Op::if_else, {condition}, {}, std::move(regions)})->results();
}

Values while_loop(const Values& initial, const std::function<Values(const Values&)>& body) {
  if (initial.empty()) throw Error("a while loop needs a condition");
  Graph& graph = initial[0].graph();
  return graph.append({Op::while_loop, initial, {}, {graph.region(types_of(initial), body)}})->results();
}

Values repeat(Graph& graph, const Dim& trips, const Values& initial,
              const std::function<Values(const Dim& trip, const Values& carried)>& body) {
  if (trips == 1) {
    Values results = body(0, initial);
    for (size_t i = initial.size(); i < results.size(); ++i) results[i] = unsqueeze(results[i], {0});
    return results;
  }
  const std::string counter = graph.fresh_symbol("trip");
  const Region region =
      graph.region(types_of(initial), [&](const Values& carried) { return body(Dim::symbol(counter), carried); });
  return graph.append({Op::repeat, initial, {.shape = {trips}, .text = counter}, {region}})->results();
}

Values composite_values(const std::string& name, Values operands, const BuildRegion& build, Attributes attributes) {
  std::erase(operands, Value{});
  Graph& graph = operands.at(0).graph();
  const Region region = region_of(graph, build);
  // What folded must stay in sight of the nodes that follow.
  if (std::ranges::all_of(region.results, [](Value value) { return value.is(Op::constant) || value.is(Op::dims); })) {
    return splice(graph, region);
  }
  attributes.text = name;
  return graph.append({Op::call, std::move(operands), std::move(attributes), {region}})->results();
}

Value composite(const std::string& name, Values operands, const std::function<Value()>& build, Attributes attributes) {
  return composite_values(name, std::move(operands), [&] { return Values{build()}; }, std::move(attributes))[0];
}

}  // namespace sylvite
