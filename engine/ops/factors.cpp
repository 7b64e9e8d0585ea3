#include "engine/ops/factors.h"

#include <algorithm>

#include "engine/ir/infer.h"
#include "engine/ops/fold.h"

namespace sylvite {

Value beneath_windows(Value factor) {
  while (factor.is(Op::unfold) || factor.is(Op::pad)) factor = factor.operand();
  return factor;
}

Value same_windows(Value factor, Value source, const std::function<Value(Value)>& convert) {
  if (factor == beneath_windows(factor)) return source;
  Graph& graph = factor.graph();
  Node node{factor.node->op, {same_windows(factor.operand(), source, convert)}, factor.attributes()};
  if (node.op == Op::pad) node.attributes.tensor = *constant_of(convert(constant(graph, node.attributes.tensor)));
  return emit(graph, std::move(node));
}

Value extend(Value x, const Shape& shape, const Scalar& fill) {
  if (!x.is(Op::pad) || x.attributes().tensor != Tensor(fill))
    return embed(x, Shape(x.rank(), 0), Ints(x.rank(), 1), shape, fill);
  return embed(x.operand(), x.attributes().starts, x.attributes().steps, shape, fill);
}

bool has_columns(Value product) {
  const Contraction letters = contraction_of(*product.node);
  return std::ranges::any_of(letters.result, [&](char letter) {
    return letters.operands[0].find(letter) == std::string::npos && letters.size_by_letter.at(letter) != 1;
  });
}

}  // namespace sylvite
