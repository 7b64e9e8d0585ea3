// Turns a graph's regions into steps.
#include "engine/plan/plan.h"

#include <algorithm>
#include <ranges>

#include "engine/ir/format.h"
#include "engine/ir/infer.h"
#include "engine/ops/core.h"
#include "engine/ops/fold.h"
#include "engine/plan/catalog.h"
#include "engine/plan/factors.h"
#include "engine/plan/memory.h"

namespace sylvite {
namespace {

using Placements = std::vector<Placement>;

Step copy_step(const Pointer& to, const Pointer& from, const Type& type) {
  return {Step::Kind::copy, {to, from}, {bytes_of(type)}};
}

/// The part of `whole` that starts at `start` and takes every `steps`-th element.
Placement part_of(Placement whole, Element element, const Index& start, const Ints& steps = {}) {
  whole.base.offset = whole.base.offset + address_of(start, whole.strides) * byte_size(element);
  for (size_t axis = 0; axis < steps.size(); ++axis) whole.strides[axis] = whole.strides[axis] * steps[axis];
  return whole;
}

bool spreads(const Node& pad) {
  return std::ranges::any_of(pad.attributes.steps, [](int64_t step) { return step != 1; });
}

bool can_fail(const Graph& graph) {
  bool found = false;
  for_each_node(graph.body, [&](const Node& node) {
    // A loop may be cancelled.
    found |= (traits(node.op).has_effect && node.op != Op::write) || node.op == Op::while_loop ||
             node.op == Op::repeat ||
             std::ranges::any_of(requirements(node), [](const Dim& condition) { return condition != 1; });
  });
  return found;
}

class Planner {
 public:
  Planner(const Graph& graph, const Machine& machine)
      : graph_(graph),
        overread_(machine.overread),
        layouts_(graph),
        storage_{choose_stored(graph), {}},
        catalog_(plan_, machine, graph) {}

  Plan plan() && {
    for (const Value input : graph_.body.arguments) {
      const Pointer pointer{Pointer::Space::input, plan_.inputs.size()};
      plan_.inputs.push_back({graph_.input_names[pointer.index], input.type()});
      storage_.placements[input] = {padded(pointer, input.type()), dense_strides(input.shape())};
      if (overread_ > 0) plan_.steps.push_back(copy_step(storage_.placements[input].base, pointer, input.type()));
    }
    Steps commits;
    Placements outputs;
    for (const Value output : graph_.body.results) {
      plan_.outputs.push_back({graph_.output_names[outputs.size()], output.type()});
      const Pointer pointer{Pointer::Space::output, outputs.size()};
      outputs.push_back({padded(pointer, output.type()), dense_strides(output.shape())});
      if (overread_ > 0) commits.push_back(copy_step(pointer, outputs.back().base, output.type()));
      check_bytes(bytes_of(output.type()));
    }
    // A call that can fail works on copies of the parameters, so that it then changes nothing.
    const bool works_on_copies = can_fail(graph_);
    for (const Parameter& parameter : graph_.parameters) {
      const Type type = parameter.initial.type();
      const Pointer kept{Pointer::Space::state, plan_.parameters.size()};
      plan_.parameters.push_back({parameter.name, type, catalog_.weight(parameter.initial).index});
      parameters_[parameter.name] = {kept, dense_strides(type.shape)};
      if (!works_on_copies) continue;
      const Pointer working = parameters_[parameter.name].base = catalog_.allocate(bytes_of(type));
      plan_.steps.push_back(copy_step(working, kept, type));
      commits.push_back(copy_step(kept, working, type));
    }
    lower(graph_.body, outputs, plan_.steps);
    plan_.steps.insert(plan_.steps.end(), commits.begin(), commits.end());
    if (overread_ > 0) plan_.weights.emplace_back(Element::uint8, Ints{overread_});
    assign_slots(plan_);
    return std::move(plan_);
  }

 private:
  /// The caller's own memory may end where the tensor does, so kernels that read past it get a buffer in its place.
  Pointer padded(const Pointer& callers, const Type& type) {
    return overread_ > 0 ? catalog_.allocate(bytes_of(type)) : callers;
  }

  Placements row_major_buffers(const std::vector<Type>& types) {
    Placements places;
    for (const Type& type : types) places.push_back({catalog_.allocate(bytes_of(type)), dense_strides(type.shape)});
    return places;
  }

  void place(const Values& values, const Placements& places) {
    for (size_t i = 0; i < values.size(); ++i) storage_.placements[values[i]] = places[i];
  }

  /// Where each operand of a concat or a pad goes.
  [[nodiscard]] Placements piece_places(Node& node) const {
    Placements places;
    Dim start = 0;
    for (const Value piece : node.operands) {
      places.push_back(part_of(storage_.placements.at(node.result()), piece.element(),
                               result_index(node, Index(piece.rank(), 0), start), node.attributes.steps));
      if (node.op == Op::concat) start = start + piece.size(node.attributes.axes[0]);
    }
    return places;
  }

  /// Gives the region's stored values their places. One that would be copied into a region's result, a concat or a
  /// padded tensor lives there from the start, if that suits its layout.
  void place_values(const Region& region, const Placements& targets) {
    ValueMap<Placement> offers;
    const auto offer = [&](const Values& values, const Placements& places) {
      for (size_t i = 0; i < values.size(); ++i) {
        const int64_t axis = layouts_.innermost_axis(values[i]);
        if (axis < 0 || places[i].strides[axis] == 1) offers.emplace(values[i], places[i]);
      }
    };
    offer(region.results, targets);
    for (Node* node : std::views::reverse(region.nodes)) {
      // What comes later may not have its memory yet.
      if (node->op == Op::bind) offers.clear();
      const bool has_pieces = node->op == Op::concat || node->op == Op::pad;
      const bool is_written = has_pieces || node->op == Op::if_else || node->op == Op::scatter;
      for (const Value value : node->results()) {
        if (!is_written && !storage_.stored.contains(value)) continue;
        // A border is filled in runs, which needs a dense tensor.
        const bool accepts = offers.contains(value) && node->op != Op::pad;
        storage_.placements[value] =
            accepts ? offers.at(value) : Placement{catalog_.allocate(bytes_of(value.type())), layouts_.strides(value)};
      }
      if (has_pieces && !spreads(*node)) offer(node->operands, piece_places(*node));
    }
  }

  void store(Value value, const Placement& target, Steps& steps, bool compute = false) {
    const auto found = storage_.placements.find(value);
    const bool is_there = !compute && found != storage_.placements.end() && found->second == target;
    if (!is_there && product(value.shape()) != 0) catalog_.launch(draft_store(storage_, value, target, compute), steps);
  }

  void store(const Values& values, const Placements& targets, Steps& steps) {
    for (size_t i = 0; i < values.size(); ++i) store(values[i], targets[i], steps);
  }

  void fill_border(Node& pad, Steps& steps) const {
    const Value value = pad.result();
    const Placement& place = storage_.placements.at(value);
    const auto fill = [&](const Dim& start, const Dim& run, const Dim& count, const Dim& stride) {
      Pointer pointer = place.base;
      pointer.offset = start * byte_size(value.element());
      if (run == 0 || count == 0) return;
      steps.push_back({.kind = Step::Kind::fill,
                       .pointers = {pointer},
                       .sizes = {run, count, stride},
                       .number = pad.attributes.tensor.at(0),
                       .text = pad.origin});
    };
    if (spreads(pad)) return fill(0, product(value.shape()), 1, 0);
    Dim count = 1;
    for (const int64_t axis : layouts_.order(value)) {
      const Dim& stride = place.strides[axis];
      const Dim& before = pad.attributes.starts[axis];
      const Dim end = before + pad.operands[0].size(axis);
      fill(0, before * stride, count, value.size(axis) * stride);
      fill(end * stride, (value.size(axis) - end) * stride, count, value.size(axis) * stride);
      count = count * value.size(axis);
    }
  }

  /// A step that tests a bool: on the host if it depends on sizes alone, otherwise after a kernel has stored it.
  Step testing(Step::Kind kind, Value condition, Steps& steps) {
    if (const std::optional<Shape> known = known_dims(condition)) return {.kind = kind, .condition = known->at(0)};
    const Placement place = row_major_buffers({condition.type()})[0];
    store(condition, place, steps);
    return {kind, {place.base}};
  }

  void lower_loop(Node& node, Steps& steps) {
    const Region& body = node.regions[0];
    const Placements results = row_major_buffers(node.types);
    place(node.results(), results);
    place(body.arguments, results);
    store(node.operands, results, steps);
    Step step{.kind = node.op == Op::repeat ? Step::Kind::repeat : Step::Kind::while_loop,
              .sizes = node.attributes.shape,
              .text = node.attributes.text,
              .blocks = {{}}};
    for (const Placement& result : results) step.pointers.push_back(result.base);
    const ValueMap<int> uses = count_uses(body);
    // The next values wait in buffers of their own until the body has read the old ones.
    Placements targets = row_major_buffers(types_of(node.operands));
    for (size_t i = targets.size(); i < results.size(); ++i) {
      Placement& row = targets.emplace_back(part_of(results[i], node.types[i].element, {Dim::symbol(step.text)}));
      row.strides.erase(row.strides.begin());
    }
    for (size_t i = 0; i < node.operands.size(); ++i) {
      // A scatter into a value that nothing else reads updates it in place.
      const Value next = body.results[i];
      const bool is_updated = next.is(Op::scatter) && next.operand() == body.arguments[i] &&
                              uses.at(next.operand()) == 1 && std::ranges::count(body.results, next) == 1;
      if (next == body.arguments[i] || is_updated) targets[i] = results[i];
    }
    lower(body, targets, step.blocks[0]);
    for (size_t i = 0; i < node.operands.size(); ++i) {
      if (targets[i] != results[i])
        step.blocks[0].push_back(copy_step(results[i].base, targets[i].base, node.types[i]));
    }
    steps.push_back(std::move(step));
  }

  void lower_sort(Node& node, Steps& steps) {
    constexpr int64_t scratch_bytes_for_key = 32;  // As engine/runtime/sort.h needs.
    const Value keys = node.operands[0];
    const Placements places = row_major_buffers({node.types[0], keys.type()});
    place(node.results(), places);
    store(keys, places[1], steps);
    const Dim& wanted = node.attributes.shape[0];
    steps.push_back(
        {.kind = Step::Kind::sort,
         .pointers = {places[0].base, places[1].base, catalog_.allocate(keys.size(-1) * scratch_bytes_for_key)},
         .sizes = {product({keys.shape().begin(), keys.shape().end() - 1}), keys.size(-1), wanted},
         .condition = minimum(wanted, 1),
         .number = Scalar::integer(keys.element(), 0),
         .text = node.origin});
  }

  void lower_bind(const Node& node, Steps& steps) {
    const Placement place = row_major_buffers(types_of(node.operands))[0];
    store(node.operands[0], place, steps);
    const size_t stage = plan_.stages.size() + 1;
    plan_.stages[node.attributes.text] = stage;
    steps.push_back({.kind = Step::Kind::bind,
                     .pointers = {place.base},
                     .kernel = stage,
                     .text = located(node, describe_requirement(node))});
  }

  void lower_stack(Node& node, Steps& steps) {
    const Pointer top{Pointer::Space::stack, stacks_.emplace(node.attributes.text, stacks_.size()).first->second};
    plan_.stack_count = stacks_.size();
    const Value value = node.op == Op::push ? node.operands[0] : node.result();
    const Dim bytes = bytes_of(value.type());
    if (node.op == Op::push) {
      check_bytes(bytes);
      plan_.extents.push_back(bytes);
      steps.push_back({Step::Kind::push, {top}, {bytes}});
      return store(value, {{top.space, top.index, -bytes}, dense_strides(value.shape())}, steps);
    }
    place({value}, row_major_buffers(node.types));
    steps.push_back({.kind = Step::Kind::pop,
                     .pointers = {top},
                     .sizes = {bytes},
                     .text = located(node, describe_requirement(node))});
    steps.push_back(copy_step(storage_.placements.at(value).base, top, value.type()));
  }

  void lower(Node& node, Steps& steps) {
    const Value value = node.result();
    switch (node.op) {
      case Op::pad: fill_border(node, steps); [[fallthrough]];
      case Op::concat: return store(node.operands, piece_places(node), steps);
      case Op::scatter:
        store(node.operands[0], storage_.placements.at(value), steps);
        if (product(node.operands[2].shape()) == 0) return;
        return catalog_.launch(draft_scatter(storage_, node, storage_.placements.at(value)), steps);
      case Op::read:
        place({value}, row_major_buffers(node.types));
        return steps.push_back(
            copy_step(storage_.placements.at(value).base, parameters_.at(node.attributes.text).base, value.type()));
      case Op::write: return store(node.operands[0], parameters_.at(node.attributes.text), steps);
      case Op::sort: return lower_sort(node, steps);
      case Op::bind: return lower_bind(node, steps);
      case Op::push:
      case Op::pop: return lower_stack(node, steps);
      case Op::check: {
        if (node.operands[0].is(Op::dims)) return;  // Already done at the head of the region.
        Step step = testing(Step::Kind::check, node.operands[0], steps);
        step.text = located(node, node.attributes.text);
        return steps.push_back(std::move(step));
      }
      case Op::if_else: {
        Step step = testing(Step::Kind::if_else, node.operands[0], steps);
        Placements results;
        for (const Value result : node.results()) results.push_back(storage_.placements.at(result));
        for (const Region& branch : node.regions) lower(branch, results, step.blocks.emplace_back());
        return steps.push_back(std::move(step));
      }
      case Op::while_loop:
      case Op::repeat: return lower_loop(node, steps);
      case Op::call: fail("the call {} has not been inlined", quote(node.attributes.text));
      default:
        if (storage_.stored.contains(value)) store(value, storage_.placements.at(value), steps, true);
    }
  }

  /// Kernels write into their users' buffers, so sizes are checked before the first kernel, as far as the next `bind`.
  static void check_sizes(std::span<Node* const> nodes, Steps& steps) {
    std::unordered_set<std::string> checked{"1"};
    const auto check = [&](const Dim& condition, const Node& node, const auto& message) {
      if (!checked.insert(format_as(condition)).second) return;
      steps.push_back({.kind = Step::Kind::check, .condition = condition, .text = located(node, message())});
    };
    for (const Node* node : nodes) {
      if (node->op == Op::bind) return;
      for (const Dim& condition : requirements(*node))
        check(condition, *node, [&] { return describe_requirement(*node); });
      if (node->op == Op::check && node->operands[0].is(Op::dims)) {
        check(node->operands[0].attributes().values[0], *node, [&] { return node->attributes.text; });
      }
    }
  }

  void lower(const Region& region, const Placements& targets, Steps& steps) {
    check_sizes(region.nodes, steps);
    place_values(region, targets);
    for (size_t i = 0; i < region.nodes.size(); ++i) {
      lower(*region.nodes[i], steps);
      if (region.nodes[i]->op == Op::bind) check_sizes(std::span(region.nodes).subspan(i + 1), steps);
    }
    store(region.results, targets, steps);
  }

  const Graph& graph_;
  int64_t overread_;
  Layouts layouts_;
  Storage storage_;
  Plan plan_;
  Catalog catalog_;
  std::map<std::string, Placement> parameters_;
  std::map<std::string, size_t> stacks_;
};

}  // namespace

Plan make_plan(Graph& graph, const Machine& machine) {
  suit_factors(graph, machine);
  return Planner(graph, machine).plan();
}

size_t Plan::stage_of(const Shape& dims) const {
  size_t stage = 0;
  for (const std::string& name : symbols_of(dims)) {
    if (const auto found = stages.find(name); found != stages.end()) stage = std::max(stage, found->second);
  }
  return stage;
}

void for_each_step(const Steps& steps, const std::function<void(const Step&)>& visit) {
  for (const Step& step : steps) {
    visit(step);
    for (const Steps& block : step.blocks) for_each_step(block, visit);
  }
}

size_t count_steps(const Steps& steps) {
  size_t count = 0;
  for_each_step(steps, [&](const Step&) { ++count; });
  return count;
}

double vector_share(const Plan& plan) {
  double all = 0;
  double vectorized = 0;
  for_each_step(plan.steps, [&](const Step& step) {
    all += estimate(step.flops);
    if (step.flops != 0 && plan.kernels[step.kernel].vectors != Vectors::none) vectorized += estimate(step.flops);
  });
  return all > 0 ? vectorized / all : 0;
}

}  // namespace sylvite
