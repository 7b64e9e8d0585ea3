#include "engine/onnx/operator.h"

#include <algorithm>

#include "engine/ir/compute.h"
#include "engine/ir/format.h"
#include "engine/ops/fold.h"

namespace sylvite::onnx {
namespace {

// How many sizes one input may decide: as numbers, and when running.
constexpr int64_t most_entries = 1 << 16;
constexpr int64_t most_bound_entries = 256;

std::pair<Value, int64_t> trace_entry(Value value, int64_t position) {
  for (;;) {
    const bool widens =
        value.is(Function::cast) && value.element() == Element::int64 && is_integer(value.operand().element());
    if (value.is(Op::reshape) || widens) {
      value = value.operand();
    } else if (value.is(Op::concat) && value.rank() == 1) {
      auto piece = value.node->operands.begin();
      for (; position >= piece->size(0).value(); ++piece) position -= piece->size(0).value();
      value = *piece;
    } else if (value.is(Op::slice) && value.rank() == 1 && is_fixed(value.attributes().starts) &&
               is_fixed(value.operand().shape())) {
      position = value.attributes().starts[0].value() + (position * value.attributes().steps[0]);
      value = value.operand();
    } else {
      return {value, position};
    }
  }
}

template <typename T>
const T& only_item(const std::vector<T>& items, std::string_view name, std::string_view kind) {
  if (items.size() != 1) fail("the attribute {} must be {}", name, kind);
  return items[0];
}

}  // namespace

Value Call::operator[](size_t position) const {
  if (!optional(position)) fail("input {} is missing", position);
  return optional(position);
}

Values Call::variadic() const {
  Values values;
  for (size_t i = 0; i < std::max<size_t>(data.size(), 1); ++i) values.push_back((*this)[i]);
  return values;
}

Value Call::known(size_t position) const {
  const Value value = (*this)[position];
  if (!value.is(Op::constant) && !value.is(Op::dims))
    scope.import.refuse_unknown(quote(node.inputs[position]), {value});
  return value;
}

std::vector<std::pair<Value, int64_t>> Call::entries(size_t position) const {
  const Value value = (*this)[position];
  if (!is_fixed(value.shape())) scope.import.refuse_unknown("the length of " + quote(node.inputs[position]), {value});
  const int64_t count = product(value.shape()).value();
  if (count > most_entries) fail<Unsupported>("input {} lists more than {} sizes", position, most_entries);
  if (count > most_bound_entries) std::ignore = known(position);
  std::vector<std::pair<Value, int64_t>> traced(count);
  for (int64_t i = 0; i < count; ++i) traced[i] = trace_entry(value, i);
  return traced;
}

Shape Call::dims_from(size_t position, bool is_signed) const {
  Shape dims;
  for (const auto& [source, index] : entries(position)) {
    if (const Tensor* const numbers = constant_of(source)) {
      dims.emplace_back(elementary::cast(numbers->at(index), Element::int64).as_integer());
    } else if (source.is(Op::dims) && scope.import.can_be_size(source.attributes().values[index])) {
      dims.push_back(source.attributes().values[index]);
    } else {
      dims.push_back(scope.size_from(source, index, is_signed));
    }
  }
  return dims;
}

const AttributeProto* Call::attribute(std::string_view name) {
  const auto found = std::ranges::find(node.attributes, name, &AttributeProto::name);
  if (found == node.attributes.end()) return nullptr;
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
  if (opset >= since) return optional(position) ? std::optional(offsets(position)) : std::nullopt;
  return attribute(name) != nullptr ? std::optional(dims(name)) : std::nullopt;
}

Shape Call::required_list(std::string_view name, size_t position, int64_t since) {
  const std::optional<Shape> given = list(name, position, since);
  if (!given) fail("{} is missing", name);
  return *given;
}

Ints Call::axes_or_all(Value x) {
  return attribute("axes") != nullptr ? resolve_axes(x, integers("axes")) : axis_range(0, x.rank());
}

Element Call::element(std::string_view name, Element absent) {
  const int64_t data_type = integer(name, 0);
  return data_type == 0 ? absent : element_of_type(data_type, name);
}

Data Call::subgraph(std::string_view name, const Data& arguments) {
  const AttributeProto* given = attribute(name);
  if (given == nullptr || !given->graph) fail<Unsupported>("the attribute {} is missing", name);
  const std::vector<ValueInfoProto>& inputs = given->graph->inputs;
  if (arguments.size() > inputs.size()) fail("its subgraph must take {}", counted(arguments.size(), "input"));
  const std::string origin = graph.origin;
  Scope inner(scope.import, &scope);
  for (size_t i = 0; i < arguments.size(); ++i) inner.define(inputs[i].name, arguments[i]);
  Data results = inner.import_graph(*given->graph);
  graph.origin = origin;
  return results;
}

void Call::only(std::string_view name, int64_t value) {
  if (const int64_t given = integer(name, value); given != value) fail<Unsupported>("Sylvite lacks {}={}", name, given);
}

void Call::ignore(const std::vector<std::string_view>& names) {
  for (const std::string_view name : names) attribute(name);
}

void Call::refuse_unread_attributes() const {
  for (const AttributeProto& given : node.attributes) {
    if (!read_.contains(given.name)) fail<Unsupported>("Sylvite lacks the attribute {}", quote(given.name));
  }
}

void Call::refuse_inputs(size_t first, size_t end) const {
  for (size_t i = first; i < std::min(end, data.size()); ++i) {
    if (optional(i)) fail<Unsupported>("Sylvite lacks its input {}, {}", i, quote(node.inputs[i]));
  }
}

const Operators& operators() {
  static const Operators all = [] {
    Operators merged;
    for (const auto table :
         {elementwise_operators, shape_operators, network_operators, quantized_operators, recurrent_operators,
          control_operators, sequence_operators, select_operators, random_operators, reduction_operators,
          indexing_operators, normalization_operators, resample_operators, attention_operators, signal_operators,
          loss_operators, fused_operators, fused_attention_operators, fused_quantized_operators}) {
      merged.merge(table());
    }
    return merged;
  }();
  return all;
}

}  // namespace sylvite::onnx
