// Rules of arithmetic. Unless a rule is marked, it keeps every bit, of NaN, infinities and signed zeros too.
#include <algorithm>
#include <cmath>

#include "engine/ir/infer.h"
#include "engine/ops/core.h"
#include "engine/ops/fold.h"
#include "engine/ops/math.h"
#include "engine/ops/shape.h"
#include "engine/passes/passes.h"

namespace sylvite {
namespace {

constexpr bool changes_rounding = true;

bool on_integers(const Match& match) { return is_integer(match.root.element()); }

/// The fraction of `frexp`, without its sign, for one float whose reciprocal is far from float32's limits. Else 0.
double fraction_of(Value divisor) {
  constexpr int safe_exponents = 100;
  const std::optional<Scalar> number = uniform_value(divisor);
  if (!number || !is_float(divisor.element()) || !std::isfinite(number->as_real())) return 0;
  int exponent = 0;
  const double fraction = std::abs(std::frexp(number->as_real(), &exponent));
  return std::abs(exponent) < safe_exponents ? fraction : 0;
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

/// Numbers whose axes have the letters `from`, with those of `to`. An axis that `to` lacks must have size 1.
Value relettered(Value numbers, const std::string& from, const std::string& to) {
  Ints order = axis_range(0, numbers.rank());
  std::ranges::stable_sort(order, {}, [&](int64_t axis) { return to.find(from[axis]); });
  Shape shape(to.size(), 1);
  for (const int64_t axis : order) {
    if (numbers.size(axis) != 1) shape[to.find(from[axis])] = numbers.size(axis);
  }
  return reshape(transpose(numbers, order), shape);
}

Value scale_weights(Value product, Value factor) {
  const Contraction letters = contraction_of(*product.node);
  const Value scaled = product.operand(1) * relettered(factor, letters.result, letters.operands[1]);
  return contract(product.operand(0), scaled, product.attributes().text);
}

/// Applies if each sum of the product is over a row that the softmax sums too.
Value normalize_afterwards(Value product, Value below_peak, Value total) {
  const Contraction letters = contraction_of(*product.node);
  const std::string& own = letters.operands[0];
  const Ints& axes = total.attributes().axes;
  if (product.element() != Element::float32 || total.attributes().function != Function::add || axes.size() != 1 ||
      letters.summed != own.substr(axes[0], 1) || std::set(own.begin(), own.end()).size() != own.size())
    return {};
  const Value weights = map(Function::decay, {below_peak});
  // An empty row's total is 0, and any other's is at least 1.
  const Value factor = relettered(1 / maximum(reduce_sum(weights, axes), 1), own, letters.result);
  return contract(weights, product.operand(1), product.attributes().text) * factor;
}

/// Leaves out the first and last taps of a convolution's window where they never reach past the zeros around it.
Value without_idle_taps(Value product) {
  Value windows = product.operand(0);
  Value weights = product.operand(1);
  const Attributes& sliding = windows.attributes();
  const Value padded = windows.operand();
  const Contraction letters = contraction_of(*product.node);
  if (padded.attributes().tensor.at(0).as_real() != 0) return {};
  for (size_t i = 0; i < sliding.axes.size(); ++i) {
    const int64_t axis = sliding.axes[i];
    const int64_t tap_axis = padded.rank() + static_cast<int64_t>(i);
    const size_t in_weights = letters.operands[1].find(letters.operands[0][tap_axis]);
    const Dim& before = padded.attributes().starts[axis];
    const Dim last = before + (padded.operand().size(axis) - 1) * padded.attributes().steps[axis];
    const Dim travel = (windows.size(axis) - 1) * sliding.steps[i];
    const Dim first = maximum(ceil_divide(before - travel, sliding.dilations[i]), 0);
    const Dim count = minimum(floor_divide(last, sliding.dilations[i]) + 1, windows.size(tap_axis)) - first;
    if (in_weights == std::string::npos || letters.summed.find(letters.operands[0][tap_axis]) == std::string::npos ||
        !is_fixed({first, count}) || count.value() < 1 || count == windows.size(tap_axis))
      continue;
    windows = narrow(windows, tap_axis, first, count);
    weights = narrow(weights, static_cast<int64_t>(in_weights), first, count);
  }
  return windows == product.operand(0) ? Value{} : contract(windows, weights, product.attributes().text);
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
  const Pattern peak = Pattern::node(Op::reduce, {x});
  const Pattern below_peak = x - peak;
  const Pattern weights = Pattern::map(Function::exp, {below_peak});
  const Pattern total = Pattern::node(Op::reduce, {weights});
  const Pattern softmax = weights * (1 / total);
  const auto power = [&](double exponent) { return Pattern::map(Function::power, {x, exponent}); };
  const auto erf = [](const Pattern& operand) { return Pattern::map(Function::erf, {operand}); };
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
      {"divide by a power of two", x / a, x * (1 / a), [=](const Match& m) { return fraction_of(m[a]) == 0.5; }},
      // As GELU is exported. Unlike `floor` or a comparison, erf cannot turn a last bit into more.
      {"multiply inside erf", erf(x / a), erf(x * (1 / a)),
       [=](const Match& m) { return m.root.element() == Element::float32 && fraction_of(m[a]) != 0; },
       changes_rounding},
      {"first power", power(1), x},
      {"square", power(2), x * x},
      {"cube", power(3),
       [=](const Match& m) {
         return broadcast(in_working_type(m[x], [](Value wide) { return wide * wide * wide; }), m.root.shape());
       }},

      // Attention scales its keys, which may be a long cache. A product's epilogue does it for nothing.
      {"scale after a product", Pattern::node(Op::contract, {x, scaled}),
       [=](const Match& m) { return contract(m[x], m[y], m.root.attributes().text) * reshape(m[a], {}); },
       [=](const Match& m) {
         return m.root.element() == Element::float32 && m.is_used_once(m[scaled]) && constant_of(m[a])->size() == 1 &&
                std::isnormal(constant_of(m[a])->at(0).as_real()) && m[y].type() == m[scaled].type() &&
                traits(m[y].node->op).is_view;
       },
       changes_rounding},

      // Attention has fewer results than scores, and no use for the last digits of a tiny weight.
      {"normalize after a product", Pattern::node(Op::contract, {softmax, y}),
       [=](const Match& m) { return normalize_afterwards(m.root, m[below_peak], m[total]); },
       [=](const Match& m) {
         return m.is_used_once(m[softmax]) && m[peak].attributes().function == Function::maximum &&
                m[peak].attributes().axes == m[total].attributes().axes;
       },
       changes_rounding},
      // A streaming model's deep layers see only one or two frames.
      {"drop idle taps",
       Pattern::node(Op::contract, {Pattern::node(Op::unfold, {Pattern::any(Op::pad)}), a}),
       [](const Match& m) { return without_idle_taps(m.root); },
       {},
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
