#include "engine/onnx/operator.h"

#include <algorithm>
#include <unordered_set>

#include "engine/ir/format.h"
#include "engine/ops/fold.h"

namespace sylvite::onnx {
namespace {

/// The names of the model's inputs that a value is computed from.
std::vector<std::string> inputs_behind(Value value) {
  std::unordered_set<const Node*> seen;
  for (Values pending{value}; !pending.empty();) {
    const Node* node = pending.back().node;
    pending.pop_back();
    if (seen.insert(node).second) pending.insert(pending.end(), node->operands.begin(), node->operands.end());
  }
  std::vector<std::string> names;
  const Graph& graph = value.graph();
  for (size_t i = 0; i < graph.input_names.size(); ++i) {
    if (seen.contains(graph.body.arguments[i].node)) names.push_back(graph.input_names[i]);
  }
  return names;
}

template <typename T>
const T& only_item(const std::vector<T>& items, std::string_view name, std::string_view kind) {
  if (items.size() != 1) fail("the attribute {} must be {}", name, kind);
  return items[0];
}

}  // namespace

Value Call::operator[](size_t position) const {
  if (!optional(position)) fail("input {} is missing", position);
  return inputs[position];
}

const Values& Call::variadic() const {
  for (size_t i = 0; i < std::max<size_t>(inputs.size(), 1); ++i) (*this)[i];
  return inputs;
}

Value Call::known(size_t position) const {
  const Value value = (*this)[position];
  if (value.is(Op::constant) || value.is(Op::dims)) return value;
  const auto option = [](const std::string& name) { return "--const " + name + "=..."; };
  const std::string options = joined(inputs_behind(value), option, " ");
  fail<Unsupported>("{} decides a shape, but is not known when compiling; give {}", quote(node_.inputs[position]),
                    options.empty() ? "the input sizes with --shape or --dim" : options);
}

Shape Call::sizes(size_t position) const {
  const std::optional<Shape> values = known_dims(known(position));
  if (!values) fail("input {} holds sizes, so it cannot be {}", position, inputs[position].element());
  return *values;
}

std::vector<double> Call::reals(size_t position) const {
  const Tensor* numbers = constant_of(known(position));
  if (numbers == nullptr) fail("input {} must hold constant floats", position);
  std::vector<double> values(numbers->size());
  for (int64_t i = 0; i < numbers->size(); ++i) values[i] = numbers->at(i).as_real();
  return values;
}

const AttributeProto* Call::attribute(std::string_view name) {
  const auto found = std::ranges::find(node_.attributes, name, &AttributeProto::name);
  if (found == node_.attributes.end()) return nullptr;
  read_.insert(found->name);
  return &*found;
}

int64_t Call::integer(std::string_view name, std::optional<int64_t> absent) {
  if (const AttributeProto* given = attribute(name)) return only_item(given->integers, name, "an integer");
  if (!absent) fail("the attribute {} is missing", name);
  return *absent;
}

double Call::real(std::string_view name, double absent) {
  const AttributeProto* given = attribute(name);
  return given != nullptr ? only_item(given->reals, name, "a float") : absent;
}

size_t Call::choice(std::string_view name, const std::vector<std::string_view>& choices) {
  const AttributeProto* given = attribute(name);
  if (given == nullptr || only_item(given->strings, name, "a string").empty()) return 0;
  const auto found = std::ranges::find(choices, given->strings[0]);
  if (found == choices.end()) fail<Unsupported>("Sylvite lacks {}={}", name, quote(given->strings[0]));
  return found - choices.begin();
}

Ints Call::integers(std::string_view name) {
  const AttributeProto* given = attribute(name);
  return given != nullptr ? given->integers : Ints{};
}

Shape Call::dims(std::string_view name) {
  const Ints numbers = integers(name);
  return {numbers.begin(), numbers.end()};
}

std::optional<Shape> Call::list(std::string_view name, size_t position, int64_t since) {
  if (opset >= since) return optional(position) ? std::optional(sizes(position)) : std::nullopt;
  return attribute(name) != nullptr ? std::optional(dims(name)) : std::nullopt;
}

Shape Call::required_list(std::string_view name, size_t position, int64_t since) {
  const std::optional<Shape> given = list(name, position, since);
  if (!given) fail("{} is missing", name);
  return *given;
}

Element Call::element(std::string_view name, Element absent) {
  const int64_t data_type = integer(name, 0);
  return data_type == 0 ? absent : element_of_type(data_type, name);
}

Values Call::subgraph(std::string_view name, const Values& arguments) {
  const AttributeProto* given = attribute(name);
  if (given == nullptr || !given->graph) fail<Unsupported>("the attribute {} is missing", name);
  return import_graph_(*given->graph, arguments);
}

void Call::only(std::string_view name, int64_t value) {
  if (const int64_t given = integer(name, value); given != value) fail<Unsupported>("Sylvite lacks {}={}", name, given);
}

void Call::ignore(const std::vector<std::string_view>& names) {
  for (const std::string_view name : names) attribute(name);
}

void Call::refuse_unread_attributes() const {
  for (const AttributeProto& given : node_.attributes) {
    if (!read_.contains(given.name)) fail<Unsupported>("Sylvite lacks the attribute {}", quote(given.name));
  }
}

}  // namespace sylvite::onnx
