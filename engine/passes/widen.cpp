// Arithmetic on 16-bit floats becomes arithmetic on float32, which is what processors have. Each result is still
// rounded, but is then kept as a float32, so that it is not converted again for each use.
#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "engine/ops/factors.h"
#include "engine/passes/passes.h"
#include "engine/rewrite/sweep.h"

namespace sylvite {
namespace {

bool is_view_or_pad(Value x) { return traits(x.node->op).is_view || x.is(Op::pad); }

/// Whether a 16-bit result needs no rounding.
bool keeps_numbers(Function function) {
  constexpr std::array functions{Function::negate,  Function::abs,     Function::floor, Function::round,
                                 Function::minimum, Function::maximum, Function::select};
  return std::ranges::count(functions, function) > 0;
}

class Widener {
 public:
  std::optional<Values> replace(const Node& node) {
    const Function function = node.attributes.function;
    const bool computes = node.op == Op::contract || node.op == Op::reduce || node.op == Op::map;
    if (!computes || converts(function) || !is_half(node.operands.back().element())) return std::nullopt;
    Node copy{node.op, node.operands, node.attributes};
    for (Value& operand : copy.operands) operand = is_half(operand.element()) ? wide(operand) : operand;
    const Value result = cast(emit(*node.graph, std::move(copy)), node.types[0].element);
    if (keeps_numbers(function) && result.is(Op::map)) lossless_.insert(result);
    return Values{result};
  }

 private:
  /// The conversion goes beneath views, which may repeat an element, but not beneath a slice, which may leave most out.
  [[nodiscard]] Value wide(Value x) const {
    const auto widen = [](Value half) { return cast(half, Element::float32); };
    Values views;
    for (; is_view_or_pad(x) && !x.is(Op::slice); x = x.operand()) views.push_back(x);
    x = lossless_.contains(x) ? x.operand() : widen(x);
    for (const Value view : std::views::reverse(views)) x = same_view(view, x, widen);
    return x;
  }

  std::unordered_set<Value, ValueHash> lossless_;  ///< Casts to 16 bits that change no number.
};

}  // namespace

void widen_halves(Graph& graph) {
  Widener widener;
  sweep(graph, [&](Node& node, const ValueMap<int>&) { return widener.replace(node); });
}

}  // namespace sylvite
