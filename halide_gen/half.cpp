#include "halide_gen/half.h"

#include "engine/ir/elementary.h"
#include "engine/ir/float16.h"
#include "halide_gen/number.h"

namespace sylvite::halide_gen {
namespace {

namespace ir = Halide::Internal;
using elementary::at_least;
using elementary::at_most;
using elementary::bits_of;
using elementary::literal;
using elementary::sign_bit;
using float16::dropped_bits;
using float16::extra_bias;
using Halide::Expr;

constexpr int half_infinity = float16::exponent_bits;
constexpr int half_nan = 0x7E00;
constexpr double least_normal = 0x1p-14;
constexpr double past_largest = 0x1p16;

Number float_of(const Number& bits) { return reinterpret(bits, Element::float32); }
Number scaled(const Number& x, int power) { return x * literal(x, std::ldexp(1, power)); }

/// No step sees a denormal float32, which some processors are slow with.
Number widened(const Number& half) {
  const Number bits = convert(reinterpret(half, Element::int16), Element::int32) << dropped_bits;
  // Twice the bias takes the last exponent to that of infinity and NaN, which the product then keeps.
  const Number biased = (bits & literal(bits, 0x7FFF << dropped_bits)) | literal(bits, 2 * extra_bias << 23);
  const Number normal = scaled(float_of(biased), -extra_bias);
  // A denormal has been given a leading one. Only for those is it less to take that away again.
  const Number size = at_most(normal, normal - literal(normal, least_normal) + normal);
  return float_of(bits_of(size) | sign_bit(float_of(bits)));
}

/// The nearest float16, as a float32.
Number rounded(const Number& x) {
  const Number binade = float_of(bits_of(x) & bits_of(literal(x, INFINITY)));
  // The last place of this sum is that of the float16.
  const Number shift =
      at_most(at_least(binade, least_normal), past_largest) * literal(x, std::ldexp(1.5, dropped_bits));
  const Number overflowed = scaled(scaled(x + shift - shift, extra_bias), -extra_bias);
  return float_of(bits_of(overflowed) | sign_bit(x));
}

Number narrowed(const Number& x) {
  const Number size = rounded(elementary::magnitude(x));
  const Number bits = bits_of(at_least(size, scaled(size + literal(x, least_normal), -1))) >> dropped_bits;
  const Number finite = at_most(bits - literal(bits, extra_bias << float16::mantissa_bits), half_infinity);
  const Number half = select(equal(x, x), finite | (sign_bit(x) >> 16), literal(bits, half_nan));
  return reinterpret(convert(half, Element::int16), Element::float16);
}

bool converts(const ir::Cast* cast, int from, int to) {
  return cast != nullptr && cast->value.type() == Halide::Float(from) && cast->type == Halide::Float(to);
}

class Emulator : public ir::IRGraphMutator {
 protected:
  using IRGraphMutator::visit;
  Expr visit(const ir::Cast* cast) override {
    if (converts(cast, 32, 16)) return narrowed(operand(cast)).expr;
    if (!converts(cast, 16, 32)) return IRGraphMutator::visit(cast);
    const auto* const inner = cast->value.as<ir::Cast>();
    return (converts(inner, 32, 16) ? rounded(operand(inner)) : widened(operand(cast))).expr;
  }

 private:
  Number operand(const ir::Cast* cast) { return Number(mutate(cast->value)); }
};

}  // namespace

Expr emulate_half_casts(const Expr& expr) { return Emulator().mutate(expr); }

}  // namespace sylvite::halide_gen
