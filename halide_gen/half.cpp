#include "halide_gen/half.h"

#include <cmath>

#include "engine/ir/float16.h"

namespace sylvite::halide_gen {
namespace {

namespace ir = Halide::Internal;
using float16::dropped_bits;
using float16::extra_bias;
using Halide::Expr;

constexpr uint32_t sign_bit = 0x80000000;
constexpr uint32_t exponent_bits = 0x7F800000;
constexpr uint32_t half_infinity = float16::exponent_bits;
constexpr uint32_t half_nan = 0x7E00;
constexpr float least_normal = 0x1p-14F;
constexpr float past_largest = 0x1p16F;

Expr bits_of(const Expr& x) { return Halide::reinterpret<uint32_t>(x); }
Expr float_of(const Expr& bits) { return Halide::reinterpret<float>(bits); }
Expr two_to_the(int power) { return std::ldexp(1.0F, power); }

/// `x` if either is NaN. These forms are one instruction, as `min` and `max` are not in WebAssembly.
Expr at_most(const Expr& x, const Expr& most) { return Halide::select(most < x, most, x); }
Expr at_least(const Expr& x, const Expr& least) { return Halide::select(x < least, least, x); }

/// No step sees a denormal float32, which some processors are slow with.
Expr widened(const Expr& half) {
  const Expr bits = bits_of(Halide::cast<int32_t>(Halide::reinterpret<int16_t>(half))) << dropped_bits;
  // Twice the bias takes the last exponent to that of infinity and NaN, which the product then keeps.
  const Expr biased = (bits & Expr(0x7FFFU << dropped_bits)) | Expr(2U * extra_bias << 23);
  const Expr normal = float_of(biased) * two_to_the(-extra_bias);
  // A denormal has been given a leading one. Only for those is it less to take that away again.
  return float_of(bits_of(at_most(normal, normal - least_normal + normal)) | (bits & Expr(sign_bit)));
}

/// The nearest float16, as a float32.
Expr rounded(const Expr& x) {
  const Expr binade = at_most(at_least(float_of(bits_of(x) & Expr(exponent_bits)), least_normal), past_largest);
  // The last place of this sum is that of the float16.
  const Expr shift = binade * (1.5F * two_to_the(dropped_bits));
  const Expr overflowed = (x + shift - shift) * two_to_the(extra_bias) * two_to_the(-extra_bias);
  return float_of(bits_of(overflowed) | (bits_of(x) & Expr(sign_bit)));
}

Expr narrowed(const Expr& x) {
  const Expr size = rounded(Halide::abs(x));
  const Expr normal = at_least(size, (size + least_normal) * 0.5F);
  const Expr finite =
      Halide::min((bits_of(normal) >> dropped_bits) - (extra_bias << float16::mantissa_bits), Expr(half_infinity));
  const Expr bits = Halide::select(x == x, finite | ((bits_of(x) & Expr(sign_bit)) >> 16), Expr(half_nan));
  return Halide::reinterpret(Halide::Float(16), Halide::cast<uint16_t>(bits));
}

bool converts(const ir::Cast* cast, int from, int to) {
  return cast != nullptr && cast->value.type() == Halide::Float(from) && cast->type == Halide::Float(to);
}

class Emulator : public ir::IRGraphMutator {
 protected:
  using IRGraphMutator::visit;
  Expr visit(const ir::Cast* cast) override {
    if (converts(cast, 32, 16)) return narrowed(mutate(cast->value));
    if (!converts(cast, 16, 32)) return IRGraphMutator::visit(cast);
    const auto* const inner = cast->value.as<ir::Cast>();
    return converts(inner, 32, 16) ? rounded(mutate(inner->value)) : widened(mutate(cast->value));
  }
};

}  // namespace

Expr emulate_half_casts(const Expr& expr) { return Emulator().mutate(expr); }

}  // namespace sylvite::halide_gen
