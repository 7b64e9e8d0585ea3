#include "engine/passes/codes.h"

#include "engine/ops/core.h"
#include "engine/ops/fold.h"
#include "engine/ops/linear.h"

namespace sylvite {
namespace {

// A code has 8 bits and this many after the point, which fills an int32.
constexpr int fraction_bits = 23;
constexpr double one = 1 << fraction_bits;
constexpr double int32_end = 256 * one;

struct WithConstant {
  Value rest, constant;
};

/// The operands, if `x` is the function of a value of its own type and a constant.
std::optional<WithConstant> applied(Function function, Value x) {
  if (!x.is(function)) return std::nullopt;
  for (const size_t side : {1, 0}) {
    if (x.operand(side).is(Op::constant) && x.operand(1 - side).type() == x.type())
      return WithConstant{x.operand(1 - side), x.operand(side)};
  }
  return std::nullopt;
}

bool always(Value condition) {
  const std::optional<Scalar> known = uniform_value(condition);
  return known && known->as_integer() != 0;
}

/// The codes of `sums * scale + bias` in fixed point, or nothing if `x` has another form or the numbers do not fit.
Value fixed_point_codes(Value x, Value steps, const Scalar& zero) {
  const auto wide = [](Value number) { return cast(number, Element::float64); };
  Value bias = wide(scalar_like(x, 0));
  for (std::optional<WithConstant> sum; (sum = applied(Function::add, x)); x = sum->rest)
    bias = bias + wide(sum->constant);
  const std::optional<WithConstant> scaled = applied(Function::multiply, x);
  if (!scaled || !scaled->rest.is(Function::cast) || scaled->rest.operand().element() != Element::int32 ||
      !always(less(0, scaled->constant)))
    return {};
  const Value factor = maximum(round(wide(scaled->constant) / wide(steps) * one), 1);
  const Value offset = round((bias / wide(steps) + (zero.as_real() + 0.5)) * one);
  if (!always(logical_and(less_equal(factor, one / 2), less(abs(offset), factor * int32_end)))) return {};
  // Between these, the total is a code. So it is right even where its parts wrap.
  const Value lowest = cast(-floor(offset / factor), Element::int32);
  const Value highest = cast(floor((int32_end - 1 - offset) / factor), Element::int32);
  const Value sums = minimum(maximum(scaled->rest.operand(), lowest), highest);
  const Value total = sums * cast(factor, Element::int32) + cast(cast(offset, Element::int64), Element::int32);
  return cast(map(Function::shift_right, {total, fraction_bits}), Element::uint8);
}

Value float_codes(Value x, Value steps, const Scalar& zero) {
  return nearest_code(cast(x, Element::float32) * (1 / steps), constant(x.graph(), Tensor(zero)));
}

Value integer_codes(Value x, Value steps, const Scalar& zero) {
  // Coding keeps the order of numbers, so ReLU and clipping apply to codes as well.
  for (const Function function : {Function::maximum, Function::minimum}) {
    const std::optional<WithConstant> clipped = applied(function, x);
    if (!clipped) continue;
    const Value codes = integer_codes(clipped->rest, steps, zero);
    const Value limit = float_codes(clipped->constant, steps, zero);
    const bool is_saturation = always(equal(limit, function == Function::maximum ? 0 : UINT8_MAX));
    return !codes || is_saturation ? codes : map(function, {codes, limit});
  }
  return fixed_point_codes(x, steps, zero);
}

}  // namespace

Value codes_of(Value x, Value steps, const Scalar& zero) {
  const Value codes = zero.element() == Element::uint8 ? integer_codes(x, steps, zero) : Value{};
  return codes ? codes : float_codes(x, steps, zero);
}

}  // namespace sylvite
