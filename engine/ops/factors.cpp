#include "engine/ops/factors.h"

#include <algorithm>

#include "engine/ir/infer.h"
#include "engine/ops/fold.h"

namespace sylvite {

Value beneath_windows(Value factor) {
  while (factor.is(Op::unfold) || factor.is(Op::pad)) factor = factor.operand();
  return factor;
}

Value same_view(Value view, Value operand, const std::function<Value(Value)>& convert) {
  Graph& graph = view.graph();
  Node node{view.node->op, {operand}, view.attributes()};
  if (node.op == Op::pad) node.attributes.tensor = *constant_of(convert(constant(graph, node.attributes.tensor)));
  return emit(graph, std::move(node));
}

Value same_windows(Value factor, Value source, const std::function<Value(Value)>& convert) {
  if (factor == beneath_windows(factor)) return source;
  return same_view(factor, same_windows(factor.operand(), source, convert), convert);
}

Value beneath_widening(Value factor) {
  const bool is_cast = factor.is(Function::cast) && factor.element() == Element::float32;
  return is_cast && factor.operand().is(Op::constant) && is_half(factor.operand().element()) ? factor.operand()
                                                                                             : factor;
}

Value extend(Value x, const Shape& shape, const Scalar& fill) {
  if (!x.is(Op::pad) || x.attributes().tensor != Tensor(fill))
    return embed(x, Shape(x.rank(), 0), Ints(x.rank(), 1), shape, fill);
  return embed(x.operand(), x.attributes().starts, x.attributes().steps, shape, fill);
}

Value uniform_factor(Value product, size_t side, const Scalar& fill) {
  const Contraction letters = contraction_of(*product.node);
  Ints shape;
  for (const char letter : letters.operands.at(side))
    shape.push_back(letters.summed.find(letter) != std::string::npos ? letters.size_by_letter.at(letter).value() : 1);
  const Tensor factor(fill.element(), shape);
  for (int64_t i = 0; i < factor.size(); ++i) factor.set(i, fill);
  return constant(product.graph(), factor);
}

bool has_columns(Value product) {
  const Contraction letters = contraction_of(*product.node);
  return std::ranges::any_of(letters.result, [&](char letter) {
    return letters.operands[0].find(letter) == std::string::npos && letters.size_by_letter.at(letter) != 1;
  });
}

}  // namespace sylvite
