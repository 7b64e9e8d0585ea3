// Products of bytes that a model has first widened, centred or dequantised become products of the bytes themselves, for
// which processors have instructions. Zero points and scales are then applied to the sums.
#include <algorithm>
#include <ranges>

#include "engine/eval/strided.h"
#include "engine/ir/infer.h"
#include "engine/ops/factors.h"
#include "engine/ops/fold.h"
#include "engine/ops/linear.h"
#include "engine/ops/shape.h"
#include "engine/passes/passes.h"
#include "engine/rewrite/sweep.h"

namespace sylvite {
namespace {

// A sum of this many products of centred bytes fits an int32.
constexpr int64_t most_products = INT32_MAX / (UINT8_MAX * UINT8_MAX);

/// A factor that is `views` of `(codes - zero) * scale`.
struct Factor {
  Values views;  ///< And pads with zeros, outermost first.
  Value scaled{};
  Value centred{};
  Value codes{};
};

bool applies(Function function, Value x) { return x.is(function) && x.operand().shape() == x.shape(); }

/// Whether the numbers are sure to be bytes of this type.
bool are_bytes(Value x, Element element) {
  if (applies(Function::cast, x)) return x.operand().element() == element;
  const std::optional<Shape> numbers = x.is(Op::constant) ? known_dims(x) : std::nullopt;
  return numbers && std::ranges::all_of(*numbers, [&](const Dim& number) {
           return number == Scalar::integer(element, number.value()).as_integer();
         });
}

std::optional<Factor> factor_of(Value x) {
  Factor factor;
  const auto pads_with_zeros = [&] { return x.is(Op::pad) && x.attributes().tensor.at(0).as_real() == 0; };
  for (; traits(x.node->op).is_view || pads_with_zeros(); x = x.operand()) factor.views.push_back(x);
  if (x.element() == Element::float32) {
    if (applies(Function::multiply, x)) x = (factor.scaled = x).operand();
    if (!applies(Function::cast, x)) return std::nullopt;
    x = x.operand();
  }
  if (x.element() != Element::int16 && x.element() != Element::int32) return std::nullopt;
  if (applies(Function::subtract, x)) x = (factor.centred = x).operand();
  if (!applies(Function::cast, x)) return std::nullopt;
  factor.codes = x.operand();
  const Element element = factor.codes.element();
  const bool is_byte = element == Element::uint8 || element == Element::int8;
  return is_byte && (!factor.centred || are_bytes(factor.centred.operand(1), element)) ? std::optional(factor)
                                                                                       : std::nullopt;
}

/// The second operand of one of the weights' maps, along the result's axes. Nothing if it changes along a summed one.
Value beside_result(Value applied, const Factor& weights, Value product) {
  const Tensor* const numbers = constant_of(applied.operand(1));
  if (numbers == nullptr) return {};
  Loops loops = LoopNames().loops(product.operand(1).shape());
  Index index = index_of(loops);
  for (const Value view : weights.views) index = operand_index(*view.node, 0, index);
  const Dim source = address_of(operand_index(*applied.node, 1, index), dense_strides(applied.operand(1).shape()));
  const Contraction letters = contraction_of(*product.node);
  Shape shape(product.rank(), 1);
  Index place(product.rank(), 0);
  for (size_t axis = 0; axis < loops.size(); ++axis) {
    if (!depends_on(source, loops[axis].name)) continue;
    const size_t position = letters.result.find(letters.operands[1][axis]);
    if (position == std::string::npos || shape[position] != 1 || !stride_of(source, loops[axis].name)) return {};
    shape[position] = loops[axis].extent;
    place[position] = loops[axis].variable();
  }
  std::erase_if(loops, [&](const Loop& loop) { return !depends_on(source, loop.name); });
  const Tensor result(numbers->element(), fixed_sizes(shape));
  copy_strided(loops, result, address_of(place, dense_strides(shape)), *numbers, source);
  return constant(product.graph(), result);
}

/// The factor's views of other codes, padded with their zero point.
Value viewed(const Factor& factor, const Codes& source) {
  Value x = source.codes;
  const Value zero = source.zero ? cast(source.zero, x.element()) : scalar_like(x, 0);
  for (const Value view : std::views::reverse(factor.views)) {
    // A pad takes only a constant.
    const bool is_shifted = view.is(Op::pad) && !zero.is(Op::constant);
    x = same_view(view, is_shifted ? x - zero : x, [&](Value) { return is_shifted ? scalar_like(x, 0) : zero; });
    if (is_shifted) x = x + zero;
  }
  return x;
}

bool has_one_number(Value applied) { return !applied || product(applied.operand(1).shape()) == 1; }
Value one_number(Value applied) { return applied ? reshape(applied.operand(1), {}) : Value{}; }

bool are_plain_weights(const Factor& factor) {
  const auto keeps_all = [](Value view) {
    return (view.is(Op::reshape) || view.is(Op::transpose)) && is_fixed(view.shape());
  };
  return factor.codes.is(Op::constant) && std::ranges::all_of(factor.views, keeps_all);
}

/// Floats round differently from integers. They are also quicker where a row suits no dot product.
bool gains(Value product, int64_t depth) {
  return is_integer(product.element()) ||
         (!product.graph().is_exact && (depth % dot_depth == 0 || !has_columns(product)));
}

Value in_bytes(Value root) {
  const std::optional<Factor> x = factor_of(root.operand(0));
  const std::optional<Factor> w = x ? factor_of(root.operand(1)) : std::nullopt;
  if (!w || !has_one_number(x->centred) || !has_one_number(x->scaled) || !are_plain_weights(*w)) return {};
  const Dim depth = product(summed_sizes(*root.node));
  if (!depth.is_constant() || depth.value() > most_products || !gains(root, depth.value())) return {};
  const Value w_zero = w->centred ? beside_result(w->centred, *w, root) : Value{};
  const Value w_scale = w->scaled ? beside_result(w->scaled, *w, root) : Value{};
  if ((w->centred && !w_zero) || (w->scaled && !w_scale)) return {};

  const Codes left = retyped({x->codes, one_number(x->centred)}, Element::uint8);
  const Codes right = retyped({w->codes, w_zero}, Element::int8);
  const Value a = viewed(*x, left);
  const Value b = viewed(*w, {right.codes});
  const auto multiply = [&](Value first, Value second) { return contract(first, second, root.attributes().text); };
  const auto ones = [&](size_t side, Element element) {
    return uniform_factor(root, side, Scalar::integer(element, 1));
  };
  const Value sums =
      without_zero_points(multiply(a, b), depth, {left.zero, [&] { return multiply(a, ones(1, Element::int8)); }},
                          {right.zero, [&] { return multiply(ones(0, Element::uint8), b); }});
  if (is_integer(root.element())) return sums;
  const Value real = cast(sums, root.element());
  const auto or_one = [&](Value scale) { return scale ? scale : scalar_like(real, 1); };
  return real * (or_one(one_number(x->scaled)) * or_one(w_scale));
}

}  // namespace

void multiply_in_bytes(Graph& graph) {
  const bool changed = sweep(graph, [](Node& node, const ValueMap<int>&) {
    const Value result = node.op == Op::contract ? in_bytes(node.result()) : Value{};
    return result ? std::optional(Values{result}) : std::nullopt;
  });
  // A zero point may have become 0.
  if (changed) rewrite(graph, built_in_rules());
}

}  // namespace sylvite
