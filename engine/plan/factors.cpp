#include "engine/plan/factors.h"

#include "engine/ir/indexing.h"
#include "engine/ops/factors.h"
#include "engine/ops/linear.h"
#include "engine/rewrite/rule.h"

namespace sylvite {
namespace {

bool is_unsigned_by_signed(Value product) {
  return product.operand(0).element() == Element::uint8 && product.operand(1).element() == Element::int8;
}

/// Stores 8-bit activations as the 16 bits that the instruction reads.
Value widened(Value product, const Machine& machine) {
  const Value a = product.operand(0);
  const Value source = beneath_windows(a);
  if (byte_size(a.element()) != 1 || (machine.has_byte_dot && is_unsigned_by_signed(product)) ||
      (!source.is(Op::map) && !source.is(Op::argument)))
    return {};
  const auto widen = [](Value x) { return cast(x, Element::int16); };
  return contract(same_windows(a, widen(source), widen), product.operand(1), product.attributes().text);
}

/// ab = (a - 128) b + 128 b, whose last sum is a constant.
Value with_equal_signs(Value product) {
  const Value a = product.operand(0);
  const Value b = product.operand(1);
  if (!is_unsigned_by_signed(product) || !b.is(Op::constant) || !has_columns(product) ||
      !is_fixed(summed_sizes(*product.node)))
    return {};
  const auto flip = [](Value x) { return retyped({x}, Element::int8).codes; };
  const Value flipped = same_windows(a, flip(beneath_windows(a)), flip);
  const Value middles = uniform_factor(product, 0, Scalar::integer(Element::uint8, 128));
  return contract(flipped, b, product.attributes().text) + contract(middles, b, product.attributes().text);
}

}  // namespace

void suit_factors(Graph& graph, const Machine& machine) {
  const Pattern product = Pattern::any(Op::contract);
  if (machine.widens)
    rewrite(graph, {{"widen activations", product, [&](const Match& m) { return widened(m.root, machine); }}});
  if (machine.needs_equal_signs)
    rewrite(graph, {{"equal signs", product, [](const Match& m) { return with_equal_signs(m.root); }}});
}

}  // namespace sylvite
