// Rules of arithmetic. Unless a rule is marked, it keeps every bit, of NaN, infinities and signed zeros too.
#include <algorithm>
#include <cmath>

#include "engine/ir/infer.h"
#include "engine/ops/core.h"
#include "engine/ops/fold.h"
#include "engine/passes/passes.h"

namespace sylvite {
namespace {

constexpr bool changes_rounding = true;

bool on_integers(const Match& match) { return is_integer(match.root.element()); }

bool has_exact_reciprocal(Value divisor) {
  constexpr int safe_exponents = 100;
  const std::optional<Scalar> number = uniform_value(divisor);
  int exponent = 0;
  return number && is_float(divisor.element()) && std::abs(std::frexp(number->as_real(), &exponent)) == 0.5 &&
         std::abs(exponent) < safe_exponents;
}

/// Whether multiplying the weights by `factor` is the same as multiplying the contraction's result by it.
bool can_scale_weights(const Match& match, Value product, Value factor) {
  if (!is_float(product.element()) || !match.is_used_once(product) || match.root.type() != product.type()) return false;
  const Tensor& numbers = *constant_of(factor);
  for (int64_t i = 0; i < numbers.size(); ++i) {
    if (!std::isfinite(numbers.at(i).as_real())) return false;
  }
  const Contraction letters = contraction_of(*product.node);
  for (int64_t axis = 0; axis < factor.rank(); ++axis) {
    const size_t in_weights = letters.operands[1].find(letters.result[axis]);
    if (factor.size(axis) == 1) continue;
    if (in_weights == std::string::npos || product.operand(1).shape()[in_weights] != factor.size(axis)) return false;
  }
  return true;
}

Value scale_weights(Value product, Value factor) {
  const Contraction letters = contraction_of(*product.node);
  const std::string& weights = letters.operands[1];
  // Order the factor's axes as the weights have them. The others have size 1.
  Ints order = axis_range(0, factor.rank());
  std::ranges::stable_sort(order, {}, [&](int64_t axis) { return weights.find(letters.result[axis]); });
  Shape shape(weights.size(), 1);
  for (const int64_t axis : order) {
    if (factor.size(axis) != 1) shape[weights.find(letters.result[axis])] = factor.size(axis);
  }
  const Value scaled = product.operand(1) * reshape(transpose(factor, order), shape);
  return contract(product.operand(0), scaled, product.attributes().text);
}

}  // namespace

std::vector<Rule> algebra_rules() {
  const Pattern x;
  const Pattern a = Pattern::any(Op::constant);
  const Pattern b = Pattern::any(Op::constant);
  const Pattern product = Pattern::node(Op::contract, {x, Pattern::any(Op::constant)});
  const Pattern y;
  const Pattern scaled = y * a;
  const Pattern biased = product + a;
  const auto power = [&](double exponent) { return Pattern::map(Function::power, {x, exponent}); };
  const auto logical_not = [](const Pattern& operand) { return Pattern::map(Function::logical_not, {operand}); };
  const auto only_use = [=](const Match& m) {
    return m.is_used_once(m[biased]) && m[biased].type() == m[product].type();
  };

  return {
      {"multiply by one", x * 1, x},
      {"divide by one", x / 1, x},
      {"subtract zero", x - 0, x},
      {"add zero", x + 0, x, on_integers},
      {"multiply by zero", x * 0, Pattern(0), on_integers},
      {"negate twice", -(-x), x},
      {"not twice", logical_not(logical_not(x)), x},
      {"select between equals", Pattern::map(Function::select, {Pattern(), x, x}), x},
      {"divide by a power of two", x / a, x * (1 / a), [=](const Match& m) { return has_exact_reciprocal(m[a]); }},
      {"first power", power(1), x, {}, changes_rounding},
      {"square", power(2), x * x, {}, changes_rounding},
      {"cube", power(3), x * x * x, {}, changes_rounding},

      // Attention scales its keys, which may be a long cache. A product's epilogue does it for nothing.
      {"scale after a product", Pattern::node(Op::contract, {x, scaled}),
       [=](const Match& m) { return contract(m[x], m[y], m.root.attributes().text) * reshape(m[a], {}); },
       [=](const Match& m) {
         return m.root.element() == Element::float32 && m.is_used_once(m[scaled]) && constant_of(m[a])->size() == 1 &&
                std::isnormal(constant_of(m[a])->at(0).as_real()) && m[y].type() == m[scaled].type() &&
                traits(m[y].node->op).is_view;
       },
       changes_rounding},

      // Together these fold a batch norm into the convolution before it.
      {"scale weights", product * b, [=](const Match& m) { return scale_weights(m[product], m[b]); },
       [=](const Match& m) { return can_scale_weights(m, m[product], m[b]); }, changes_rounding},
      {"scale weights and bias", biased * b,
       [=](const Match& m) { return scale_weights(m[product], m[b]) + m[a] * m[b]; },
       [=](const Match& m) { return only_use(m) && can_scale_weights(m, m[product], m[b]); }, changes_rounding},
      {"merge biases", biased + b, product + (a + b), only_use, changes_rounding},
  };
}

}  // namespace sylvite
