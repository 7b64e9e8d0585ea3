#include "engine/eval/primitives.h"

#include <algorithm>
#include <numeric>

#include "engine/eval/strided.h"
#include "engine/ir/compute.h"

namespace sylvite {
namespace {

class Primitive {
 public:
  Primitive(const Node& node, const std::vector<Tensor>& operands, const Bindings& sizes)
      : node_(node),
        operands_(operands),
        sizes_(sizes),
        result_(node.types[0].element, fixed_sizes(substitute(node.types[0].shape, sizes))),
        loops_(names_.loops(result_.type().shape)),
        index_(index_of(loops_)) {
    const Loops summed = names_.loops(substitute(summed_sizes(node), sizes));
    summed_ = index_of(summed);
    loops_.insert(loops_.end(), summed.begin(), summed.end());
  }

  Tensor evaluate() {
    if (result_.size() == 0) return result_;
    switch (node_.op) {
      case Op::dims:
        fill([&](int64_t i) { return integer(substitute(node_.attributes.values[i], sizes_).value()); });
        break;
      case Op::iota: fill([&](int64_t i) { return integer(i); }); break;
      case Op::map: map(); break;
      case Op::reduce: reduce(); break;
      case Op::contract: contract(); break;
      case Op::blend: blend(); break;
      case Op::pad:
      case Op::concat: place_operands(); break;
      case Op::gather: gather(); break;
      case Op::scatter: scatter(); break;
      case Op::sort: sort(); break;
      default: copy_strided(loops_, result_, address(result_, index_), operands_[0], operand_address(0));
    }
    return result_;
  }

 private:
  [[nodiscard]] Scalar integer(int64_t value) const { return Scalar::integer(result_.element(), value); }

  template <typename Make>
  void fill(Make make) const {
    for (int64_t i = 0; i < result_.size(); ++i) result_.set(i, make(i));
  }

  [[nodiscard]] Dim address(const Tensor& tensor, const Index& index) const {
    return address_of(substitute(index, sizes_), dense_strides(tensor.type().shape));
  }

  [[nodiscard]] Dim operand_address(size_t operand) const {
    return address(operands_[operand], operand_index(node_, operand, index_, summed_));
  }

  /// Visits the address in the result and in N - 1 operands. The last operand stands in for missing ones.
  template <size_t N, typename Visit>
  void each_position(Visit visit) const {
    std::array<Strided, N> accesses{strided(address(result_, index_), loops_)};
    for (size_t i = 1; i < N; ++i) accesses[i] = strided(operand_address(std::min(i, operands_.size()) - 1), loops_);
    walk(fixed_sizes(extents_of(loops_)), accesses, visit);
  }

  void map() const {
    each_position<4>([&](const auto& at) {
      std::array<Scalar, 3> arguments;
      for (size_t i = 0; i < operands_.size(); ++i) arguments[i] = operands_[i].at(at[i + 1]);
      result_.set(at[0],
                  compute<Scalar>(node_.attributes.function, result_.element(), {arguments.data(), operands_.size()}));
    });
  }

  void reduce() const {
    // Unless they are exact, totals of floats are kept in float64, so that a long sum is a fair reference.
    const Function function = node_.attributes.function;
    const Element element = result_.element();
    const bool is_exact = node_.graph->is_exact;
    const Element wide = is_float(element) && !is_exact ? Element::float64 : working_type(element);
    // Each result has a total for each lane, and last one for the rest of its rows.
    const int64_t lanes = order_of_sum(node_) == Order::in_lanes ? exact_lanes : 0;
    const int64_t row = lanes > 0 ? operands_[0].shape().back() : 0;
    std::vector<Scalar> totals(result_.size() * (lanes + 1), identity_of(function, wide).value());
    each_position<2>([&](const auto& at) {
      const bool is_in_lane = lanes > 0 && at[1] % row < row / lanes * lanes;
      Scalar& total = totals[(at[0] * (lanes + 1)) + (is_in_lane ? at[1] % row % lanes : lanes)];
      total = accumulate(function, total, convert(operands_[0].at(at[1]), wide));
    });
    fill([&](int64_t i) {
      Scalar* const own = &totals[i * (lanes + 1)];
      for (int64_t half = lanes / 2; half > 0; half /= 2) {
        for (int64_t lane = 0; lane < half; ++lane) own[lane] = accumulate(function, own[lane], own[lane + half]);
      }
      const Scalar total = lanes > 0 ? accumulate(function, own[0], own[lanes]) : own[0];
      return convert(unsigns_zero(node_) ? total + Scalar::integer(wide, 0) : total, element);
    });
  }

  /// The common cases skip Scalar's dispatch on the element type.
  template <typename Sum, typename Left, typename Right>
  [[nodiscard]] bool contract_as() const {
    if (operands_[0].element() != element_for<Left>() || operands_[1].element() != element_for<Right>()) return false;
    const auto sums = result_.values<Sum>();
    const auto left = operands_[0].values<Left>();
    const auto right = operands_[1].values<Right>();
    each_position<3>([&](const auto& at) { sums[at[0]] += static_cast<Sum>(left[at[1]] * right[at[2]]); });
    return true;
  }

  void contract() const {
    if (contract_as<float, float, float>() || contract_as<uint32_t, uint8_t, int8_t>()) return;
    const Element wide = working_type(result_.element());
    std::vector<Scalar> sums(result_.size(), Scalar::integer(wide, 0));
    each_position<3>([&](const auto& at) {
      const auto factor = [&](size_t i) { return convert(operands_[i].at(at[i + 1]), wide); };
      sums[at[0]] = multiply_add(factor(0), factor(1), sums[at[0]]);
    });
    fill([&](int64_t i) { return convert(sums[i], result_.element()); });
  }

  void blend() const {
    const Tensor& matrix = node_.attributes.tensor;
    const auto sums = result_.values<float>();
    const auto given = operands_[0].values<float>();
    const auto entries = matrix.values<float>();
    const Dim entry = address(matrix, {index_[node_.attributes.axes[0]], summed_[0]});
    walk<3>(fixed_sizes(extents_of(loops_)),
            {strided(address(result_, index_), loops_), strided(operand_address(0), loops_), strided(entry, loops_)},
            [&](const auto& at) { sums[at[0]] += entries[at[2]] != 0 ? entries[at[2]] * given[at[1]] : 0; });
  }

  void place_operands() {
    if (node_.op == Op::pad) fill([&](int64_t) { return node_.attributes.tensor.at(0); });
    int64_t start = 0;
    for (const Tensor& operand : operands_) {
      const Loops loops = names_.loops(operand.type().shape);
      const Index index = index_of(loops);
      copy_strided(loops, result_, address(result_, result_index(node_, index, start)), operand,
                   address(operand, index));
      if (node_.op == Op::concat) start += operand.shape()[node_.attributes.axes[0]];
    }
  }

  /// The offset in the data of the position that an index names along one axis.
  [[nodiscard]] int64_t indexed_offset(int64_t index_address, int64_t axis, const Ints& strides) const {
    const int64_t position = operands_[1].at(index_address).as_integer();
    return std::clamp<int64_t>(position, 0, operands_[0].shape()[axis] - 1) * strides[axis];
  }

  void gather() const {
    const Ints strides = fixed_sizes(dense_strides(operands_[0].type().shape));
    each_position<3>([&](const auto& at) {
      result_.set(at[0], operands_[0].at(at[1] + indexed_offset(at[2], node_.attributes.axes[0], strides)));
    });
  }

  void scatter() const {
    std::ranges::copy(operands_[0].bytes(), result_.bytes().begin());
    const Ints strides = fixed_sizes(dense_strides(result_.type().shape));
    const int64_t depth = operands_[1].shape().back();
    const int64_t row = depth == 0 ? result_.size() : strides[depth - 1];
    for (int64_t i = 0; i < operands_[2].size(); ++i) {
      int64_t target = i % row;
      for (int64_t axis = 0; axis < depth; ++axis) target += indexed_offset((i / row * depth) + axis, axis, strides);
      result_.set(target, accumulate(node_.attributes.function, result_.at(target), operands_[2].at(i)));
    }
  }

  void sort() const {
    const int64_t length = operands_[0].shape().back();
    const int64_t wanted = result_.shape().back();
    Ints order(length);
    for (int64_t row = 0; row < result_.size() / wanted; ++row) {
      std::iota(order.begin(), order.end(), 0);
      std::ranges::stable_sort(order, {}, [&](int64_t i) { return operands_[0].at((row * length) + i).as_integer(); });
      for (int64_t i = 0; i < wanted; ++i) result_.set((row * wanted) + i, integer(order[i]));
    }
  }

  const Node& node_;
  const std::vector<Tensor>& operands_;
  const Bindings& sizes_;
  Tensor result_;
  LoopNames names_;
  Loops loops_;  ///< The result's axes, then the summed ones.
  Index index_;
  Index summed_;
};

}  // namespace

Tensor evaluate_primitive(const Node& node, const std::vector<Tensor>& operands, const Bindings& sizes) {
  if (node.op == Op::constant) return node.attributes.tensor;
  if (node.op == Op::reshape) return operands[0].reshaped(fixed_sizes(substitute(node.types[0].shape, sizes)));
  return Primitive(node, operands, sizes).evaluate();
}

}  // namespace sylvite
