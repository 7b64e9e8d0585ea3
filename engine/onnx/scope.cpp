#include "engine/onnx/scope.h"

#include <algorithm>
#include <unordered_set>

#include "engine/ir/format.h"
#include "engine/onnx/channel.h"
#include "engine/onnx/operator.h"
#include "engine/ops/control.h"
#include "engine/ops/fold.h"
#include "engine/ops/math.h"
#include "engine/ops/shape.h"

namespace sylvite::onnx {
namespace {

constexpr std::array<std::string_view, 2> branch_names{"then_branch", "else_branch"};

const GraphProto& branch_of(const NodeProto& node, size_t side) {
  const auto found = std::ranges::find(node.attributes, branch_names.at(side), &AttributeProto::name);
  if (found == node.attributes.end() || !found->graph)
    fail<Unsupported>("the attribute {} is missing", branch_names.at(side));
  return *found->graph;
}

std::string origin_of(const NodeProto& node) { return node.op_type + " " + label(node); }

/// Puts the node's name before an error's message.
template <typename Work>
auto at_node(Import& import, const NodeProto& node, Work work) {
  const std::string origin = import.graph.origin = origin_of(node);
  const auto located = [&](const Error& error) { return formatted("{}: {}", origin, error.what()); };
  try {
    try {
      return work();
    } catch (const UnknownSize& error) {
      import.refuse_unknown(formatted("the size {}", error.size), {}, {error.size});
    }
  } catch (const NeedsConstants& error) {
    throw NeedsConstants(located(error), error.inputs);
  } catch (const RanksDiffer& error) {
    if (node.op_type == "If") throw;
    throw Unsupported(located(error));
  } catch (const Unsupported& error) {
    throw Unsupported(located(error));
  } catch (const Error& error) {
    throw Error(located(error));
  }
}

}  // namespace

std::string operator_name(const NodeProto& node) {
  return node.domain.empty() ? node.op_type : node.domain + "." + node.op_type;
}

std::string label(const NodeProto& node) {
  return quote(node.name.empty() && !node.outputs.empty() ? node.outputs[0] : node.name);
}

bool Import::comes_from_data(const Shape& dims) const {
  return std::ranges::any_of(symbols_of(dims), [&](const std::string& name) { return sources.contains(name); });
}

bool Import::can_be_size(const Dim& dim) const {
  return std::ranges::none_of(symbols_of({dim}), [&](const std::string& name) { return counters.contains(name); });
}

void Import::refuse_unknown(const std::string& what, Values values, const Shape& sizes) const {
  const auto follow = [&](const Shape& dims) {
    for (const std::string& name : symbols_of(dims)) {
      if (sources.contains(name)) values.push_back(sources.at(name));
    }
  };
  follow(sizes);
  std::unordered_set<const Node*> seen;
  while (!values.empty()) {
    const Node* node = values.back().node;
    values.pop_back();
    if (!seen.insert(node).second) continue;
    values.insert(values.end(), node->operands.begin(), node->operands.end());
    for (const Region& region : node->regions)
      values.insert(values.end(), region.results.begin(), region.results.end());
    for (const auto& [name, member] : dim_attributes) follow(node->attributes.*member);
  }
  std::set<std::string> names;
  for (size_t i = 0; i < graph.input_names.size(); ++i) {
    if (seen.contains(graph.body.arguments[i].node)) names.insert(graph.input_names[i]);
  }
  const std::string options = joined(names, [](const std::string& name) { return "--const " + name + "=..."; }, " ");
  throw NeedsConstants(formatted("{} must be known when compiling; give {}", what,
                                 names.empty() ? "the input sizes with --shape or --dim" : options),
                       names);
}

template <typename Table, typename Key>
auto Scope::find(Table Scope::* table, const Key& key) const -> const Table::mapped_type* {
  for (const Scope* scope = this; scope != nullptr; scope = scope->outer_) {
    if (const auto found = (scope->*table).find(key); found != (scope->*table).end()) return &found->second;
  }
  return nullptr;
}

Datum Scope::look_up(const std::string& name) const {
  const Datum* const datum = find(&Scope::data_, name);
  if (datum == nullptr) fail<Unsupported>("nothing before it defines {}", quote(name));
  if (datum->parts == Values{Value{}}) fail<Unsupported>("{} is an optional output that Sylvite lacks", quote(name));
  return *datum;
}

void Scope::define(const NodeProto& node, Data results) {
  results.resize(node.outputs.size());
  for (size_t i = 0; i < results.size(); ++i) define(node.outputs[i], results[i]);
}

Dim Scope::size_from(Value tensor, int64_t position, bool is_signed) {
  const std::tuple key(tensor.node, tensor.index, position, is_signed);
  if (const Dim* const known = find(&Scope::sizes_, key)) return *known;
  const Value number = cast(element_at(flatten_all(tensor), 0, position), Element::int64);
  // A size is never negative, so a number that may be is the difference of two.
  const Value within = clip(number, -size_limit, size_limit);
  const Dim above = bind_size(is_signed ? maximum(within, 0) : number);
  const Dim size = is_signed ? above - bind_size(maximum(-within, 0)) : above;
  for (const std::string& name : symbols_of({size})) import.sources[name] = tensor;
  return sizes_[key] = size;
}

Data Scope::import_branches(const NodeProto& node, const Follow& follow) {
  Graph& graph = import.graph;
  const Value condition = reshape(look_up(node.inputs.empty() ? "" : node.inputs[0]).tensor(), {});
  const std::optional<Shape> known = known_dims(condition);
  const std::string formula = known ? format_as(known->front()) : "";
  const auto import_side = [&](size_t side) {
    Scope inner(import, this);
    if (known) inner.assumed_[formula] = side == 0;
    const auto go_on = [&](const Data& results) {
      Scope after(import, this);
      after.assumed_ = inner.assumed_;
      after.define(node, results);
      return follow(after);
    };
    Data results = inner.import_graph(branch_of(node, side), follow ? Continuation(go_on) : Continuation());
    graph.origin = origin_of(node);
    return results;
  };
  if (known && is_fixed(*known)) return import_side(known->front() != 0 ? 0 : 1);
  if (const bool* const holds = find(&Scope::assumed_, formula)) return import_side(*holds ? 0 : 1);

  std::vector<Region> regions(2);
  std::array<Data, 2> results;
  std::array<std::string, 2> errors;
  for (size_t side = 0; side < 2; ++side) {
    try {
      graph.within(regions[side], [&] { results.at(side) = import_side(side); });
    } catch (const Unsupported&) {
      throw;
    } catch (const Error& error) {
      errors.at(side) = formatted("its {} cannot run with these shapes: {}", branch_names.at(side), error.what());
      graph.origin = origin_of(node);
    }
  }
  // Exporters write branches for shapes other than the model's, so one may have no type. Taking it is then an error.
  if (!errors[0].empty() && !errors[1].empty()) throw Error(errors[0]);
  if (!errors[0].empty() || !errors[1].empty()) {
    const size_t side = errors[0].empty() ? 0 : 1;
    check(side == 0 ? condition : logical_not(condition), errors.at(1 - side));
    splice(graph, regions[side]);
    return results.at(side);
  }
  Channel channel(graph, results[0]);
  try {
    channel.admit(results[1]);
  } catch (RanksDiffer& error) {
    error.condition = condition;
    throw;
  }
  for (size_t side = 0; side < 2; ++side) {
    graph.within(regions[side], [&] { regions[side].results = channel.send(results.at(side)); });
  }
  return channel.receive(graph.append({Op::if_else, {condition}, {}, std::move(regions)})->results());
}

void Scope::import_node(const NodeProto& node) {
  if (++import.node_count > most_nodes) {
    fail<Unsupported>("with its branches and loops worked out, the model has more than {} nodes", most_nodes);
  }
  Data inputs;
  for (const std::string& name : node.inputs) inputs.push_back(name.empty() ? Datum{} : look_up(name));
  Call call(*this, node, std::move(inputs));
  Data results = operators().at(operator_name(node)).build(call);
  call.refuse_unread_attributes();
  define(node, std::move(results));
}

Data Scope::import_from(const GraphProto& proto, size_t first, const Continuation& rest) {
  for (size_t i = first; i < proto.nodes.size(); ++i) {
    const NodeProto& node = proto.nodes[i];
    try {
      at_node(import, node, [&] { import_node(node); });
    } catch (const RanksDiffer&) {
      return import_branches(node, [&](Scope& after) { return after.import_from(proto, i + 1, rest); });
    }
  }
  Data results;
  for (const ValueInfoProto& output : proto.outputs) results.push_back(look_up(output.name));
  return rest ? rest(results) : results;
}

Data Scope::import_graph(const GraphProto& proto, const Continuation& rest) {
  if (proto.has_sparse_initializer) fail<Unsupported>("Sylvite lacks sparse initializers");
  for (const TensorProto& tensor : proto.initializers)
    data_.try_emplace(tensor.name, constant_from(import.graph, tensor));
  return import_from(proto, 0, rest);
}

}  // namespace sylvite::onnx
