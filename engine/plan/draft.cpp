#include "engine/plan/draft.h"

#include <algorithm>
#include <cmath>

#include "engine/ir/format.h"
#include "engine/ops/fold.h"

namespace sylvite {
namespace {

using Kind = Term::Kind;

/// Round numbers go into the code. The others, such as a layer's own scale, are loaded, so that layers share kernels.
bool is_round(const Scalar& number) {
  constexpr int digits = 8;
  int exponent = 0;
  const double scaled = std::ldexp(std::frexp(number.as_real(), &exponent), digits);
  return scaled == std::floor(scaled);
}

class Drafter {
 public:
  explicit Drafter(const Storage& storage) : storage_(storage) {}

  Draft store(Value value, const Placement& target, bool compute) {
    const Index index = start(value.shape());
    const size_t result = compute ? expression(value, index) : element(value, index);
    return finish({.kind = Kind::store, .element = value.element(), .operands = {result}}, target, index);
  }

  Draft scatter(const Node& node, const Placement& target) {
    note_origin(node);
    const Value indices = node.operands[1];
    const Index index = start(node.operands[2].shape());
    const auto rows_end = index.begin() + indices.rank() - 1;
    const int64_t depth = indices.size(-1).value();
    size_t offset = size(0, Element::int32);
    for (int64_t axis = 0; axis < depth; ++axis) {
      Index place(index.begin(), rows_end);
      place.emplace_back(axis);
      offset = apply(Function::add, offset,
                     indexed_offset(element(indices, place), node.types[0].shape[axis], target.strides[axis]));
    }
    Index within(depth, 0);
    within.insert(within.end(), rows_end, index.end());
    draft_.kernel.family = Family::scatter;
    return finish(
        {Kind::store, node.types[0].element, {element(node.operands[2], index), offset}, node.attributes.function},
        target, within);
  }

 private:
  Index start(const Shape& shape) { return index_of(draft_.kernel.loops = draft_.names.loops(shape)); }

  Draft finish(Term store, const Placement& target, const Index& index) {
    store.dim = address_of(index, target.strides);
    draft_.access(std::move(store), {.pointer = target.base});
    return std::move(draft_);
  }

  void note_origin(const Node& node) {
    if (!node.origin.empty() && std::ranges::count(draft_.origins, node.origin) == 0)
      draft_.origins.push_back(node.origin);
  }

  size_t number(const Scalar& value) {
    return draft_.add({.kind = Kind::number, .element = value.element(), .number = value});
  }

  size_t size(const Dim& value, Element element) {
    if (value.is_constant()) return number(Scalar::integer(element, value.value()));
    return draft_.add({.kind = Kind::size, .element = element, .dim = value});
  }

  size_t cast(size_t term, Element element) {
    return draft_.kernel.terms[term].element == element ? term
                                                        : draft_.add({Kind::map, element, {term}, Function::cast});
  }

  size_t apply(Function function, size_t a, size_t b) {
    return draft_.add({Kind::map, draft_.kernel.terms[a].element, {a, b}, function});
  }

  /// The distance in memory to a position that comes from data, clamped into its axis.
  size_t indexed_offset(size_t position, const Dim& extent, const Dim& stride) {
    const Element wide = draft_.kernel.terms[position].element;
    const size_t clamped =
        apply(Function::minimum, apply(Function::maximum, position, size(0, wide)), size(extent - 1, wide));
    const size_t narrow = cast(clamped, Element::int32);
    return apply(Function::multiply, narrow, size(stride, Element::int32));
  }

  [[nodiscard]] Shape strides(Value value) const {
    return value.is(Op::constant) ? dense_strides(value.shape()) : storage_.placements.at(value).strides;
  }

  size_t load(Value value, const Index& index, std::vector<size_t> offset = {}) {
    const Memory memory = value.is(Op::constant) ? Memory{.constant = *constant_of(value)}
                                                 : Memory{.pointer = storage_.placements.at(value).base};
    return draft_.access({.kind = Kind::load,
                          .element = value.element(),
                          .operands = std::move(offset),
                          .dim = address_of(index, strides(value))},
                         memory);
  }

  size_t element(Value value, const Index& index) {
    const std::string key = joined(index);
    if (const auto found = known_[value].find(key); found != known_[value].end()) return found->second;
    const bool is_loaded = storage_.stored.contains(value) || !is_expression(*value.node);
    return known_[value][key] = is_loaded ? load(value, index) : expression(value, index);
  }

  /// Picks among a few sizes by comparing positions.
  size_t listed_size(const Node& node, const Index& index) {
    const Shape& values = node.attributes.values;
    const Element element = node.types[0].element;
    const Dim position = address_of(index, dense_strides(node.types[0].shape));
    if (position.is_constant()) return size(values.at(position.value()), element);
    const size_t wanted = size(position, Element::int64);
    size_t result = size(values.at(0), element);
    for (int64_t i = 1; i < std::ssize(values); ++i) {
      const size_t is_here =
          draft_.add({Kind::map, Element::boolean, {wanted, size(i, Element::int64)}, Function::equal});
      result = draft_.add({Kind::map, element, {is_here, size(values[i], element), result}, Function::select});
    }
    return result;
  }

  size_t expression(Value value, const Index& index) {
    const Node& node = *value.node;
    if (node.op == Op::constant) {
      const std::optional<Scalar> uniform = uniform_value(value);
      return uniform && is_round(*uniform) ? number(*uniform) : load(value, index);
    }
    if (node.op == Op::dims) return listed_size(node, index);
    if (node.op == Op::iota) return size(index[0], Element::int64);
    if (traits(node.op).is_view) return element(node.operands[0], operand_index(node, 0, index));
    if (node.op == Op::gather) {
      const Value data = node.operands[0];
      const int64_t axis = node.attributes.axes[0];
      const size_t position = element(node.operands[1], operand_index(node, 1, index));
      note_origin(node);
      return load(data, operand_index(node, 0, index),
                  {indexed_offset(position, data.size(axis), strides(data)[axis])});
    }
    Term term{.kind = node.op == Op::map ? Kind::map : Kind::reduce,
              .element = node.op == Op::map ? value.element() : working_type(value.element()),
              .function = node.op == Op::contract ? Function::add : node.attributes.function,
              .loops = draft_.names.loops(summed_sizes(node))};
    if (product(extents_of(term.loops)) == 0) return number(identity_of(term.function, value.element()).value());
    const Values operands = computed_from(node);
    for (size_t i = 0; i < operands.size(); ++i) {
      term.operands.push_back(element(operands[i], operand_index(node, i, index, index_of(term.loops))));
    }
    note_origin(node);
    draft_.kernel.is_exact = node.graph->is_exact;
    if (node.op == Op::blend) return blend(node, std::move(term), index);
    return cast(node.op == Op::map ? draft_.add(std::move(term)) : total(node, std::move(term)), value.element());
  }

  size_t blend(const Node& node, Term term, const Index& index) {
    const std::span<const float> entries = node.attributes.tensor.values<float>();
    term.kind = Kind::blend;
    term.dim = index[node.attributes.axes[0]];
    term.matrix.assign(entries.begin(), entries.end());
    return draft_.add(std::move(term));
  }

  size_t total(const Node& node, Term term) {
    const Element element = term.element;
    const Function function = term.function;
    const Order order = term.order = order_of_sum(node);
    size_t result = 0;
    if (product(extents_of(term.loops)) != 1) {
      result = draft_.add(std::move(term));
    } else {
      result = cast(term.operands[0], element);
      if (node.op == Op::contract) result = apply(Function::multiply, result, cast(term.operands[1], element));
      if (order != Order::any) result = apply(function, result, number(identity_of(function, element).value()));
    }
    return unsigns_zero(node) ? apply(Function::add, result, number(Scalar::integer(element, 0))) : result;
  }

  const Storage& storage_;
  Draft draft_;
  ValueMap<std::map<std::string, size_t>> known_;
};

}  // namespace

size_t Draft::add(Term term) {
  kernel.terms.push_back(std::move(term));
  return kernel.terms.size() - 1;
}

size_t Draft::access(Term term, Memory memory) {
  term.buffer = memories.size();
  memories.push_back(std::move(memory));
  return add(std::move(term));
}

Nest Draft::nest() {
  Nest result{names, {}};
  for (Term& term : kernel.terms) result.dims.push_back(&term.dim);
  return result;
}

Draft draft_store(const Storage& storage, Value value, const Placement& target, bool compute) {
  return Drafter(storage).store(value, target, compute);
}

Draft draft_scatter(const Storage& storage, const Node& node, const Placement& target) {
  return Drafter(storage).scatter(node, target);
}

}  // namespace sylvite
