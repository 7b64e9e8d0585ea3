#include "engine/ops/fold.h"

#include <algorithm>
#include <numeric>

#include "engine/eval/primitives.h"
#include "engine/ir/compute.h"
#include "engine/ir/indexing.h"
#include "engine/ops/core.h"

namespace sylvite {
namespace {

// A larger result is folded only if it is no larger than its operands, so weights keep their stored width.
// A vector, such as a layer's zero points, may always widen.
constexpr int64_t most_elements_grown = 1024;
// Shape arithmetic works on a handful of numbers.
constexpr int64_t most_symbolic_elements = 64;
// More multiply-adds than this are quicker in a kernel than in the evaluator.
constexpr double most_folded_work = 1e8;
// Folding stops when it has cost this much, so that a small file cannot take long or fill the memory.
constexpr double free_folding_cost = 16 << 20;
constexpr double cost_for_each_given_byte = 16;

bool changes_nothing(const Node& node) {
  if (node.operands.size() != 1 || node.operands[0].type() != node.types[0]) return false;
  const Attributes& attributes = node.attributes;
  const auto all_equal = [](const auto& list, int64_t value) {
    return std::ranges::count(list, value) == std::ssize(list);
  };
  switch (node.op) {
    case Op::map: return converts(attributes.function);
    case Op::blend:
    case Op::sort: return false;
    case Op::reduce: return !node.graph->is_exact || !is_float(node.types[0].element);  // 0 + -0 is 0.
    case Op::transpose: return std::ranges::is_sorted(attributes.axes);
    case Op::slice:
    case Op::pad: return all_equal(attributes.starts, 0) && all_equal(attributes.steps, 1);
    default: return true;
  }
}

std::optional<Value> fold_numbers(const Node& node) {
  const Type& type = node.types[0];
  if (!is_fixed(type.shape) || !is_fixed(node.attributes.starts) || !is_fixed(node.attributes.values)) return {};
  const auto count = [](const Shape& shape) {
    return std::accumulate(shape.begin(), shape.end(), 1.0,
                           [](double n, const Dim& size) { return n * estimate(size); });
  };
  const double elements = count(type.shape);
  if (elements == 0) return constant(*node.graph, Tensor(type.element, fixed_sizes(type.shape)));
  std::vector<Tensor> operands;
  double operand_bytes = 0;
  for (const Value operand : node.operands) {
    if (constant_of(operand) == nullptr) return {};
    operand_bytes += static_cast<double>(operands.emplace_back(*constant_of(operand)).bytes().size());
  }
  const bool is_vector = node.op == Op::map && std::ranges::count(type.shape, Dim(1)) + 1 == std::ssize(type.shape);
  if (elements > most_elements_grown && elements * byte_size(type.element) > operand_bytes && !is_vector) return {};
  Graph& graph = *node.graph;
  const double bytes = elements * byte_size(type.element);
  const double work =
      node.op == Op::scatter || node.op == Op::sort ? operand_bytes : elements * count(summed_sizes(node));
  const double cost = node.op == Op::reshape ? 0 : std::max(work, bytes);
  const bool is_affordable =
      graph.folding_cost + cost <= free_folding_cost + (cost_for_each_given_byte * graph.given_bytes);
  if (work > most_folded_work || (!is_affordable && work > most_symbolic_elements)) return {};
  graph.folding_cost += cost;
  graph.given_bytes -= bytes;
  return constant(graph, evaluate_primitive(node, operands, {}));
}

bool holds_sizes(Element element) {
  return element == Element::int64 || element == Element::int32 || element == Element::boolean;
}

std::optional<Dim> apply_to_dims(Function function, Element from, Element to, const Shape& operands) {
  if (is_fixed(operands)) {
    std::vector<Scalar> numbers;
    for (const Dim& operand : operands) numbers.push_back(Scalar::integer(from, operand.value()));
    return compute<Scalar>(function, to, numbers).as_integer();
  }
  const Dim& a = operands.front();
  const Dim& b = operands.back();
  switch (function) {
    case Function::cast: return to == Element::boolean ? 1 - is_equal(a, 0) : a;
    case Function::negate: return -a;
    case Function::abs: return maximum(a, -a);
    case Function::logical_not: return 1 - a;
    case Function::add: return a + b;
    case Function::subtract: return a - b;
    case Function::multiply:
    case Function::logical_and: return a * b;
    case Function::divide:
      return proves_at_most(0, a) && proves_at_most(0, b) ? std::optional(floor_divide(a, b)) : std::nullopt;
    case Function::minimum: return minimum(a, b);
    case Function::maximum:
    case Function::logical_or: return maximum(a, b);
    case Function::equal: return is_equal(a, b);
    case Function::less: return is_less(a, b);
    case Function::less_equal: return 1 - is_less(b, a);
    case Function::select: return b + a * (operands[1] - b);
    default: return std::nullopt;
  }
}

std::optional<Dim> symbolic_element(const Node& node, const std::vector<Shape>& operands, Index index) {
  const Attributes& attributes = node.attributes;
  const Element element = node.types[0].element;
  const auto at = [&](size_t operand, const Index& position) {
    return operands[operand].at(address_of(position, dense_strides(node.operands[operand].shape())).value());
  };
  if (traits(node.op).is_view) return at(0, operand_index(node, 0, index));
  if (node.op == Op::map) {
    Shape arguments;
    for (size_t i = 0; i < operands.size(); ++i) arguments.push_back(at(i, operand_index(node, i, index)));
    return apply_to_dims(attributes.function, node.operands.back().element(), element, arguments);
  }
  if (node.op == Op::reduce) {
    const Shape summed = summed_sizes(node);
    std::optional<Dim> total = at(0, operand_index(node, 0, index, unravel(0, summed)));
    for (int64_t i = 1; total && i < product(summed).value(); ++i) {
      const Dim next = at(0, operand_index(node, 0, index, unravel(i, summed)));
      total = apply_to_dims(attributes.function, element, element, {*total, next});
    }
    return total;
  }
  if (node.op == Op::concat) {
    Dim& position = index[attributes.axes[0]];
    size_t piece = 0;
    for (; position.value() >= node.operands[piece].size(attributes.axes[0]).value(); ++piece) {
      position = position - node.operands[piece].size(attributes.axes[0]);
    }
    return at(piece, index);
  }
  if (node.op != Op::gather || !is_fixed(operands[1])) return std::nullopt;
  Index position = operand_index(node, 0, index);
  const int64_t last = node.operands[0].size(attributes.axes[0]).value() - 1;
  position[attributes.axes[0]] = std::clamp<int64_t>(at(1, operand_index(node, 1, index)).value(), 0, last);
  return at(0, position);
}

std::optional<Value> fold_sizes(const Node& node) {
  const Type& type = node.types[0];
  const auto is_small = [](const Type& candidate) {
    return holds_sizes(candidate.element) && is_fixed(candidate.shape) &&
           estimate(product(candidate.shape)) <= most_symbolic_elements;
  };
  if (std::ranges::none_of(node.operands, [](Value operand) { return operand.is(Op::dims); })) return {};
  if (!is_small(type) || !is_fixed(node.attributes.starts)) return {};
  std::vector<Shape> operands;
  for (const Value operand : node.operands) {
    const std::optional<Shape> known = is_small(operand.type()) ? known_dims(operand) : std::nullopt;
    if (!known) return {};
    operands.push_back(*known);
  }
  Shape values;
  for (int64_t i = 0; i < product(type.shape).value(); ++i) {
    const std::optional<Dim> value = symbolic_element(node, operands, unravel(i, type.shape));
    if (!value) return {};
    values.push_back(*value);
  }
  return dims(*node.graph, values, type);
}

}  // namespace

const Tensor* constant_of(Value value) { return value.is(Op::constant) ? &value.attributes().tensor : nullptr; }

std::optional<Shape> known_dims(Value value) {
  if (value.is(Op::dims)) return value.attributes().values;
  const Tensor* tensor = constant_of(value);
  if (tensor == nullptr || is_float(tensor->element())) return std::nullopt;
  Shape values;
  for (int64_t i = 0; i < tensor->size(); ++i) values.emplace_back(tensor->at(i).as_integer());
  return values;
}

std::optional<Scalar> uniform_value(Value value) {
  while (traits(value.node->op).is_view) value = value.operand();
  const Tensor* tensor = constant_of(value);
  if (tensor == nullptr || tensor->size() == 0) return std::nullopt;
  // All elements are equal if the tensor equals itself shifted by one.
  const std::string_view bytes = tensor->characters();
  return bytes.starts_with(bytes.substr(byte_size(tensor->element()))) ? std::optional(tensor->at(0)) : std::nullopt;
}

std::optional<Value> fold(const Node& node) {
  if (node.op == Op::constant || node.op == Op::read || node.op == Op::pop || node.types.size() != 1 ||
      !node.regions.empty())
    return {};
  if (changes_nothing(node)) return node.operands[0];
  const std::optional<Value> folded = fold_numbers(node);
  return folded ? folded : fold_sizes(node);
}

}  // namespace sylvite
